"""Find the runs in which TF1 left the order of a write and a read open."""

import itertools

from tfmigrate_rl.rules.sessions.flow.records import Run
from tfmigrate_rl.rules.sessions.flow.traits import Trait
from tfmigrate_rl.rules.sessions.flow.values import Kind, ancestry, has, tensors, tf_objects
from tfmigrate_rl.rules.sessions.plan.tensors import needed_by


def race_in(run: Run) -> str | None:
    """A note that says which order the new code takes."""
    values = [fetch.value for fetch in run.fetches]
    computed = ancestry(tensors(*values))
    writes = {
        x.execution: x
        for x in sorted(computed, key=lambda x: x.serial)
        if has([x], Trait.ASSIGNS, Trait.TRAINS)
    }
    if not writes:
        return None
    before = {execution: needed_by([write]) for execution, write in writes.items()}
    for first, second in itertools.combinations(writes, 2):
        if first not in before[second] and second not in before[first]:
            return (
                "TF1 ran these updates in no set order. Assignments now come before training, "
                "each as it is built. That matters only if one reads what another writes."
            )
    if any(tf_objects(value, Kind.VARIABLE) for value in values):
        return "TF1 could fetch this variable before or after the update. It is now read after."
    assigned = [execution for execution, write in writes.items() if has([write], Trait.ASSIGNS)]
    for read in (x for x in computed if has([x], Trait.READS) and x.execution not in writes):
        upstream = needed_by([read])
        if any(read.execution not in before[x] and x not in upstream for x in assigned):
            return (
                "TF1 raced this assignment against the reads beside it. They now come in the order "
                "of the function that this calls."
            )
    return None
