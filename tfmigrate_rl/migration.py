"""Run the rules over one project in memory, and group their edits into changes."""

import dataclasses
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TypeVar

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.codemods import fallback, leftovers, sharing, spellings
from tfmigrate_rl.codemods.dead_imports import without_dead_imports
from tfmigrate_rl.codemods.fallback.programs import GraphPrograms, loaded_by
from tfmigrate_rl.codemods.fallback.restoring import restored, support_imports
from tfmigrate_rl.codemods.fallback.switch import without_stray_marks
from tfmigrate_rl.codemods.rllib.contract import model_classes
from tfmigrate_rl.codemods.rule import Rule, Step, Target
from tfmigrate_rl.disjoint import DisjointSets
from tfmigrate_rl.findings import Finding, Note, Refusal
from tfmigrate_rl.plans import Change, Plan, moved
from tfmigrate_rl.sources.discovery import common_folder
from tfmigrate_rl.sources.source import SourceError
from tfmigrate_rl.support.placement import NAME as SUPPORT
from tfmigrate_rl.support.placement import Placement
from tfmigrate_rl.support.twins import DISPATCH

_Remark = TypeVar("_Remark", Finding, Note)


class Migration:
    """One project on its way through the rules."""

    def __init__(self, project: Project, target: Target) -> None:
        self._on_disk = project
        self._original = self._project = restored(project)
        self._target = target
        self._support = Placement(project)
        self._ties: list[list[Path]] = []
        self._findings: list[Finding] = []
        self._notes: list[Note] = []
        self._withdrawn: dict[Path, Refusal] = {}
        self._left: dict[Path, Refusal] = {}
        self._beside_table: set[Path] = set()
        """The files of graph programs, if they may call the table."""

    def run(self, rules: Sequence[Rule]) -> "Migration":
        for rule in rules:
            if rule.needs_tidying:
                self._tidy()
            self._apply(rule)
        self._tidy()
        self._drop_useless_changes()
        if self._target.compat_fallback or any(map(fallback.was_applied, self._on_disk)):
            self._keep_graph_programs_whole()
            may_share = self._target.compat_fallback and sharing.RULE in rules
            self._fall_back(self._share_in_graphs() if may_share else {})
        self._add_leftovers()
        return self

    def add_to(self, result: Plan) -> None:
        imports = self._project.imports
        root = common_folder(imports.root_of(path) for path in self._project.modules)
        result.rllib_models += model_classes(self._project, root)
        changes: dict[Path, Change] = {}
        changed = self._changed(self._on_disk)
        for group in sorted(sorted(tied & changed) for tied in self._tied(changed)):
            modules = [self._project.modules[path] for path in group]
            try:
                contents = {m.path: result.sources[m.path].encode(m.text) for m in modules}
            except SourceError as error:
                result.errors.append(error)
                return
            names = frozenset().union(*map(self._support_names, modules))
            names |= {DISPATCH} if self._beside_table.intersection(group) else set()
            changes |= dict.fromkeys(group, Change(root, contents, self._support.path, names))
        for change in dict.fromkeys(changes.values()):
            needed = loaded_by(self._project, change.contents) & changes.keys()
            change.needs = list({changes[path]: 0 for path in sorted(needed - {*change.contents})})
            result.changes.append(change)
        result.findings += self._findings
        result.notes += [note for note in self._notes if note.path in changed]

    def _support_names(self, module: Module) -> set[str]:
        """Less those that the file already had from some other support module."""
        names, before = self._support.names_used(module), self._on_disk.modules[module.path]
        imported = {path for path, _ in self._on_disk.imports.imported_by(before)}
        if any(path.stem == SUPPORT and path != self._support.path for path in imported):
            names -= self._support.names_used(before)
        return names

    def _apply(self, rule: Rule) -> None:
        self._take(self._step(rule))

    def _take(self, step: Step) -> None:
        self._findings += map(self._at_original_line, step.findings)
        self._notes += map(self._at_original_line, step.notes)
        self._withdrawn |= step.withdrawn
        self._left |= step.left
        self._ties += filter(None, step.ties)
        if texts := step.texts():
            self._project = self._project.with_texts(texts)

    def _step(self, rule: Rule) -> Step:
        step = Step(rule, self._project, self._target, self._support, self._original)
        rule.run(step)
        return step

    def _at_original_line(self, remark: _Remark) -> _Remark:
        now, then = self._project.modules[remark.path], self._on_disk.modules[remark.path]
        return moved(remark, now.text, then.text)

    def _changed(self, since: Project) -> set[Path]:
        editable = filter(self._project.editable, self._project)
        return {m.path for m in editable if m.text != since.modules[m.path].text}

    def _tied(self, paths: Collection[Path]) -> list[set[Path]]:
        """The groups of tied files that these are in."""
        groups: DisjointSets[Path] = DisjointSets()
        for tie in (*self._ties, *([path] for path in paths)):
            groups.join(*tie)
        return [group for group in map(set, groups.groups()) if not group.isdisjoint(paths)]

    def _tidy(self) -> None:
        while texts := self._tidied():
            self._project = self._project.with_texts(texts)

    def _tidied(self) -> dict[Path, str]:
        project, originals = self._project, self._on_disk.modules
        texts = {
            path: without_dead_imports(project, project.modules[path], originals[path])
            for path in self._changed(self._original)
        }
        return {path: text for path, text in texts.items() if text != project.modules[path].text}

    def _drop_useless_changes(self) -> None:
        """Half a migration of a program whose session stays would run on neither version."""
        for path, why in self._left.items():
            ties = ([each for each in tie if each != path] for tie in self._ties)
            self._ties = [tie for tie in ties if tie]
            self._undo({path}, why)
        changed = self._changed(self._original)
        for group in self._tied(changed):
            project = self._project
            refusal = next(filter(None, map(self._withdrawn.get, sorted(group))), None)
            if all(leftovers.opens_session(project, project.modules[p]) for p in group & changed):
                refusal = leftovers.SESSION_STAYS
            if refusal:
                self._undo(group, refusal)

    def _undo(self, group: set[Path], refusal: Refusal) -> None:
        texts = {path: self._original.modules[path].text for path in group}
        self._project = self._project.with_texts(texts)
        self._ties = [tie for tie in self._ties if group.isdisjoint(tie)]
        self._notes = [note for note in self._notes if note.path not in group]
        self._findings = [
            dataclasses.replace(finding, refusal=refusal)
            if finding.path in group and finding.refusal is None
            else finding
            for finding in self._findings
        ]

    def _keep_graph_programs_whole(self) -> None:
        """Undo the native edits in every file of a program that stays in a graph."""
        while True:
            programs = GraphPrograms(self._project, self._original)
            changed = self._changed(self._original)
            mixed = {module.path for module in programs.members} & changed
            if not mixed:
                return
            # Native code that counts on those edits has to go back with them.
            while fresh := self._counting_on(mixed, programs) & changed - mixed:
                mixed |= fresh
            self._undo(set().union(*self._tied(mixed)), leftovers.GRAPH_PROGRAM)

    def _counting_on(self, paths: set[Path], programs: GraphPrograms) -> set[Path]:
        tied = set[Path]().union(*self._tied(paths))
        reshaped = {self._project.modules[path] for path in tied if not self._only_renamed(path)}
        return tied | {module.path for module in programs.users(reshaped)}

    def _only_renamed(self, path: Path) -> bool:
        """Whether the file will serve its native callers as well after the fallback."""
        now, then = self._project.modules[path], self._original.modules[path]
        codes = {f.code for f in self._findings if f.path == path and f.refusal is None}
        return (
            codes <= {spellings.RULE.code}
            and len(support_imports(now)) == len(support_imports(then))
            and now.text.count("keras") == then.text.count("keras")
        )

    def _share_in_graphs(self) -> dict[Path, str]:
        """A session that stays need not keep its scopes. Returns the texts that this changed."""
        paths = GraphPrograms(self._project, self._original).paths
        while paths:
            step = self._step(sharing.for_graph_programs(paths))
            texts = step.texts()
            after = GraphPrograms(self._project.with_texts(texts), self._original.with_texts(texts))
            if texts.keys() <= after.paths:
                reported = {
                    (f.path, f.line, f.code) for f in map(self._at_original_line, step.findings)
                }
                self._findings = [
                    f for f in self._findings if (f.path, f.line, f.code) not in reported
                ]
                self._take(step)
                return texts
            # A file that nothing else holds in its graph would change again in the next run.
            paths = paths - (texts.keys() - after.paths) if paths - after.paths else set()
        return {}

    def _fall_back(self, shared: dict[Path, str]) -> None:
        before = self._project
        self._beside_table = GraphPrograms(before, self._original.with_texts(shared)).using_table
        self._apply(fallback.after_sharing(shared))
        modules = map(self._project.modules.__getitem__, self._changed(self._original))
        texts = {m.path: text for m in modules if (text := without_stray_marks(m.text)) != m.text}
        self._project = self._project.with_texts(texts)
        self._tidy()
        for path in sorted(self._changed(before) & self._changed(self._on_disk)):
            message = "the rest of the file can be respelled so that it runs on TF2"
            self._findings.append(Finding(path, 1, fallback.RULE.code, message))

    def _add_leftovers(self) -> None:
        written, self._project = self._project, restored(self._project)
        found = list(map(self._at_original_line, self._step(leftovers.RULE).findings))
        self._project = written
        if self._target.compat_fallback:
            self._settle_renamings({(finding.path, finding.line) for finding in found})
        explained = {(f.path, f.line) for f in self._findings if f.refusal is not None}
        self._findings += [each for each in found if (each.path, each.line) not in explained]

    def _settle_renamings(self, lines_with_tf1: set[tuple[Path, int]]) -> None:
        """The fallback has made again some of the renamings that were undone."""
        self._findings = [
            dataclasses.replace(finding, refusal=None)
            if finding.code == spellings.RULE.code
            and finding.refusal not in spellings.RULE.refusals
            and (finding.path, finding.line) not in lines_with_tf1
            else finding
            for finding in self._findings
        ]
