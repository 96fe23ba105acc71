"""Match the arguments of a call to the parameters that they fill."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

_Value = TypeVar("_Value")


@dataclass
class Arguments(Generic[_Value]):
    """What a call passes: its expressions, or the values that an evaluation gives them."""

    node: ast.AST
    """The call, or the definition for a call that is made up."""
    args: list[_Value] = field(default_factory=list)
    named: dict[str, _Value] = field(default_factory=dict)
    rest: _Value | None = None
    """What any number of further positional arguments may be."""
    is_open: bool = False
    """Whether there may be other keywords."""
    sources: dict[ast.expr, _Value] = field(default_factory=dict)
    """The value of each expression in the call, before `*` or `**` took it apart."""

    @property
    def all(self) -> list[_Value]:
        return [*self.args, *self.named.values(), *([] if self.rest is None else [self.rest])]

    def get(self, index: int, name: str) -> _Value | None:
        """What one parameter may be given."""
        return self.args[index] if index < len(self.args) else self.named.get(name, self.rest)

    def bind(self, parameters: Sequence[str]) -> tuple[dict[str, _Value], list[_Value]]:
        """The arguments by name, in source order, and the positional ones that are left over."""
        by_place = dict(zip(parameters, self.args, strict=False))
        return by_place | self.named, self.args[len(parameters) :]


def bind(call: ast.Call, parameters: Sequence[str]) -> dict[str, ast.expr] | None:
    """Arguments by parameter name, in source order; None if `*` or a surplus makes that unknown.

    A `**mapping` is given under the key "**". Keywords that are not in `parameters` are kept.
    """
    named = {keyword.arg or "**": keyword.value for keyword in call.keywords}
    bound, surplus = Arguments(call, call.args, named).bind(parameters)
    starred = any(isinstance(argument, ast.Starred) for argument in call.args)
    return None if starred or surplus or len(named) < len(call.keywords) else bound


def argument(call: ast.Call, name: str, position: int | None = None) -> ast.expr | None:
    """What the call spells out for one parameter, whatever `*` and `**` may add."""
    named = [each.value for each in call.keywords if each.arg == name]
    return next(iter(named or ([] if position is None else call.args[position:])), None)


def all_arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def positional(accepted: ast.arguments) -> list[ast.arg]:
    return [*accepted.posonlyargs, *accepted.args]


def defaults(accepted: ast.arguments) -> dict[str, ast.expr]:
    """The default of each parameter that has one, in source order."""
    by_place = positional(accepted)
    parameters = [*by_place[len(by_place) - len(accepted.defaults) :], *accepted.kwonlyargs]
    pairs = zip(parameters, [*accepted.defaults, *accepted.kw_defaults], strict=True)
    return {parameter.arg: default for parameter, default in pairs if default}


def is_constant(node: ast.AST | None, *values: object) -> bool:
    """Whether `node` is one of these literals. `0` is not `False` here."""
    return isinstance(node, ast.Constant) and any(
        type(node.value) is type(value) and node.value == value for value in values
    )


def method_name(call: ast.AST | None) -> str:
    """`run`, for `sess.run(...)`. It is empty for anything but a call of an attribute."""
    return getattr(getattr(call, "func", None), "attr", "")
