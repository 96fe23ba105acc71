"""FTRL, and the kinds of Adam that `contrib` had."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.optimizers import Adam, Optimizer


class Ftrl(Optimizer):
    def __init__(
        self,
        learning_rate: Any,
        learning_rate_power: Any = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        **options: Any,
    ) -> None:
        settings = {"lr": learning_rate, "lr_power": learning_rate_power}
        settings |= {"l1": l1_regularization_strength, "l2": l2_regularization_strength}
        slots = {"accum": initial_accumulator_value, "linear": 0.0}
        super().__init__("Ftrl", slots, settings, **options)


class _AdamOnRows(Adam):
    """Where a gradient is sparse, some of its update is for those rows alone."""

    def _update(self, grad: Any, weight: tf.Variable) -> Any:
        if not isinstance(grad, tf.IndexedSlices):
            return super()._update(grad, weight)
        before = [tf.identity(each) for each in (weight, *self._slots_of(weight).values())]
        with tf.control_dependencies(before):
            update = super()._update(grad, weight)
        ones = tf.ones_like(grad.values)
        is_left = tf.math.unsorted_segment_sum(ones, grad.indices, weight.shape[0]) < 1
        pairs = zip(self._kept(weight), before, strict=False)
        with tf.control_dependencies([update]):
            return tf.group([x.assign(tf.where(is_left, old, x)) for x, old in pairs])

    def _kept(self, weight: tf.Variable) -> list[tf.Variable]:
        return [weight]


class Nadam(_AdamOnRows):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.settings["use_nesterov"] = True


class LazyAdam(_AdamOnRows):
    def _kept(self, weight: tf.Variable) -> list[tf.Variable]:
        return [weight, *self._slots_of(weight).values()]


class AdamW(Adam):
    def __init__(self, weight_decay: Any, *args: Any, **options: Any) -> None:
        super().__init__(*args, **{"name": "AdamW"} | options)
        self.weight_decay = weight_decay

    def _update(self, grad: Any, weight: tf.Variable) -> Any:
        decay = tf.cast(self.weight_decay, weight.dtype)
        with tf.control_dependencies([getattr(grad, "values", grad)]):
            if isinstance(grad, tf.IndexedSlices):
                rows = tf.unique(grad.indices).y
                shrink = weight.scatter_sub(tf.IndexedSlices(decay * tf.gather(weight, rows), rows))
            else:
                shrink = weight.assign_sub(decay * weight)
        with tf.control_dependencies([shrink]):
            return super()._update(grad, weight)
