"""The parameters of a function, or of a dataclass."""

import ast

from tfmigrate_rl.verify.reading.code import dotted


def parameters(function: ast.AST) -> list[str]:
    """A class with no constructor may be a dataclass, whose parameters are its fields."""
    if isinstance(function, ast.ClassDef):
        fields = [node for node in function.body if isinstance(node, ast.AnnAssign)]
        return [dotted(node.target) for node in fields if function.decorator_list]
    given = vars(function)["args"]
    names = [each.arg for each in (*given.posonlyargs, *given.args, *given.kwonlyargs)]
    return names[1:] if names[:1] in (["self"], ["cls"]) else names


def defaults(function: ast.AST) -> dict[str, ast.expr]:
    if isinstance(function, ast.ClassDef):
        fields = [node for node in function.body if isinstance(node, ast.AnnAssign)]
        return {dotted(node.target): node.value for node in fields if node.value}
    given = vars(function)["args"]
    last = reversed([*given.posonlyargs, *given.args])
    pairs = [*zip(last, reversed(given.defaults), strict=False)]
    pairs += zip(given.kwonlyargs, given.kw_defaults, strict=True)
    return {each.arg: default for each, default in pairs if default}
