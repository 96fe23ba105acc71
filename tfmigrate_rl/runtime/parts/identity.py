"""TF1 compared tensors and variables by identity. TF2 compares their elements."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


def _is_tensor(x: Any) -> bool:
    return tf.is_tensor(x) or isinstance(x, tf.TensorSpec)


def identical(first: Any, second: Any) -> Any:
    """`first == second`, but a tensor equals nothing but itself."""
    return first is second if _is_tensor(first) or _is_tensor(second) else first == second


def distinct(first: Any, second: Any) -> Any:
    """`first != second`, but a tensor equals nothing but itself."""
    return first is not second if _is_tensor(first) or _is_tensor(second) else first != second


def among(item: Any, items: Any) -> bool:
    return any(item is each for each in items) if _is_tensor(item) else item in items


def index_in(items: Any, item: Any) -> int:
    return [among(item, [each]) for each in items].index(True)


class VariableSet(list[Any]):
    """A set of variables, which TF2 cannot hash. It keeps their order."""

    def __init__(self, items: Any = ()) -> None:
        self.update(items)

    def update(self, *others: Any) -> None:
        self[:] = {id(x): x for items in (self, *others) for x in items}.values()

    def add(self, item: Any) -> None:
        self.update([item])

    def __contains__(self, item: object) -> bool:
        return any(item is each for each in self)

    def difference(self, other: Any) -> VariableSet:
        dropped = {id(each) for each in other}
        return VariableSet(each for each in self if id(each) not in dropped)

    def intersection(self, other: Any) -> VariableSet:
        return self.difference(self.difference(other))

    def union(self, other: Any) -> VariableSet:
        return VariableSet([*self, *other])

    __sub__, __and__, __or__ = difference, intersection, union
    __ror__ = union
