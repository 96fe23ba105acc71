"""Repeats the racing updates of one moving average, one after the other.

A TF1 variable was read only when its new value was computed, so such updates built on each other.
A resource variable gives all of them a copy of its old value.
"""

from typing import Any, Callable, Dict, List, Sequence, Set

from ..context import ancestors
from .races import WRITE

# The ops from a variable to its update, in `average -= (average - value) * rate`, and a few more.
MAX_FORMULA = 8


class Turns:
    def __init__(self, ops: Set[Any], variables: Sequence[Any]) -> None:
        self._writes: Dict[Any, List[Any]] = {}
        self.variables: List[Any] = []
        self._operands: Dict[Any, List[Any]] = {}
        for variable in variables:
            self._add(variable, ops)
        # What the updates are computed from, which their run must also fetch.
        self.operands = list({x.name: x for each in self._operands.values() for x in each}.values())

    def _add(self, variable: Any, ops: Set[Any]) -> None:
        """Only if the run does nothing else with it."""
        users: Set[Any] = set()
        waiting = [variable.op]
        while waiting and len(users) <= MAX_FORMULA * len(variable.op.outputs[0].consumers()):
            more = {x for y in waiting.pop().outputs for x in y.consumers() if x in ops} - users
            users |= more
            waiting += more
        if waiting or any(op._control_flow_context for op in users):
            return
        writes = sorted((op for op in users if WRITE.search(op.type)), key=lambda op: op._id)
        inputs = [x for op in users for x in op.inputs if x.op not in users | {variable.op}]
        inputs = [x for x in inputs if x.op.type != "Const"]
        formulas = [ancestors([write], inputs) for write in writes]
        needed = set().union(*formulas)
        is_closed = all(op in needed or not _is_used(op, ops) for op in users)
        is_apart = all(sum(bool(WRITE.search(x.type)) for x in each) == 1 for each in formulas)
        if is_closed and is_apart and all(len(each) <= 2 * MAX_FORMULA for each in formulas):
            self.variables.append(variable)
            self._writes[variable.op] = writes
            for write, formula in zip(writes, formulas):
                used = {x.name for op in formula for x in op.inputs}
                self._operands[write] = [x for x in inputs if x.name in used]

    def repeat(self, run: Callable[..., Any], before: Sequence[Any], values: Sequence[Any]) -> None:
        starts = [variable.initializer for variable in self.variables]
        run(starts, {start.inputs[1]: value for start, value in zip(starts, before)})
        known = {tensor.name: value for tensor, value in zip(self.operands, values)}
        for turn in range(max(map(len, self._writes.values()))):
            writes = [each[turn] for each in self._writes.values() if turn < len(each)]
            run(writes, {x: known[x.name] for write in writes for x in self._operands[write]})


def _is_used(op: Any, ops: Set[Any]) -> bool:
    return any(user in ops for output in op.outputs for user in output.consumers())
