"""What the source alone says about a statement or an expression."""

import ast
import builtins
import re
from collections.abc import Iterable

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.syntax import inside, reads_of

_STARTS = r"initiali[sz]e|\b(print|zip|len)\(|\.run\("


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


def other_use_of_unstarted(module: Module, check: ast.expr) -> ast.Name | None:
    """Where a list that this check fills serves for more than starting or showing its variables."""
    statement = module.statement(check)
    if isinstance(statement, ast.If):
        calls = (x.func for each in statement.body for x in inside(each, ast.Call))
        lists = [x.value for x in calls if isinstance(x, ast.Attribute) and x.attr == "append"]
    else:
        is_listed = isinstance(getattr(statement, "value", None), ast.ListComp)
        lists = getattr(statement, "targets", []) if is_listed else []
    for read in (x for each in lists if isinstance(each, ast.Name) for x in reads_of(module, each)):
        user = module.statement(read)
        head = ast.unparse(user).partition("\n")[0]
        is_idle = isinstance(user, ast.If | ast.Return) or re.search(_STARTS, head)
        if read.lineno > (statement.end_lineno or 0) and not is_idle:
            return read
    return None


def is_in_callback(module: Module, read: ast.AST) -> bool:
    """Python code that a step calls back reads its variables then, and not while it is built."""
    calls = (each for each in module.ancestors(read) if isinstance(each, ast.Call))
    is_passed = any(ast.unparse(x.func).endswith(("numpy_function", "py_function")) for x in calls)
    return is_passed and any(isinstance(each, ast.Lambda) for each in module.ancestors(read))
