"""Normalization layers that give TF1's numbers, which Keras's own do not."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfmigrate_rl.support.parts.table import current_scope


class BatchNormalization(tf.keras.layers.Layer):
    """Unlike Keras's, it averages the unbiased variance of images, and can put updates off.

    `update` is given the function that moves the averages. None means that they never move.
    """

    def __init__(
        self,
        axis: int = -1,
        momentum: float = 0.99,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        fused: bool | None = None,
        update: Callable[[Any], Any] | None = lambda move: move(),
        beta_first: bool = False,
        **options: Any,
    ) -> None:
        self.options = {key: options.pop(key) for key in list(options) if key.endswith("izer")}
        super().__init__(**options)
        self.axis, self.momentum, self.epsilon, self.fused = axis, momentum, epsilon, fused
        self.update = update
        learned = {"gamma": scale, "beta": center}
        self.learned = [name for name in sorted(learned, reverse=not beta_first) if learned[name]]
        self.gamma = self.beta = None

    def build(self, shape: Any) -> None:
        for name in (*self.learned, "moving_mean", "moving_variance"):
            usual = "zeros" if name in ("beta", "moving_mean") else "ones"
            weight = self.add_weight(
                name=name,
                shape=(shape[self.axis],),
                initializer=self.options.get(f"{name}_initializer") or usual,
                regularizer=self.options.get(f"{name}_regularizer"),
                trainable=name in self.learned,
            )
            setattr(self, name, weight)

    def compute_output_shape(self, shape: Any) -> Any:
        return shape

    def call(self, inputs: Any, training: Any = False) -> Any:
        rank = len(inputs.shape)
        axis = self.axis % rank
        fused = (
            rank in (2, 4) if self.fused else self.fused is None and rank == 4 and axis in (1, 3)
        )
        mean, variance = self.moving_mean, self.moving_variance
        if training is not False and training is not None:
            training = tf.cast(training, tf.bool)
            batch = tf.nn.moments(inputs, [other for other in range(rank) if other != axis])
            mean, variance = (
                tf.where(training, batch[0], mean),
                tf.where(training, batch[1], variance),
            )
            count = tf.cast(tf.size(inputs) // inputs.shape[axis], mean.dtype)
            unbiased = variance * count / tf.maximum(count - 1, 1) if fused else variance
            rate = tf.cast(training, mean.dtype) * (1 - self.momentum)
            pairs = (self.moving_mean, mean), (self.moving_variance, unbiased)
            if self.update:
                self.update(lambda: [old.assign_sub((old - new) * rate) for old, new in pairs])
        shape = [-1] + [1] * (rank - 1 - axis)
        parts = [mean, variance, self.beta, self.gamma]
        parts = [None if part is None else tf.reshape(part, shape) for part in parts]
        epsilon = max(self.epsilon, 1.001e-5) if fused else self.epsilon
        return tf.nn.batch_normalization(inputs, *parts, epsilon)


def update_later(move: Callable[[], Any]) -> None:
    """Leave a batch norm's update for `run_updates`."""
    move.__name__ = f"{current_scope().name}/"
    current_scope().table.updates.append(move)


class LayerNorm(tf.keras.layers.Layer):
    """Normalizes over all the axes from `begin_norm_axis` on, where Keras's takes the last."""

    def __init__(
        self,
        center: bool = True,
        scale: bool = True,
        begin_norm_axis: int = 1,
        begin_params_axis: int = -1,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.center, self.scale = center, scale
        self.begin_norm_axis, self.begin_params_axis = begin_norm_axis, begin_params_axis
        self.gamma = self.beta = None

    def build(self, shape: Any) -> None:
        shape = tuple(shape[self.begin_params_axis :])
        if self.center:
            self.beta = self.add_weight(name="beta", shape=shape, initializer="zeros")
        if self.scale:
            self.gamma = self.add_weight(name="gamma", shape=shape, initializer="ones")

    def call(self, inputs: Any) -> Any:
        axes = list(range(len(inputs.shape)))[self.begin_norm_axis :]
        mean, variance = tf.nn.moments(inputs, axes, keepdims=True)
        return tf.nn.batch_normalization(inputs, mean, variance, self.beta, self.gamma, 1e-12)
