"""Workflow commands, which GitHub Actions shows as annotations on the lines."""

from pathlib import Path

from tfmigrate_rl.engine.command_result import CommandResult
from tfmigrate_rl.report.patch import relative
from tfmigrate_rl.report.wording import in_full, printable_lines

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(run: CommandResult) -> str:
    lines = [_command(each.path, each.line, each.code, in_full(each)) for each in run.findings]
    lines += [_command(each.path, each.line, "error", each.cause) for each in run.plan.errors]
    return "".join(lines)


def _command(path: Path, line: int | None, title: str, message: str) -> str:
    file = printable_lines(relative(path)).translate(_IN_PROPERTY)
    # The log shows the message alone, so it says where too.
    text = printable_lines(f"{relative(path)}:{line or 1}: {message}").translate(_IN_MESSAGE)
    return f"::error file={file},line={line or 1},title=tfmigrate-rl {title}::{text}\n"
