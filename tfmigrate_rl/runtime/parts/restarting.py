"""Give variables, layers and optimizers their first values again."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.resetting import reset_weight


def restartable(start: Any, **options: Any) -> tf.Variable:
    """A variable for `restart`, which calls `start` again if that is a function."""
    variable = tf.Variable(start() if callable(start) else start, **options)
    first = None if callable(start) else tf.identity(variable)
    variable.restart = lambda: variable.assign(start() if first is None else first)
    return variable


def restart(*owners: Any) -> None:
    """In the order given, since one may start from another."""
    for owner in tf.nest.flatten(owners):
        if isinstance(owner, tf.keras.layers.Layer):
            for weight in owner.weights:
                reset_weight(owner, weight)
        else:
            owner.restart()
