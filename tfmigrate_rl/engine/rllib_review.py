"""Check the planned RLlib models by running them, and keep the fixes that a second run confirms."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tfmigrate_rl.engine.verdict_gate import Outcomes, accepted
from tfmigrate_rl.model.changes import Change, Plan
from tfmigrate_rl.model.contract_faults import OPT_IN, ContractFault, ModelClass
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.model.verdicts import ModelResult, Outcome, Verdict, worst

if TYPE_CHECKING:
    from tfmigrate_rl.verify.rllib_contracts import Contracts, Report

Reports = Mapping[ModelClass, "Report"]


def review(
    contracts: "Contracts",
    target: Target,
    plan: Plan,
    outcomes: Outcomes,
    make_plan: Callable[[Target], Plan],
) -> tuple[Plan, Outcomes]:
    def replan(found: Sequence[ContractFault]) -> Plan:
        return make_plan(dataclasses.replace(target, contract_faults=tuple(found)))

    kept = accepted(plan, outcomes, allow_unverified=True)
    withheld = {path for change in plan.changes if change not in kept for path in change.contents}
    models = [model for model in plan.rllib_models if model.path not in withheld]
    before = contracts.check(models, plan.files(kept))
    faults = [fault for report in before.values() for fault in report.faults]
    if not faults:
        return plan, outcomes
    while True:
        fixes = [each for each in faults if each.is_to_fix(target.additions)]
        fixed = replan(faults)
        changes = [change for change in fixed.changes if withheld.isdisjoint(change.contents)]
        if fixed.files(changes) == plan.files(kept):
            return fixed, _carried_over(outcomes, fixed, [])
        after = contracts.check(models, fixed.files(changes))
        failed = {each.site for each in fixes if not _is_confirmed(each, before, after)}
        # A fix to a base class must also suit the subclasses that had no such fault.
        if not failed and not all(_is_intact(model, before, after) for model in before):
            failed = {each.site for each in fixes}
        if not failed:
            break
        faults = [dataclasses.replace(b, fixable=False) if b.site in failed else b for b in faults]
    # With those mended, a policy may be built for the first time and show more.
    known = {(each.model, each.kind) for each in faults}
    found = (each for report in after.values() for each in report.faults)
    more = [dataclasses.replace(b, fixable=False) for b in found if (b.model, b.kind) not in known]
    fixed = replan([*faults, *more]) if more else fixed
    return fixed, _carried_over(outcomes, fixed, fixes)


def _is_intact(model: ModelClass, before: Reports, after: Reports) -> bool:
    return before[model].sample is None or (model in after and after[model].extends(before[model]))


def _is_confirmed(fix: ContractFault, before: Reports, after: Reports) -> bool:
    if not _is_intact(fix.model, before, after):
        return False
    return all(each.kind != fix.kind for each in after[fix.model].faults)


def _carried_over(outcomes: Outcomes, plan: Plan, fixes: Sequence[ContractFault]) -> Outcomes:
    """Each change keeps the verdict of its migration, and gains a line for each mended model."""
    by_path = {path: outcome for change, outcome in outcomes.items() for path in change.contents}
    found: dict[Change, Outcome] = {}
    for change in plan.changes:
        own = [each for each in fixes if _home(each) in change.contents]
        mended = [
            _result(model, [each for each in own if each.model == model])
            for model in dict.fromkeys(each.model for each in own)
        ]
        earlier = next((by_path[path] for path in change.contents if path in by_path), None)
        earlier = earlier or Outcome(Verdict.EQUIVALENT if mended else Verdict.UNVERIFIED)
        verdict = worst([earlier.verdict, *(each.verdict for each in mended)])
        found[change] = dataclasses.replace(
            earlier, verdict=verdict, models=(*earlier.models, *mended)
        )
    return found


def _home(fix: ContractFault) -> Path:
    return fix.path or fix.model.path


def _result(model: ModelClass, fixes: Sequence[ContractFault]) -> ModelResult:
    name = f"{model.path.relative_to(model.root).as_posix()}:{model.name}"
    added = [OPT_IN[each.kind] for each in fixes if each.kind in OPT_IN]
    note = f"run again with {', '.join(each.kind for each in fixes)} fixed, it gives what it gave"
    note += f", and has the weights of --add {', '.join(added)}" if added else ""
    verdict = Verdict.REPAIRED if added else Verdict.EQUIVALENT
    return ModelResult(name, "RLlib contract", verdict, notes=(note,))
