"""What one command did, in the form that every report reads."""

from collections.abc import Mapping, Sequence, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Protocol

from tfmigrate_rl.engine.verdict_gate import Outcomes
from tfmigrate_rl.engine.withholding import edited_by
from tfmigrate_rl.model.changes import Change, Plan
from tfmigrate_rl.model.findings import Finding, Note, Place
from tfmigrate_rl.model.verdicts import Observer, Outcome, Progress, Verdict
from tfmigrate_rl.settings.baseline import Comparison
from tfmigrate_rl.sources.backups import Backup
from tfmigrate_rl.sources.notebook import cell_at
from tfmigrate_rl.sources.origins import MappedText
from tfmigrate_rl.sources.source import Source, is_notebook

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
    formatted: Mapping[Path, bytes] = field(default_factory=dict)
    """What the user's formatter made of the written files."""

    @cached_property
    def files(self) -> Mapping[Path, bytes]:
        return {**self.plan.files(self.changes), **self.formatted}

    @cached_property
    def found(self) -> list[Finding]:
        """All that is neither ignored nor in a baseline, at the lines that it was read at."""
        known = self.baseline.known
        return [each for each in self.plan.findings if not each.ignored and each not in known]

    @cached_property
    def findings(self) -> list[Finding]:
        """What is in the files as they now stand."""
        left = self.found
        if self.command == "rewrite":
            left = [each for each in self.plan.findings if not self.is_fixed(each)]
        return [self._as_shown(each) for each in left if not each.ignored]

    @property
    def notes(self) -> Sequence[Note]:
        """After a rewrite, only those on the files that it changed."""
        if self.command != "rewrite":
            return self.plan.notes
        made = (note for note in self.plan.notes if note.path in self._edited)
        return [replace(note, line=self.now((note.path, note.line))[1]) for note in made]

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

    def obstacle(self, change: Change) -> Note | None:
        """What kept it from the plain form, at its line as the files now stand."""
        note = change.obstacle
        if note is None or not note.line:
            return note
        return replace(note, line=self.now((note.path, note.line))[1])

    def now(self, place: Place) -> Place:
        """Where a line that was read is once the command has finished."""
        path, line = place
        return (path, self._written[path].line_now(line)) if path in self._written else place

    def _as_shown(self, finding: Finding) -> Finding:
        path, line = self.now((finding.path, finding.line))
        text = self._written.get(path, self.plan.sources[path].text)
        cell = cell_at(text, line) if is_notebook(path) else None
        message = f"{finding.message} (cell {cell})" if cell else finding.message
        held_by = finding.held_by and self.now(finding.held_by)
        return replace(finding, line=line, message=message, held_by=held_by)

    @cached_property
    def _edited(self) -> set[Path]:
        return edited_by(self.changes)

    @cached_property
    def _written(self) -> dict[Path, MappedText]:
        """Each as it will next be read, since saving a notebook moves the lines of its cells."""
        return {
            path: change.texts[path].rewritten(Source.decode(path, self.files[path]).text)
            for change in (self.changes if self.command == "rewrite" else ())
            for path in change.contents
        }


class Audience(Observer, Protocol):
    """Whoever a command reports to."""

    def waiting(self, label: str) -> AbstractContextManager[None]: ...

    def progress(self) -> AbstractContextManager[Progress | None]: ...

    def interpreters(self, original: str, target: str) -> None: ...

    def retrying(self, programs: int) -> None: ...

    def another_round(self, purpose: str) -> None: ...

    def hint(self, message: str) -> None: ...

    def at_risk(self, backup: Backup) -> None: ...

    def report(self, run: CommandResult) -> None: ...

    def comparison(self, outcome: Outcome) -> None: ...
