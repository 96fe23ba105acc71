"""Pairs migrated variables with original ones by what they do, never by name."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tfmigrate_rl.verify.judging.closeness import STATE, judge
from tfmigrate_rl.verify.judging.layouts import Link
from tfmigrate_rl.verify.judging.states import Runs, VariableCheck
from tfmigrate_rl.verify.running.traces import Trace, Variable

MAX_REORDERINGS = 6


def compared(trace: Trace) -> list[Variable]:
    return [variable for variable in trace.variables if variable.role != "bookkeeping"]


def replayed(trace: Trace) -> list[Link]:
    """The pairs that the migrated run chose as it went, when it took its starting values."""
    return [Link((v.started_as,), v.index) for v in compared(trace) if v.started_as is not None]


def complete(runs: Runs, fixed: Sequence[Link]) -> list[Link]:
    """Add a link for each other original variable: one that agrees, or else a likely one."""
    options = _Options(runs, fixed)
    owners: dict[int, int] = {}

    def place(old: Variable, visited: set[int]) -> bool:
        # Of those that start alike, free ones first, so that such variables keep their order.
        candidates = options.candidates(old)
        for new in sorted(candidates, key=lambda x: (not _starts_alike(old, x), x.index in owners)):
            if new.index not in visited and options.agree(old, new):
                visited.add(new.index)
                holder = owners.get(new.index)
                if holder is None or place(runs.old.variables[holder], visited):
                    owners[new.index] = old.index
                    return True
        return False

    # One that only rounding errors move agrees with others' partners too, so it chooses last.
    noisy = [old for old in options.olds if options.is_moved_by_noise(old)]
    unplaced = [old for old in options.olds if old not in noisy and not place(old, set())]
    for old in [*unplaced, *noisy]:
        free = [new for new in options.candidates(old) if new.index not in owners]
        # A frozen variable that is left over may be an optimizer's, and prove nothing.
        free = [new for new in free if new.trainable or new.dtype[:3] == old.dtype[:3]]
        if old.trainable and old.random:
            free = [new for new in free if new.trainable or new.random]
        if free:
            owners[min(free, key=lambda new: _unlikeness(old, new)).index] = old.index
    return [*fixed, *(Link((old,), new) for new, old in owners.items())]


def in_order(old: Trace, new: Trace, fixed: Sequence[Link]) -> list[Link]:
    """Add the replayed pairs, or else pair variables of one shape as they were created."""
    links = list(fixed)
    options = [
        Link((a.index,), b.index)
        for a in compared(old)
        for b in compared(new)
        if a.shape == b.shape
    ]
    for link in [*replayed(new), *options]:
        if all(link.new != other.new and link.old[0] not in other.old for other in links):
            links.append(link)
    return links


def reorderings(runs: Runs, links: Sequence[Link]) -> Iterator[list[Link]]:
    """The matching, then others that a run from symmetric values cannot tell from it."""
    yield list(links)
    options = _Options(runs, ())
    groups: dict[frozenset[int], list[Link]] = defaultdict(list)
    for link in links:
        old = runs.old.variables[link.old[0]]
        if old.varied:
            alike = [new.index for new in options.candidates(old) if options.agree(old, new)]
            groups[frozenset(alike)].append(link)
    tied = [group for alike, group in groups.items() if alike and len(group) > 1]
    # Twin networks are exchanged whole, so groups of one size are permuted together.
    sizes = sorted({len(group) for group in tied})
    choices = [itertools.islice(itertools.permutations(range(n)), MAX_REORDERINGS) for n in sizes]
    for orders in itertools.islice(itertools.product(*choices), 1, MAX_REORDERINGS):
        moved = {}
        for group in tied:
            order = orders[sizes.index(len(group))]
            moved.update(
                {link: Link(link.old, group[i].new) for link, i in zip(group, order, strict=True)}
            )
        yield [moved.get(link, link) for link in links]


def is_ambiguous(trace: Trace) -> bool:
    shapes = [variable.shape for variable in compared(trace) if variable.varied]
    return len(set(shapes)) < len(shapes)


def _unlikeness(old: Variable, new: Variable) -> tuple[bool, bool, bool, int]:
    has_same_start = (
        old.start is not None and new.start is not None and bool((old.start == new.start).all())
    )
    is_apart = not _starts_alike(old, new)
    return not has_same_start, old.trainable != new.trainable, is_apart, new.index


def _starts_alike(old: Variable, new: Variable) -> bool:
    """Whether the first update agrees, which tells most where rounding errors grow."""
    firsts = [x.history[1] for x in (old, new) if x.history is not None and len(x.history) > 1]
    return len(firsts) == 2 and judge(firsts[0], firsts[1], None, STATE) is None


class _Options:
    def __init__(self, runs: Runs, fixed: Sequence[Link]) -> None:
        self._runs = runs
        taken_old = {index for link in fixed for index in link.old}
        taken_new = {link.new for link in fixed}
        self.olds = [v for v in compared(runs.old) if v.index not in taken_old]
        self._by_shape: dict[tuple[int, ...], list[Variable]] = defaultdict(list)
        for new in compared(runs.new):
            if new.index not in taken_new:
                self._by_shape[new.shape].append(new)
        self._agreement: dict[tuple[int, int], bool] = {}
        self._alike: dict[int, set[int]] = {}

    def candidates(self, old: Variable) -> list[Variable]:
        return self._by_shape[old.shape]

    def is_moved_by_noise(self, old: Variable) -> bool:
        links = (Link((old.index,), new.index) for new in self.candidates(old)[:1])
        return any(VariableCheck(self._runs, link).is_moved_by_noise() for link in links)

    def agree(self, old: Variable, new: Variable) -> bool:
        key = old.index, new.index
        if key not in self._agreement:
            check = VariableCheck(self._runs, Link(key[:1], key[1]))
            is_unlikely = bool(likely := self._starting_alike(old)) and new.index not in likely
            # Within the noise of an unstable model, any small variable is near any other.
            self._agreement[key] = not any(check.mismatches()) if is_unlikely else check.agrees()
        return self._agreement[key]

    def _starting_alike(self, old: Variable) -> set[int]:
        if old.index not in self._alike:
            self._alike[old.index] = {
                x.index for x in self.candidates(old) if _starts_alike(old, x)
            }
        return self._alike[old.index]
