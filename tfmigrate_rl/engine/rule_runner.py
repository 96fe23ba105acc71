"""Run the rules over one project in memory, and group their edits into changes."""

from collections.abc import Sequence
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.session_needs import opens_session
from tfmigrate_rl.editing.support_placement import NAME as SUPPORT
from tfmigrate_rl.engine.graph_programs import fall_back, settle_renamings
from tfmigrate_rl.engine.holds import Holds
from tfmigrate_rl.engine.output_checks import first_fault
from tfmigrate_rl.engine.withholding import without_held
from tfmigrate_rl.engine.working_copy import WorkingCopy
from tfmigrate_rl.model.changes import Change, Hold, Plan
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.rules import leftovers
from tfmigrate_rl.rules.fallback.programs import loaded_by
from tfmigrate_rl.rules.fallback.restoring import restored
from tfmigrate_rl.rules.rllib.contract import model_classes
from tfmigrate_rl.rules.rule import Rule
from tfmigrate_rl.runtime.twins import DISPATCH
from tfmigrate_rl.sources.discovery import common_folder
from tfmigrate_rl.sources.source import Source, SourceError


class RuleRunner:
    """One project on its way through the rules."""

    def __init__(self, project: Project, target: Target) -> None:
        self._working = WorkingCopy(project, target)
        self._beside_table: set[Path] = set()

    def run(self, rules: Sequence[Rule]) -> "RuleRunner":
        working = self._working
        for rule in rules:
            if rule.needs_tidying:
                working.tidy()
            working.take(working.step(rule))
        working.tidy()
        self._drop_useless_changes()
        if working.falls_back:
            self._beside_table = fall_back(working, rules)
        self._add_leftovers()
        return self

    def plan(self, sources: dict[Path, Source]) -> Plan:
        working, project = self._working, self._working.project
        result = Plan(sources, [], 0)
        root = common_folder(project.imports.root_of(path) for path in project.modules)
        result.rllib_models += model_classes(project, root)
        changes: dict[Path, Change] = {}
        changed = working.changed(working.on_disk)
        for group in sorted(sorted(tied & changed) for tied in working.tied(changed)):
            modules = [project.modules[path] for path in group]
            try:
                contents = {m.path: result.sources[m.path].encode(m.text) for m in modules}
            except SourceError as error:
                result.errors.append(error)
                return result
            names = frozenset().union(*map(self._support_names, modules))
            names |= {DISPATCH} if self._beside_table.intersection(group) else set()
            texts = {module.path: module.text for module in modules}
            change = Change(root, contents, working.support.path, names, texts=texts)
            changes |= dict.fromkeys(group, change)
        for change in dict.fromkeys(changes.values()):
            needed = loaded_by(project, change.contents) & changes.keys()
            change.needs = list({changes[path]: 0 for path in sorted(needed - {*change.contents})})
            result.changes.append(change)
        result.findings += working.findings
        result.notes += [note for note in working.notes if note.path in changed]
        self._add_holds(result, changed)
        return without_held(result, self._faults(result))

    def _add_holds(self, result: Plan, changed: set[Path]) -> None:
        holds = Holds(self._working, changed)
        result.notes += holds.notes
        for change in () if self._working.target.partial else result.changes:
            found = {hold.until: hold for path in change.contents for hold in holds.of(path)}
            outside = (hold for until, hold in found.items() if until not in change.contents)
            change.holds = sorted(outside, key=lambda hold: hold.until is not None)

    def _faults(self, result: Plan) -> dict[Change, Hold]:
        """The changes whose output fails the static checks. Each gets a finding that says how."""
        old, new, faulty = self._working.on_disk, self._working.project, {}
        for change in result.changes:
            for path in change.contents:
                if fault := first_fault(old, new, new.modules[path]):
                    faulty[change] = Hold(fault.place, None, leftovers.TOOL_FAULT)
                    home, line = fault.place
                    if home == path:
                        finding = leftovers.fault(path, line, fault.message)
                    else:
                        finding = leftovers.fault(path, 1, f"{fault.message} ({home.name}:{line})")
                    result.findings.append(finding)
        return faulty

    def _support_names(self, module: Module) -> set[str]:
        """Less those that the file already had from some other support module."""
        support, on_disk = self._working.support, self._working.on_disk
        names, before = support.names_used(module), on_disk.modules[module.path]
        imported = {path for path, _ in on_disk.imports.imported_by(before)}
        if any(path.stem == SUPPORT and path != support.path for path in imported):
            names -= support.names_used(before)
        return names

    def _drop_useless_changes(self) -> None:
        """Half a migration of a program whose session stays would run on neither version."""
        working = self._working
        for group in working.tied(working.faulty):
            working.undo(group, leftovers.TOOL_FAULT)
        for path, why in working.left.items():
            ties = ([each for each in tie if each != path] for tie in working.ties)
            working.ties = [tie for tie in ties if tie]
            working.undo({path}, *why)
        changed = working.changed(working.original)
        for group in working.tied(changed):
            project = working.project
            refusal = next(filter(None, map(working.withdrawn.get, sorted(group))), None)
            if all(opens_session(project, project.modules[p]) for p in group & changed):
                refusal = leftovers.SESSION_STAYS
            if refusal:
                working.undo(group, refusal)

    def _add_leftovers(self) -> None:
        working = self._working
        written, working.project = working.project, restored(working.project)
        found = working.step(leftovers.RULE).findings
        working.project = written
        if working.target.compat_fallback:
            settle_renamings(working, {(finding.path, finding.line) for finding in found})
        explained = {(f.path, f.line) for f in working.findings if f.refusal is not None}
        working.findings += [each for each in found if (each.path, each.line) not in explained]
