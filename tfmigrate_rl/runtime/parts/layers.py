"""Keras layers whose weights live in the table."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.starts import _keeping_numpys, _with_known_bounds
from tfmigrate_rl.runtime.parts.table import (
    WeightScope,
    _numbered,
    _path_beside,
    current_scope,
    initial_value,
    weight_scope,
)


def scoped_layer(kind: Any, *args: Any, **kwargs: Any) -> Any:
    """`kind(*args, **kwargs)`, with the weights of its name in the scope of its first call."""
    return _ScopedLayer(kind, args, kwargs)


def layer_function(kind: Any, **preset: Any) -> Callable[..., Any]:
    """A function of the inputs and then the arguments of `kind`."""

    def call(inputs: Any, *args: Any, training: Any = None, **kwargs: Any) -> Any:
        mode = {} if training is None else {"training": training}
        return scoped_layer(kind, *args, **preset | kwargs)(inputs, **mode)

    return call


class _ScopedLayer:
    def __init__(self, kind: Any, args: Any, kwargs: dict[str, Any]) -> None:
        self._default_name = kwargs.pop("default_name", None) or _default_name(kind)
        reused = self._default_name if kwargs.pop("reuse", None) else None
        self._name = kwargs.pop("name", None) or reused
        if issubclass(kind, tf.keras.layers.Dense) or "Conv" in kind.__name__:
            # Keras takes neither a float nor one of NumPy's integers for the layer's size.
            args = (*map(int, args[:1]), *args[1:])
            kwargs |= {key: int(kwargs[key]) for key in kwargs.keys() & {"units", "filters"}}
        self._kind, self._args, self._kwargs = kind, args, kwargs
        self._layer: Any = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._layer or self._kind(*self._args, **self._kwargs), name)

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if self._layer is not None:
            return self._layer(inputs, *args, **kwargs)
        with weight_scope(self._name, self._default_name) as scope:
            config = _config(self._kind, self._args, self._kwargs)
            known_config, self._layer = scope.table.layers.get(scope.name, (None, None))
            if config == known_config:
                return self._layer(inputs, *args, **kwargs)
            options = self._options(scope, inputs)
            with _weights_at(dataclasses.replace(scope, labels=Counter()), options):
                self._layer = self._kind(*self._args, **options)
                outputs = self._layer(inputs, *args, **kwargs)
            scope.table.layers[scope.name] = config, self._layer
            return outputs

    apply = __call__

    def _options(self, scope: WeightScope, inputs: Any) -> dict[str, Any]:
        options = {"dtype": tf.as_dtype(getattr(inputs, "dtype", "float32")).name} | self._kwargs
        options |= {k: _with_known_bounds(x) for k, x in options.items() if k.endswith("ializer")}
        kernels = ["depthwise", "pointwise"] if "Separable" in self._kind.__name__ else ["kernel"]
        for kernel in () if re.search("Norm|Pool|Flatten", self._kind.__name__) else kernels:
            start = options.get(f"{kernel}_initializer") or _with_known_bounds(scope.initializer)
            options[f"{kernel}_initializer"] = functools.partial(initial_value, start)
        return options


def _default_name(kind: Any) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", kind.__name__).lower()


def _config(kind: Any, args: Any, kwargs: dict[str, Any]) -> str:
    """One set of weights may be used with different activations or strides."""
    return repr((kind, args, [item for item in kwargs.items() if not item[0].endswith("izer")]))


@contextlib.contextmanager
def _weights_at(scope: WeightScope, options: dict[str, Any]) -> Iterator[None]:
    """Have the variables that are created meanwhile got from, or put in, the table."""

    def creator(create: Callable[..., Any], name: str | None = None, **rest: Any) -> Any:
        if name and (name.endswith("/") or name.startswith("seed_generator")):
            return create(name=name, **rest)
        weight = scope.new_label(name or "Variable")
        own = options.get(f"{weight.split('_')[0]}_regularizer")
        rest["trainable"] = rest.get("trainable") is not False and options.get("trainable", True)
        start = _keeping_numpys(first) if callable(first := rest.pop("initial_value")) else first
        make = functools.partial(create, initial_value=start, **rest)
        return scope.table.get(scope.path(weight), make, scope.regularizer, own, start=start)

    with tf.variable_creator_scope(creator):
        yield


def really_frozen(layer: Any) -> Any:
    """Keras hides a frozen layer's weights from its own lists, but leaves them trainable."""
    add_weight = layer.add_weight

    def add_frozen(*args: Any, trainable: bool = True, **kwargs: Any) -> Any:
        return add_weight(*args, trainable=trainable and layer.trainable, **kwargs)

    layer.add_weight = add_frozen
    return layer


def shared_layer(kind: Any, *args: Any, **kwargs: Any) -> Any:
    """`kind(*args, **kwargs)`, with the weights of its name if a scope around it says `reuse`."""
    with weight_scope(kwargs.get("name"), _default_name(kind)) as scope:
        layers, config = scope.table.layers, _config(kind, args, kwargs)
    known_config, layer, path = layers.get(f"{scope.name}:keras", (None, None, None))
    if layer is None or not scope.reuse:
        path = _reserved(scope.name if layer is None else f"{scope.name}.new")
    elif config == known_config:
        return layer
    if kwargs.get("name"):
        kwargs["name"] = kwargs["name"].replace("/", "_")
    layer = _build_inside(_weights_at(WeightScope(scope.table, path), {}), kind, args, kwargs)
    layers[f"{scope.name}:keras"] = config, layer, path
    return layer


def listed_layer(kind: Any, *args: Any, **kwargs: Any) -> Any:
    """`kind(*args, **kwargs)`, with weights of its own that `scoped_variables` lists."""
    table = current_scope().table
    # Keras numbered its layers across scopes.
    name = kwargs.get("name") or table.root.new_label(f":{_default_name(kind)}")[1:]
    unbuilt = [path for path, entry in table.layers.items() if entry[0] is None]
    path = _reserved(_path_beside(name, unbuilt))
    return _build_inside(
        _weights_at(WeightScope(current_scope().table, path), {}), kind, args, kwargs
    )


def _reserved(wanted: str) -> str:
    """A path that no other layer has, although they may not have their weights yet."""
    layers = current_scope().table.layers
    path = _numbered(wanted, {name for name, entry in layers.items() if entry[0] is None})
    layers.setdefault(path, (None, None))
    return path


def _build_inside(context: Any, kind: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """A layer may make its weights when it is constructed, built or first called."""
    layer = context(kind)(*args, **kwargs)
    layer.__class__ = type(kind.__name__, (kind,), {"__call__": context(kind.__call__)})
    layer.build = context(layer.build)
    return layer
