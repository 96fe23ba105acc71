"""Copies the ops that some results need from their traces into another graph."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.ops.handle_data_util import copy_handle_data


def _origin(op: Any) -> Any:
    return getattr(op, "origin", op)


def _latest(op: Any) -> Any:
    return getattr(op, "rewritten", op)


def _in_order(roots: list[Any], known: Any, given: Any) -> list[Any]:
    """The ops that `roots` need, each after its sources, short of those `known` or `given`."""
    order, seen, stack = [], set(), [(op, False) for op in reversed(roots)]
    while stack:
        op, is_ready = stack.pop()
        if is_ready:
            order.append(op)
        elif op not in seen and op not in known:
            seen.add(op)
            stack += [(op, True), *((each, False) for each in _sources(op, given))]
            stack[:0] = [(_origin(x.op), False) for x in op.inputs if _loops_back(x)]
    return order


def _loops_back(tensor: Any) -> bool:
    """The loops of a graph that TF1 saved are cycles."""
    return bool(tensor.op.type == "NextIteration")


def _sources(op: Any, given: Any) -> list[Any]:
    op = _latest(op)
    ahead = (each for each in op.inputs if not _loops_back(each))
    data = [x.op for x in ahead if (_origin(x.op), x.value_index) not in given]
    return [_origin(x) for x in (*data, *op.control_inputs) if (_origin(x), None) not in given]


def _copy(
    ops: list[Any], graph: Any, copies: dict[Any, Any], given: Any, runs: bool = False
) -> None:
    """`runs` is for the function of a step, and not for another trace."""
    captured: dict[Any, Any] = {}
    for source in dict.fromkeys(_latest(op).graph for op in ops):
        captured |= {inner.op: outer for outer, inner in source.captures}
        for body in source._functions.values():
            graph._add_function_recursive(body)
        for variable in source._watched_variables:
            graph.watch_variable(variable)

    def copy_of(tensor: Any) -> Any:
        op, index = _origin(tensor.op), tensor.value_index
        return given[op, index] if (op, index) in given else copies[op].outputs[index]

    for origin in ops:
        if origin in captured:
            copies[origin] = graph.capture(captured[origin]).op
            continue
        op = _latest(origin)
        if op.type == "Placeholder" and runs:
            raise ValueError(f"No value was given for the input {op.outputs[0]}.")
        if hasattr(op, "keras_seed") and runs:
            copies[origin] = _fresh_seed(*op.keras_seed).op
            continue
        attributes = {k: x for k, x in op.node_def.attr.items() if k != "_class"}
        if "seed2" in attributes and attributes["seed"].i and runs:
            origin.streams = getattr(origin, "streams", -1) + 1  # one for each compiled function
            attributes["seed"].i += origin.streams << 32
        earlier = [copies[x] for x in map(_origin, op.control_inputs) if (x, None) not in given]
        inputs = [copy_of(op.inputs[0] if _loops_back(each) else each) for each in op.inputs]
        types = [each.dtype for each in op.outputs]
        with graph.control_dependencies(earlier), graph.device(op.device or None):
            copy = copies[origin] = graph.create_op(
                op.type, inputs, types, None, op.name, attributes
            )
        copy.origin, copy._gradient_function = origin, op._gradient_function
        for old, new in zip(op.outputs, copy.outputs, strict=True):
            new.set_shape(old.shape)
            copy_handle_data(old, new)
    for merge in (op for op in ops if op.type == "Merge" and _loops_back(op.inputs[1])):
        copies[merge]._update_input(1, copy_of(merge.inputs[1]))


def _fresh_seed(state: tf.Variable, number: int) -> Any:
    with tf.init_scope():
        seed = hash((*state.assign_add([0, 1]).numpy().tolist(), number)) % 2**31
    return tf.cast(tf.random.uniform([2], 0, 2**31, tf.int64, seed), state.dtype)
