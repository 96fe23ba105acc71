"""Match the arguments of a call to the parameters that they fill."""

import ast
from collections.abc import Sequence


def bind(call: ast.Call, parameters: Sequence[str]) -> dict[str, ast.expr] | None:
    """Arguments by parameter name, in source order; None if `*` or a surplus makes that unknown.

    A `**mapping` is given under the key "**". Keywords that are not in `parameters` are kept.
    """
    mappings = [keyword for keyword in call.keywords if keyword.arg is None]
    starred = any(isinstance(argument, ast.Starred) for argument in call.args)
    if starred or len(call.args) > len(parameters) or len(mappings) > 1:
        return None
    bound = dict(zip(parameters, call.args, strict=False))
    return bound | {keyword.arg or "**": keyword.value for keyword in call.keywords}


def is_constant(node: ast.AST | None, *values: object) -> bool:
    """Whether `node` is one of these literals. `0` is not `False` here."""
    return isinstance(node, ast.Constant) and any(
        type(node.value) is type(value) and node.value == value for value in values
    )
