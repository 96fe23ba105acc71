"""What the table's functions do while a TF1 graph is being built.

There they use the graph's own store of variables, as optimizers, Savers and code that was not
migrated do. `support/twins.py` says which function each of these stands in for.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import tensorflow as tf
from tensorflow.python.layers import layers as v1_layers


# From here on, `_v1_` names serve programs that still run in a session. Delete them with the last.
def _v1_in_graphs(native: Any, twin: Any) -> Any:
    @functools.wraps(native)
    def call(*args: Any, **kwargs: Any) -> Any:
        is_eager = tf.compat.v1.executing_eagerly_outside_functions()
        return (native if is_eager else twin)(*args, **kwargs)

    return call


def _v1_reusing() -> Any:
    v1 = tf.compat.v1
    return v1.variable_scope(_v1_scope(), reuse=v1.AUTO_REUSE, auxiliary_name_scope=False)


def _v1_scope() -> Any:
    return tf.compat.v1.get_variable_scope()


@contextlib.contextmanager
def _v1_weight_scope(
    name: Any = None, default_name: Any = None, table: Any = None, reuse: Any = None, **rest: Any
) -> Iterator[Any]:
    rest["custom_getter"] = table if callable(table) else None
    with tf.compat.v1.variable_scope(name, default_name, **rest), _v1_reusing() as scope:
        scope.table = None  # a template asks
        yield scope


def _v1_absolute_scope(name: str) -> Any:
    return tf.compat.v1.VariableScope(False, name)


def _v1_redirected(choose: Any) -> Any:
    return choose


def _v1_variable(*args: Any, **options: Any) -> Any:
    if isinstance(start := options.get("initializer"), str):
        options["initializer"] = getattr(tf.compat.v1.initializers, start)()
    with _v1_reusing():
        return tf.compat.v1.get_variable(*args, **options)


def _v1_variables(scope: Any = None, trainable: bool = False, collection: str = "variables") -> Any:
    return tf.compat.v1.get_collection("trainable_variables" if trainable else collection, scope)


def _v1_updates(scope: Any = None) -> Any:
    return tf.compat.v1.get_collection("update_ops", scope)


def _v1_call_layer(self: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
    """Keras's variables would be in no scope, so TF1's class of the same name does the work."""
    if self._layer is not None:
        return self._layer(inputs, *args, **kwargs)
    with _v1_weight_scope(self._name, self._default_name) as scope:
        kind, options = self._kind, dict(self._kwargs)
        if kind.__module__ != __name__:
            kind, options["_scope"] = getattr(v1_layers, kind.__name__), scope
        self._layer = kind(*self._args, **options)
        if kind is self._kind:
            _v1_adopt(self._layer, inputs.dtype.base_dtype, options.get("trainable", True))
        return self._layer(inputs, *args, **kwargs)


def _v1_adopt(layer: Any, dtype: Any, learns: bool) -> None:
    """For the layers and cells of this module."""

    def add_weight(trainable: bool = True, **options: Any) -> Any:
        return _v1_variable(dtype=dtype, trainable=trainable and learns, **options)

    def update(average: Any, amount: Any) -> None:
        tf.compat.v1.add_to_collection("update_ops", tf.compat.v1.assign_sub(average, amount))

    layer.add_weight, layer.update, layer.autocast = add_weight, update, False


def _v1_cell_weight(self: Any, prefix: str, role: str, shape: Any, dtype: Any, usual: Any) -> Any:
    name, start = prefix + role, self._initializers.get(f"{role}_initializer") or usual
    if name not in self._weights:
        self._weights[name] = _v1_variable(name, shape, dtype, initializer=start)
    return self._weights[name]
