"""Descriptions of arguments, from which the probe makes them: see `probe/driving/arguments.py`."""

from __future__ import annotations

import ast
import json
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

Recipe = dict[str, Any]

MAX_NUMBERS = 1 << 20
# The sizes that the probe gives a batch and a sequence.
BATCH, TIME = 7, 6
_OPERATORS: dict[type, tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Mod: ("%", operator.mod),
    ast.Pow: ("**", operator.pow),
}


class NotInSource(Exception):
    """The source does not say what an expression's value is."""


def constant(value: Any) -> Recipe:
    try:
        if json.loads(json.dumps(value)) == value:
            return {"value": value}
        if ast.literal_eval(repr(value)) == value:
            return {"python": repr(value)}
    except (TypeError, ValueError, SyntaxError):
        pass
    raise NotInSource


def value_of(recipe: Recipe) -> Any:
    if "value" in recipe:
        return recipe["value"]
    if set(recipe) != {"python"}:
        raise NotInSource
    return ast.literal_eval(recipe["python"])


def is_constant(recipe: Recipe) -> bool:
    return "value" in recipe or set(recipe) == {"python"}


def expression(template: str, *parts: Recipe) -> Recipe:
    """`template` calls its parts `_0`, `_1` and so on."""
    if any("guess" in part for part in parts):
        raise NotInSource
    return {"python": template, "names": {f"_{i}": part for i, part in enumerate(parts)}}


def sequence(kind: type, parts: Sequence[Recipe]) -> Recipe:
    if all(map(is_constant, parts)):
        return constant(kind(map(value_of, parts)))
    listed = ", ".join(f"_{i}" for i in range(len(parts)))
    return expression(f"{kind.__name__}([{listed}])", *parts) | {"parts": list(parts)}


def mapping(items: Mapping[str, Recipe]) -> Recipe:
    if all(map(is_constant, items.values())):
        return constant({key: value_of(item) for key, item in items.items()})
    return {"items": dict(items)}


def items_of(recipe: Recipe) -> dict[str, Recipe]:
    if "items" in recipe:
        return dict(recipe["items"])
    found = value_of(recipe)
    if not isinstance(found, dict) or not all(isinstance(key, str) for key in found):
        raise NotInSource
    return {key: constant(item) for key, item in found.items()}


def attribute(owner: Recipe, name: str) -> Recipe:
    if name in owner.get("fields", ()):
        return dict(owner["fields"][name])
    if set(owner) == {"fields"} or is_constant(owner) or "fixture" in owner:
        raise NotInSource
    return expression(f"_0.{name}", owner)


def element(owner: Recipe, key: Recipe) -> Recipe:
    try:
        if is_constant(owner):
            return constant(value_of(owner)[value_of(key)])
        if "items" in owner or "parts" in owner:
            return dict(owner["items" if "items" in owner else "parts"][value_of(key)])
    except (LookupError, TypeError):
        raise NotInSource from None
    return expression("_0[_1]", owner, key)


def arithmetic(kind: ast.operator, left: Recipe, right: Recipe) -> Recipe:
    if type(kind) not in _OPERATORS:
        raise NotInSource
    sign, function = _OPERATORS[type(kind)]
    if not (is_constant(left) and is_constant(right)):
        return expression(f"_0 {sign} _1", left, right)
    pair = value_of(left), value_of(right)
    sizes = [abs(x) for x in pair if isinstance(x, int | float)]
    if (sign == "**" and max(sizes, default=0) > 64) or (len(sizes) == 1 and sizes[0] > 1024):
        raise NotInSource
    try:
        return constant(function(*pair))
    except (ArithmeticError, TypeError, ValueError):
        raise NotInSource from None


def data(shape: Any, dtype: str) -> Recipe:
    """Numbers of a shape in which None stands for a batch or a length."""
    sizes = [shape] if isinstance(shape, int) else shape
    if not isinstance(sizes, list | tuple) or not sizes:
        raise NotInSource
    sizes = [(TIME if axis else BATCH) if n is None else n for axis, n in enumerate(sizes)]
    if not all(type(size) is int and size > 0 for size in sizes):
        raise NotInSource
    if math.prod(sizes) > MAX_NUMBERS:
        sizes[0] = BATCH
    return {"shape": sizes, "dtype": dtype}
