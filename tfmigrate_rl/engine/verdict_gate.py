"""Decide from the verdicts which changes may be made."""

from collections.abc import Mapping

from tfmigrate_rl.analysis.transitive import reachable
from tfmigrate_rl.engine.withholding import edited_by, unmet
from tfmigrate_rl.model.changes import Change, Plan
from tfmigrate_rl.model.verdicts import Outcome, Verdict

Outcomes = Mapping[Change, Outcome]


def accepted(plan: Plan, outcomes: Outcomes, *, allow_unverified: bool) -> list[Change]:
    """The changes whose verdict allows them, and allows all that they need or are held by."""

    def allowed(change: Change) -> bool:
        outcome = outcomes.get(change, Outcome(Verdict.UNVERIFIED))
        is_lenient = allow_unverified or change.awaits_to_dos
        return outcome.passed or (is_lenient and outcome.verdict is Verdict.UNVERIFIED)

    chosen = [change for change in plan.changes if allowed(change)]
    while True:
        kept, edited = set(chosen), edited_by(chosen)
        chosen = [c for c in chosen if kept.issuperset(c.needs) and not any(unmet(c, edited))]
        if len(chosen) == len(kept):
            return chosen


def waited_for(plan: Plan, change: Change) -> list[Change]:
    """The changes without which this one is not made, itself first and then the nearest."""
    homes = plan.homes()
    return reachable([change], lambda each: each.awaited(homes))
