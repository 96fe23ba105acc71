"""What the passes ask about the tensors that following a program recorded."""

from collections.abc import Iterable, Iterator

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow import values
from tfmigrate_rl.rules.sessions.flow.records import Execution
from tfmigrate_rl.rules.sessions.flow.values import Map, Seq, StoredTensor, Tensor, Value


def stored_in(*held: Value) -> list[StoredTensor]:
    return [each for each in values.tensors(*held) if isinstance(each, StoredTensor)]


def mentioned(*executions: Execution) -> list[StoredTensor]:
    return stored_in(*(value for each in executions for value in each.reads.mentions.values()))


def acts(*held: Value) -> bool:
    """Whether computing them changes something."""
    return values.has(values.ancestry(values.tensors(*held)), *values.EFFECTS)


def needed_by(roots: Iterable[Tensor]) -> set[Execution]:
    """Those that make the roots included."""
    return {each.execution for each in values.ancestry(roots)}


def items_by_path(value: Seq | Map) -> Iterator[tuple[str, Value]]:
    """Each item, with the subscript that gives it."""
    if isinstance(value, Seq):
        return ((f"[{index}]", each) for index, each in enumerate(value.items))
    return ((f"[{getattr(key, 'value', None)!r}]", each) for key, each in value.entries)


def tangled_at(execution: Execution, message: str) -> Declined:
    return Declined(execution.frame.module, execution.statement, refusals.TANGLED, message)
