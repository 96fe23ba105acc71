"""Names for new variables and functions, taken from the user's own."""

import ast
import keyword
import re
from collections.abc import Iterable

from tfmigrate_rl.rules.tf1_words import TF1_WORDS


def base_name(target: ast.AST) -> str:
    """A variable name for what `self._q`, `ops["train"]` or `states[0]` holds."""
    match target:
        case ast.Subscript(slice=ast.Constant(value=str(key))):
            name = re.sub(r"\W+", "_", key)
        case ast.Subscript(slice=ast.Constant(value=int(index))):
            name = f"{base_name(target.value)}_{index}"
        case ast.Subscript() | ast.Starred():
            name = base_name(target.value)
        case _:
            name = getattr(target, "attr", None) or getattr(target, "id", "value")
    name = name.lstrip("_") or "unused"
    name = TF1_WORDS.get(name, name)
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"the_{name}"


def identifiers_in(nodes: Iterable[ast.AST]) -> set[str]:
    """Of variables, parameters, keywords and definitions."""
    return {name for x in nodes for key in ("id", "arg", "name") if (name := getattr(x, key, None))}


def unique(wanted: str, taken: set[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    return name
