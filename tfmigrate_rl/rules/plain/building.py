"""Choose the calls that give layers their weights where the graph made them.

A Keras layer has no weights before its first call, and a copy of none copies nothing.
"""

import ast
from dataclasses import dataclass, field

from tfmigrate_rl.rules.plain.actions import AppliesLayer, AppliesPart
from tfmigrate_rl.rules.plain.graph import Tensor
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.requests import Request, upstream
from tfmigrate_rl.rules.plain.trace import Building, Symbol, Trace, Visit

_UNWANTED = Does.ASSIGNS | Does.DRAWS | Does.DECLARES


@dataclass
class FirstCalls:
    building: Building
    steps: list[Visit] = field(default_factory=list)
    """Calling these, and what they need, reaches every layer."""
    requests: list[Request] = field(default_factory=list)
    """For the tensors that take more than a call of a layer to compute."""


def direct_call(step: Visit) -> ast.Call | None:
    """The call, if the statement only applies one network or layer to tensors that have names."""
    node = getattr(step.node, "value", None)
    while isinstance(node, ast.Subscript):
        node = node.value
    if not isinstance(node, ast.Call) or not isinstance(
        step.actions.get(node), AppliesPart | AppliesLayer
    ):
        return None
    given = (step.values.get(each) for each in (*node.args, *(x.value for x in node.keywords)))
    is_named = all(
        each.symbol and each.symbol.visit is not step for each in given if isinstance(each, Tensor)
    )
    return node if is_named else None


def first_calls(trace: Trace, building: Building) -> FirstCalls:
    due = [*dict.fromkeys(each.unit for each in building.steps)]
    limit = building.anchor.number - building.is_before
    covered = {x for step in due for x in upstream(step.reads, {})}
    ends = [x if _is_short(x) else _extended(trace, x, limit) for x in due if x not in covered]
    found = FirstCalls(building, [*dict.fromkeys(ends)])
    last = max(found.steps, key=lambda step: step.number)
    if (
        last.call is building.anchor.call
        and last.guards == building.anchor.guards
        and not isinstance(last.node, ast.With)
    ):
        found.building = Building(building.steps, last, is_before=False)
    for step in found.steps:
        _request(found, step)
        for each in (*upstream(step.reads, {}), step):
            if Does.ASSIGNS in each.does:
                raise each.refuse(
                    "a layer's input changes a variable, so it cannot be built by a call"
                )
    return found


def _is_short(step: Visit, depth: int = 2) -> bool:
    inputs = [x.visit.unit for x in step.reads if x.visit and not x.placeholder]
    return depth > 0 and bool(direct_call(step)) and all(_is_short(x, depth - 1) for x in inputs)


def is_direct(step: Visit) -> bool:
    node = direct_call(step)
    return (
        _is_short(step)
        and node is not None
        and (isinstance(step.actions[node], AppliesPart) or all(x.placeholder for x in step.reads))
    )


def _request(found: FirstCalls, step: Visit) -> None:
    if is_direct(step):
        for symbol in step.reads:
            if symbol.visit and not symbol.placeholder:
                _request(found, symbol.visit.unit)
    elif step.writes:
        symbols: list[Symbol] = [*step.writes.values()]
        found.requests.append(Request(step, symbols, {}, None, is_for_building=True))
    else:
        raise step.refuse("a layer's result has no name")


def _extended(trace: Trace, step: Visit, limit: int) -> Visit:
    """The end of the chain that only reshapes or scales its result, where a function ends anyway."""
    while True:
        own = {*step.writes.values()}
        later = (
            each for each in trace.visits[step.number + 1 :] if each.is_step and not each.inside
        )
        readers = [each for each in later if not own.isdisjoint(each.reads)]
        if len(readers) != 1 or any(each.aliases for each in own):
            return step
        reader = readers[0]
        is_alike = reader.call is step.call and reader.guards == step.guards and reader.writes
        if (
            not is_alike
            or reader.number > limit
            or reader.does & _UNWANTED
            or reader.reads.keys() - own
        ):
            return step
        step = reader
