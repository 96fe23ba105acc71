"""Initializers, regularizers and seeds that behave as TF1's did."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tfmigrate_rl.runtime.parts.pending import seeded_functions


def set_seed(seed: int | None) -> None:
    """Seed TensorFlow and Keras, and leave the generators of NumPy and Python as they are."""
    if seed is not None:
        python_state, numpy_state = random.getstate(), np.random.get_state()
        tf.keras.utils.set_random_seed(int(seed) % 2**32)
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        # Keras 3 would take each layer's seed from Python's generator.
        if seeds := sys.modules.get("keras.src.random.seed_generator"):
            vars(seeds)["python_random"] = random.Random(int(seed))
    tf.random.set_seed(seed)
    seeded_functions.clear()


def own_random_stream() -> None:
    """Under one global seed, every `tf.function` would draw the same numbers."""
    if not tf.executing_eagerly() and (graph := tf.no_op().graph).seed is not None:
        seeded_functions.append(graph.name)
        graph.seed += len(seeded_functions) << 16


def first_draw(draw: Callable[[], Any]) -> Any:
    """Equal seeds give equal numbers. Called eagerly, two such ops would share one stream."""
    return tf.function(draw, autograph=False)()


@tf.keras.utils.register_keras_serializable("tf2_support")
class Redrawn(tf.keras.initializers.Initializer):
    """Draws afresh on every call. An unseeded Keras initializer repeats its first draw."""

    def __init__(self, initializer: Any) -> None:
        self.initializer = tf.keras.initializers.get(initializer)

    def __call__(self, shape: Any, dtype: Any = None) -> Any:
        copy = self.initializer.from_config(self.initializer.get_config())
        return copy(tuple(shape), dtype=dtype)

    def get_config(self) -> dict[str, Any]:
        return {"initializer": tf.keras.initializers.serialize(self.initializer)}


def variance_scaling(
    factor: float = 2.0, mode: str = "FAN_IN", uniform: bool = False, seed: int | None = None
) -> Redrawn:
    # TF1 made up for the truncation with a factor of 1.3, and Keras does so exactly.
    scale = factor if uniform else factor * 1.3 * 0.87962566103423978**2
    distribution = "uniform" if uniform else "truncated_normal"
    return Redrawn(tf.keras.initializers.VarianceScaling(scale, mode.lower(), distribution, seed))


def penalty(l1: Any = 0.0, l2: Any = 0.0) -> Callable[[Any], Any]:
    """Keras's `L1L2`, for scales that are tensors."""
    return lambda w: l1 * tf.reduce_sum(tf.abs(w)) + l2 * tf.reduce_sum(tf.square(w))
