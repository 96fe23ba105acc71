"""Normalization layers that give TF1's numbers, which Keras's own do not."""

from __future__ import annotations

import re
from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.pending import pending_updates


def update_now(average: Any, amount: Any) -> Any:
    variable = average if isinstance(average, tf.Variable) else average.value
    return variable.assign_sub(amount)


class BatchNormalization(tf.keras.layers.Layer):
    """Unlike Keras's, it averages the unbiased variance of images, and can put updates off.

    `update` is given each average and what to take off it. None means that they never move.
    """

    def __init__(
        self,
        axis: int = -1,
        momentum: float = 0.99,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        fused: bool | None = None,
        update: Any = update_now,
        beta_first: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(**{key: value for key, value in options.items() if "izer" not in key})
        (self.axis,) = tf.nest.flatten(axis)
        self.momentum, self.epsilon, self.fused = momentum, epsilon, fused
        # Where Slim made the weights itself, it also moved the averages of a frozen layer.
        self.moves = self.trainable or beta_first
        self.update, self.option, self.gamma, self.beta = update, options.get, None, None
        self.learned = (["gamma"] * scale + ["beta"] * center)[:: -1 if beta_first else 1]

    def build(self, shape: Any) -> None:
        for name in (*self.learned, "moving_mean", "moving_variance"):
            usual = "zeros" if name in ("beta", "moving_mean") else "ones"
            options = {
                role: self.option(f"{name}_{role}") for role in ("initializer", "regularizer")
            }
            start = tf.keras.initializers.get(options["initializer"] or usual)
            options |= {"initializer": start, "shape": (shape[self.axis],)}
            setattr(self, f"{name}_initializer", start)  # as Keras's own layers keep it
            setattr(
                self, name, self.add_weight(name=name, trainable=name in self.learned, **options)
            )

    def compute_output_shape(self, shape: Any) -> Any:
        return shape

    def __call__(self, inputs: Any, training: Any = False) -> Any:
        flag = tf.reshape(training, []) if tf.is_tensor(training) else training
        return super().__call__(inputs, training=flag)  # Keras refuses an unknown rank

    def call(self, inputs: Any, training: Any = False) -> Any:
        rank = len(inputs.shape)
        axis = self.axis % rank
        fused = rank in (2, 4) if self.fused else self.fused is None and rank == 4 and axis % 2
        is_for_kernel = fused and axis == rank - 1 and inputs.dtype == tf.float32
        normalize = self._by_kernel if is_for_kernel else self._by_moments
        if training is False or training is None:
            return normalize(inputs, axis, fused, False)[0]
        result, *new = normalize(inputs, axis, fused, training)
        rate = tf.cast(training, result.dtype) * (1 - self.momentum)
        pairs = zip((self.moving_mean, self.moving_variance), new, strict=True)
        moving = pairs if self.update and self.moves else ()
        updates = [self.update(old, (old - each) * rate) for old, each in moving]
        # Some traced functions run only what their results need.
        with tf.control_dependencies([each for each in updates if each is not None]):
            return tf.identity(result)

    def _by_kernel(self, inputs: Any, axis: int, fused: bool, training: Any) -> Any:
        """TF1's own, so that even the rounding errors are the same. Training amplifies them."""
        if tf.is_tensor(training):
            both = [self._by_kernel(inputs, axis, fused, flag) for flag in (True, False)]
            return [tf.where(tf.cast(training, bool), *pair) for pair in zip(*both, strict=True)]
        width, averages = inputs.shape[axis], (self.moving_mean, self.moving_variance)
        result, *batch = tf.raw_ops.FusedBatchNormV3(
            x=inputs if axis == 3 else tf.reshape(inputs, [-1, 1, 1, width]),
            scale=tf.ones(width) if self.gamma is None else self.gamma,
            offset=tf.zeros(width) if self.beta is None else self.beta,
            mean=[] if training else averages[0],
            variance=[] if training else averages[1],
            epsilon=max(self.epsilon, 1.001e-5),
            is_training=bool(training),
        )
        return result if axis == 3 else result[:, 0, 0], *(batch[:2] if training else averages)

    def _by_moments(self, inputs: Any, axis: int, fused: bool, training: Any) -> Any:
        rank = len(inputs.shape)
        mean, variance = old = self.moving_mean, self.moving_variance
        averaged = variance
        if training is not False:
            batch = tf.nn.moments(inputs, [other for other in range(rank) if other != axis])
            mean, variance = (tf.where(tf.cast(training, bool), batch[i], old[i]) for i in (0, 1))
            count = tf.cast(tf.size(inputs) // inputs.shape[axis], mean.dtype)
            averaged = variance * count / tf.maximum(count - 1, 1) if fused else variance
        shape, parts = [-1] + [1] * (rank - 1 - axis), [mean, variance, self.beta, self.gamma]
        parts = [None if part is None else tf.reshape(part, shape) for part in parts]
        epsilon = max(self.epsilon, 1.001e-5 * fused)
        return tf.nn.batch_normalization(inputs, *parts, epsilon), mean, averaged


class DeferredBatchNormalization(BatchNormalization):
    """Its averages move only when `update_averages` is called, by its last batch in training."""

    def __init__(self, **options: Any) -> None:
        waiting: dict[int, tuple[Any, Any]] = {}

        def put_off(average: Any, amount: Any) -> None:
            waiting[id(average)] = average, amount

        def update_averages() -> None:
            for average, amount in waiting.values():
                average.assign_sub(amount)

        super().__init__(update=put_off, **options)
        self.update_averages = update_averages


def update_later(average: Any, amount: Any) -> None:
    """Leave a batch norm's update for `run_updates`."""
    variable = average if isinstance(average, tf.Variable) else average.value
    pending_updates.append((variable.name, variable, amount))


def run_updates(scope: str | None = None) -> list[Any]:
    """Move the batch norm averages, by the training batches seen since they last moved."""
    due = [x for x in pending_updates if x[1] is not None and re.match(scope or "", x[0])]
    pending_updates[:] = [x for x in pending_updates if not any(x is each for each in due)]
    return [average.assign_sub(amount) for _, average, amount in due]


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
