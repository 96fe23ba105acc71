"""Write changes to disk, each together with those that it needs or waits for."""

from collections.abc import Iterable

from tfmigrate_rl.model.changes import Change, Plan
from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.sources.source import SourceError
from tfmigrate_rl.sources.writing import finish, write_together


def write(plan: Plan, changes: Iterable[Change]) -> list[Change]:
    """Returns the changes that were written. A failure goes to `plan.errors`."""
    _finish_interrupted(plan)
    batches: DisjointSets[object] = DisjointSets()
    homes = plan.homes()
    for change in changes:
        shared_file = [change.support_path] if change.support_names else []
        batches.join(change, *change.awaited(homes), *shared_file)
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
