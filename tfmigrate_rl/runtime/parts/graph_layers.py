"""TF1's layers and contrib helpers, for code that stays in a graph. Every name starts with `v1_`.

That prefix is how a later run knows them for TF1, and can still make their callers native.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

# Keras 3 hides these from compat.v1, but TensorFlow itself still ships them.
from tensorflow.python.keras.layers.legacy_rnn import rnn_cell_impl as v1_rnn_cell  # noqa: F401
from tensorflow.python.layers import layers as v1_layers


def v1_batch_normalization(
    inputs: Any,
    axis: int = -1,
    momentum: Any = 0.99,
    epsilon: float = 1e-3,
    center: bool = True,
    scale: bool = True,
    beta_initializer: Any = None,
    gamma_initializer: Any = None,
    *,
    training: Any = False,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
    fused: bool | None = None,
) -> Any:
    """`tf.layers.batch_normalization`. Its averages move when UPDATE_OPS run."""
    v1, x = tf.compat.v1, tf.convert_to_tensor(inputs)
    sizes = x.shape.as_list()
    axis %= len(sizes)
    others = [index for index in range(len(sizes)) if index != axis]
    is_fused = fused is not False and len(sizes) == 4 and axis in (1, 3)
    zeros, ones = v1.zeros_initializer(), v1.ones_initializer()

    def weight(name: str, initializer: Any, trainable: bool) -> Any:
        dtype = x.dtype.base_dtype
        return v1.get_variable(name, [sizes[axis]], dtype, initializer, trainable=trainable)

    def measured() -> Any:
        return tuple(tf.nn.moments(x, others))

    def moved(average: Any, value: Any) -> Any:
        rate = tf.cast(training, value.dtype) * (1.0 - momentum)
        return v1.assign_sub(average, (average - value) * rate)

    default = "batch_normalization"
    with v1.variable_scope(name or (default if reuse else None), default, reuse=reuse):
        gamma = weight("gamma", gamma_initializer or ones, trainable) if scale else None
        beta = weight("beta", beta_initializer or zeros, trainable) if center else None
        averages = weight("moving_mean", zeros, False), weight("moving_variance", ones, False)
        if tf.is_tensor(training):
            mean, variance = tf.cond(training, measured, lambda: tuple(map(tf.identity, averages)))
        else:
            mean, variance = measured() if training else averages
        if tf.is_tensor(training) or training:
            count = tf.cast(tf.size(x) // sizes[axis], variance.dtype)
            unbiased = variance * count / tf.maximum(count - 1, 1) if is_fused else variance
            for update in map(moved, averages, (mean, unbiased)):
                v1.add_to_collection(v1.GraphKeys.UPDATE_OPS, update)
        shape = [size if index == axis else 1 for index, size in enumerate(sizes)]
        parts = [p if p is None else tf.reshape(p, shape) for p in (mean, variance, beta, gamma)]
        return tf.nn.batch_normalization(x, *parts, max(epsilon, 1.001e-5) if is_fused else epsilon)


def v1_variance_scaling_initializer(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: int | None = None,
    dtype: Any = tf.float32,
) -> Callable[..., Any]:
    """contrib's, whose normal is a little wider than that of `tf.variance_scaling_initializer`."""

    def initializer(shape: Any, dtype: Any = dtype, partition_info: Any = None) -> Any:
        sizes = [int(size) for size in shape] or [1]
        *window, inputs, outputs = sizes if len(sizes) > 1 else sizes * 2
        fan = {"FAN_IN": inputs, "FAN_OUT": outputs, "FAN_AVG": (inputs + outputs) / 2}[mode]
        variance = factor / (fan * np.prod(window))
        if uniform:
            limit = math.sqrt(3 * variance)
            return tf.random.uniform(shape, -limit, limit, dtype, seed)
        return tf.random.truncated_normal(shape, 0.0, math.sqrt(1.3 * variance), dtype, seed)

    return initializer


def v1_xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = tf.float32
) -> Callable[..., Any]:
    return v1_variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


def v1_l1_regularizer(scale: Any, scope: str | None = None) -> Callable[[Any], Any]:
    is_off = not tf.is_tensor(scale) and scale == 0
    return lambda weights: None if is_off else scale * tf.reduce_sum(tf.abs(weights))


def v1_l2_regularizer(scale: Any, scope: str | None = None) -> Callable[[Any], Any]:
    is_off = not tf.is_tensor(scale) and scale == 0
    return lambda weights: None if is_off else scale * tf.nn.l2_loss(weights)


def v1_apply_regularization(regularizer: Callable[[Any], Any], weights_list: Any = None) -> Any:
    v1 = tf.compat.v1
    penalties = map(regularizer, weights_list or v1.get_collection(v1.GraphKeys.WEIGHTS))
    total = tf.add_n([tf.constant(0.0) if each is None else each for each in penalties])
    v1.add_to_collection(v1.GraphKeys.REGULARIZATION_LOSSES, total)
    return total


def _v1_model_variable(name: str, shape: Any, like: Any, initializer: Any, **options: Any) -> Any:
    keys = tf.compat.v1.GraphKeys
    collections = [keys.GLOBAL_VARIABLES, keys.MODEL_VARIABLES]
    return tf.compat.v1.get_variable(
        name, shape, like.dtype.base_dtype, initializer, collections=collections, **options
    )


_v1_xavier = v1_xavier_initializer()
_v1_zeros = tf.compat.v1.zeros_initializer()


