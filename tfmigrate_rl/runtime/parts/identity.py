"""TF1 compared tensors and variables by identity. TF2 compares their elements."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping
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


class VariableDict(MutableMapping[Any, Any]):
    """A dict whose keys may be variables, which TF2 cannot hash."""

    def __init__(self) -> None:
        self._pairs: dict[Any, tuple[Any, Any]] = {}

    @staticmethod
    def _hashable(key: Any) -> Any:
        variable = key.value if hasattr(key, "path") else key
        return variable.ref() if isinstance(variable, tf.Variable) else key

    def __getitem__(self, key: Any) -> Any:
        return self._pairs[self._hashable(key)][1]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._pairs[self._hashable(key)] = key, value

    def __delitem__(self, key: Any) -> None:
        del self._pairs[self._hashable(key)]

    def __iter__(self) -> Iterator[Any]:
        return (key for key, _ in self._pairs.values())

    def __len__(self) -> int:
        return len(self._pairs)
