"""The losses of `tf.losses`, which by default average over the entries whose weight is not zero."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


def compute_weighted_loss(losses: Any, weights: Any = 1.0, reduction: str = "nonzero_mean") -> Any:
    losses = tf.convert_to_tensor(losses)
    if losses.dtype.is_integer:
        loss = compute_weighted_loss(tf.cast(losses, tf.float32), weights, reduction)
        return tf.cast(loss, losses.dtype)
    weights = tf.cast(weights, losses.dtype) * tf.ones_like(losses)
    if reduction == "none":
        return losses * weights
    total = tf.reduce_sum(losses * weights)
    if reduction in ("sum", "weighted_sum"):
        return total
    nonzero = tf.cast(tf.not_equal(weights, 0), losses.dtype)
    counted = {
        "nonzero_mean": nonzero,
        "weighted_sum_by_nonzero_weights": nonzero,
        "weighted_mean": weights,
        "sum_over_batch_size": tf.ones_like(losses),
        "weighted_sum_over_batch_size": tf.ones_like(losses),
    }[reduction]
    return tf.math.divide_no_nan(total, tf.reduce_sum(counted))


def _errors(labels: Any, predictions: Any) -> Any:
    labels, predictions = tf.cast(labels, tf.float32), tf.cast(predictions, tf.float32)
    return predictions - labels


def mean_squared_error(
    labels: Any, predictions: Any, weights: Any = 1.0, reduction: str = "nonzero_mean"
) -> Any:
    return compute_weighted_loss(tf.square(_errors(labels, predictions)), weights, reduction)


def absolute_difference(
    labels: Any, predictions: Any, weights: Any = 1.0, reduction: str = "nonzero_mean"
) -> Any:
    return compute_weighted_loss(tf.abs(_errors(labels, predictions)), weights, reduction)


def huber_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    delta: Any = 1.0,
    reduction: str = "nonzero_mean",
) -> Any:
    distance = tf.abs(_errors(labels, predictions))
    near = tf.minimum(distance, delta)
    return compute_weighted_loss(0.5 * near**2 + delta * (distance - near), weights, reduction)


def log_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    epsilon: float = 1e-7,
    reduction: str = "nonzero_mean",
) -> Any:
    labels, p = tf.cast(labels, tf.float32), tf.cast(predictions, tf.float32)
    losses = -labels * tf.math.log(p + epsilon) - (1 - labels) * tf.math.log(1 - p + epsilon)
    return compute_weighted_loss(losses, weights, reduction)


def hinge_loss(
    labels: Any, logits: Any, weights: Any = 1.0, reduction: str = "nonzero_mean"
) -> Any:
    signs = 2 * tf.cast(labels, tf.float32) - 1
    losses = tf.nn.relu(1 - signs * tf.cast(logits, tf.float32))
    return compute_weighted_loss(losses, weights, reduction)


def cosine_distance(
    labels: Any, predictions: Any, axis: int, weights: Any = 1.0, reduction: str = "nonzero_mean"
) -> Any:
    products = tf.cast(labels, tf.float32) * tf.cast(predictions, tf.float32)
    losses = 1 - tf.reduce_sum(products, axis, keepdims=True)
    return compute_weighted_loss(losses, weights, reduction)


def sigmoid_cross_entropy(
    multi_class_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    reduction: str = "nonzero_mean",
) -> Any:
    logits = tf.convert_to_tensor(logits)
    labels = tf.cast(multi_class_labels, logits.dtype) * (1 - label_smoothing) + label_smoothing / 2
    losses = tf.nn.sigmoid_cross_entropy_with_logits(labels, logits)
    return compute_weighted_loss(losses, weights, reduction)


def softmax_cross_entropy(
    onehot_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    reduction: str = "nonzero_mean",
) -> Any:
    logits = tf.convert_to_tensor(logits)
    labels = tf.cast(onehot_labels, logits.dtype) * (1 - label_smoothing)
    labels += label_smoothing / tf.cast(tf.shape(labels)[-1], logits.dtype)
    losses = tf.nn.softmax_cross_entropy_with_logits(tf.stop_gradient(labels), logits)
    return compute_weighted_loss(losses, weights, reduction)


def sparse_softmax_cross_entropy(
    labels: Any, logits: Any, weights: Any = 1.0, reduction: str = "nonzero_mean"
) -> Any:
    # Labels and weights may have a last axis of size one.
    rows = tf.shape(logits)[:-1]
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.reshape(labels, rows), logits)
    weights = tf.convert_to_tensor(weights)
    if weights.shape.rank == tf.convert_to_tensor(logits).shape.rank:
        weights = tf.squeeze(weights, -1)
    return compute_weighted_loss(losses, weights, reduction)
