"""A verdict tests an assumption about a library only if that library really ran."""

import re
from dataclasses import replace

from tfmigrate_rl.engine.verdict_gate import Outcomes
from tfmigrate_rl.model.changes import Change, Plan
from tfmigrate_rl.model.verdicts import Outcome, Verdict


def with_assumptions_tested(plan: Plan, outcomes: Outcomes) -> Outcomes:
    def tested(change: Change, outcome: Outcome) -> Outcome:
        stand_ins = " ".join(each for model in outcome.models for each in model.stand_ins)
        assumed = {note.library for note in plan.notes if note.path in change.contents}
        untested = sorted(assumed.intersection(re.findall(r"\w+", stand_ins)))
        if not (untested and outcome.passed):
            return outcome
        reason = f"install {', '.join(untested)}, to show that it creates no variables in a scope"
        return replace(outcome, verdict=Verdict.UNVERIFIED, reason=reason)

    return {change: tested(change, outcome) for change, outcome in outcomes.items()}
