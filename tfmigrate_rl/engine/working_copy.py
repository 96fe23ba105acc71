"""A project's texts and findings between two rules, with the means to take edits back."""

import dataclasses
from collections.abc import Collection
from pathlib import Path

from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.editing.dead_imports import without_dead_imports
from tfmigrate_rl.editing.support_placement import Placement
from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.model.findings import Finding, Note, Place, Refusal
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.rules import leftovers
from tfmigrate_rl.rules.for_engine import before_fallback, fell_back
from tfmigrate_rl.rules.rule import Rule, Step
from tfmigrate_rl.sources.origins import MappedText
from tfmigrate_rl.sources.source import ContentError


class WorkingCopy:
    def __init__(self, project: Project, target: Target) -> None:
        self.on_disk = project
        self.original = before_fallback(project)
        """With the stand-ins of an earlier fallback read as the TF1 that they stand for."""
        self.project = self.original
        self.target = target
        self.support = Placement(project)
        self.ties: list[list[Path]] = []
        self.findings: list[Finding] = []
        self.notes: list[Note] = []
        self.withdrawn: dict[Path, Refusal] = {}
        self.left: dict[Path, tuple[Refusal, Place]] = {}
        """These two gather the rules' calls of `Step.withdraw` and `Step.leave`."""
        self.obstacles: dict[Path, Note | None] = {}
        self.plain_programs: list[frozenset[Path]] = []
        """The files of each program that the plain rule has rewritten, or has yet to try."""
        self.faulty: set[Path] = set()
        """The files for which a rule gave a text that does not parse."""
        self.beside_table: set[Path] = set()
        """The files of programs that stay in a graph, and may call the table."""

    @property
    def falls_back(self) -> bool:
        return self.target.compat_fallback or any(map(fell_back, self.on_disk))

    def step(self, rule: Rule, project: Project | None = None) -> Step:
        """Run a rule, on the present project or on a view of it. Nothing is kept yet."""
        step = self.blank_step(rule, project)
        rule.run(step)
        return step

    def blank_step(self, rule: Rule, project: Project | None = None) -> Step:
        return Step(rule, project or self.project, self.target, self.support, self.original)

    def take(self, step: Step) -> None:
        self.findings += step.findings
        self.notes += step.notes
        self.withdrawn |= step.withdrawn
        self.left |= step.left
        self.ties += filter(None, step.ties)
        texts = step.texts()
        while texts:
            try:
                self.project = self.project.with_texts(texts)
                return
            except ContentError as error:
                self._add_fault(error, texts.pop(error.path))

    def _add_fault(self, error: ContentError, text: MappedText) -> None:
        line = text.line_on_disk(error.line or 1)
        self.findings.append(leftovers.fault(error.path, line, "it would not be valid Python"))
        self.faulty.add(error.path)

    def retake(self, step: Step) -> None:
        """Take a rule's second turn, whose findings replace those of its first."""
        reported = {(f.path, f.line, f.code) for f in step.findings}
        self.findings = [f for f in self.findings if (f.path, f.line, f.code) not in reported]
        self.take(step)

    def undo(self, group: set[Path], refusal: Refusal, held_by: Place | None = None) -> None:
        def declined(finding: Finding) -> Finding:
            if held_by and held_by[0] != finding.path:
                return finding.held(refusal, held_by)
            return dataclasses.replace(finding, refusal=refusal)

        self.project = self.project.with_modules({x: self.original.modules[x] for x in group})
        self.ties = [tie for tie in self.ties if group.isdisjoint(tie)]
        self.notes = [note for note in self.notes if note.path not in group]
        self.findings = [
            declined(finding) if finding.path in group and finding.refusal is None else finding
            for finding in self.findings
        ]

    def changed(self, since: Project) -> set[Path]:
        editable = filter(self.project.editable, self.project)
        return {m.path for m in editable if m.text != since.modules[m.path].text}

    def tied(self, paths: Collection[Path]) -> list[set[Path]]:
        """The groups of tied files that these are in."""
        groups: DisjointSets[Path] = DisjointSets()
        for tie in (*self.ties, *([path] for path in paths)):
            groups.join(*tie)
        return [group for group in map(set, groups.groups()) if not group.isdisjoint(paths)]

    def tidy(self) -> None:
        while texts := self._tidied():
            self.project = self.project.with_texts(texts)

    def _tidied(self) -> dict[Path, MappedText]:
        project, originals = self.project, self.on_disk.modules
        texts = {
            path: without_dead_imports(project, project.modules[path], originals[path])
            for path in self.changed(self.original)
        }
        return {path: text for path, text in texts.items() if text != project.modules[path].text}
