"""Functions that are traced where they are defined, so that building happens once and in order."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tfmigrate_rl.support.parts.pending import pending_updates


def traced(*specs: Any) -> Callable[[Callable[..., Any]], Any]:
    """A `tf.function` that is traced now, and only once: its variables exist from here on."""
    return lambda function: functools.update_wrapper(_Traced(function, specs), function)


class _Traced:
    """Casts its arguments; None stands for one that is not needed. Eager callers get numpy."""

    def __init__(self, function: Callable[..., Any], specs: tuple[Any, ...]) -> None:
        self.input_spec, self.variables = specs, list[Any]()
        self._parameters = inspect.signature(function).parameters
        scope, known = tf.get_current_name_scope(), len(pending_updates)
        with tf.variable_creator_scope(lambda create, **_: create):
            self._create = tf.Variable(0)

        def body(*inputs: Any) -> list[Any]:
            with tf.name_scope(scope and f"{scope}/"), tf.variable_creator_scope(self._variable):
                result = function(*_filled(specs, inputs)), pending_updates[known:]
            del pending_updates[known:]
            self._result = tf.nest.map_structure(_spec, result)
            return [x for x in tf.nest.flatten(result) if isinstance(_spec(x), tf.TypeSpec)]

        inputs = [spec for spec in tf.nest.flatten(specs) if isinstance(spec, tf.TypeSpec)]
        self._run = tf.function(body, autograph=False).get_concrete_function(*inputs)
        self.output_spec = self._result[0]
        self.variables += self._run.variables

    def _variable(self, _: Any, initial_value: Any, **options: Any) -> Any:
        """Create it eagerly, or `tf.function` would run the Python code a second time."""
        if tf.is_symbolic_tensor(start := initial_value):
            lift = tf.__internal__.lift_to_graph
            initial_value = tf.function(lambda: lift([start], tf.no_op().graph)[start], None, False)
        with tf.init_scope():
            self.variables.append(self._create(initial_value=initial_value, **options))
        return self.variables[-1]

    def __call__(self, *args: Any, **named: Any) -> Any:
        rest = list(self._parameters.items())[len(args) :]
        args += tuple(named[k] if p.default is p.empty else named.get(k, p.default) for k, p in rest)
        inputs = [x for pair in zip(self.input_spec, args, strict=True) for x in _cast(*pair)]
        result, updates = _filled(self._result, self._run(*inputs))
        if tf.executing_eagerly():
            return to_numpy(result)
        pending_updates.extend(updates)
        return result


def _spec(value: Any) -> Any:
    if isinstance(value, tf.Operation):
        return None
    is_computed = hasattr(value, "op") or isinstance(value, tf.data.Dataset)
    if is_computed and isinstance(value, tf.Variable):  # what `assign` returns
        return tf.TensorSpec(value.shape, value.dtype)
    return tf.type_spec_from_value(value) if is_computed else value


def _filled(specs: Any, tensors: Any) -> Any:
    rest = iter(tensors)
    return tf.nest.map_structure(lambda x: next(rest) if isinstance(x, tf.TypeSpec) else x, specs)


def _cast(spec: Any, value: Any) -> list[Any]:
    if isinstance(spec, tf.TensorSpec) and not tf.is_tensor(value):
        value = np.zeros([n or 1 for n in spec.shape or ()]) if value is None else value
        value = tf.constant(np.asarray(value, spec.dtype.as_numpy_dtype))
        spec.shape.assert_is_compatible_with(value.shape)
    if not tf.nest.is_nested(spec):
        return [value] if isinstance(spec, tf.TypeSpec) else []
    keys = sorted(spec) if isinstance(spec, dict) else range(len(spec))
    return [x for key in keys for x in _cast(spec[key], None if value is None else value[key])]


def to_numpy(values: Any) -> Any:
    return tf.nest.map_structure(lambda x: x.numpy() if hasattr(x, "numpy") else x, values)
