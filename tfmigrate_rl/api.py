"""The commands as functions. They print nothing.

from tfmigrate_rl import api

result = api.check(["src"], api.Options(ignore=["TFM901"]))
for finding in result.findings:
    print(finding.path, finding.line, finding.code, finding.message)
"""

import contextlib
import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from tfmigrate_rl import pipeline
from tfmigrate_rl.engine.command_result import CommandResult
from tfmigrate_rl.model.errors import SetupError
from tfmigrate_rl.model.findings import Finding
from tfmigrate_rl.model.verdicts import Outcome, Verdict
from tfmigrate_rl.report import formats
from tfmigrate_rl.report.wording import backup_warnings, error_line
from tfmigrate_rl.settings.baseline import Baselines
from tfmigrate_rl.settings.options import Options, for_migrating, for_verifying
from tfmigrate_rl.settings.pyproject import ConfigError
from tfmigrate_rl.sources.backups import Backup

__all__ = [
    "Finding",
    "Options",
    "Outcome",
    "Result",
    "SetupError",
    "Verdict",
    "check",
    "diff",
    "rewrite",
    "verify",
]

_Path = str | os.PathLike[str]
_DEFAULTS = Options()


class Result:
    """What `check`, `diff` or `rewrite` did. Paths are absolute."""

    def __init__(self, run: CommandResult, warnings: Iterable[str]) -> None:
        self._run = run
        self.exit_code: int = run.exit_code
        self.findings: tuple[Finding, ...] = tuple(run.findings)
        """The TF1 code in the files as they now stand."""
        self.files: Mapping[Path, bytes] = run.files
        """The new content of each file that was, or would be, changed or added."""
        self.outcomes: Mapping[Path, Outcome] = {
            path: outcome for change, outcome in run.outcomes.items() for path in change.contents
        }
        """For each file of a change that was verified."""
        self.errors: tuple[str, ...] = tuple(map(error_line, run.plan.errors))
        """The files that could not be read, parsed or written."""
        self.warnings: tuple[str, ...] = tuple(warnings)

    def render(self, format: str) -> str:
        """As `json`, `github`, `sarif`, `junit` or `html`."""
        return formats.render(format, self._run)


def check(
    paths: _Path | Iterable[_Path],
    options: Options = _DEFAULTS,
    *,
    verify: bool = False,
    baseline: _Path | None = None,
) -> Result:
    """List the TF1 code. `baseline` stands in for the configured one."""
    with _listening() as listener:
        request = for_migrating(options, _listed(paths), verify)
        given = Path(baseline) if baseline else None
        pipeline.check(listener, request, Baselines(request.selection, given, updating=False))
    return listener.result


def diff(
    paths: _Path | Iterable[_Path], options: Options = _DEFAULTS, *, verify: bool = False
) -> Result:
    """Work out the rewrite, and write nothing."""
    with _listening() as listener:
        pipeline.diff(listener, for_migrating(options, _listed(paths), verify))
    return listener.result


def rewrite(
    paths: _Path | Iterable[_Path],
    options: Options = _DEFAULTS,
    *,
    verify: bool = True,
    allow_unverified: bool = False,
) -> Result:
    """Verify the rewrite, and write it in place. Without `verify`, every change is written."""
    with _listening() as listener:
        request = for_migrating(options, _listed(paths), verify, writing=True)
        pipeline.rewrite(listener, request, allow_unverified)
    return listener.result


def verify(old: _Path, new: _Path, options: Options = _DEFAULTS) -> Outcome:
    """Compare two files or two folders by running them."""
    with _listening() as listener:
        sides = Path(old), Path(new)
        pipeline.verify(listener, for_verifying(options, *sides), *sides)
    return listener.outcome


class _Listener:
    result: Result
    outcome: Outcome

    def __init__(self) -> None:
        self._warnings: list[str] = []

    def waiting(self, label: str) -> AbstractContextManager[None]:
        return contextlib.nullcontext()

    def progress(self) -> AbstractContextManager[None]:
        return contextlib.nullcontext()

    def interpreters(self, original: str, target: str) -> None:
        """Each outcome names them."""

    def examining(self, files: Sequence[Path]) -> None:
        pass

    def judged(self, files: Sequence[Path], outcome: Outcome, total: int) -> None:
        pass

    def another_round(self, purpose: str) -> None:
        pass

    def retrying(self, programs: int) -> None:
        pass

    def hint(self, message: str) -> None:
        pass

    def warning(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.append(message)

    def at_risk(self, backup: Backup) -> None:
        self._warnings += backup_warnings(backup)

    def report(self, run: CommandResult) -> None:
        self.result = Result(run, self._warnings)

    def comparison(self, outcome: Outcome) -> None:
        self.outcome = dataclasses.replace(outcome, warnings=tuple(self._warnings))


@contextlib.contextmanager
def _listening() -> Iterator[_Listener]:
    try:
        yield _Listener()
    except ConfigError as error:
        raise SetupError(str(error)) from error


def _listed(paths: _Path | Iterable[_Path]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
