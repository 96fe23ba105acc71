"""What one command did, in the form that every report reads."""

import dataclasses
from collections.abc import Mapping, Sequence, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, Protocol

from tfmigrate_rl.engine.acceptance import Outcomes, remaining
from tfmigrate_rl.model.changes import Change, Plan, moved
from tfmigrate_rl.model.findings import Finding, Note, Place
from tfmigrate_rl.model.verdicts import Observer, Outcome, Progress, Verdict
from tfmigrate_rl.settings.baseline import Comparison
from tfmigrate_rl.sources.backups import Backup
from tfmigrate_rl.sources.source import Source

CLEAN, WORK_LEFT, BAD_INPUT = 0, 1, 2
Command = Literal["check", "diff", "rewrite"]


@dataclass(frozen=True)
class CommandResult:
    command: Command
    named: Set[Path]
    """The files under the paths given, less the excluded."""
    plan: Plan
    outcomes: Outcomes
    changes: Sequence[Change]
    """Those that were written or, by a command that writes nothing, that could be."""
    baseline: Comparison = field(default_factory=Comparison)

    @cached_property
    def files(self) -> Mapping[Path, bytes]:
        return self.plan.files(self.changes)

    @cached_property
    def found(self) -> list[Finding]:
        """All that is neither ignored nor in a baseline, at the lines that it was read at."""
        known = self.baseline.known
        return [each for each in self.plan.findings if not each.ignored and each not in known]

    @cached_property
    def findings(self) -> list[Finding]:
        """What is in the files as they now stand."""
        left = self._remaining[0] if self.command == "rewrite" else self.found
        return [self._as_shown(each) for each in left if not each.ignored]

    @property
    def notes(self) -> Sequence[Note]:
        return self._remaining[1] if self.command == "rewrite" else self.plan.notes

    @property
    def exit_code(self) -> int:
        if self.plan.errors:
            return BAD_INPUT
        if self.command == "diff":
            failed = (each for each in self.outcomes.values() if not each.passed)
            differs = any(each.verdict is Verdict.DIFFERS for each in failed)
            return WORK_LEFT if differs else CLEAN
        return WORK_LEFT if self.findings else CLEAN

    def is_fixed(self, finding: Finding) -> bool:
        """Whether `changes` remove it."""
        return finding.refusal is None and finding.path in self._edited

    def now(self, place: Place) -> Place:
        """Where a line that was read is once the command has finished."""
        path, line = place
        if self.command != "rewrite" or path not in self._edited:
            return place
        before, after = self.plan.sources[path], self._source(path)
        return path, moved(Note(path, line, ""), before.text, after.text).line

    def _as_shown(self, finding: Finding) -> Finding:
        if cell := self._source(finding.path).cell(finding.line):
            finding = dataclasses.replace(finding, message=f"{finding.message} (cell {cell})")
        if finding.held_by:
            finding = dataclasses.replace(finding, held_by=self.now(finding.held_by))
        return finding

    def _source(self, path: Path) -> Source:
        """A file that was read, as it now stands."""
        return self._written.get(path) or self.plan.sources[path]

    @cached_property
    def _edited(self) -> set[Path]:
        return {path for change in self.changes for path in change.contents}

    @cached_property
    def _written(self) -> dict[Path, Source]:
        files = self.files if self.command == "rewrite" else {}
        return {path: Source.decode(path, content) for path, content in files.items()}

    @cached_property
    def _remaining(self) -> tuple[list[Finding], list[Note]]:
        return remaining(self.plan, self.changes)


class Audience(Observer, Protocol):
    """Whoever a command reports to."""

    def waiting(self, label: str) -> AbstractContextManager[None]: ...

    def progress(self) -> AbstractContextManager[Progress | None]: ...

    def interpreters(self, baseline: str, target: str) -> None: ...

    def at_risk(self, backup: Backup) -> None: ...

    def report(self, run: CommandResult) -> None: ...

    def comparison(self, outcome: Outcome) -> None: ...
