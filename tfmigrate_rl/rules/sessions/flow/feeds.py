"""Notice where tensors are keys of a dict: there they become the names of parameters."""

import ast

from tfmigrate_rl.editing.syntax import call_around
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.containers import many_inputs
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.flow.state import State
from tfmigrate_rl.rules.sessions.flow.values import (
    UNKNOWN,
    Kind,
    Map,
    Placeholder,
    Seq,
    StoredTensor,
    Tensor,
    Value,
    is_a,
    new_tensors,
    options,
    tensors,
    tf_objects,
)
from tfmigrate_rl.rules.sessions.naming import base_name


def key_name(tensor: Tensor) -> str:
    if isinstance(tensor, StoredTensor):
        return base_name(tensor.target)
    return tensor.name if isinstance(tensor, Placeholder) else ""


def name_inputs(value: Value, target: ast.expr) -> None:
    """A placeholder is known by the first name that it is given outside of its factory."""
    if isinstance(value, Seq) and value.exact:
        for index, each in enumerate(value.items):
            name_inputs(each, ast.Subscript(target, ast.Constant(index)))
    elif many := many_inputs(value):
        many.name, many.many = many.name if many.many else base_name(target), True
    for key, each in getattr(value, "entries", ()):
        name_inputs(each, ast.Subscript(target, ast.Constant(getattr(key, "value", ""))))
    if isinstance(value, Placeholder) and not value.name:
        value.name = base_name(target)


def evaluate_key(state: State, node: ast.expr, container: Value | None = None) -> Value:
    if state.composes and isinstance(node, ast.Attribute) and node.attr == "name":
        with state.aside():
            owner = state.evaluate(node.value)
        if _is_fed_by_name(state, node, owner):
            state.respell(node, "owner")
            node = node.value
    with state.aside() as execution:
        key = state.evaluate(node)
    for constant in tf_objects(key, Kind.CONSTANT):
        if constant.execution and constant.execution.frame.lifted:
            state.needs.decide(Decision.GRAPH, constant.execution.statement)
    _note_variable_key(state, node, key, container)
    found = tensors(key)
    if state.composes:
        if found:
            state.lift()  # a function can be a key, and its tensor cannot
            unmade = (x for x in found if not x.parents and not isinstance(x, Placeholder))
            state.needs.decide(Decision.GRAPH, *(each.execution.statement for each in unmade))
        return key
    if isinstance(key, Placeholder) and key.is_whole:
        _note_pairing(state, node, key)
        return key
    if isinstance(key, StoredTensor) and state.is_decided(Decision.REPLACED, key.target):
        state.execution.reads.mentions |= execution.reads.mentions
    elif new_tensors(key):
        if not (execution.graph.tensors or state.execution.graph.tensors):
            state.execution.reads.mentions |= execution.reads.mentions
        elif execution.graph.tensors:
            message = f"the key `{ast.unparse(node)}` is only a part of what one statement built"
            raise state.declined(node, refusals.UNKNOWN_FEED, message)
    elif found and all(isinstance(each, Tensor) for each in options(key)):
        note_key(state, node, found)
    elif many := many_inputs(key):
        note_key(state, node, [many])
    return key


def _is_fed_by_name(state: State, key: ast.Attribute, owner: Value) -> bool:
    """As in `feed_dict={x.name: batch}`."""
    display = state.module.parent(key)
    call = call_around(state.module, display) if isinstance(display, ast.Dict) else None
    return bool(tensors(owner)) and getattr(call and call.func, "attr", "") in ("run", "eval")


def _note_variable_key(state: State, node: ast.expr, key: Value, container: Value | None) -> None:
    """A dict that starts empty can be one that goes by identity."""
    starts = [x.literal for x in options(container or UNKNOWN) if isinstance(x, Map)]
    is_empty = all(each and ast.unparse(each[1]) == "{}" for each in starts)
    if not (starts and is_empty):
        state.note_hashed(node, key)
    elif is_a(key, Kind.VARIABLE):
        state.trace.respellings |= {x[1]: (x[0], "variable_dict") for x in starts if x}


def _note_pairing(state: State, node: ast.expr, key: Placeholder) -> None:
    """A list of placeholders is one parameter, so a loop over it has to become one entry."""
    name = ast.unparse(node)
    for outer in state.module.ancestors(node):
        match outer:
            case ast.For(
                ast.Tuple([first, second]), pairs, [ast.Assign([ast.Subscript()], value)]
            ) | ast.DictComp(
                _, value, [ast.comprehension(ast.Tuple([first, second]), pairs, [])]
            ) if (ast.unparse(first), ast.unparse(second)) == (name, ast.unparse(value)):
                if isinstance(pairs, ast.Call) and ast.unparse(pairs.func) == "zip":
                    state.respell(outer, "zipped")
                    note_key(state, pairs.args[0], [key])
                    return
    message = "feed this list of placeholders as `dict(zip(placeholders, values))`"
    raise state.declined(node, refusals.UNKNOWN_FEED, message)


def note_key(state: State, node: ast.expr, found: list[Tensor]) -> None:
    state.trace.keys.setdefault(node, (state.module, set()))[1].update(map(key_name, found))
