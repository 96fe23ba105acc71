"""Lists of fetches that are written apart from the run that uses them."""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.records import Decisions, Run
from tfmigrate_rl.rules.sessions.flow.values import Named, Value, leaves, tensors
from tfmigrate_rl.rules.sessions.plan.grouping import Uses


def unbundle(run: Run, decisions: Decisions, uses: Uses) -> None:
    """A list of fetches that has a name is written in the run, or becomes a function."""
    for fetch in run.fetches:
        literal = getattr(fetch.value, "literal", None)
        if not literal or not tensors(fetch.value) or fetch.work.made:
            continue
        module, statement = literal[0], literal[0].parent(literal[1])
        is_passed = isinstance(statement, ast.Call | ast.keyword) and literal[1] is not fetch.node
        if is_passed and _is_built_by(fetch.value, module.statement(literal[1])):
            decisions.hoists[literal[1]] = module
            raise Declined(run.module, fetch.node, refusals.TANGLED, "this list needs a name")
        if not isinstance(statement, ast.Assign) or not fetch.value.exact:  # type: ignore[attr-defined]
            continue
        target, count = statement.targets[0], decisions.count
        is_only = uses.get(target) == {fetch.node} and module is run.module
        if is_only and module.function(statement) is module.function(fetch.node):
            if isinstance(fetch.node, ast.Name) and _can_move_down(module, fetch.node):
                decisions.substitutions[fetch.node] = module
        elif _is_built_by(fetch.value, statement) and all(
            _is_fetched(module, x) for x in uses.get(target, ())
        ):
            decisions.graph.add(statement)
        if decisions.count > count:
            raise Declined(
                run.module, fetch.node, refusals.TANGLED, "the list has to be taken apart"
            )


def _can_move_down(module: Module, use: ast.Name) -> bool:
    """Whether the list that it names would hold the same if it were written here."""
    literal = module.value(use)
    parts = [*ast.walk(literal)] if literal else []
    names = [each for each in parts if isinstance(each, ast.Name)]
    is_plain = bool(parts) and not any(isinstance(each, ast.Call) for each in parts)
    return is_plain and all(
        x.lineno >= getattr(b, "lineno", 0) for x in names for b in module.bindings(x)
    )


def _is_built_by(value: Value, statement: ast.stmt) -> bool:
    """Whether all of its tensors come from the function that this statement is in."""
    return all(isinstance(x, Named) and statement in x.work.frame.works for x in leaves(value))


def _is_fetched(module: Module, node: ast.AST) -> bool:
    parent = module.parent(node)
    return not isinstance(parent, ast.Subscript | ast.Attribute | ast.Assign | ast.For)
