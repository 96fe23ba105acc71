"""Decide which changes may be made, and write them."""

from collections.abc import Iterable, Mapping

from tfmigrate_rl.engine.withholding import edited_by, unmet
from tfmigrate_rl.model.changes import Change, Plan
from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.model.verdicts import Outcome, Verdict
from tfmigrate_rl.sources.source import SourceError
from tfmigrate_rl.sources.writing import finish, write_together

Outcomes = Mapping[Change, Outcome]


def accepted(plan: Plan, outcomes: Outcomes, *, allow_unverified: bool) -> list[Change]:
    """The changes whose verdict allows them, and allows all that they need or are held by."""

    def allowed(change: Change) -> bool:
        outcome = outcomes.get(change, Outcome(Verdict.UNVERIFIED))
        return outcome.passed or (allow_unverified and outcome.verdict is Verdict.UNVERIFIED)

    chosen = [change for change in plan.changes if allowed(change)]
    while True:
        kept, edited = set(chosen), edited_by(chosen)
        chosen = [c for c in chosen if kept.issuperset(c.needs) and not any(unmet(c, edited))]
        if len(chosen) == len(kept):
            return chosen


def waited_for(plan: Plan, change: Change) -> list[Change]:
    """The changes without which this one is not made, itself first and then the nearest."""
    homes = {path: each for each in plan.changes for path in each.contents}
    found, seen = [change], {change}
    for current in found:
        awaited = (homes[hold.until] for hold in current.holds if hold.until)
        fresh = [each for each in dict.fromkeys((*current.needs, *awaited)) if each not in seen]
        seen.update(fresh)
        found += fresh
    return found


def write(plan: Plan, changes: Iterable[Change]) -> list[Change]:
    """Returns the changes that were written. A failure goes to `plan.errors`."""
    _finish_interrupted(plan)
    batches: DisjointSets[object] = DisjointSets()
    homes = {path: change for change in plan.changes for path in change.contents}
    for change in changes:
        shared_file = [change.support_path] if change.support_names else []
        awaited = (homes[hold.until] for hold in change.holds if hold.until)
        batches.join(change, *change.needs, *awaited, *shared_file)
    written = []
    for group in batches.groups():
        batch = [member for member in group if isinstance(member, Change)]
        files = plan.files(batch)
        try:
            write_together(files, {path: plan.original(path) for path in files})
        except SourceError as error:
            plan.errors.append(error)
        else:
            written += batch
    return written


def _finish_interrupted(plan: Plan) -> None:
    for journal, problem in plan.interrupted.items():
        if problem in plan.errors:
            plan.errors.remove(problem)
        try:
            finish(journal)
        except SourceError as error:
            plan.errors.append(error)
