"""Assignments and training steps that a loop builds, and of which it may keep only some.

TF1 never ran an op that nothing held on to. A function runs every op that it builds.
"""

import ast
import re

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project

_BUILDS_OP = re.compile(r"assign(_add|_sub|_moving_average)?|scatter_\w+|minimize|apply_gradients")
_ADDS = ("append", "extend", "insert", "add")
_Loop = ast.For | ast.While


def lost_op(project: Project, module: Module, loop: _Loop) -> ast.Call | None:
    for call in (each for each in ast.walk(loop) if isinstance(each, ast.Call)):
        is_dangling = isinstance(module.parent(call), ast.Expr)
        if _builds_op(call) and is_dangling:
            return call
        is_op = _builds_op(call) or _returns_op(project, module, call)
        if is_op and not _outlives_turn(module, loop, call, set()):
            return call
    return None


def _builds_op(call: ast.Call) -> bool:
    name = call.func.attr if isinstance(call.func, ast.Attribute) else ""
    return bool(_BUILDS_OP.fullmatch(name)) and name != "scatter_nd"


def _returns_op(project: Project, module: Module, call: ast.Call) -> bool:
    callee = project.resolve(module, call.func)
    if not (isinstance(callee, Definition) and isinstance(callee.node, ast.FunctionDef)):
        return False
    return any(_builds_op(x) for x in ast.walk(callee.node) if isinstance(x, ast.Call))


def _outlives_turn(module: Module, loop: _Loop, value: ast.expr, seen: set[ast.stmt]) -> bool:
    statement = module.statement(value)
    if statement in seen:
        return False
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(holder, method))) if method in _ADDS:
            pass
        case ast.AugAssign(holder):
            pass
        case ast.Assign([ast.Subscript(holder, key)]):
            if isinstance(key, ast.Constant) and not _is_rebound(loop, holder):
                return False
        case ast.Assign([ast.Name() | ast.Attribute() as holder]) if not _runs(statement):
            pass
        case _:
            return True
    if not _is_rebound(loop, holder):
        return True
    tests = {each for each in module.ancestors(value) if isinstance(each, ast.If)}
    return any(
        {each for each in module.ancestors(read) if isinstance(each, ast.If)} <= tests
        and _outlives_turn(module, loop, read, {*seen, statement})
        for read in _places(loop, holder, ast.Load)
    )


def _runs(statement: ast.stmt) -> bool:
    return any(getattr(each, "attr", "") in ("run", "eval") for each in ast.walk(statement))


def _is_rebound(loop: _Loop, holder: ast.expr) -> bool:
    """Whether each turn sets the same place. One that hangs on the turn's own names is another."""
    owners = (each for each in ast.walk(holder) if each is not holder)
    if any(_places(loop, each, ast.Store) for each in owners if isinstance(each, ast.Name)):
        return False
    assigned = (x for each in ast.walk(loop) if isinstance(each, ast.Assign) for x in each.targets)
    return ast.unparse(holder) in map(ast.unparse, assigned)


def _places(loop: _Loop, like: ast.expr, use: type[ast.expr_context]) -> list[ast.expr]:
    text = ast.unparse(like)
    nodes = (each for each in ast.walk(loop) if isinstance(each, ast.Name | ast.Attribute))
    return [each for each in nodes if isinstance(each.ctx, use) and ast.unparse(each) == text]
