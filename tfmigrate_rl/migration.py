"""Run the rules over one project in memory, and group their edits into changes."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.codemods import leftovers
from tfmigrate_rl.codemods.dead_imports import without_dead_imports
from tfmigrate_rl.codemods.rllib.contract import model_classes
from tfmigrate_rl.codemods.rule import Rule, Step, Target
from tfmigrate_rl.disjoint import DisjointSets
from tfmigrate_rl.findings import Finding, Note, Refusal
from tfmigrate_rl.plans import Change, Plan, moved
from tfmigrate_rl.sources.discovery import common_folder
from tfmigrate_rl.sources.source import SourceError
from tfmigrate_rl.support.placement import Placement

_Remark = TypeVar("_Remark", Finding, Note)


class Migration:
    """One project on its way through the rules."""

    def __init__(self, project: Project, target: Target) -> None:
        self._original = self._project = project
        self._target = target
        self._support = Placement(project)
        self._ties: DisjointSets[Path] = DisjointSets()
        self._findings: list[Finding] = []
        self._notes: list[Note] = []
        self._withdrawn: dict[Path, Refusal] = {}

    def run(self, rules: Sequence[Rule]) -> "Migration":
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
