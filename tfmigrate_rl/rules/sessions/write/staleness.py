"""A function may be defined well below the statement that named a tensor which it needs."""

import ast

from tfmigrate_rl.editing.syntax import end_position, position
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Access, Function, Program, Scope
from tfmigrate_rl.rules.sessions.flow.needs import Needs
from tfmigrate_rl.rules.sessions.syntax import places
from tfmigrate_rl.rules.sessions.write.names import Names


def check_routes(program: Program, scope: Scope, names: Names, needs: Needs) -> None:
    """Raises if the name means something else by then."""
    functions, stores = program.functions[scope], stores_outside(program, scope)
    for index, function in enumerate(functions):
        for route in (call.route for call in program.calls[function] if call.route):
            if route.access is Access.NAME or not hasattr(route.node, "lineno"):
                continue
            start = position(route.node)
            changed = {ast.unparse(x) for x in stores if start < position(x) < _end(function)}
            changed.update(*(names.exports[x] for x in functions[:index] if start < _end(x)))
            if stale := changed & places([route.node], ast.Load, ast.Store):
                if isinstance(route.node, ast.Attribute):
                    needs.edits.hoists[route.node] = scope.module
                message = f"`{min(stale)}` is set again while later graph code needs its old value"
                raise Declined(scope.module, route.node, refusals.TANGLED, message)


def stores_outside(program: Program, scope: Scope) -> list[ast.AST]:
    """What the scope's own code still sets, outside of its new functions."""
    inside = {x for each in program.functions[scope] if each.body for x in each.body.nodes()}
    return [
        node
        for node in ast.walk(scope.node)
        if isinstance(getattr(node, "ctx", None), ast.Store) and node not in inside
        if scope.module.namespace(node).node is scope.node
    ]


def _end(function: Function) -> tuple[int, int]:
    return end_position(function.place.span[-1])
