"""Finds variables that one run of a graph both writes and reads, in no set order."""

import re
from typing import Any, Dict, Iterator, List, Set, Tuple

from ..context import ancestors

WRITE = re.compile(r"Assign|Apply|Scatter")
MAX_WRITES = 200


def find(ops: Set[Any], fed: List[Any], records: List[Any]) -> Iterator[Tuple[Any, Any]]:
    """Pairs of a variable and one whose new value depends on when the first is read."""
    writes = [(r, op) for r in records for op in _users(r, ops) if WRITE.search(op.type)]
    writes = [(record, op) for record, op in writes if op is not record.variable.initializer]
    is_written_twice = len({record for record, _ in writes}) < len(writes)
    # An optimizer's own ops come after all of its gradients' reads.
    has_rivals = len({_writer(op) for _, op in writes}) > 1
    if not (has_rivals or is_written_twice) or len(writes) > MAX_WRITES:
        return
    before: Dict[Any, Set[Any]] = {op: ancestors([op], fed) for _, op in writes}
    for raced, write in writes:
        reads = [op for op in _reads(raced, ops) if op not in before[write]]
        unordered = [op for op in reads if write not in ancestors([op], fed)]
        for affected, other in writes:
            if affected is raced:  # as the averages of a batch norm that two inputs share
                is_apart = write not in before[other] and other not in before[write]
            else:
                is_apart = _writer(other) != _writer(write)
            if is_apart and not before[other].isdisjoint(unordered):
                yield raced, affected


def early_reads(ops: Set[Any], fed: List[Any], records: List[Any]) -> List[Any]:
    """The reads of changing variables that may all come before the run's first write."""
    changing = [r for r in records if any(WRITE.search(op.type) for op in _users(r, ops))]
    reads = [op for r in changing for op in _users(r, ops) if op.type == "ReadVariableOp"]
    return [
        op.outputs[0]
        for op in reads
        if op._control_flow_context is None
        and op.graph.is_feedable(op.outputs[0])
        and not any(WRITE.search(earlier.type) for earlier in ancestors([op], fed))
    ]


def _users(record: Any, ops: Set[Any]) -> List[Any]:
    return [op for op in record.variable.op.outputs[0].consumers() if op in ops]


def _reads(record: Any, ops: Set[Any]) -> List[Any]:
    """A reference variable's snapshot is no copy, so it is read only when it is used."""
    found = []
    for op in _users(record, ops):
        if op.type == "Identity":
            found += [user for user in op.outputs[0].consumers() if user in ops]
        elif not WRITE.search(op.type):
            found.append(op)
    return found


def _writer(op: Any) -> str:
    """The optimizer that an update belongs to. All plain assignments count as one."""
    name: str = op.name
    return name.partition("/update")[0] if "/update" in name else ""
