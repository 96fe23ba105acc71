"""Run the rules over one project in memory, and take back the edits that cannot stand."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tfmigrate_rl.analysis.session_needs import opens_session
from tfmigrate_rl.engine.fallback_steps import fall_back, settle_renamings
from tfmigrate_rl.engine.unused_code import leave_unused
from tfmigrate_rl.engine.working_copy import WorkingCopy
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules import leftovers
from tfmigrate_rl.rules.for_engine import LIFTING, PLAIN, SHARING, before_fallback, plain_programs
from tfmigrate_rl.rules.rule import Rule


def run_rules(working: WorkingCopy, rules: Sequence[Rule]) -> None:
    for rule in rules:
        if rule.needs_tidying:
            working.tidy()
        if rule is SHARING and LIFTING in rules:
            _try_plain(working)  # the others find no TF1 where it has succeeded
        working.take(working.step(rule))
    leave_unused(working)
    working.tidy()
    _undo_useless_edits(working)
    if working.falls_back:
        fall_back(working, rules)
    _add_leftovers(working)


def _try_plain(working: WorkingCopy) -> None:
    skipped = working.target.faithful
    files = frozenset(working.project.modules)
    if skipped is True or files.issubset(skipped or ()):
        return
    step = working.blank_step(PLAIN)
    # These are kept up to date, so that a crash can be charged to as few files as possible.
    working.plain_programs, working.obstacles = [files], step.obstacles
    programs = [x for x in plain_programs(working.project) if x.isdisjoint(skipped or ())]
    working.plain_programs = programs
    if not programs:
        return
    PLAIN.run(step)
    working.plain_programs = [x for x in programs if not any(map(step.obstacles.get, x))]
    working.take(step)


def _undo_useless_edits(working: WorkingCopy) -> None:
    """Half a migration of a program whose session stays would run on neither version."""
    for group in working.tied(working.faulty):
        working.undo(group, leftovers.TOOL_FAULT)
    for path, why in working.left.items():
        ties = ([each for each in tie if each != path] for tie in working.ties)
        working.ties = [tie for tie in ties if tie]
        working.undo({path}, *why)
    changed = working.changed(working.original)
    useless: dict[Refusal, set[Path]] = defaultdict(set)
    for group in working.tied(changed):
        project = working.project
        refusal = next(filter(None, map(working.withdrawn.get, sorted(group))), None)
        if all(opens_session(project, project.modules[p]) for p in group & changed):
            refusal = leftovers.SESSION_STAYS
        if refusal:
            useless[refusal] |= group
    for refusal, paths in useless.items():
        working.undo(paths, refusal)


def _add_leftovers(working: WorkingCopy) -> None:
    found = working.step(leftovers.RULE, before_fallback(working.project)).findings
    if working.target.compat_fallback:
        settle_renamings(working, {(finding.path, finding.line) for finding in found})
    explained = {(f.path, f.line) for f in working.findings if f.refusal is not None}
    working.findings += [each for each in found if (each.path, each.line) not in explained]
