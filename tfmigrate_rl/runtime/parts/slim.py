"""Layer functions with slim's arguments and weight names, for code that sets them at run time."""

from __future__ import annotations

import contextlib
import contextvars
import functools
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.layers import scoped_layer
from tfmigrate_rl.runtime.parts.normalization import BatchNormalization, LayerNorm, update_now
from tfmigrate_rl.runtime.parts.table import scoped_variable, weight_scope

_defaults: contextvars.ContextVar[dict[Any, Any]] = contextvars.ContextVar("defaults")


@contextlib.contextmanager
def layer_defaults(functions: Any, **defaults: Any) -> Iterator[dict[Any, Any]]:
    """Give the listed functions default keywords, or bring back the ones that this yielded."""
    merged = dict(functions if isinstance(functions, dict) else _defaults.get({}))
    for function in functions:
        merged[function] = merged.get(function, {}) | defaults
    token = _defaults.set(merged)
    try:
        yield merged
    finally:
        _defaults.reset(token)


def takes_defaults(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **_defaults.get({}).get(call, {}) | kwargs)

    return call


def _weighted(
    default_name: str,
    shape: list[int],
    apply: Callable[[Any], Any],
    channels: int,
    dtype: Any,
    activation_fn: Any = tf.nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = "glorot_uniform",
    weights_regularizer: Any = None,
    biases_initializer: Any = "zeros",
    biases_regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
    data_format: str | None = None,
) -> Any:
    with weight_scope(scope, default_name):
        variable = functools.partial(scoped_variable, dtype=dtype, trainable=trainable)
        start, penalty = weights_initializer, weights_regularizer
        outputs = apply(variable("weights", shape, initializer=start, regularizer=penalty))
        if normalizer_fn is not None:
            outputs = normalizer_fn(outputs, **normalizer_params or {})
        elif biases_initializer is not None:
            start, penalty = biases_initializer, biases_regularizer
            biases = variable("biases", [channels], initializer=start, regularizer=penalty)
            outputs = tf.nn.bias_add(outputs, biases, data_format)
        return outputs if activation_fn is None else activation_fn(outputs)


@takes_defaults
def fully_connected(inputs: Any, num_outputs: int, *args: Any, **options: Any) -> Any:
    inputs = tf.convert_to_tensor(inputs)
    shape, apply = [inputs.shape[-1], num_outputs], lambda w: tf.tensordot(inputs, w, 1)
    return _weighted("fully_connected", shape, apply, num_outputs, inputs.dtype, *args, **options)


@takes_defaults
def convolution(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
    *args: Any,
    conv_dims: int | None = None,
    **options: Any,
) -> Any:
    inputs = tf.convert_to_tensor(inputs)
    if conv_dims is not None and conv_dims + 2 != inputs.ndim:
        raise ValueError(f"A convolution in {conv_dims} dimensions cannot take {inputs.shape}.")
    window = (
        [*kernel_size] if hasattr(kernel_size, "__len__") else [kernel_size] * (inputs.ndim - 2)
    )
    shape = [*window, inputs.shape[1 if (data_format or "")[:2] == "NC" else -1], num_outputs]

    def apply(weights: Any) -> Any:
        return tf.nn.convolution(inputs, weights, stride, padding.upper(), data_format, rate)

    options["data_format"] = data_format
    return _weighted("Conv", shape, apply, num_outputs, inputs.dtype, *args, **options)


@takes_defaults
def conv2d_transpose(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
    *args: Any,
    **options: Any,
) -> Any:
    first = data_format == "NCHW"
    window, strides = ([*x] if hasattr(x, "__len__") else [x, x] for x in (kernel_size, stride))
    extra = [
        max(k - s, 0) * (padding.upper() == "VALID") for k, s in zip(window, strides, strict=True)
    ]
    sides = [inputs.shape[axis + first] or tf.shape(inputs)[axis + first] for axis in (1, 2)]
    size = [sides[i] * strides[i] + extra[i] for i in (0, 1)]

    def apply(weights: Any) -> Any:
        result = [tf.shape(inputs)[0], *([num_outputs, *size] if first else [*size, num_outputs])]
        return tf.nn.conv2d_transpose(
            inputs, weights, result, strides, padding.upper(), data_format
        )

    shape = [*window, num_outputs, inputs.shape[1 if first else -1]]
    options["data_format"] = data_format
    return _weighted("Conv2d_transpose", shape, apply, num_outputs, inputs.dtype, *args, **options)


