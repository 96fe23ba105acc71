"""Pieces that the TensorFlow 2 code of this project shares. Yours to edit."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


@tf.keras.utils.register_keras_serializable("tf2_support")
def steep_hard_sigmoid(x: Any) -> Any:
    """The `hard_sigmoid` of Keras 2. That of Keras 3 has a slope of 1/6."""
    return tf.clip_by_value(0.2 * x + 0.5, 0.0, 1.0)
