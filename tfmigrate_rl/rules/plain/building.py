"""Choose the calls that give layers their weights where the graph made them.

A Keras layer has no weights before its first call, and a copy of none copies nothing.
"""

import ast
from dataclasses import dataclass, field

from tfmigrate_rl.rules.plain.actions import AppliesLayer, AppliesPart, MeasuresShape
from tfmigrate_rl.rules.plain.graph import Tensor
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.requests import Request, maker_of, upstream
from tfmigrate_rl.rules.plain.stages import value_of
from tfmigrate_rl.rules.plain.trace import Building, Trace, Visit

_UNWANTED = Does.ASSIGNS | Does.DRAWS | Does.DECLARES


@dataclass
class FirstCalls:
    building: Building
    steps: list[Visit] = field(default_factory=list)
    """Calling these, and what they need, reaches every layer."""
    requests: list[Request] = field(default_factory=list)
    """For the tensors that take more than a call of a layer to compute."""


def without_subscripts(node: ast.expr | None) -> ast.expr | None:
    return without_subscripts(node.value) if isinstance(node, ast.Subscript) else node


def arguments_of(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(each.value for each in call.keywords)]


def direct_call(step: Visit) -> ast.Call | None:
    """The call, if the statement only applies one network or layer to tensors that have names."""
    node = without_subscripts(value_of(step.node))
    if not isinstance(node, ast.Call):
        return None
    tensors = [x for x in map(step.values.get, arguments_of(node)) if isinstance(x, Tensor)]
    is_named = all(each.symbol and each.symbol.visit is not step for each in tensors)
    applies = isinstance(step.actions.get(node), AppliesPart | AppliesLayer)
    return node if applies and is_named else None


def first_calls(trace: Trace, building: Building, *, is_exact: bool = False) -> FirstCalls:
    """`is_exact` asks for the results of these very steps."""
    due = [*dict.fromkeys(each.unit for each in building.steps)]
    limit = 0 if is_exact else building.anchor.number - building.is_before
    covered = {*upstream((x for step in due for x in step.reads), {})}
    ends = [x if _is_short(x) else _extended(trace, x, limit) for x in due if x not in covered]
    found = FirstCalls(building, [*dict.fromkeys(ends)])
    last = max(found.steps, key=lambda step: step.number)
    if _are_neighbours(last, building.anchor) and not isinstance(last.node, ast.With):
        found.building = Building(building.steps, last, is_before=False)
    for step in found.steps:
        _request(found, step)
        for each in (*upstream(step.reads, {}), step):
            if Does.ASSIGNS in each.does:
                raise each.refuse(
                    "a layer's input changes a variable, so it cannot be built by a call"
                )
    return found


def requests_for_shapes(trace: Trace) -> list[Request]:
    """For the tensors whose shapes are read from a call on a sample."""
    actions = ((visit, action) for visit in trace.visits for action in visit.actions.values())
    requests = []
    for visit, action in actions:
        if (
            isinstance(action, MeasuresShape)
            and not visit.call.is_opaque
            and (step := maker_of(action.symbol))
        ):
            requests += first_calls(trace, Building([step], visit, True), is_exact=True).requests
    return requests


def _are_neighbours(one: Visit, other: Visit) -> bool:
    return one.call is other.call and one.guards == other.guards


def _inputs(step: Visit) -> list[Visit]:
    return [*filter(None, map(maker_of, step.reads))]


def _is_short(step: Visit, depth: int = 2) -> bool:
    if depth == 0 or not direct_call(step):
        return False
    return all(_is_short(each, depth - 1) for each in _inputs(step))


def is_direct(step: Visit) -> bool:
    """Whether its first call is written out, with no function to go through."""
    node = direct_call(step)
    if node is None or not _is_short(step):
        return False
    return isinstance(step.actions[node], AppliesPart) or all(x.placeholder for x in step.reads)


def _request(found: FirstCalls, step: Visit) -> None:
    if is_direct(step):
        for each in _inputs(step):
            _request(found, each)
    elif step.writes:
        found.requests.append(
            Request(step, [*step.writes.values()], {}, None, is_for_building=True)
        )
    else:
        raise step.refuse("a layer's result has no name")


def _extended(trace: Trace, step: Visit, limit: int) -> Visit:
    """The end of the chain that only reshapes or scales its result, where a function ends."""
    while (reader := _only_reader(trace, step)) and reader.number <= limit:
        if not _continues(reader, step):
            break
        step = reader
    return step


def _only_reader(trace: Trace, step: Visit) -> Visit | None:
    own = {*step.writes.values()}
    readers = [
        *dict.fromkeys(x for each in own for x in trace.readers[each] if x.number > step.number)
    ]
    return readers[0] if len(readers) == 1 and not any(each.aliases for each in own) else None


def _continues(reader: Visit, step: Visit) -> bool:
    """Whether it names something that it computes from the step's results alone."""
    is_plain = bool(reader.writes) and not reader.does & _UNWANTED
    reads_more = reader.reads.keys() - step.writes.values()
    return is_plain and _are_neighbours(reader, step) and not reads_more
