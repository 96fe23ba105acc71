"""The initial values of variables that are made while a function is being traced."""

from __future__ import annotations

import contextlib
import copy
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf


def _eager_variable(create: Any, start: Any, computed: Any, options: dict[str, Any]) -> Any:
    """`computed` gives the initial value for a start that is a tensor of the present trace."""
    if callable(start):
        with tf.init_scope(), contextlib.suppress(TypeError):
            return create(initial_value=start, **options)
        start = start()  # it reads the trace, as an initializer with computed bounds does
    with tf.init_scope():
        is_traced = tf.is_symbolic_tensor(start)
        return create(initial_value=computed(start) if is_traced else start, **options)


def _with_known_bounds(initializer: Any) -> Any:
    """Its arguments may have been computed in a trace, out of reach of a variable's start."""
    fields = getattr(initializer, "__dict__", {}) if callable(initializer) else {}
    inner = _with_known_bounds(fields["initializer"]) if "initializer" in fields else None
    known = {} if inner is fields.get("initializer") else {"initializer": inner}
    with tf.init_scope():
        for name, bound in fields.items() if tf.executing_eagerly() else ():
            if tf.is_symbolic_tensor(bound):
                known[name] = _lifted(bound)().numpy()
    if known:
        vars(initializer := copy.copy(initializer)).update(known)
    return initializer


def _lifted(tensor: Any) -> Any:
    """A function that computes a tensor of a trace, which needs none of its inputs."""
    lift = tf.__internal__.lift_to_graph
    return tf.function(lambda: lift([tensor], tf.no_op().graph)[tensor], (), False)


def _keeping_numpys(draw: Callable[[], Any]) -> Callable[[], Any]:
    """What NumPy draws is drawn once, as it was for a graph. TensorFlow draws on each call."""
    kept: list[Any] = []

    def start() -> Any:
        if kept:
            return kept[0]
        before = pickle.dumps(np.random.get_state())
        value = draw()
        kept.extend([value] if pickle.dumps(np.random.get_state()) != before else [])
        return value

    return start
