"""Run the user's formatter on the files that were written, or say which one they seem to have."""

import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tfmigrate_rl.sources.discovery import project_folder
from tfmigrate_rl.sources.source import Source, SourceError
from tfmigrate_rl.sources.writing import write_together

_SIGNS = (
    ("ruff format", "pyproject.toml", rb"^\[tool\.ruff\.format\]"),
    ("ruff format", "ruff.toml", rb"^\[format\]"),
    ("ruff format", ".ruff.toml", rb"^\[format\]"),
    ("ruff format", ".pre-commit-config.yaml", rb"^[ -]*id: *ruff-format\b"),
    ("black", "pyproject.toml", rb"^\[tool\.black\]"),
    ("black", ".pre-commit-config.yaml", rb"^[ -]*id: *black\b"),
)


class FormatterError(Exception):
    """The message is for the user."""


def configured_formatter(paths: Iterable[Path]) -> str | None:
    for folder in sorted(set(map(project_folder, paths))):
        for command, name, sign in _SIGNS:
            if re.search(sign, _content(folder / name) or b"", re.MULTILINE):
                return command
    return None


def run_formatter(
    command: Sequence[str], written: Mapping[Path, bytes], timeout: float
) -> dict[Path, bytes]:
    """Returns what the files hold afterwards. Unless it succeeds, they get back what they had."""
    try:
        return _formatted(command, list(written), timeout)
    except BaseException:
        now = {path: _content(path) for path in written}
        if altered := {path: raw for path, raw in written.items() if raw != now[path]}:
            write_together(altered, {path: now[path] for path in altered})
        raise


def _formatted(command: Sequence[str], paths: Sequence[Path], timeout: float) -> dict[Path, bytes]:
    try:
        done = subprocess.run(
            [*command, *paths], stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout
        )
        if done.returncode:
            said = (done.stderr.strip() or done.stdout.strip()).decode(errors="replace")
            last = said.rpartition("\n")[2]
            raise FormatterError(f"exit code {done.returncode}{f': {last}' if last else ''}")
        return {path: Source.read(path).raw for path in paths}
    except subprocess.TimeoutExpired:
        raise FormatterError(f"it took more than {timeout:g} s") from None
    except (OSError, SourceError) as error:
        raise FormatterError(str(error)) from error


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None
