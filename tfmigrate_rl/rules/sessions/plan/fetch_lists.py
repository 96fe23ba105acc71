"""Lists of fetches that are written apart from the run that uses them."""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.syntax import inside
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Uses
from tfmigrate_rl.rules.sessions.flow.needs import Decision, Decisions, Needs
from tfmigrate_rl.rules.sessions.flow.records import Run
from tfmigrate_rl.rules.sessions.flow.values import Map, Seq, StoredTensor, Value, leaves, tensors


def check_fetch_lists(run: Run, decisions: Decisions, needs: Needs, uses: Uses) -> None:
    """A list of fetches that has a name is written in the run, or becomes a function."""
    for fetch in run.fetches:
        if not isinstance(fetch.value, Seq | Map) or not (literal := fetch.value.literal):
            continue
        if not tensors(fetch.value) or fetch.execution.graph.tensors:
            continue
        module, statement = literal[0], literal[0].parent(literal[1])
        is_passed = isinstance(statement, ast.Call | ast.keyword) and literal[1] is not fetch.node
        if is_passed and _is_built_by(fetch.value, module.statement(literal[1])):
            needs.edits.hoists[literal[1]] = module
            raise Declined(run.module, fetch.node, refusals.TANGLED, "this list needs a name")
        if not isinstance(statement, ast.Assign) or not fetch.value.exact:
            continue
        target, is_new = statement.targets[0], False
        is_only = uses.get(target) == frozenset([fetch.node]) and module is run.module
        if is_only and module.function(statement) is module.function(fetch.node):
            if isinstance(fetch.node, ast.Name) and _can_move_down(module, fetch.node):
                is_new = fetch.node not in needs.edits.substitutions
                needs.edits.substitutions[fetch.node] = module
        elif _is_built_by(fetch.value, statement) and all(
            _is_fetched(module, x) for x in uses.get(target, ())
        ):
            is_new = (Decision.GRAPH, statement) not in decisions
            needs.decide(Decision.GRAPH, statement)
        if is_new:
            raise Declined(
                run.module, fetch.node, refusals.TANGLED, "the list has to be taken apart"
            )


def _can_move_down(module: Module, use: ast.Name) -> bool:
    """Whether the list that it names would hold the same if it were written here."""
    literal = module.value(use)
    if literal is None or inside(literal, ast.Call):
        return False
    names = inside(literal, ast.Name)
    return all(x.lineno >= getattr(b, "lineno", 0) for x in names for b in module.bindings(x))


def _is_built_by(value: Value, statement: ast.stmt) -> bool:
    """Whether all of its tensors come from the function that this statement is in."""
    return all(
        isinstance(x, StoredTensor) and statement in x.execution.frame.executions
        for x in leaves(value)
    )


def _is_fetched(module: Module, node: ast.AST) -> bool:
    parent = module.parent(node)
    return not isinstance(parent, ast.Subscript | ast.Attribute | ast.Assign | ast.For)
