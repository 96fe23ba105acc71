"""TFLearn's layers and helpers, out of training mode. The library does not load on TF2."""

import functools
from typing import Any, Dict

import numpy as np

from ..context import tf1
from .namespaces import Namespace


def _drawing(make: Any, **defaults: Any) -> Any:
    return lambda **options: make(**dict(defaults, **options))


def _initializers() -> Dict[str, Any]:
    return {
        "zeros": tf1.zeros_initializer,
        "uniform": _drawing(tf1.random_uniform_initializer),
        "normal": _drawing(tf1.random_normal_initializer, stddev=0.02),
        "truncated_normal": _drawing(tf1.truncated_normal_initializer, stddev=0.02),
        "uniform_scaling": _drawing(tf1.uniform_unit_scaling_initializer),
        "xavier": _drawing(tf1.glorot_uniform_initializer),
    }


def _activations() -> Dict[str, Any]:
    names = ("relu", "relu6", "elu", "selu", "tanh", "sigmoid", "softmax", "softplus", "softsign")
    found = {name: getattr(tf1.nn, name) for name in names}
    return dict(found, linear=tf1.identity, leaky_relu=_leaky_relu)


def _leaky_relu(x: Any, alpha: float = 0.1, name: Any = None) -> Any:
    return tf1.nn.relu(x) - alpha * tf1.nn.relu(-x)


def activation(incoming: Any, activation: Any = "linear", name: Any = None) -> Any:
    return (activation if callable(activation) else _activations()[activation.lower()])(incoming)


_activated = activation


def _layer(
    shape: Any,
    apply: Any,
    usual: Any,
    activation: Any = "linear",
    *,
    weights_init: Any = None,
    bias_init: Any = "zeros",
    regularizer: Any = None,
    weight_decay: float = 0.001,
    trainable: bool = True,
    reuse: bool = False,
    scope: Any = None,
    name: Any = None,
) -> Any:
    def weight(label: str, sizes: Any, start: Any, penalty: Any = None) -> Any:
        start = _initializers()[start.lower()]() if isinstance(start, str) else start
        return tf1.get_variable(label, sizes, None, start, penalty, trainable)

    def penalty(kernel: Any) -> Any:
        size = {"l1": tf1.reduce_sum(abs(kernel)), "l2": tf1.nn.l2_loss(kernel)}
        return weight_decay * size[regularizer.lower()]

    with tf1.variable_scope(scope, name or usual[0], reuse=reuse):
        kernel = weight("W", shape, weights_init or usual[1], regularizer and penalty)
        bias = weight("b", shape[-1:], bias_init)
        outputs = _activated(apply(kernel) + bias, activation)
    outputs.W, outputs.b = kernel, bias
    return outputs


def flatten(incoming: Any, name: Any = None) -> Any:
    return tf1.reshape(incoming, [-1, int(np.prod(incoming.shape.as_list()[1:]))])


def fully_connected(incoming: Any, n_units: int, *args: Any, **options: Any) -> Any:
    rows, usual = flatten(incoming), ("FullyConnected", "truncated_normal")
    apply = functools.partial(tf1.matmul, rows)
    return _layer([int(rows.shape[1]), n_units], apply, usual, *args, **options)


def _convolution(
    rank: int,
    incoming: Any,
    nb_filter: int,
    filter_size: Any,
    strides: Any = 1,
    padding: str = "same",
    *args: Any,
    **options: Any,
) -> Any:
    def apply(kernel: Any) -> Any:
        if rank == 2:
            return tf1.nn.conv2d(incoming, kernel, strides, padding.upper())
        return tf1.nn.conv2d(incoming[:, :, None], kernel, [strides, 1], padding.upper())[:, :, 0]

    window = [filter_size, 1] if rank == 1 else np.broadcast_to(filter_size, 2).tolist()
    shape, name = [*window, int(incoming.shape[-1]), nb_filter], "Conv{}D".format(rank)
    return _layer(shape, apply, (name, "uniform_scaling"), *args, **options)


def batch_normalization(
    incoming: Any,
    *,
    epsilon: float = 1e-5,
    decay: Any = None,
    trainable: bool = True,
    reuse: bool = False,
    scope: Any = None,
    name: str = "BatchNormalization",
) -> Any:
    starts = [
        ("beta", tf1.zeros_initializer(), trainable),
        ("gamma", tf1.random_normal_initializer(1.0, 0.002), trainable),
        ("moving_mean", tf1.zeros_initializer(), False),
        ("moving_variance", tf1.ones_initializer(), False),
    ]
    with tf1.variable_scope(scope, name, reuse=reuse):
        beta, gamma, mean, variance = (
            tf1.get_variable(label, incoming.shape[-1:], initializer=start, trainable=learns)
            for label, start, learns in starts
        )
    return (incoming - mean) * tf1.rsqrt(variance + epsilon) * gamma + beta


def max_pool_2d(
    incoming: Any, kernel_size: Any, strides: Any = None, padding: str = "same", name: Any = None
) -> Any:
    return tf1.nn.max_pool(incoming, kernel_size, strides or kernel_size, padding.upper())


def global_avg_pool(incoming: Any, name: Any = None) -> Any:
    return tf1.reduce_mean(tf1.reduce_mean(incoming, 1), 1)


def global_max_pool(incoming: Any, name: Any = None) -> Any:
    return tf1.reduce_max(tf1.reduce_max(incoming, 1), 1)


def input_data(shape: Any, *, dtype: Any = "float32", name: Any = None) -> Any:
    has_batch = len(shape) < 2 or shape[0] is None
    return tf1.placeholder(dtype, shape if has_batch else [None, *shape])


def merge(tensors_list: Any, mode: str, axis: int = 1, name: Any = None) -> Any:
    return {"concat": tf1.concat}[mode](tensors_list, axis)


def mean_square(y_pred: Any, y_true: Any) -> Any:
    return tf1.reduce_mean(tf1.square(y_pred - y_true))


def view() -> Any:
    """One module that is also each of its own submodules."""
    own = (
        activation,
        flatten,
        fully_connected,
        batch_normalization,
        max_pool_2d,
        input_data,
        global_avg_pool,
        global_max_pool,
    )
    names: Dict[str, Any] = {each.__name__: each for each in (*own, merge, mean_square)}
    names.update(_activations(), **_initializers())
    names.update(("conv_{}d".format(n), functools.partial(_convolution, n)) for n in (1, 2))
    package = Namespace("tflearn", [], **names)
    inner = "layers core conv normalization merge_ops activations initializations objectives"
    vars(package).update(dict.fromkeys(inner.split(), package))
    return package
