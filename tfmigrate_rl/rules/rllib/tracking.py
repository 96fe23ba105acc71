"""Chooses the plainest edits after which RLlib's search lists just what was registered, in order.

The search walks a model's attributes in the order in which they were first set.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.rules.rllib.values import OWNERS, Binding, Kind, Trace, Value

FINDS_BARE_LAYERS = (1, 13)
_PLAIN_FUNCTION = re.compile(r"(^|_)(act|fn|func|function|env|prep)($|_)|activ|nonlin|init")

Traces = Mapping[Definition, list[Trace]]
Addition = tuple[ast.stmt, str]
"""A statement, and an expression that becomes an attribute there."""


@dataclass
class Tracking:
    additions: dict[Addition, Binding] = field(default_factory=dict)
    declared: list[str] = field(default_factory=list)
    """Attributes to set to None early, which fixes their order."""
    skipped: dict[Definition, list[str]] = field(default_factory=dict)
    """Per class, the attributes that the search must pass over."""


def by_attributes(traces: Traces, ray: tuple[int, ...] | None) -> Tracking | None:
    """A way to list the registered variables by the layers that own them, if there is one."""
    every = [trace for each in traces.values() for trace in each]
    if not all(_is_found_whole(entry, ray) for trace in every for entry in trace.registered):
        return None
    plan = Tracking()
    for cls, own in traces.items():
        plan.skipped[cls] = _union(_surplus(trace) for trace in own)
        for trace in own:
            plan.additions |= _additions(trace, plan.skipped[cls])
    if not _lists_exactly(plan, traces):
        plan.declared = _order_to_declare(plan, traces)
    return plan if _lists_exactly(plan, traces) else None


def by_list(traces: Traces) -> Tracking:
    """The way that always works: keep the variables in one list, and search nothing else."""
    return Tracking(
        skipped={
            cls: _union(
                [name for name in _holders(trace) if name not in trace.inherited] for trace in own
            )
            for cls, own in traces.items()
        }
    )


def never_registered(trace: Trace, name: str) -> bool:
    """Whether an attribute holds weights that were left frozen, rather than listed elsewhere."""
    inside = {part for entry in trace.registered for part in entry.within()}
    if any(entry.kind is Kind.UNCERTAIN for entry in trace.registered):
        return False
    leaves = trace.attributes[name].leaves() if name in trace.attributes else ()
    return any(leaf.kind in OWNERS and inside.isdisjoint(leaf.within()) for leaf in leaves)


def _is_found_whole(entry: Value, ray: tuple[int, ...] | None) -> bool:
    if entry.kind is Kind.LAYER and ray is not None and ray < FINDS_BARE_LAYERS:
        return False
    return entry.kind is Kind.NESTED or (entry.kind in OWNERS and not entry.repeats_a_name())


def _holders(trace: Trace) -> Iterator[str]:
    """The attributes in which the search may find variables."""
    for name, value in trace.attributes.items():
        if any(value.leaves()) or (value in trace.called and not _PLAIN_FUNCTION.search(name)):
            yield name


def _surplus(trace: Trace) -> list[str]:
    waiting = set(trace.registered)
    surplus = []
    for name in _holders(trace):
        leaves = set(trace.attributes[name].leaves())
        if leaves and leaves <= waiting:
            waiting -= leaves
        else:
            surplus.append(name)
    return surplus


def _additions(trace: Trace, skipped: list[str]) -> dict[Addition, Binding]:
    kept = (value for name, value in trace.attributes.items() if name not in skipped)
    missing = set(trace.registered).difference(*(value.leaves() for value in kept))
    runs = Counter((binding.statement, binding.expression) for binding in trace.named_values)
    chosen = {}
    for binding in trace.named_values:
        key = (binding.statement, binding.expression)
        leaves = set(binding.value.leaves())
        # A second run of the statement would overwrite the attribute.
        if binding.self_name and runs[key] == 1 and leaves and leaves <= missing:
            missing -= leaves
            chosen[key] = binding
    return chosen


def _listing(plan: Tracking, skipped: list[str], trace: Trace) -> list[tuple[str, Value]]:
    """What the search would find after the edits, by attribute. Added ones have no name yet."""
    timed: list[tuple[float, str, Value]] = []
    for name, value in trace.attributes.items():
        time: float = trace.first_set[name]
        if name in plan.declared and trace.base_calls:
            time = trace.base_calls[-1].time + plan.declared.index(name) / len(plan.declared)
        if name not in skipped:
            timed.append((time, name, value))
    added = {(b.statement, b.expression): b for b in trace.named_values}
    timed += [(b.time, "", b.value) for key, b in added.items() if key in plan.additions]
    timed.sort(key=lambda entry: entry[0])
    return [(name, leaf) for _, name, value in timed for leaf in value.leaves()]


def _lists_exactly(plan: Tracking, traces: Traces) -> bool:
    return all(
        [leaf for _, leaf in _listing(plan, plan.skipped[cls], trace)] == trace.registered
        for cls, own in traces.items()
        for trace in own
    )


def _order_to_declare(plan: Tracking, traces: Traces) -> list[str]:
    """The attributes in the order of their registration, if one constructor sets them all."""
    orders, constructors = [], set()
    for cls, own in traces.items():
        for trace in (each for each in own if each.registrations):
            names = {leaf: name for name, leaf in _listing(plan, plan.skipped[cls], trace)}
            order = _union([[names.get(entry, "") for entry in trace.registered]])
            order = [name for name in order if name not in trace.inherited]
            if len(trace.base_calls) != 1 or not all(map(str.isidentifier, order)):
                return []
            if any(trace.first_set[name] < trace.base_calls[0].time for name in order):
                return []
            orders.append(order)
            constructors.add(trace.base_calls[0].statement)
    return _union(sorted(orders, key=len, reverse=True)) if len(constructors) == 1 else []


def _union(lists: Iterator[list[str]] | list[list[str]]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names))
