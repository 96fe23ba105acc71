"""Where a run's fetches change, the program hands around names in the place of the tensors.

This finds the expressions that have to become such names, by going back from each run.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator

from tfmigrate_rl.analysis.arguments import bind, positional
from tfmigrate_rl.rules.plain.follow.tensors import tensors_in
from tfmigrate_rl.rules.plain.graph import Label, Tensor
from tfmigrate_rl.rules.plain.kinds import Kind
from tfmigrate_rl.rules.plain.requests import in_order, key_of
from tfmigrate_rl.rules.plain.trace import Call, Fetching, Slot, Trace, Visit
from tfmigrate_rl.rules.plain.values import (
    Constant,
    Dictionary,
    Either,
    Sequence,
    Value,
    holds,
    leaves,
    options_of,
)


def places_to_label(trace: Trace) -> Iterator[ast.AST]:
    for fetchings in _by_run(trace):
        origins = _Origins(trace)
        for each in fetchings:
            origins.search(each.visit, each.node, each.value)
        keys = {tuple(key_of(x.symbol) for x in tensors_in(each.value)) for each in fetchings}
        takes_turns = origins.is_handed_in and len(keys) > 1
        if takes_turns or any(_changes(trace, each) for each in fetchings):
            yield from origins.found


def settle_labelled_runs(trace: Trace) -> None:
    """Each may fetch whatever its list holds at any time, and whatever its other callers pass."""
    labelled = [run for run in trace.runs if run.is_labelled]
    for run in labelled:
        twins = {x.visit for x in labelled if x.node is run.node and x.feeds == run.feeds}
        values = [x.value for x in trace.fetchings if x.node is run.fetch_node and x.visit in twins]
        found = [x for x in leaves(Sequence(values)) if not isinstance(x, Constant)]
        labels = [each for each in found if isinstance(each, Label)]
        if len(labels) < len(found):
            raise run.visit.refuse("fetches that change are not all tensors with names", run.node)
        run.fetches = [*in_order(each.symbol for each in labels if each.symbol)]


def _by_run(trace: Trace) -> list[list[Fetching]]:
    found: dict[ast.AST, list[Fetching]] = defaultdict(list)
    for each in trace.fetchings:
        found[each.node].append(each)
    return [*found.values()]


def _changes(trace: Trace, fetching: Fetching) -> bool:
    tensors = tensors_in(fetching.value)
    if holds(fetching.value, Label) or any(each.is_picked for each in tensors):
        return True
    if not all(each.symbol for each in tensors):
        return False
    containers = [*_containers(fetching.value)]
    later = (whole for visit, whole, _ in trace.mutations if visit.number > fetching.visit.number)
    return any(whole in containers for whole in later) or not all(map(_is_fixed, containers))


def _is_fixed(value: Sequence | Dictionary | Either) -> bool:
    if isinstance(value, Dictionary):
        return value.is_exact and not value.optional
    return isinstance(value, Sequence) and value.is_exact


def _containers(value: Value, depth: int = 4) -> Iterator[Sequence | Dictionary | Either]:
    if depth and isinstance(value, Sequence | Dictionary | Either) and holds(value, Tensor, Label):
        yield value
        if isinstance(value, Dictionary):
            inner = [*value.entries.values()]
        else:
            inner = value.items if isinstance(value, Sequence) else [*value.options]
        for each in inner:
            yield from _containers(each, depth - 1)


class _Origins:
    """The expressions at which tensors set out on their way to one run."""

    def __init__(self, trace: Trace) -> None:
        self._trace, self._seen = trace, set[tuple[Visit, ast.AST]]()
        self.found: list[ast.AST] = []
        self.is_handed_in = False
        """Whether that way leads through a parameter or the variable of a loop."""

    def search(self, visit: Visit, node: ast.AST, value: Value | None = None) -> None:
        value = value or visit.values.get(node)
        if (visit, node) in self._seen:
            return
        self._seen.add((visit, node))
        slot = visit.slots.get(node)
        if slot and holds(value, Tensor, Label):
            self._from_variable(visit, node, slot)
        elif isinstance(value, Tensor) and value.symbol and _gives_it_whole(visit, node):
            self.found.append(node)
        else:
            for child in _sources(node):
                self.search(visit, child)

    def _from_variable(self, visit: Visit, node: ast.AST, slot: Slot) -> None:
        value = slot.value
        is_handed_in = self._from_caller(slot) or self._from_loop(visit, slot)
        self.is_handed_in |= is_handed_in
        if not is_handed_in:
            if isinstance(value, Tensor) and not value.is_picked:
                self.found.append(node)
            else:
                self._from_assignments(slot)
        for changer, whole, _ in self._trace.mutations:
            if whole in options_of(value) and changer.node is not visit.node:
                self.search(changer, changer.node)

    def _from_assignments(self, slot: Slot) -> None:
        for each in slot.merges:
            self._from_assignments(each)
        setter = slot.visit
        if not slot.merges and setter and isinstance(setter.node, ast.Assign | ast.AugAssign):
            self.search(setter, setter.node.value)

    def _from_caller(self, slot: Slot) -> bool:
        frame = slot.home
        if not (isinstance(slot.target, ast.arg) and isinstance(frame, Call)):
            return False
        if not (frame.site and frame.caller and isinstance(frame.node, ast.FunctionDef)):
            return False
        names = [each.arg for each in positional(frame.node.args)][int(frame.is_bound) :]
        given = (bind(frame.site, tuple(names)) or {}).get(slot.name)
        if given and frame.kind is Kind.INLINE:
            self.search(frame.caller, given)
        return given is not None

    def _from_loop(self, visit: Visit, slot: Slot) -> bool:
        if not isinstance(slot.target, ast.Name) or slot.visit is None:
            return False
        around = slot.visit.module.ancestors(slot.target)
        loop = next(x for x in around if not isinstance(x, ast.Tuple | ast.List))
        if isinstance(loop, ast.For | ast.comprehension):
            self.search(slot.visit, loop.iter)
        return isinstance(loop, ast.For | ast.comprehension)


def _gives_it_whole(visit: Visit, node: ast.AST) -> bool:
    """Whether it is an item of a model's dict or list, which stays as it is for other readers."""
    return isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Store)


def _sources(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.IfExp():
            return [node.body, node.orelse]
        case ast.Assign() | ast.AugAssign():
            return [node.value]
    return [*ast.iter_child_nodes(node)]
