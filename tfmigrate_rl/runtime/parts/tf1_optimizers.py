"""Optimizers for a tape's gradients, for where Keras's would not give TF1's numbers."""

from __future__ import annotations

import threading
from typing import Any

import tensorflow as tf


def _setting(value: Any, dtype: Any) -> Any:
    """A number of an optimizer's, or a function that gives one, as its kernel takes it."""
    if isinstance(value, bool):
        return value
    value = value() if callable(value) else value
    return tf.cast(value, dtype) if tf.is_tensor(value) else tf.constant(value, dtype)


class TF1Optimizer(tf.Module):
    """Applies gradients with the kernel that TensorFlow 1's optimizer of the same name used."""

    _adding = threading.Lock()  # workers in threads may take their first steps at once

    def __init__(self, kernel: str, rate: Any, slots: dict[str, float], **settings: Any) -> None:
        super().__init__(name=settings.pop("name", None) or kernel.removeprefix("Apply"))
        self.learning_rate, self._kernel, self._settings = rate, kernel, settings
        self.slot_starts = slots
        self.shared_state: dict[str, tf.Variable] = {}
        self._slots: list[list[tf.Variable]] = []
        self._places: dict[str, int] = {}
        self._restored: dict[str, list[Any]] = {}

    def apply_gradients(self, grads_and_vars: Any, learning_rate: Any = None) -> None:
        pairs = [pair for pair in grads_and_vars if pair[0] is not None]
        if not pairs:
            raise ValueError("No variable has a gradient.")
        rate = self.learning_rate if learning_rate is None else learning_rate
        rate = rate() if callable(rate) else rate
        for gradient, weight in pairs:
            self._update(gradient, tf_variable(weight), rate)

    def _update(self, grad: Any, weight: tf.Variable, rate: Any) -> None:
        inputs = self._settings | self.shared_state | {"lr" if self.slot_starts else "alpha": rate}
        inputs = {name: _setting(value, weight.dtype) for name, value in inputs.items()}
        slots = self.slots(weight) or self._add_slots(weight)
        inputs |= {name: slot.handle for name, slot in zip(self.slot_starts, slots, strict=True)}
        if isinstance(grad, tf.IndexedSlices) and not slots:  # touches only those rows
            weight.scatter_sub(tf.IndexedSlices(grad.values * inputs["alpha"], grad.indices))
            return
        if isinstance(grad, tf.IndexedSlices) and self._kernel != "ApplyAdam":
            inputs["indices"], rows = tf.unique(grad.indices)
            grad = tf.math.unsorted_segment_sum(grad.values, rows, tf.size(inputs["indices"]))
        kernel = f"Resource{'Sparse' if 'indices' in inputs else ''}{self._kernel}"
        inputs["grad" if slots else "delta"] = tf.convert_to_tensor(grad)
        getattr(tf.raw_ops, kernel)(var=weight.handle, **inputs)

    def slots(self, weight: tf.Variable) -> list[tf.Variable]:
        """Its state for one weight, which it has from that weight's first update on."""
        place = self._places.get(str(id(weight)))
        return [] if place is None else list(self._slots[place])

    def _add_slots(self, weight: tf.Variable) -> list[tf.Variable]:
        with self._adding, tf.init_scope():
            if slots := self.slots(weight):
                return slots
            values = self._restored.pop(str(id(weight)), None) or self._starts(weight)
            # Unlike `tf.Variable`, its class may also be called when a function is traced again.
            self._slots.append([type(weight)(each, trainable=False) for each in values])
            self._places[str(id(weight))] = len(self._slots) - 1
        return self.slots(weight)

    def _starts(self, weight: tf.Variable) -> list[Any]:
        return [tf.fill(weight.shape, tf.cast(x, weight.dtype)) for x in self.slot_starts.values()]

    def set_slots(self, weight: tf.Variable, values: list[Any]) -> None:
        """With no values, they start afresh."""
        if slots := self.slots(weight):
            for slot, value in zip(slots, values or self._starts(weight), strict=True):
                slot.assign(value)
        else:
            self._restored[str(id(weight))] = values

    def restart(self) -> None:
        """As it was before its first step."""
        self._restored.clear()
        for slots in self._slots:
            for slot, value in zip(slots, self._starts(slots[0]) if slots else (), strict=True):
                slot.assign(value)
        for name, power in self.shared_state.items():
            power.assign(self._settings[name.removesuffix("_power")])


def tf_variable(weight: Any) -> tf.Variable:
    """The `tf.Variable` inside a Keras variable."""
    return weight.value if hasattr(weight, "path") else weight


class GradientDescentOptimizer(TF1Optimizer):
    def __init__(self, learning_rate: Any = None, name: str | None = None) -> None:
        super().__init__("ApplyGradientDescent", learning_rate, {}, name=name)


class MomentumOptimizer(TF1Optimizer):
    """The rate multiplies the whole velocity, where Keras's multiplies each new gradient."""

    def __init__(self, learning_rate: Any = None, *, momentum: Any, **options: Any) -> None:
        super().__init__(
            "ApplyMomentum", learning_rate, {"accum": 0.0}, momentum=momentum, **options
        )


class AdamOptimizer(TF1Optimizer):
    def __init__(self, learning_rate: Any = 0.001, **options: Any) -> None:
        options = {"beta1": 0.9, "beta2": 0.999, "epsilon": 1e-8} | options
        super().__init__("ApplyAdam", learning_rate, {"m": 0.0, "v": 0.0}, **options)
        for beta in ("beta1", "beta2"):
            self.shared_state[f"{beta}_power"] = tf.Variable(float(options[beta]), trainable=False)

    def apply_gradients(self, grads_and_vars: Any, learning_rate: Any = None) -> None:
        super().apply_gradients(grads_and_vars, learning_rate)
        for name, power in self.shared_state.items():
            power.assign(power * self._settings[name.removesuffix("_power")])


class RMSPropOptimizer(TF1Optimizer):
    """Its mean square starts at one. From zero, as in Keras, the first steps are far larger."""

    def __init__(
        self, learning_rate: Any = None, decay: Any = 0.9, centered: bool = False, **options: Any
    ) -> None:
        options = {"rho": decay, "momentum": 0.0, "epsilon": 1e-10, "name": "RMSProp"} | options
        slots = {"ms": 1.0, "mg": 0.0, "mom": 0.0} if centered else {"ms": 1.0, "mom": 0.0}
        kernel = "ApplyCenteredRMSProp" if centered else "ApplyRMSProp"
        super().__init__(kernel, learning_rate, slots, **options)


class AdagradOptimizer(TF1Optimizer):
    def __init__(
        self, learning_rate: Any = None, initial_accumulator_value: float = 0.1, **options: Any
    ) -> None:
        super().__init__(
            "ApplyAdagrad", learning_rate, {"accum": initial_accumulator_value}, **options
        )


class AdadeltaOptimizer(TF1Optimizer):
    def __init__(self, learning_rate: Any = 0.001, **options: Any) -> None:
        options = {"rho": 0.95, "epsilon": 1e-8} | options
        super().__init__(
            "ApplyAdadelta", learning_rate, {"accum": 0.0, "accum_update": 0.0}, **options
        )
