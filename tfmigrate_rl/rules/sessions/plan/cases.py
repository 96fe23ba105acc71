"""Take apart a run whose tensors depend on the branches that built them."""

from dataclasses import replace

from tfmigrate_rl.rules.sessions.flow.records import Run
from tfmigrate_rl.rules.sessions.flow.values import (
    NONE,
    Either,
    Map,
    StoredTensor,
    Tensor,
    Value,
    are_twins,
    join,
    options,
    tensors,
)


def cases(run: Run) -> list[Run]:
    """More than one if what it fetches is one of several things."""
    run = _narrowed(run)
    for index, fetch in enumerate(run.fetches):
        kinds = [each for each in options(fetch.value) if tensors(each)]
        # TF1 raised if it was None.
        is_one = are_twins(kinds) or len({*options(fetch.value)} - {NONE}) == 1
        if isinstance(fetch.value, Either) and (fetch.node is run.node or is_one):
            before, after = run.fetches[:index], run.fetches[index + 1 :]
            chosen = ([*before, replace(fetch, value=each), *after] for each in kinds)
            return [x for each in chosen for x in cases(replace(run, fetches=each))] or [run]
    return [run]


def _narrowed(run: Run) -> Run:
    """What one side of an `if` built cannot be run with what only the other side did."""
    choices = ([x for x in options(fetch.value) if x is not NONE] for fetch in run.fetches)
    sure = [each[0] for each in choices if len(each) == 1 and isinstance(each[0], StoredTensor)]
    taken = {
        fork: side
        for each in sure
        for fork, side in each.execution.nesting.sides
        if fork.is_exclusive
    }

    def narrow(value: Value) -> Value:
        left = [
            each
            for each in options(value)
            if not isinstance(each, Tensor)
            or all(taken.get(k, x) == x for k, x in each.execution.nesting.sides)
        ]
        return join(left) if tensors(*left) and len(left) < len(options(value)) else value

    def narrow_keys(feed: Value) -> Value:
        if not isinstance(feed, Map):
            return feed
        entries = [(narrow(key), value) for key, value in feed.entries]
        return replace(feed, entries=entries, sometimes=tuple(map(narrow, feed.sometimes)))

    return replace(
        run,
        fetches=[replace(fetch, value=narrow(fetch.value)) for fetch in run.fetches],
        feeds=[*map(narrow_keys, run.feeds)],
        keys={node: narrow(key) for node, key in run.keys.items()},
    )
