"""What a loop builds is followed once, so one value may stand for several that must stay apart."""

import ast
import itertools
from collections.abc import Iterable

from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.state import State
from tfmigrate_rl.rules.sessions.flow.values import (
    Map,
    Placeholder,
    StoredTensor,
    Tensor,
    Value,
    tensors,
)


def check_apart(state: State, mentions: Iterable[tuple[ast.expr, Value]]) -> None:
    """Raises if two of these may lead into different passes, as `nets[0].q` and `nets[1].q` do."""
    if state.composes:
        return
    found = [
        (node, each)
        for node, value in mentions
        for each in tensors(value)
        if isinstance(each, StoredTensor | Placeholder) and each.execution.nesting.passes
    ]
    for (first, one), (second, other) in itertools.combinations(found, 2):
        is_related = one is other or (
            one.execution.frame is other.execution.frame
            and Placeholder not in {type(one), type(other)}
        )
        if is_related and first is not second and _may_differ(state, first, second, one):
            texts = f"`{ast.unparse(first)}` and `{ast.unparse(second)}`"
            message = f"{texts} come from one loop, and cannot be told apart"
            raise state.declined(second, refusals.TANGLED, message)


def _may_differ(state: State, first: ast.expr, second: ast.expr, tensor: Tensor) -> bool:
    subscripts = [
        {ast.unparse(x) for x in ast.walk(node) if x in state.open_subscripts}
        for node in (first, second)
    ]
    if subscripts[0] != subscripts[1]:
        return True
    is_still_open = set(tensor.execution.nesting.passes) <= set(state.passes)
    if tensor.execution.frame is state.frame or is_still_open:
        return False
    owners = [set(state.trace.values.get(node, ())) for node in (first, second)]
    if (
        isinstance(first, ast.Attribute)
        and isinstance(second, ast.Attribute)
        and owners[0] & owners[1]
    ):
        return ast.unparse(first.value) != ast.unparse(second.value)
    return _root(first) != _root(second)


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return ast.unparse(node)


def check_key(state: State, feeds: Map, key: Value) -> None:
    """Keys become names, and the placeholders of all passes have the same one."""
    for each in () if state.composes else tensors(key):
        if not each.execution.nesting.passes or (isinstance(each, Placeholder) and each.is_whole):
            continue
        is_repeated = any(each in tensors(known) for known, _ in feeds.entries)
        is_in_loop = not set(state.passes) <= set(feeds.passes)
        is_older = not set(each.execution.nesting.passes) <= set(feeds.passes)
        if is_older and (is_repeated or is_in_loop):
            message = "one dict feeds the placeholders of several passes of a loop"
            raise state.execution.declined(refusals.UNKNOWN_FEED, message)
