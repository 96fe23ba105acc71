"""Find the runs in which TF1 left the order of a write and a read open."""

import itertools

from tfmigrate_rl.rules.sessions.flow.values import Kind, ancestry, has, tensors, things
from tfmigrate_rl.rules.sessions.plan.runs import Site


def race_in(site: Site) -> str | None:
    """A note that says which order the new code takes."""
    values = [fetch.value for fetch in site.run.fetches]
    computed = ancestry(tensors(*values))
    writes = {
        x.work: x for x in sorted(computed, key=lambda x: x.serial) if has([x], "assigns", "trains")
    }
    if not writes:
        return None
    before = {work: {x.work for x in ancestry([write])} for work, write in writes.items()}
    for first, second in itertools.combinations(writes, 2):
        if first not in before[second] and second not in before[first]:
            return (
                "TF1 ran these updates in no set order. Assignments now come before training, "
                "each as it is built. That matters only if one reads what another writes."
            )
    if any(things(value, Kind.VARIABLE) for value in values):
        return "TF1 could fetch this variable before or after the update. It is now read after."
    assigned = [work for work, write in writes.items() if has([write], "assigns")]
    for read in (x for x in computed if has([x], "reads") and x.work not in writes):
        upstream = {x.work for x in ancestry([read])}
        if any(read.work not in before[work] and work not in upstream for work in assigned):
            return (
                "TF1 raced this assignment against the reads beside it. They now come in the order "
                "of the function that this calls."
            )
    return None
