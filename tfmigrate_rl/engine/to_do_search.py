"""Find the lines that `--partial` has to give up, so that the rest of a program is migrated.

One obstacle hides the next, and many that are reported only follow from another. So each round
gives up what the earliest rule declined, and plans again.
"""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.model.changes import Plan
from tfmigrate_rl.model.findings import Finding, Note
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.rules import for_engine, leftovers
from tfmigrate_rl.rules.for_engine import Cut, before_fallback
from tfmigrate_rl.rules.rule import OUTSIDE_PATHS, Rule

_MOST_ROUNDS = 30
_HIDDEN = "its to-dos use code that the plain form would drop as unused"
_NO_FAULT_OF_THE_LINE = (
    *(each for each in leftovers.RULE.refusals if each is not leftovers.NO_REWRITE),
    *for_engine.NO_TO_DO_FOR,
    OUTSIDE_PATHS,
)


def plan_with_to_dos(
    project: Project,
    target: Target,
    rules: Sequence[Rule],
    make_plan: Callable[[Target, Sequence[Rule]], Plan],
) -> Plan:
    """A program that stays behind all the same gets no to-do."""

    def planned(cuts: list[Cut], target: Target) -> Plan:
        hiding = (cut.cause for cut in cuts if cut.hides_variables)
        notes = {each.path: Note(each.path, each.line, _HIDDEN) for each in hiding}
        return make_plan(target.with_faithful(notes), (for_engine.to_do_rule(cuts), *rules))

    native = dataclasses.replace(target, compat_fallback=False)
    source, cuts = before_fallback(project), list[Cut]()
    whole = plan = make_plan(native, rules)
    for _ in range(_MOST_ROUNDS):
        if not (more := _next_cuts(source, plan, rules, cuts)):
            break
        cuts = _outermost([*cuts, *more])
        plan = planned(cuts, native)
    while (useful := [cut for cut in cuts if cut.cause.path in _finished(plan)]) != cuts:
        cuts = useful
        plan = planned(cuts, native) if cuts else whole
    if target.compat_fallback:
        whole, plan = make_plan(target, rules), planned(cuts, target)
    _mark_unrunnable(plan, whole)
    return plan


def _mark_unrunnable(plan: Plan, without_to_dos: Plan) -> None:
    """All that the to-dos made possible shares their fate."""
    known = without_to_dos.files(without_to_dos.changes)
    new = {c for c in plan.changes if any(known.get(x) != raw for x, raw in c.contents.items())}
    for change in plan.changes:
        change.awaits_to_dos = not new.isdisjoint([change, *change.needs])
    files = {path for change in plan.changes if change.awaits_to_dos for path in change.contents}
    plan.rllib_models = [model for model in plan.rllib_models if model.path not in files]


def _next_cuts(source: Project, plan: Plan, rules: Sequence[Rule], made: list[Cut]) -> list[Cut]:
    declined = [each for each in plan.findings if each.refusal and not each.held_by]
    causes = [each for each in declined if each.refusal not in _NO_FAULT_OF_THE_LINE]
    faults = [
        x for x in declined if (x.code, x.refusal) == (leftovers.RULE.code, leftovers.TOOL_FAULT)
    ]
    # What is left in a file whose session stays is no obstacle of its own.
    passing = (None, leftovers.NO_REWRITE, leftovers.BREAKS_PROGRAM, for_engine.TO_DO)
    stuck = {each.path for each in plan.findings if each.refusal not in passing}
    codes = (rule.code for rule in rules if for_engine.may_give_to_dos(rule))
    tiers = [[each for each in causes if each.code == code] for code in codes]
    left = [x for x in causes if x.code == leftovers.RULE.code and x.path not in stuck]
    for tier in (*tiers, faults, left):
        if found := [cut for each in tier for cut in _smallest_new(source, each, made)]:
            return found
    return []


def _smallest_new(source: Project, cause: Finding, made: list[Cut]) -> list[Cut]:
    for cuts in for_engine.cut_choices(source, source.modules[cause.path], cause):
        if fresh := [cut for cut in cuts if not any(_covers(each, cut) for each in made)]:
            return fresh
    return []


def _covers(outer: Cut, inner: Cut) -> bool:
    return outer.cause.path == inner.cause.path and outer.covers(inner)


def _outermost(cuts: list[Cut]) -> list[Cut]:
    kept: list[Cut] = []
    for cut in cuts:
        if not any(_covers(each, cut) for each in kept):
            kept = [*(each for each in kept if not _covers(cut, each)), cut]
    return kept


def _finished(plan: Plan) -> set[Path]:
    """The files that change, and are left with nothing but to-dos."""
    left = (each for each in plan.findings if each.refusal not in (None, for_engine.TO_DO))
    return plan.homes().keys() - {each.path for each in left}
