"""What surrounds a visited statement: its callers, branches, loops and scopes."""

import ast

from tfmigrate_rl.rules.plain.trace import Call, Trace, Visit, with_callers
from tfmigrate_rl.rules.plain.values import Text
from tfmigrate_rl.rules.plain.write.names import identifier


def name_of(definition: ast.AST) -> str:
    """A lambda or a module has none."""
    if isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return definition.name
    return ""


def is_module(home: object) -> bool:
    return isinstance(home, Call) and isinstance(home.node, ast.Module)


def is_loop(node: ast.AST) -> bool:
    return isinstance(node, ast.For | ast.While)


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def all_visits(traces: list[Trace]) -> list[Visit]:
    return [visit for trace in traces for visit in trace.visits]


def trace_of(traces: list[Trace], visit: Visit) -> Trace:
    return next(
        x for x in traces if visit.number < len(x.visits) and x.visits[visit.number] is visit
    )


def runs_whenever(first: Visit, second: Visit) -> bool:
    """Whether every branch that `first` is in also holds `second`."""
    return first.guards == second.guards[: len(first.guards)]


def loops_around(visit: Visit) -> list[ast.AST]:
    """Those around its callers too, and its own comprehensions."""
    found: list[ast.AST] = []
    for each in with_callers(visit):
        if hasattr(each.node, "lineno"):
            found += filter(is_loop, (each.node, *each.module.ancestors(each.node)))
    return found + [x for x in ast.walk(visit.node) if isinstance(x, ast.ListComp)]


def base_scope(frame: Call) -> Text:
    """The scope that was open when the frame's owner began to be built."""
    while frame.caller and frame.caller.call.owner is frame.owner:
        frame = frame.caller.call
    return frame.caller.scope if frame.caller else Text()


def own_scopes(visit: Visit) -> list[str]:
    """The scopes around a statement whose names its own function spells out, outermost first."""
    module, found = visit.module, []
    for block in reversed([*module.ancestors(visit.node)]):
        if isinstance(block, ast.With) and module.function(block) is module.function(visit.node):
            for item in block.items:
                match item.context_expr:
                    case ast.Call(args=[ast.Constant(str(name)), *_]) if identifier(name):
                        found.append(identifier(name))
    return found