def v1_fully_connected(
    inputs: Any,
    num_outputs: int,
    activation_fn: Any = tf.nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _v1_xavier,
    weights_regularizer: Any = None,
    biases_initializer: Any = _v1_zeros,
    biases_regularizer: Any = None,
    reuse: Any = None,
    *,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    with tf.compat.v1.variable_scope(scope, "fully_connected", reuse=reuse):
        x = tf.convert_to_tensor(inputs)
        shape = [x.shape.as_list()[-1], num_outputs]
        options = {"regularizer": weights_regularizer, "trainable": trainable}
        weights = _v1_model_variable("weights", shape, x, weights_initializer, **options)
        x = tf.matmul(x, weights) if x.shape.rank == 2 else tf.tensordot(x, weights, 1)
        if normalizer_fn:
            x = normalizer_fn(x, **(normalizer_params or {}))
        elif biases_initializer:
            options["regularizer"] = biases_regularizer
            biases = _v1_model_variable("biases", shape[-1:], x, biases_initializer, **options)
            x = tf.nn.bias_add(x, biases)
        return activation_fn(x) if activation_fn else x


def v1_conv2d(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
    activation_fn: Any = tf.nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _v1_xavier,
    weights_regularizer: Any = None,
    biases_initializer: Any = _v1_zeros,
    biases_regularizer: Any = None,
    reuse: Any = None,
    *,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    with tf.compat.v1.variable_scope(scope, "Conv", reuse=reuse):
        x = tf.convert_to_tensor(inputs)
        sizes, is_first = x.shape.as_list(), (data_format or "").startswith("NC")
        window = kernel_size if hasattr(kernel_size, "__len__") else [kernel_size] * len(sizes[2:])
        shape = [*window, sizes[1 if is_first else -1], num_outputs]
        options = {"regularizer": weights_regularizer, "trainable": trainable}
        weights = _v1_model_variable("weights", shape, x, weights_initializer, **options)
        x = tf.nn.convolution(x, weights, stride, padding.upper(), data_format, rate)
        if normalizer_fn:
            x = normalizer_fn(x, **(normalizer_params or {}))
        elif biases_initializer:
            options["regularizer"] = biases_regularizer
            biases = _v1_model_variable("biases", shape[-1:], x, biases_initializer, **options)
            x = tf.nn.bias_add(x, biases, data_format)
        return activation_fn(x) if activation_fn else x


def v1_layer_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    activation_fn: Any = None,
    reuse: Any = None,
    *,
    trainable: bool = True,
    begin_norm_axis: int = 1,
    begin_params_axis: int = -1,
    scope: Any = None,
) -> Any:
    with tf.compat.v1.variable_scope(scope, "LayerNorm", reuse=reuse):
        x = tf.convert_to_tensor(inputs)
        shape, ones = x.shape[begin_params_axis:], tf.compat.v1.ones_initializer()
        beta = gamma = None
        if center:
            beta = _v1_model_variable("beta", shape, x, _v1_zeros, trainable=trainable)
        if scale:
            gamma = _v1_model_variable("gamma", shape, x, ones, trainable=trainable)
        mean, variance = tf.nn.moments(x, [*range(x.shape.rank)][begin_norm_axis:], keepdims=True)
        epsilon = 1e-3 if x.dtype == tf.float16 else 1e-12
        x = tf.nn.batch_normalization(x, mean, variance, beta, gamma, epsilon)
        return activation_fn(x) if activation_fn else x


def v1_flatten(inputs: Any, *, scope: str | None = None) -> Any:
    with tf.compat.v1.name_scope(scope, "Flatten"):
        return v1_layers.flatten(tf.convert_to_tensor(inputs))


def v1_max_pool2d(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 2,
    padding: str = "VALID",
    data_format: str = "NHWC",
    *,
    scope: str | None = None,
) -> Any:
    with tf.compat.v1.name_scope(scope, "MaxPool2D"):
        return tf.nn.max_pool2d(inputs, kernel_size, stride, padding.upper(), data_format)


def v1_avg_pool2d(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 2,
    padding: str = "VALID",
    data_format: str = "NHWC",
    *,
    scope: str | None = None,
) -> Any:
    with tf.compat.v1.name_scope(scope, "AvgPool2D"):
        return tf.nn.avg_pool2d(inputs, kernel_size, stride, padding.upper(), data_format)


def v1_dropout(
    inputs: Any,
    keep_prob: Any = 0.5,
    noise_shape: Any = None,
    is_training: Any = True,
    *,
    scope: Any = None,
    seed: int | None = None,
) -> Any:
    with tf.compat.v1.variable_scope(scope, "Dropout"):
        x = tf.convert_to_tensor(inputs)
        return v1_layers.dropout(x, 1 - keep_prob, noise_shape, seed, is_training)


def v1_summarize_activation(op: Any) -> Any:
    """Summarise a layer's output, and how much of it a rectifier cuts off."""
    summary, node = tf.compat.v1.summary, op.op
    if node.type in ("Relu", "Relu6", "Softplus"):
        summary.scalar(f"{node.name}/zeros", tf.reduce_mean(tf.cast(node.inputs[0] < 0, "float32")))
    if node.type == "Relu6":
        summary.scalar(f"{node.name}/sixes", tf.reduce_mean(tf.cast(node.inputs[0] > 6, "float32")))
    return summary.histogram(f"{node.name}/activation", op)


def v1_get_variables(
    scope: Any = None, suffix: str | None = None, collection: str = "variables"
) -> Any:
    pattern = getattr(scope, "name", scope)
    if suffix is not None:
        pattern = f"{pattern or ''}.*{suffix}{'' if ':' in suffix else ':'}"
    return tf.compat.v1.get_collection(collection, pattern)


def v1_get_trainable_variables(scope: Any = None, suffix: str | None = None) -> Any:
    return v1_get_variables(scope, suffix, tf.compat.v1.GraphKeys.TRAINABLE_VARIABLES)
