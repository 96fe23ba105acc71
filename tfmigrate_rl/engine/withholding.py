"""Take changes out of a plan, with all that cannot be made without them."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tfmigrate_rl.model.changes import Change, Hold, Plan
from tfmigrate_rl.model.findings import Finding


def unmet(change: Change, edited: set[Path]) -> Iterator[Hold]:
    """What holds a change back when just these files are edited."""
    return (hold for hold in change.holds if hold.until not in edited)


def edited_by(changes: Iterable[Change]) -> set[Path]:
    return {path for change in changes for path in change.contents}


def without_held(plan: Plan, faulty: Mapping[Change, Hold] | None = None) -> Plan:
    """Less the changes that are held, the `faulty` ones, and those that need a faulty one."""
    faulty = faulty or {}
    held = {c: faulty[n] for c in plan.changes for n in (*c.needs, c) if n in faulty}
    while True:
        causes = {path: hold for change, hold in held.items() for path in change.contents}
        kept = [change for change in plan.changes if change not in held]
        edited = edited_by(kept)
        more = {
            change: causes.get(hold.until, hold) if hold.until else hold
            for change in kept
            if (hold := next(unmet(change, edited), None))
        }
        if not more:
            break
        held |= more
    for change in kept:
        # Had its edits counted on a change that is gone, a hold would say so.
        change.needs = [needed for needed in change.needs if needed not in held]
    return dataclasses.replace(
        plan,
        changes=kept,
        findings=[_held(finding, causes.get(finding.path)) for finding in plan.findings],
        notes=[note for note in plan.notes if note.path not in causes],
        rllib_models=[model for model in plan.rllib_models if model.path not in causes],
    )


def _held(finding: Finding, hold: Hold | None) -> Finding:
    if hold is None or finding.refusal is not None or finding.ignored:
        return finding
    return finding.held(hold.refusal, hold.place)
