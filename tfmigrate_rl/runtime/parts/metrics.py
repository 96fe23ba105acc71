"""Running metrics. Each gives its value so far, and an update that adds a batch to that."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.composing import _collected
from tfmigrate_rl.runtime.parts.table import current_scope


def metric_variables(scope: str | None = None) -> list[tf.Variable]:
    """No checkpoint holds them."""
    return [each for each in _collected("metrics") if re.match(scope or "", each.name)]


def _running(name: str, result: Callable[..., Any], **added: Any) -> tuple[Any, Any]:
    """`result` of some sums, before and after this batch is `added` to them."""
    scope = current_scope()
    label, sums = scope.table.root.new_label(f"{tf.get_current_name_scope()}/{name}".strip("/")), []
    for key, amount in added.items():
        with tf.init_scope():
            sums.append(tf.Variable(tf.zeros(amount.shape), False, name=f"{label}/{key}/"))
            scope.table.starts[sums[-1].name[:-2]] = tf.zeros(amount.shape).numpy
    _collected("metrics").extend(sums)
    value, pairs = result(*map(tf.convert_to_tensor, sums)), zip(sums, added.values(), strict=True)
    return value, result(*(tf.convert_to_tensor(each.assign_add(new)) for each, new in pairs))


def _aligned(labels: Any, predictions: Any, dtype: Any = None) -> tuple[Any, Any]:
    """A last axis of one number, which only one of them has, does not count."""
    first, second = (tf.convert_to_tensor(each) for each in (labels, predictions))
    if first.shape.rank is not None and second.shape.rank is not None:
        if first.shape.rank == second.shape.rank + 1:
            first = tf.squeeze(first, -1)
        elif second.shape.rank == first.shape.rank + 1:
            second = tf.squeeze(second, -1)
    return tf.cast(first, dtype or first.dtype), tf.cast(second, dtype or first.dtype)


def _weights_of(values: Any, weights: Any) -> Any:
    weights = tf.cast(1.0 if weights is None else weights, tf.float32)
    if weights.shape.rank and values.shape.rank == weights.shape.rank + 1:
        weights = weights[..., None]
    elif values.shape.rank is not None and weights.shape.rank == values.shape.rank + 1:
        weights = tf.squeeze(weights, -1)
    return tf.broadcast_to(weights, tf.shape(values))


def running_mean(values: Any, weights: Any = None, name: Any = None) -> tuple[Any, Any]:
    values = tf.cast(values, tf.float32)
    weights = _weights_of(values, weights)
    sums = {"total": tf.reduce_sum(values * weights), "count": tf.reduce_sum(weights)}
    return _running(name or "mean", tf.math.divide_no_nan, **sums)


def running_accuracy(labels: Any, predictions: Any, weights: Any = None, name: Any = None) -> Any:
    return running_mean(tf.equal(*_aligned(labels, predictions)), weights, name or "accuracy")


def running_mae(labels: Any, predictions: Any, weights: Any = None, name: Any = None) -> Any:
    errors = tf.abs(tf.subtract(*_aligned(labels, predictions)))
    return running_mean(errors, weights, name or "mean_absolute_error")


def running_mse(labels: Any, predictions: Any, weights: Any = None, name: Any = None) -> Any:
    errors = tf.square(tf.subtract(*_aligned(labels, predictions)))
    return running_mean(errors, weights, name or "mean_squared_error")


def running_rmse(labels: Any, predictions: Any, weights: Any = None, name: Any = None) -> Any:
    squares = running_mse(labels, predictions, weights, name or "root_mean_squared_error")
    return tuple(map(tf.sqrt, squares))


def _share_of_hits(chosen: Any, right: Any, weights: Any, name: str) -> tuple[Any, Any]:
    chosen, right = _aligned(chosen, right, tf.bool)
    weights = _weights_of(chosen, weights) * tf.cast(chosen, tf.float32)
    hits = tf.reduce_sum(weights * tf.cast(right, tf.float32))
    return _running(name, tf.math.divide_no_nan, hits=hits, count=tf.reduce_sum(weights))


def running_precision(labels: Any, predictions: Any, weights: Any = None, name: Any = None) -> Any:
    return _share_of_hits(predictions, labels, weights, name or "precision")


def running_recall(labels: Any, predictions: Any, weights: Any = None, name: Any = None) -> Any:
    return _share_of_hits(labels, predictions, weights, name or "recall")


def running_auc(
    labels: Any, predictions: Any, weights: Any = None, num_thresholds: int = 200, name: Any = None
) -> Any:
    """The area under the ROC curve, by trapezoids between evenly spaced thresholds."""
    labels, predictions = _aligned(labels, predictions, tf.float32)
    inner = [(step + 1) / (num_thresholds - 1) for step in range(num_thresholds - 2)]
    thresholds = tf.constant([-1e-7, *inner, 1 + 1e-7])[:, None]
    is_above = tf.cast(tf.reshape(predictions, [-1]) > thresholds, tf.float32)
    weights = tf.reshape(_weights_of(predictions, weights), [-1])
    positive = weights * tf.cast(tf.reshape(labels, [-1]) != 0, tf.float32)

    def area(hits: Any, alarms: Any, positives: Any, negatives: Any) -> Any:
        heights, places = (hits + 1e-6) / (positives + 1e-6), alarms / (negatives + 1e-6)
        return tf.reduce_sum((places[:-1] - places[1:]) * (heights[:-1] + heights[1:]) / 2)

    return _running(
        name or "auc",
        area,
        hits=tf.reduce_sum(is_above * positive, 1),
        alarms=tf.reduce_sum(is_above * (weights - positive), 1),
        positives=tf.reduce_sum(positive),
        negatives=tf.reduce_sum(weights - positive),
    )
