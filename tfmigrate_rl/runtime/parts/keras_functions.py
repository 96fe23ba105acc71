"""What Keras 2 did with a graph and its session."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf


def array_function(*inputs: Any) -> Callable[[Any], Any]:
    """Compiles a function of tensors into one that takes and returns arrays.

    Each argument is cast to the dtype of its entry in `inputs`, and `bool` marks a flag. If the
    entries are in one list, the function is called with one list too.
    """
    dtypes = [x if x is bool else tf.as_dtype(x.dtype) for x in tf.nest.flatten(inputs)]
    takes_list = len(inputs) == 1 and isinstance(inputs[0], list)

    def decorate(function: Any) -> Any:
        compiled = tf.function(function, autograph=False, reduce_retracing=True)

        def call(*values: Any) -> Any:
            arguments = [
                bool(value) if dtype is bool else np.asarray(value, dtype.as_numpy_dtype)
                for dtype, value in zip(dtypes, values[0] if takes_list else values, strict=False)
            ]
            return tf.nest.map_structure(
                lambda x: x if x is None else x.numpy(), compiled(*arguments)
            )

        return call

    return decorate


class ModelWithInputsInLoss(tf.keras.Model):
    """A functional model whose loss may ask, through `fed`, what an input holds for this batch."""

    def compute_loss(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        values = (
            [x[each.name] for each in self.inputs] if isinstance(x, dict) else tf.nest.flatten(x)
        )
        self._value_at = values.__getitem__  # Keras would track a list
        return super().compute_loss(x, *args, **kwargs)

    def fed(self, source: Any) -> Any:
        index = [each is source for each in self.inputs].index(True)
        value = tf.cast(self._value_at(index), source.dtype)
        return value[..., None] if len(value.shape) < len(source.shape) else value


def allow_memory_growth() -> None:
    """Takes GPU memory as it is needed. Once a model has been built, it is too late for that."""
    with contextlib.suppress(RuntimeError):
        for gpu in tf.config.list_physical_devices("GPU"):
            tf.config.experimental.set_memory_growth(gpu, True)


def predicted_classes(probabilities: Any) -> Any:
    if probabilities.shape[-1] > 1:
        return probabilities.argmax(axis=-1)
    return (probabilities > 0.5).astype("int32")
