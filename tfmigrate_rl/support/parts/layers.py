"""Keras layers whose weights live in the table."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfmigrate_rl.support.parts.table import (
    WeightScope,
    _unused_path,
    current_scope,
    weight_scope,
)


def scoped_layer(kind: Any, *args: Any, **kwargs: Any) -> Any:
    """`kind(*args, **kwargs)`, with the weights of its name in the scope of its first call."""
    return _ScopedLayer(kind, args, kwargs, follows_scope=True)


def shared_layer(kind: Any, *args: Any, **kwargs: Any) -> Any:
    """Like `scoped_layer`, but with new weights unless a scope around it says `reuse`."""
    return _ScopedLayer(kind, args, kwargs, follows_scope=False)


def layer_function(kind: Any, **preset: Any) -> Callable[..., Any]:
    """A function of the inputs and then the arguments of `kind`."""

    def call(inputs: Any, *args: Any, training: Any = None, **kwargs: Any) -> Any:
        mode = {} if training is None else {"training": training}
        return scoped_layer(kind, *args, **preset | kwargs)(inputs, **mode)

    return call


class _ScopedLayer:
    def __init__(self, kind: Any, args: Any, kwargs: dict[str, Any], follows_scope: bool) -> None:
        self._name, self._reuse = kwargs.pop("name", None), kwargs.pop("reuse", None)
        self._default_name = kwargs.pop("default_name", None) or _default_name(kind)
        self._kind, self._args, self._kwargs = kind, args, kwargs
        self._follows_scope = follows_scope
        self._layer: Any = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._layer or self._kind(*self._args, **self._kwargs), name)

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if self._layer is not None:
            return self._layer(inputs, *args, **kwargs)
        name = self._name or (self._default_name if self._reuse else None)
        fresh = not (self._follows_scope or current_scope().reuse)
        fresh_path = _unused_path(name or self._default_name) if fresh else None
        with weight_scope(name, self._default_name) as scope:
            # One set of weights may be used with different activations or strides.
            options = [(k, v) for k, v in self._kwargs.items() if not k.endswith("izer")]
            config = repr((self._kind, self._args, options))
            known = None if fresh else scope.table.layers.get(scope.name)
            path, known_config, self._layer = known or (fresh_path or scope.name, None, None)
            if config == known_config:
                return self._layer(inputs, *args, **kwargs)
            with _weights_at(path, scope, self._regularizers(scope)):
                self._layer = self._kind(*self._args, **self._options(scope, inputs))
                outputs = self._layer(inputs, *args, **kwargs)
            scope.table.layers[scope.name] = path, config, self._layer
            return outputs

    def _options(self, scope: WeightScope, inputs: Any) -> dict[str, Any]:
        options = dict(self._kwargs)
        if self._follows_scope:
            options.setdefault("dtype", tf.as_dtype(getattr(inputs, "dtype", "float32")).name)
            for weight in _kernels(self._kind):
                if start := options.pop(weight, None) or scope.initializer:
                    options[weight] = start
        elif self._name:
            options["name"] = self._name.replace("/", "_")
        return options

    def _regularizers(self, scope: WeightScope) -> Callable[[str], list[Any]]:
        def of(weight: str) -> list[Any]:
            return [scope.regularizer, self._kwargs.get(f"{weight.split('_')[0]}_regularizer")]

        return of if self._follows_scope else lambda _: []


def _default_name(kind: Any) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", kind.__name__).lower()


def _kernels(kind: Any) -> list[str]:
    if "Separable" in kind.__name__:
        return ["depthwise_initializer", "pointwise_initializer"]
    return ["kernel_initializer"] if re.match("Dense|Conv|.*Cell", kind.__name__) else []


def _weights_at(
    path: str, scope: WeightScope, regularizers: Callable[[str], list[Any]]
) -> contextlib.AbstractContextManager[Any]:
    """Have the variables that are created meanwhile got from, or put in, the table."""
    inside = WeightScope(scope.table, path)

    def creator(create: Callable[..., Any], name: str | None = None, **options: Any) -> Any:
        if name and (name.endswith("/") or name.startswith("seed_generator")):
            return create(name=name, **options)
        weight = inside.new_label(name or "Variable")
        make = functools.partial(create, **options)
        return scope.table.get(inside.path(weight), make, *regularizers(weight))

    return tf.variable_creator_scope(creator)  # type: ignore[no-any-return]


def listed_layer(layer: Any) -> Any:
    """`layer` itself, with weights of its own that `scoped_variables` lists."""
    build = layer.build

    @functools.wraps(build)
    def build_in_table(*args: Any, **kwargs: Any) -> Any:
        with _weights_at(_unused_path(""), current_scope(), lambda _: []):
            return build(*args, **kwargs)

    layer.build = build_in_table
    return layer
