"""Group the edits to one project into changes, each with what it needs and what holds it back."""

from collections.abc import Iterator
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.support_placement import NAME as SUPPORT
from tfmigrate_rl.editing.support_placement import support_names
from tfmigrate_rl.engine.forms import form_of
from tfmigrate_rl.engine.mixed_versions import Holds
from tfmigrate_rl.engine.output_checks import first_fault
from tfmigrate_rl.engine.withholding import without_held
from tfmigrate_rl.engine.working_copy import WorkingCopy
from tfmigrate_rl.model.changes import Change, Hold, Plan
from tfmigrate_rl.model.findings import Finding
from tfmigrate_rl.rules import leftovers
from tfmigrate_rl.rules.for_engine import PORTING, rllib_models
from tfmigrate_rl.runtime.twins import DISPATCH
from tfmigrate_rl.sources.discovery import common_folder
from tfmigrate_rl.sources.source import Source, SourceError


def plan_of(working: WorkingCopy, sources: dict[Path, Source]) -> Plan:
    project = working.project
    root = common_folder(project.imports.root_of(path) for path in project.modules)
    plan = Plan(sources, [], 0, rllib_models=[*rllib_models(project, root)])
    plan.plain_programs = working.plain_programs
    changed = working.changed(working.on_disk)
    # The port of a Python 2 file is already in the text that the rules were given.
    changed |= {f.path for f in working.findings if f.code == PORTING.code and not f.refusal}
    groups = sorted(sorted(tied & changed) for tied in working.tied(changed))
    try:
        plan.changes = [*_changes(working, root, sources, groups)] if groups else []
    except SourceError as error:
        plan.errors.append(error)
        return plan
    homes = plan.homes()
    for change in plan.changes:
        needed = project.loaded_by(change.contents) & homes.keys() - change.contents.keys()
        change.needs = [*dict.fromkeys(homes[path] for path in sorted(needed))]
    holds = Holds(working, changed)
    for change in () if working.target.may_break else plan.changes:
        change.holds = holds.of(change)
    plan.findings += working.findings
    trained = {x.path or x.model.path for x in working.target.contract_faults if not x.model.name}
    plan.notes += [note for note in working.notes if note.path in changed or note.path in trained]
    return without_held(plan, _check_output(working, plan))


def _changes(
    working: WorkingCopy, root: Path, sources: dict[Path, Source], groups: list[list[Path]]
) -> Iterator[Change]:
    old = working.on_disk
    ported = {path: sources[path].encode(old.modules[path].text) for path in old.ported}
    findings: list[list[Finding]] = [[] for _ in groups]
    homes = {path: own for group, own in zip(groups, findings, strict=True) for path in group}
    for finding in working.findings:
        homes.get(finding.path, []).append(finding)
    for group, own in zip(groups, findings, strict=True):
        modules = {path: working.project.modules[path] for path in group}
        names = frozenset().union(*(_support_needed(working, each) for each in modules.values()))
        form, obstacle = form_of(working, modules.keys(), own, names)
        yield Change(
            root,
            {path: sources[path].encode(module.text) for path, module in modules.items()},
            working.support.path,
            names if working.beside_table.isdisjoint(modules) else names | {DISPATCH},
            texts={path: module.text for path, module in modules.items()},
            form=form,
            ported=ported,
            obstacle=obstacle,
        )


def _support_needed(working: WorkingCopy, module: Module) -> set[str]:
    """Less the names that the file already had from some other support module."""
    before = working.on_disk.modules[module.path]
    imported = {path for path, _ in working.on_disk.imports.imported_by(before)}
    has_other = any(path.stem == SUPPORT and path != working.support.path for path in imported)
    return support_names(module) - (support_names(before) if has_other else set())


def _check_output(working: WorkingCopy, plan: Plan) -> dict[Change, Hold]:
    """The changes whose output fails the static checks. Each gets a finding that says how."""
    old, new, faulty = working.on_disk, working.project, {}
    for path, change in plan.homes().items():
        if fault := first_fault(old, new, new.modules[path]):
            (home, line), problem = fault
            faulty[change] = Hold((home, line), None, leftovers.TOOL_FAULT)
            if home != path:
                line, problem = 1, f"{problem} ({home.name}:{line})"
            plan.findings.append(leftovers.fault(path, line, problem))
    return faulty
