"""What the source alone says about a statement or an expression."""

import ast
import builtins
from collections.abc import Iterable

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.syntax import inside


def places(nodes: Iterable[ast.AST], *contexts: type[ast.expr_context]) -> set[str]:
    """The variables and attributes that the code reads or writes."""
    found = set()
    for node in (each for top in nodes for each in ast.walk(top)):
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, contexts):
            found.add(ast.unparse(node))
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            found.update([ast.unparse(node.value)] if ast.Store in contexts else [])
        elif isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.Store in contexts:
            found.add(node.name)
    return found


def is_inert(node: ast.expr) -> bool:
    """Whether evaluating it twice, or never, or at another time, is the same."""
    calls = [ast.unparse(call.func) for call in inside(node, ast.Call)]
    pure = ("np.", "numpy.")
    return all((x.startswith(pure) and "random" not in x) or x.endswith(".reshape") for x in calls)


def has_unbound_name(module: Module, node: ast.AST) -> bool:
    names = inside(node, ast.Name)
    is_open = "*" in module.globals.bindings
    unbound = (x.id for x in names if not module.bindings(x) and not x.id.startswith("__"))
    return not is_open and any(not hasattr(builtins, name) for name in unbound)
