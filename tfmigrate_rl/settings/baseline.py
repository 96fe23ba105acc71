"""A record of the TF1 statements that a project has, so that `check` fails on new ones only."""

import dataclasses
import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tfmigrate_rl.model.changes import Plan
from tfmigrate_rl.model.findings import Finding
from tfmigrate_rl.settings.logical_lines import Statement, Statements
from tfmigrate_rl.settings.pyproject import TABLE, ConfigError
from tfmigrate_rl.settings.selection import Selection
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
    """How many entries are of statements that are gone."""
    written: dict[Path, int] = field(default_factory=dict)
    """The baselines that were updated, and how many entries each has."""


class Baselines:
    """The baseline of each file of a run: the one given, or that of the file's configuration."""

    def __init__(self, selection: Selection, given: Path | None, *, updating: bool) -> None:
        self._updating = updating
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

    def apply(self, plan: Plan, others: Callable[[], list[Finding]]) -> Comparison:
        """Updates them first, if that was asked for, with `others` beside the findings.

        Those are every use of TF1, and the faithful form's findings. A rule may fix lines without
        a word that are reported once it declines. It does decline when, as in a hook, only some
        of the files are named.
        """
        result = Comparison()
        whole = None
        if self._updating:
            whole = dataclasses.replace(plan, findings=[*plan.findings, *others()])
        for baseline, files in self._files.items():
            if whole:
                result.written[baseline.path] = baseline.update(whole, files)
            known, stale = baseline.compare(plan, files)
            result.known |= known
            result.stale += stale
        result.known |= _only_in_plain_form(plan, result.known, others)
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

    def compare(self, plan: Plan, files: set[Path]) -> tuple[set[Finding], int]:
        """The findings in these files that are recorded, and how many entries are gone."""
        known: set[Finding] = set()
        stale = 0
        for path, statements, found in _read(plan, self._entries.keys() & files):
            entries = self._entries[path]
            known.update(finding for each in _match(entries, found) for finding in found[each])
            stale += len(entries) - len(_match(entries, statements.all))
        return known, stale

    def update(self, plan: Plan, files: set[Path]) -> int:
        """Record these files afresh and keep the others. Returns how many entries there are."""
        self._entries = {path: old for path, old in self._entries.items() if os.path.exists(path)}
        with_findings = {finding.path for finding in plan.findings}
        for path, _, found in _read(plan, (with_findings | self._entries.keys()) & files):
            self._entries[path] = [Entry(statement.scope, statement.text) for statement in found]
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
            if entries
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
                f"{self.path}: is a baseline of version {document[_KEY]!r}, "
                f"and this release reads version {VERSION}"
            )
        files = document.get("files")
        if not isinstance(files, dict) or not all(map(_is_entries, files.values())):
            raise ConfigError(f'{self.path}: "files" must map paths to [scope, statement] pairs')
        return {
            Path(os.path.normpath(self.path.parent / name)): [Entry(*each) for each in entries]
            for name, entries in files.items()
        }


def _only_in_plain_form(
    plan: Plan, known: set[Finding], others: Callable[[], list[Finding]]
) -> set[Finding]:
    """The findings of recorded programs at statements that nothing but the plain form reports.

    A baseline lacks those if it was written before the program had that form.
    """
    recorded = {finding.path for finding in known}
    files = {path for each in plan.plain_programs if each & recorded for path in each}
    unknown = [each for each in plan.findings if each.path in files and each not in known]
    if not unknown:
        return set()
    reported = set(others())
    both = dataclasses.replace(plan, findings=[*unknown, *reported])
    by_statement = (each for _, _, found in _read(both, files) for each in found.values())
    return {finding for each in by_statement if reported.isdisjoint(each) for finding in each}


def _is_entries(value: object) -> bool:
    return isinstance(value, list) and all(
        isinstance(each, list) and list(map(type, each)) == [str, str] for each in value
    )


def _read(
    plan: Plan, files: set[Path]
) -> Iterator[tuple[Path, Statements, dict[Statement, list[Finding]]]]:
    """Each file that could be used, with its statements and their findings."""
    findings = defaultdict(list)
    for finding in plan.findings:
        findings[finding.path].append(finding)
    for path in (files & plan.sources.keys()) - {error.path for error in plan.errors}:
        statements, found = Statements(plan.sources[path].text), defaultdict(list)
        for finding in sorted(findings[path], key=lambda finding: finding.line):
            found[statements.at(finding.line)].append(finding)
        yield path, statements, found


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
