"""Check the planned RLlib models by running them, and keep the fixes that a second run confirms.

Then train a batch with each config that the planned scripts give to RLlib.
"""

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

STOP_A_POLICY = ("missing-value", "value-shape", "keras-3", "untrainable")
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
    listed = [model for model in plan.rllib_models if model.path not in withheld]

    def files_of(other: Plan) -> dict[Path, bytes]:
        return other.files([x for x in other.changes if withheld.isdisjoint(x.contents)])

    models = [model for model in listed if model.name]
    fixed, faults, fixes = _mended(contracts, target, plan, models, replan, files_of)
    # A model that no policy can use would only fail again in each script.
    unusable = {x.model.root for x in faults if x.kind in STOP_A_POLICY and x not in fixes}
    scripts = [model for model in listed if not model.name and model.root not in unusable]
    reports = contracts.check(scripts, files_of(fixed)).values()
    if more := [fault for report in reports for fault in report.faults]:
        explained = {(each.path, each.line) for each in fixed.findings if each.refusal}
        earlier, fixed = set(fixed.findings), replan([*faults, *more])
        # A line that already has a finding gains nothing from the news that it fails.
        fixed.findings = [
            x for x in fixed.findings if x in earlier or (x.path, x.line) not in explained
        ]
    return (plan, outcomes) if fixed is plan else (fixed, _carried_over(outcomes, fixed, fixes))


def _mended(
    contracts: "Contracts",
    target: Target,
    plan: Plan,
    models: Sequence[ModelClass],
    replan: Callable[[Sequence[ContractFault]], Plan],
    files_of: Callable[[Plan], Mapping[Path, bytes]],
) -> tuple[Plan, list[ContractFault], list[ContractFault]]:
    """The plan with the models' faults, those faults, and the ones among them that it fixes."""
    before = contracts.check(models, files_of(plan))
    faults = [fault for report in before.values() for fault in report.faults]
    if not faults:
        return plan, [], []
    while True:
        fixes = [each for each in faults if each.is_to_fix(target.additions)]
        fixed = replan(faults)
        if files_of(fixed) == files_of(plan):
            return fixed, faults, []
        after = contracts.check(models, files_of(fixed))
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
    return replan([*faults, *more]) if more else fixed, [*faults, *more], fixes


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
