"""Which of the definitions that could not be run are used by nothing in the project."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence, Set

from tfmigrate_rl.verify.reading.changed_lines import Statement
from tfmigrate_rl.verify.reading.code import Code, Definition


def unused_owners(code: Code, statements: Sequence[Statement]) -> tuple[str, ...]:
    """`path:function`, `path:Class` or `path:Class.method` for each, or else for none of them."""
    around = {(each.path, each.owner): [*_definitions(code, each)] for each in statements}
    left_out = {node for nodes in around.values() for _, node in nodes}
    while True:
        named = {name for path in code.files for name in _names(code.tree(path), left_out)}
        unused = {x for x in left_out if x.name not in named and not x.name.startswith("__")}
        if unused == left_out:
            break
        left_out = unused
    owners = [
        next((f"{path}:{name}" for name, node in nodes if node in unused), "")
        for (path, _), nodes in around.items()
    ]
    return tuple(dict.fromkeys(owners)) if all(owners) else ()


def _definitions(code: Code, statement: Statement) -> Iterator[tuple[str, Definition]]:
    """Its function or class, and its method unless a library's base class may call that."""
    outer = code.definitions(statement.path).get("".join(statement.owner[:1]))
    if outer is None or outer.decorator_list:
        return
    yield outer.name, outer
    if isinstance(outer, ast.ClassDef) and not any(
        isinstance(x, ast.Attribute) for x in outer.bases
    ):
        for node in outer.body:
            if isinstance(node, ast.FunctionDef) and (node.name,) == statement.owner[1:2]:
                yield f"{outer.name}.{node.name}", node


def _names(node: ast.AST, left_out: Set[ast.AST]) -> Iterator[object]:
    """Strings count, for `getattr`."""
    yield from (vars(node).get(field) for field in ("id", "attr"))
    if isinstance(node, ast.Constant):
        yield node.value
    for child in ast.iter_child_nodes(node):
        if child not in left_out:
            yield from _names(child, left_out)