@takes_defaults
def batch_norm(
    inputs: Any,
    decay: float = 0.999,
    center: bool = True,
    scale: bool = False,
    epsilon: float = 1e-3,
    activation_fn: Any = None,
    *,
    is_training: Any = True,
    updates_collections: Any = "update_ops",
    update: Any = update_now,
    fused: bool | None = None,
    data_format: str = "NHWC",
    scope: Any = None,
    reuse: Any = None,
    trainable: bool = True,
) -> Any:
    rank, at_once = len(inputs.shape), updates_collections is None
    fused = fused is not False and rank in (2, 4)
    options = {"fused": fused, "beta_first": at_once or (fused and rank == 2)}
    options |= {} if at_once else {"update": update}
    axis = 1 if data_format == "NCHW" else -1
    layer = scoped_layer(
        BatchNormalization,
        *(axis, decay, epsilon, center, scale),
        **options,
        trainable=trainable,
        name=scope,
        default_name="BatchNorm",
    )
    outputs = layer(inputs, training=is_training)
    return outputs if activation_fn is None else activation_fn(outputs)


@takes_defaults
def layer_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    activation_fn: Any = None,
    reuse: Any = None,
    *,
    scope: Any = None,
    **options: Any,
) -> Any:
    layer = scoped_layer(LayerNorm, center, scale, name=scope, default_name="LayerNorm", **options)
    return layer(inputs) if activation_fn is None else activation_fn(layer(inputs))


@takes_defaults
def bias_add(
    inputs: Any,
    activation_fn: Any = None,
    initializer: Any = "zeros",
    regularizer: Any = None,
    reuse: Any = None,
    *,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Any:
    x = tf.convert_to_tensor(inputs)
    with weight_scope(scope, "BiasAdd"):
        width = x.shape[1 if data_format == "NCHW" else -1]
        biases = scoped_variable("biases", [width], x.dtype, initializer, regularizer, trainable)
    x = tf.nn.bias_add(x, biases, data_format)
    return x if activation_fn is None else activation_fn(x)


@takes_defaults
def max_pool2d(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 2,
    padding: str = "VALID",
    data_format: str = "NHWC",
    scope: Any = None,
) -> Any:
    return tf.nn.max_pool2d(inputs, kernel_size, stride, padding.upper(), data_format)


@takes_defaults
def avg_pool2d(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 2,
    padding: str = "VALID",
    data_format: str = "NHWC",
    scope: Any = None,
) -> Any:
    return tf.nn.avg_pool2d(inputs, kernel_size, stride, padding.upper(), data_format)


@takes_defaults
def dropout(
    inputs: Any,
    keep_prob: Any = 0.5,
    noise_shape: Any = None,
    is_training: Any = True,
    *,
    scope: Any = None,
    seed: int | None = None,
) -> Any:
    rate = (1 - keep_prob) * tf.cast(is_training, inputs.dtype)
    return tf.nn.dropout(inputs, rate, noise_shape, seed)


@takes_defaults
def flatten(inputs: Any, *, scope: Any = None) -> Any:
    return tf.reshape(inputs, [tf.shape(inputs)[0], inputs.shape[1:].num_elements() or -1])


def repeat_layer(inputs: Any, repetitions: int, layer: Any, *args: Any, **kwargs: Any) -> Any:
    scope = kwargs.pop("scope", None)
    return stack_layer(inputs, layer, [args] * repetitions, scope, "Repeat", **kwargs)


def stack_layer(
    inputs: Any, layer: Any, stack_args: Any, scope: Any = None, kind: str = "Stack", **kwargs: Any
) -> Any:
    name = scope or layer.__name__.replace("convolution", "convolution2d")
    with weight_scope(scope, kind):
        for number, args in enumerate(stack_args, 1):
            args = args if isinstance(args, (list, tuple)) else [args]
            inputs = layer(inputs, *args, scope=f"{name}_{number}", **kwargs)
    return inputs
