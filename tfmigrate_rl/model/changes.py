"""The changes that a run would make, and what it has to say about the code."""

import enum
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tfmigrate_rl.model.contract_faults import ModelClass
from tfmigrate_rl.model.findings import Finding, Note, Place, Refusal
from tfmigrate_rl.runtime import bundle
from tfmigrate_rl.sources.journal import Journal
from tfmigrate_rl.sources.origins import MappedText
from tfmigrate_rl.sources.source import Source, SourceError


class Form(enum.Enum):
    """Listed from first choice to last."""

    PLAIN = "plain"
    FAITHFUL = "faithful"
    FALLBACK = "fallback"


@dataclass(frozen=True)
class Hold:
    """Code that stops a program on TF2, where a change would stop that program on TF1."""

    place: Place
    until: Path | None
    """The file whose change removes the obstacle, if any does."""
    refusal: Refusal


@dataclass(eq=False)
class Change:
    """Files that are verified and written together, or not at all."""

    root: Path
    """The folder that holds these files and all that they import."""
    contents: dict[Path, bytes]
    support_path: Path
    support_names: frozenset[str]
    needs: "list[Change]" = field(default_factory=list)
    """The changes to files that these import, without which they would not run."""
    holds: list[Hold] = field(default_factory=list)
    texts: dict[Path, MappedText] = field(default_factory=dict)
    """What `contents` encodes, with the origins of its lines."""
    form: Form = Form.PLAIN
    obstacle: Note | None = None
    """What kept it from the plain form. Its line is 0 where the cause is no one line."""
    ported: dict[Path, bytes] = field(default_factory=dict)
    """The project's Python 2 files as Python 3, with no other edit."""
    awaits_to_dos: bool = False
    """Whether it can be made only because its program has to-dos, and so cannot be run."""

    def awaited(self, homes: "Mapping[Path, Change]") -> "list[Change]":
        """Those that it needs, and those that lift its holds."""
        return [*self.needs, *(homes[hold.until] for hold in self.holds if hold.until)]


@dataclass
class Plan:
    """Lines in findings and notes are those of the files as they were read."""

    sources: dict[Path, Source]
    errors: list[SourceError]
    files_named: int
    changes: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    rllib_models: list[ModelClass] = field(default_factory=list)
    interrupted: dict[Journal, SourceError | None] = field(default_factory=dict)
    """The writes that killed runs left, each with its entry in `errors` if it has one."""
    plain_programs: list[frozenset[Path]] = field(default_factory=list)
    """The files of each program whose session the plain rule rewrote."""

    def files(self, changes: Iterable[Change]) -> dict[Path, bytes]:
        """The new contents if just these changes are made, added modules included."""
        contents: dict[Path, bytes] = {}
        support: dict[Path, set[str]] = {}
        for change in changes:
            contents |= change.contents
            if change.support_names:
                support.setdefault(change.support_path, set()).update(change.support_names)
        for path, names in support.items():
            old = self.sources.get(path)
            text = bundle.render(sorted(names), old.text if old else None)
            if old is None or text != old.text:
                contents[path] = old.encode(text) if old else text.encode()
        return dict(sorted(contents.items()))

    def homes(self) -> dict[Path, Change]:
        """The change that each changed file is in."""
        return {path: change for change in self.changes for path in change.contents}

    def original(self, path: Path) -> bytes | None:
        return self.sources[path].raw if path in self.sources else None
