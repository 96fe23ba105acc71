"""Find the tensors in a value, and make one tensor stand for several."""

import ast
from collections.abc import Iterable

from tfmigrate_rl.rules.plain.graph import Eager, Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.trace import Symbol
from tfmigrate_rl.rules.plain.values import Constant, Sequence, Value, holds, leaves

_LITERALS = {float: "float32", int: "int32", bool: "bool"}


def tensors_in(*values: Value) -> list[Tensor]:
    return [each for each in leaves(Sequence([*values])) if isinstance(each, Tensor)]


def has_unnamed(value: Value) -> bool:
    """Whether it holds a tensor that the current statement has computed and not yet stored."""
    return any(each.symbol is None for each in tensors_in(value))


def yields(value: Value, kind: Yield) -> bool:
    return isinstance(value, Tensor) and value.gives is kind


def common_yield(values: Iterable[Value]) -> Yield:
    """What a run gives for a tensor that may be any of those among `values`."""
    kinds = {each.gives for each in values if isinstance(each, Tensor)}
    return kinds.pop() if len(kinds) == 1 else Yield.STRUCTURE


def joined(tensors: list[Tensor], gives: Yield) -> Tensor:
    """A tensor with the gradients and the effects of all of these."""
    weights = frozenset[Variable]().union(*(each.weights for each in tensors))
    through = frozenset[Symbol]().union(*(each.through for each in tensors))
    shapes = frozenset[ast.AST]().union(*(each.shapes for each in tensors))
    awaits = frozenset[object]().union(*(each.awaits for each in tensors))
    acts = any(each.acts for each in tensors)
    return Tensor(gives, weights, through, acts=acts, shapes=shapes, awaits=awaits)


def as_tensor(value: Value) -> Tensor:
    """One tensor for the whole of a value, so that one symbol can name it."""
    if isinstance(value, Tensor):
        return value
    if isinstance(value, Eager):
        return Tensor(Yield.ARRAY)
    if isinstance(value, Variable):
        return Tensor(Yield.ARRAY, frozenset({value}), dtype=value.dtype)
    gives = Yield.STRUCTURE if holds(value, Tensor, Eager) else Yield.PYTHON
    whole = joined(tensors_in(value), gives)
    whole.weights |= {each for each in leaves(value) if isinstance(each, Variable)}
    whole.items = value.items if isinstance(value, Sequence) and value.is_exact else None
    return whole


def literal_dtype(value: Value) -> str | None:
    return _LITERALS.get(type(value.value)) if isinstance(value, Constant) else None


def touch(tensor: Tensor) -> None:
    """It is used in a way that an array, as an eager caller would pass it, does not suit."""
    symbol = tensor.symbol
    while symbol and symbol.origin:
        symbol = symbol.origin
    if symbol:
        symbol.is_touched = True


def variables_in(value: Value) -> list[Variable]:
    """Those of a list, also where a statement that builds graph has made the list."""
    found: list[Variable] = []
    for each in leaves(value):
        if isinstance(each, Variable):
            found.append(each)
        elif isinstance(each, Tensor):
            found += variables_in(Sequence(each.items or []))
    return found


def sources_of(*values: Value) -> frozenset[Variable]:
    """The variables that these values are, or were computed from where they stand."""
    found = [each for value in values for each in leaves(value)]
    own = frozenset(each for each in found if isinstance(each, Variable))
    return own.union(*(each.sources for each in found if isinstance(each, Eager)))
