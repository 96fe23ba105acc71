"""Run the rules over the named files in memory, and group their edits into changes."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from tfmigrate_rl.analysis.loading import load
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.breaches import ModelClass
from tfmigrate_rl.codemods import RULES, leftovers
from tfmigrate_rl.codemods.dead_imports import without_dead_imports
from tfmigrate_rl.codemods.rllib.contract import model_classes
from tfmigrate_rl.codemods.rule import Rule, Step, Target
from tfmigrate_rl.disjoint import DisjointSets
from tfmigrate_rl.editing.lines import LineMap
from tfmigrate_rl.findings import Finding, Note, Refusal
from tfmigrate_rl.sources.discovery import common_folder
from tfmigrate_rl.sources.source import Source, SourceError
from tfmigrate_rl.support import bundle
from tfmigrate_rl.support.placement import Placement

_Remark = TypeVar("_Remark", Finding, Note)
_line_map = functools.lru_cache(maxsize=32)(LineMap)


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

    def original(self, path: Path) -> bytes | None:
        return self.sources[path].raw if path in self.sources else None


def plan(paths: Sequence[Path], target: Target, rules: Sequence[Rule] = RULES) -> Plan:
    loaded = load(paths)
    result = Plan(loaded.sources, loaded.errors, loaded.named)
    for project in loaded.projects:
        try:
            _Migration(project, target).run(rules).add_to(result)
        except Exception as error:
            if os.environ.get("TFMIGRATE_DEBUG"):
                raise
            result.errors.append(_as_source_error(project, error))
    result.findings = sorted(dict.fromkeys(result.findings), key=lambda f: (f.path, f.line, f.code))
    result.notes = sorted(dict.fromkeys(result.notes), key=lambda note: (note.path, note.line))
    return result


def moved(remark: _Remark, before: str, after: str) -> _Remark:
    """The finding or note at the line that its code has in another version of the file."""
    if before == after:
        return remark
    return dataclasses.replace(remark, line=_line_map(before, after)[remark.line])


def _as_source_error(project: Project, error: Exception) -> SourceError:
    path = error.path if isinstance(error, SourceError) else min(project.selected)
    cause = (
        f"left alone with the files that share its imports, because of a fault in this tool "
        f"({type(error).__name__}: {error}). TFMIGRATE_DEBUG=1 shows the traceback"
    )
    return SourceError(path, cause)


class _Migration:
    """One project on its way through the rules."""

    def __init__(self, project: Project, target: Target) -> None:
        self._original = self._project = project
        self._target = target
        self._support = Placement(project)
        self._ties: DisjointSets[Path] = DisjointSets()
        self._findings: list[Finding] = []
        self._notes: list[Note] = []
        self._withdrawn: dict[Path, Refusal] = {}

    def run(self, rules: Sequence[Rule]) -> "_Migration":
        for rule in rules:
            if rule.needs_tidying:
                self._tidy()
            self._apply(rule)
        self._tidy()
        self._drop_useless_changes()
        self._add_leftovers()
        return self

    def add_to(self, result: Plan) -> None:
        imports = self._project.imports
        root = common_folder(imports.root_of(path) for path in self._project.modules)
        result.rllib_models += model_classes(self._project, root)
        changes: dict[Path, Change] = {}
        for group in self._groups():
            modules = [self._project.modules[path] for path in group]
            try:
                contents = {m.path: result.sources[m.path].encode(m.text) for m in modules}
            except SourceError as error:
                result.errors.append(error)
                return
            names = frozenset().union(*map(self._support.names_used, modules))
            changes |= dict.fromkeys(group, Change(root, contents, self._support.path, names))
        for change in dict.fromkeys(changes.values()):
            needed = set().union(*map(self._imported, change.contents)) & changes.keys()
            change.needs = list({changes[path]: 0 for path in sorted(needed - {*change.contents})})
            result.changes.append(change)
        result.findings += self._findings
        result.notes += [note for note in self._notes if note.path in self._changed()]

    def _apply(self, rule: Rule) -> None:
        step = self._step(rule)
        self._findings += map(self._at_original_line, step.findings)
        self._notes += map(self._at_original_line, step.notes)
        self._withdrawn |= step.withdrawn
        for paths in filter(None, step.ties):
            self._ties.join(*paths)
        if texts := step.texts():
            self._project = self._project.with_texts(texts)

    def _step(self, rule: Rule) -> Step:
        step = Step(rule, self._project, self._target, self._support, self._original)
        rule.run(step)
        return step

    def _at_original_line(self, remark: _Remark) -> _Remark:
        now, then = self._project.modules[remark.path], self._original.modules[remark.path]
        return moved(remark, now.text, then.text)

    def _changed(self) -> list[Path]:
        originals = self._original.modules
        return [m.path for m in self._project if m.text != originals[m.path].text]

    def _groups(self) -> list[list[Path]]:
        changed = self._changed()
        for path in changed:
            self._ties.join(path)
        groups = [sorted(set(group).intersection(changed)) for group in self._ties.groups()]
        return sorted(filter(None, groups))

    def _imported(self, path: Path) -> set[Path]:
        """The files that importing `path` runs."""
        project, queue, seen = self._project, [path], {path}
        for current in queue:
            imported = {found for found, _ in project.imports.imported_by(project.modules[current])}
            imported |= {folder / "__init__.py" for folder in current.parents}
            fresh = (imported & project.modules.keys()) - seen
            seen |= fresh
            queue += fresh
        return seen

    def _tidy(self) -> None:
        while texts := self._tidied():
            self._project = self._project.with_texts(texts)

    def _tidied(self) -> dict[Path, str]:
        project, originals = self._project, self._original.modules
        texts = {
            path: without_dead_imports(project, project.modules[path], originals[path])
            for path in self._changed()
        }
        return {path: text for path, text in texts.items() if text != project.modules[path].text}

    def _drop_useless_changes(self) -> None:
        """Half a migration of a program whose session stays would run on neither version."""
        for group in self._groups():
            project = self._project
            refusal = next(filter(None, map(self._withdrawn.get, group)), None)
            if all(leftovers.opens_session(project, project.modules[path]) for path in group):
                refusal = leftovers.SESSION_STAYS
            if refusal:
                originals = {path: self._original.modules[path].text for path in group}
                self._project = project.with_texts(originals)
                self._findings = [
                    dataclasses.replace(finding, refusal=refusal)
                    if finding.path in group and finding.refusal is None
                    else finding
                    for finding in self._findings
                ]

    def _add_leftovers(self) -> None:
        explained = {(f.path, f.line) for f in self._findings if f.refusal is not None}
        for finding in map(self._at_original_line, self._step(leftovers.RULE).findings):
            if (finding.path, finding.line) not in explained:
                self._findings.append(finding)
