"""A statement that moves into a function, and leaves nothing behind, takes its comments along."""

import ast

from tfmigrate_rl.rules.plain.actions import (
    AppliesLayer,
    AppliesPart,
    FindsVariables,
    MakesVariable,
)
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.reading import is_erased
from tfmigrate_rl.rules.plain.requests import kind_of
from tfmigrate_rl.rules.plain.stages import value_of
from tfmigrate_rl.rules.plain.trace import Action, Visit
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.edits import Edits
from tfmigrate_rl.rules.plain.write.routes import Place


def commented(
    edits: Edits, step: Visit, node: ast.stmt, lines: list[str], place: Place
) -> list[str]:
    if not lines or _leaves_lines(step, node):
        return lines
    module, leaders = step.module, _leaders(step, node)
    numbers_above = [x for each in leaders for x in text.lines_above(module, each)]
    numbers_below = range(0) if hasattr(node, "body") else text.lines_below(module, node)
    edits.moved.add(node)
    edits.moved_into[kind_of(place.owner or step.call.owner)][node] = None
    edits.taken_lines[module].update(numbers_above, numbers_below)
    gap = [""] if text.follows_gap(module, leaders[0]) else []
    above, below = text.stripped(module, numbers_above), text.stripped(module, numbers_below)
    beside = text.comments_in(module, node)
    if len(beside) == 1 and len(lines) == 1:
        return [*gap, *above, f"{lines[0]}  {beside[0]}", *below]
    return [*gap, *above, *beside, *lines, *below]


def _leaves_lines(step: Visit, node: ast.stmt) -> bool:
    if isinstance(step.node, ast.For) and Does.CREATES in step.does:
        return True
    actions = map(step.actions.get, ast.walk(node))
    return not hasattr(node, "body") and any(map(_makes_weights, actions))


def _makes_weights(action: Action | None) -> bool:
    if isinstance(action, AppliesLayer):
        return bool(action.layer.variables)
    if isinstance(action, FindsVariables):
        return not action.is_list  # under `reuse`, where another call made it
    return isinstance(action, AppliesPart | MakesVariable)


def _leaders(step: Visit, node: ast.stmt) -> list[ast.stmt]:
    """The statement, after those just above it that go, and whose comments are meant for it."""
    found = [node]
    while earlier := _leader_of(step, found[0]):
        found.insert(0, earlier)
    return found


def _leader_of(step: Visit, node: ast.stmt) -> ast.stmt | None:
    module = step.module
    block, outer = module.block(node), module.parent(node)
    earlier: ast.stmt
    value: ast.expr | None
    if block[0] is node and isinstance(outer, ast.With):
        earlier, value = outer, outer.items[0].context_expr
    elif block[0] is node or text.follows_gap(module, node):
        return None
    else:
        earlier = block[block.index(node) - 1]
        value = value_of(earlier)
    visit = next((x for x in reversed(step.call.visits) if x.node is earlier), None)
    if visit is None or value is None or visit.is_step or visit.callees:
        return None
    goes = is_erased(visit.values.get(value))
    return earlier if goes and not text.is_banner(module, earlier) else None
