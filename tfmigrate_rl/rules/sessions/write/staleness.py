"""A function may be defined well below the statement that named a tensor which it needs."""

import ast

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.plan.functions import Function
from tfmigrate_rl.rules.sessions.plan.program import Program
from tfmigrate_rl.rules.sessions.plan.requests import Import
from tfmigrate_rl.rules.sessions.plan.sheets import Sheet
from tfmigrate_rl.rules.sessions.syntax import places, position


def check_handles(program: Program, sheet: Sheet, inside: set[ast.AST]) -> None:
    """Raises if the name means something else by then. `inside` is what the functions hold."""
    functions = program.functions[sheet]
    stores = [
        node
        for node in ast.walk(sheet.node)
        if isinstance(getattr(node, "ctx", None), ast.Store) and node not in inside
        if sheet.module.namespace(node).node is sheet.node
    ]
    for index, function in enumerate(functions):
        for call in (each for each in function.calls if isinstance(each, Import)):
            way, handle = program.requests.way_to(call.request.final, call.handles)
            if way == "name" or not hasattr(handle.node, "lineno"):
                continue
            start = position(handle.node)
            changed = {ast.unparse(x) for x in stores if start < position(x) < _end(function)}
            changed.update(*(x.exports for x in functions[:index] if start < _end(x)))
            if stale := changed & places([handle.node], ast.Load, ast.Store):
                message = f"`{min(stale)}` is set again while later graph code needs its old value"
                raise Declined(sheet.module, handle.node, refusals.TANGLED, message)


def _end(function: Function) -> tuple[int, int]:
    last = function.after.span[-1]
    return last.end_lineno or 0, last.end_col_offset or 0
