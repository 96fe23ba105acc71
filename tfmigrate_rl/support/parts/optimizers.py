"""Optimizers that give TF1's numbers and keep its names for their state. Keras's do neither."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tfmigrate_rl.support.parts.table import _numbered, _unused_path, current_scope


class Optimizer:
    """TF1's update rules, which Keras's differ from. A setting may be a tensor or a function."""

    def __init__(self, rule: str, slots: Any, settings: Any, name: str = "", state: Any = None):
        self.rule, self.slots, self.settings, self.name = rule, slots, settings, name or rule
        self.new_state = state or (lambda value, name: tf.Variable(value, False, name=name))
        self.state: dict[Any, tf.Variable] = {}

    def minimize(self, loss: Any, global_step: Any = None, var_list: Any = None, **how: Any) -> Any:
        return self.apply_gradients(self.compute_gradients(loss, var_list, **how), global_step)

    def compute_gradients(self, loss: Any, var_list: Any = None, tape: Any = None) -> list[Any]:
        if var_list is None:
            used = tape.watched_variables() if tape else loss.graph._watched_variables
            var_list = [weight for weight in used if weight.trainable]
        weights = [w if isinstance(w, tf.Variable) else w.value for w in tf.nest.flatten(var_list)]
        gradients = tape.gradient(loss, weights) if tape else tf.gradients(loss, weights)
        return list(zip(gradients, weights, strict=True))

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None) -> Any:
        if not (pairs := [pair for pair in grads_and_vars if pair[0] is not None]):
            raise ValueError("No variable has a gradient.")
        settings = {key: x() if callable(x) else x for key, x in self.settings.items()}
        for gradient, weight in pairs:
            self._update(gradient, weight if isinstance(weight, tf.Variable) else weight.value, settings)
        return tf.no_op() if global_step is None else global_step.assign_add(1)

    def _update(self, gradient: Any, weight: tf.Variable, settings: dict[str, Any]) -> None:
        inputs = {k: tf.cast(x, weight.dtype) if tf.is_tensor(x) else x for k, x in settings.items()}
        for slot, start in self.slots.items():
            if (key := (slot, weight.ref())) not in self.state:
                name = f"{weight.name.removesuffix(':0')}/{self.name}"
                self.state[key] = self.new_state(lambda x=start: tf.zeros_like(weight) + x, name)
            inputs[slot] = self.state[key].handle
        if isinstance(gradient, tf.IndexedSlices) and self.rule not in ("Adam", "GradientDescent"):
            inputs["indices"], places = tf.unique(gradient.indices)
            gradient = tf.math.unsorted_segment_sum(gradient.values, places, tf.size(inputs["indices"]))
        inputs["grad" if self.slots else "delta"] = gradient
        kernel = f"Resource{'Sparse' if 'indices' in inputs else ''}Apply{self.rule}"
        getattr(tf.raw_ops, kernel)(var=weight.handle, **inputs)


class GradientDescent(Optimizer):
    def __init__(self, learning_rate: Any, **options: Any) -> None:
        super().__init__("GradientDescent", {}, {"alpha": learning_rate}, **options)


class Momentum(Optimizer):
    def __init__(
        self, learning_rate: Any, momentum: Any, use_nesterov: bool = False, **options: Any
    ) -> None:
        settings = {"lr": learning_rate, "momentum": momentum, "use_nesterov": use_nesterov}
        super().__init__("Momentum", {"accum": 0.0}, settings, **options)


class Adam(Optimizer):
    def __init__(
        self, learning_rate: Any = 0.001, beta1: Any = 0.9, beta2: Any = 0.999, epsilon: Any = 1e-8, **options: Any
    ) -> None:
        settings = {"lr": learning_rate, "beta1": beta1, "beta2": beta2, "epsilon": epsilon}
        super().__init__("Adam", {"m": 0.0, "v": 0.0}, settings, **options)

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None) -> Any:
        betas = {f"{name}_power": self.settings[name] for name in ("beta1", "beta2")}
        for name in [name for name in betas if name not in self.state]:
            self.settings[name] = self.state[name] = self.new_state(betas[name], name)
        step = super().apply_gradients(grads_and_vars, global_step)
        for name, beta in betas.items():
            self.state[name].assign(self.state[name] * beta)
        return step


class RMSProp(Optimizer):
    def __init__(
        self, learning_rate: Any, decay: Any = 0.9, momentum: Any = 0.0, epsilon: Any = 1e-10, centered: bool = False, **options: Any
    ) -> None:
        settings = {"lr": learning_rate, "rho": decay, "momentum": momentum, "epsilon": epsilon}
        slots = {"ms": 1.0, "mg": 0.0, "mom": 0.0} if centered else {"ms": 1.0, "mom": 0.0}
        rule = "CenteredRMSProp" if centered else "RMSProp"
        super().__init__(rule, slots, settings, **{"name": "RMSProp"} | options)


class Adagrad(Optimizer):
    def __init__(
        self, learning_rate: Any, initial_accumulator_value: float = 0.1, **options: Any
    ) -> None:
        slots = {"accum": initial_accumulator_value}
        super().__init__("Adagrad", slots, {"lr": learning_rate}, **options)


class Adadelta(Optimizer):
    def __init__(
        self, learning_rate: Any = 0.001, rho: Any = 0.95, epsilon: Any = 1e-8, **options: Any
    ) -> None:
        settings = {"lr": learning_rate, "rho": rho, "epsilon": epsilon}
        super().__init__("Adadelta", {"accum": 0.0, "accum_update": 0.0}, settings, **options)


def listed_state(start: Any, name: str) -> tf.Variable:
    """A variable of an optimizer's, in the table under the name that TF1 checkpoints have."""
    scope = current_scope()
    taken = set(scope.table.weights)
    path = _numbered(scope.path(name), taken) if "/" in name else _unused_path(name)
    return scope.table.get(path, lambda name: tf.Variable(start, False, name=name))
