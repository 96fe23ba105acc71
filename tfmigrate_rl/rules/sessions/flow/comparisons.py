"""Find where Python compares or hashes tensors, which TF1 did by identity."""

import ast

from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.feeds import evaluate_key
from tfmigrate_rl.rules.sessions.flow.state import State
from tfmigrate_rl.rules.sessions.flow.values import (
    NONE,
    UNKNOWN,
    Map,
    Seq,
    StoredTensor,
    Value,
    is_tensor_like,
    options,
)


def compare(state: State, node: ast.Compare) -> Value:
    if len(node.ops) == 1 and isinstance(node.ops[0], ast.In | ast.NotIn):
        _look_up(state, node)
        return UNKNOWN
    values = [state.evaluate(each) for each in (node.left, *node.comparators)]
    if NONE in values or not any(isinstance(each, ast.Eq | ast.NotEq) for each in node.ops):
        return UNKNOWN
    if any(map(is_tensor_like, values)):
        if len(node.ops) > 1:
            raise state.declined(node, refusals.TANGLED, "it compares tensors in a chain")
        state.respell(node, "compared")
    return UNKNOWN


def _look_up(state: State, node: ast.Compare) -> None:
    container = state.evaluate(node.comparators[0])
    kinds = options(container.inner if isinstance(container, StoredTensor) else container)
    is_map = any(isinstance(each, Map) for each in kinds)
    item = evaluate_key(state, node.left, container) if is_map else state.evaluate(node.left)
    if is_map and isinstance(container, StoredTensor) and state.at_level:
        state.execution.reads.peeks.add(node.comparators[0])
    if is_tensor_like(item) and any(each is UNKNOWN or isinstance(each, Seq) for each in kinds):
        state.respell(node, "compared")
