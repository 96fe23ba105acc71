"""A record of the TF1 statements that a project has, so that `check` fails on new ones only."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tfmigrate_rl.config import TABLE, ConfigError
from tfmigrate_rl.findings import Finding
from tfmigrate_rl.plans import Plan
from tfmigrate_rl.selection.files import Selection
from tfmigrate_rl.selection.statements import Statement, Statements
from tfmigrate_rl.sources.source import SourceError
from tfmigrate_rl.sources.writing import write_together

VERSION = 1
_KEY = "tfmigrate-rl-baseline"
# What a formatter adds and takes away.
_LAYOUT = re.compile(r"""[\s()]|,(?=\s*[)\]}])""")


class Entry(NamedTuple):
    """It has no line, and no rule code: which rule reports a statement depends on other files."""

    scope: str
    text: str


@dataclass
class Comparison:
    known: set[Finding] = field(default_factory=set)
    stale: int = 0
    """How many entries match nothing any more."""
    written: dict[Path, int] = field(default_factory=dict)
    """The baselines that were updated, and how many entries each has."""


class Baselines:
    """The baseline of each file of a run: the one given, or that of the file's configuration."""

    def __init__(self, selection: Selection, given: Path | None, *, updating: bool) -> None:
        self.updating = updating
        files: dict[Path, set[Path]] = defaultdict(set)
        if given:
            files[given] = selection.files
        else:
            for config in selection.configs():
                if config.path and "baseline" in config.settings:
                    own = {path for path in selection.files if selection.config_of(path) is config}
                    files[config.path.parent / config.settings["baseline"]] |= own
        if updating and not files:
            raise ConfigError(
                "--update-baseline needs a file: give --baseline, or set baseline in "
                f"[tool.{TABLE}]"
            )
        self._files = {_Baseline(path, must_exist=not updating): files[path] for path in files}

    def apply(self, plan: Plan) -> Comparison:
        """Updates them first, if that was asked for."""
        result = Comparison()
        for baseline, files in self._files.items():
            if self.updating:
                result.written[baseline.path] = baseline.update(plan, files)
            known, stale = baseline.compare(plan, files)
            result.known |= known
            result.stale += stale
        return result


class _Baseline:
    def __init__(self, path: Path, *, must_exist: bool) -> None:
        self.path = Path(os.path.realpath(path))
        self._raw: bytes | None = None
        self._entries: dict[Path, list[Entry]] = {}
        try:
            self._raw = self.path.read_bytes()
        except FileNotFoundError:
            if must_exist:
                remedy = "`check --update-baseline` writes it"
                raise ConfigError(f"{path}: there is no such baseline; {remedy}") from None
        except OSError as error:
            raise ConfigError(f"{path}: cannot be read: {error.strerror}") from error
        else:
            self._entries = self._parse(self._raw)

    def compare(self, plan: Plan, files: Collection[Path]) -> tuple[set[Finding], int]:
        """The findings in these files that are recorded, and how many entries match nothing."""
        known: set[Finding] = set()
        stale, found = 0, _statements(plan, self._entries.keys() & files)
        for path in (self._entries.keys() & files) - {error.path for error in plan.errors}:
            matched = _match(self._entries[path], found[path])
            known.update(finding for statement in matched for finding in found[path][statement])
            stale += len(self._entries[path]) - len(matched)
        return known, stale

    def update(self, plan: Plan, files: Collection[Path]) -> int:
        """Record these files afresh and keep the others. Returns how many entries there are."""
        files = {*files} - {error.path for error in plan.errors}
        kept = {
            p: each for p, each in self._entries.items() if p not in files and os.path.exists(p)
        }
        self._entries = kept | {
            path: [Entry(statement.scope, statement.text) for statement in statements]
            for path, statements in _statements(plan, files).items()
        }
        content = self._render()
        if content != self._raw:
            try:
                write_together({self.path: content}, {self.path: self._raw})
            except SourceError as error:
                raise ConfigError(str(error)) from error
            self._raw = content
        return sum(map(len, self._entries.values()))

    def _render(self) -> bytes:
        # Sorted, and one entry a line, so that moving code changes nothing and branches merge.
        blocks = sorted(
            f"  {json.dumps(Path(os.path.relpath(path, self.path.parent)).as_posix())}: [\n"
            + ",\n".join(f"    {json.dumps(entry)}" for entry in sorted(entries))
            + "\n  ]"
            for path, entries in self._entries.items()
        )
        files = ",\n".join(blocks)
        return f'{{"{_KEY}": {VERSION}, "files": {{\n{files}\n}}}}\n'.encode()

    def _parse(self, raw: bytes) -> dict[Path, list[Entry]]:
        try:
            document = json.loads(raw)
        except (ValueError, RecursionError) as error:
            remedy = "mend it, or delete it and run `check --update-baseline`"
            raise ConfigError(f"{self.path}: is not JSON ({error}); {remedy}") from error
        if not isinstance(document, dict) or _KEY not in document:
            raise ConfigError(f"{self.path}: is not a baseline of this tool")
        if document[_KEY] != VERSION:
            raise ConfigError(
                f"{self.path}: is a baseline of version {document[_KEY]}, "
                f"and this release reads version {VERSION}"
            )
        files = document.get("files")
        if not isinstance(files, dict) or not all(map(_is_entries, files.values())):
            raise ConfigError(f'{self.path}: "files" must map paths to [scope, statement] pairs')
        return {
            Path(os.path.normpath(self.path.parent / name)): [Entry(*each) for each in entries]
            for name, entries in files.items()
        }


def _is_entries(value: object) -> bool:
    return isinstance(value, list) and all(
        isinstance(each, list) and list(map(type, each)) == [str, str] for each in value
    )


def _statements(
    plan: Plan, files: Collection[Path]
) -> Mapping[Path, Mapping[Statement, list[Finding]]]:
    split: dict[Path, Statements] = {}
    found: dict[Path, dict[Statement, list[Finding]]] = defaultdict(dict)
    for finding in plan.findings:
        if (path := finding.path) in files:
            if path not in split:
                split[path] = Statements(plan.sources[path].text)
            found[path].setdefault(split[path].at(finding.line), []).append(finding)
    return found


def _match(entries: list[Entry], statements: Iterable[Statement]) -> set[Statement]:
    """Each entry serves once. One that is still in its function goes first, so a copy is new."""
    in_place = Counter((entry.scope, _shape(entry.text)) for entry in entries)
    anywhere = Counter(_shape(entry.text) for entry in entries)
    shapes = {statement: _shape(statement.text) for statement in statements}
    matched = set()
    for must_be_in_place in (True, False):
        for statement, shape in shapes.items():
            fits = in_place[statement.scope, shape] > 0 or not must_be_in_place
            if fits and anywhere[shape] > 0 and statement not in matched:
                in_place[statement.scope, shape] -= 1
                anywhere[shape] -= 1
                matched.add(statement)
    return matched


def _shape(text: str) -> str:
    return _LAYOUT.sub("", text).replace("'", '"')
