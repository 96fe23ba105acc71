"""Moving averages, for Keras's variables and for tensors too."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.optimizers import own_state


class MovingAverage:
    """The average of a variable starts at its value, and that of a tensor at zero."""

    def __init__(
        self,
        decay: Any,
        num_updates: Any = None,
        name: str = "ExponentialMovingAverage",
        state: Any = None,
    ) -> None:
        self.decay, self.num_updates, self.name = decay, num_updates, name
        self.new_state = state or own_state
        self.averages: dict[int, tuple[Any, tf.Variable]] = {}

    def apply(self, var_list: Any) -> Any:
        decay = tf.cast(self.decay, tf.float32)
        if self.num_updates is not None:
            count = tf.cast(self.num_updates, tf.float32)
            decay = tf.minimum(decay, (1 + count) / (10 + count))
        updates = []
        for value in var_list:
            if self.average(value) is None:
                state = self.new_state(_start_of(value), self.average_name(value))
                self.averages[id(_plain(value))] = value, state
            average = self.averages[id(_plain(value))][1]
            amount = (average - value) * tf.cast(1 - decay, average.dtype)
            updates.append(average.assign_sub(amount))
        return tf.group(updates)

    def average(self, value: Any) -> tf.Variable | None:
        return self.averages.get(id(_plain(value)), (None, None))[1]

    def average_name(self, value: Any) -> str:
        return f"{_plain(value).name.partition(':')[0]}/{self.name}"


def _start_of(value: Any) -> Any:
    """A function, since a variable that is reset takes its average along."""
    if tf.is_symbolic_tensor(value):
        return lambda: tf.zeros(value.shape, value.dtype)
    return lambda: tf.identity(value)


def _plain(value: Any) -> Any:
    """The `tf.Variable` inside a Keras variable."""
    return value.value if hasattr(value, "path") else value
