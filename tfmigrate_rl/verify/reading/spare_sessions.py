"""Finds the branches that open a session for a caller who brings none, where all bring one."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfmigrate_rl.verify.reading.code import Code, last_name, words

_OPENING = frozenset(
    {"Session", "InteractiveSession", "get_default_session", "ConfigProto", "GPUOptions"}
    | {"global_variables_initializer", "initialize_all_variables"}
)


def spare_sessions(old: Code, new: Code, path: str) -> Iterator[int]:
    """Their lines, in functions that have lost the parameter, so that no call leads there."""
    after = dict(_functions(new.tree(path)))
    for name, function in _functions(old.tree(path)):
        for node in function.body if name in after else ():
            match node:
                case ast.If(ast.Compare(ast.Name(tested), [test], [ast.Constant(None)])):
                    block = node.body if isinstance(test, ast.Is | ast.Eq) else node.orelse
                case ast.If(ast.UnaryOp(ast.Not(), ast.Name(tested))):
                    block = node.body
                case ast.If(ast.Name(tested)):
                    block = node.orelse
                case _:
                    continue
            if (
                block
                and all(_only_opens(statement) for statement in block)
                and tested in words(function.args) - words(after[name].args)
                and _is_always_given(old, name, function, tested)
            ):
                yield from (statement.lineno for statement in block)


def _functions(tree: ast.Module) -> Iterator[tuple[str, ast.FunctionDef]]:
    """Functions and constructors, by the name that calls them."""
    for node in tree.body:
        if isinstance(node, ast.FunctionDef):
            yield node.name, node
        for inner in node.body if isinstance(node, ast.ClassDef) else ():
            if isinstance(inner, ast.FunctionDef) and inner.name == "__init__":
                yield vars(node)["name"], inner


def _only_opens(statement: ast.stmt) -> bool:
    called = {last_name(x.func) for x in ast.walk(statement) if isinstance(x, ast.Call)}
    is_simple = isinstance(statement, ast.Assign | ast.Expr)
    return is_simple and bool(called & _OPENING) and called <= _OPENING | {"run"}


def _is_always_given(code: Code, name: str, function: ast.FunctionDef, parameter: str) -> bool:
    """A subclass, or any other use of the name than a call, may lead to a call without it."""
    nodes = [node for path in code.files for node in ast.walk(code.tree(path))]
    calls = [x for x in nodes if isinstance(x, ast.Call) and last_name(x.func) == name]
    uses = [x for x in nodes if isinstance(x, ast.Name | ast.Attribute) and last_name(x) == name]
    names = [each.arg for each in function.args.args][function.name == "__init__" :]
    for call in calls:
        given = dict(zip(names, call.args, strict=False))
        given |= {each.arg: each.value for each in call.keywords if each.arg}
        if isinstance(given.get(parameter), ast.Constant | ast.Starred | None):
            return False
    return len(uses) == len(calls) > 0
