"""Behaviour cloning with batch normalisation and weight decay."""
import json

import numpy as np
import tensorflow as tf

from tf2_support import (
    BatchNormalization,
    GradientDescent,
    regularization_losses,
    run_updates,
    scoped_layer,
    traced,
    update_later,
    weight_scope,
)

rng = np.random.RandomState(13)
l2 = tf.keras.regularizers.L2(0.05 / 2)

states = tf.TensorSpec([None, 3], tf.float32, name="states")
expert = tf.TensorSpec([None], tf.int32, name="expert_actions")
is_training = tf.TensorSpec(None, tf.bool, name="is_training")


@traced(states, expert, is_training)
def compute_data_loss(states, expert, is_training):
    with weight_scope("clone"):
        net = scoped_layer(tf.keras.layers.Dense, 4, use_bias=False, kernel_regularizer=l2,
                           kernel_initializer=tf.constant_initializer(rng.randn(3, 4)))(states)
        net = tf.nn.relu(scoped_layer(
            BatchNormalization, momentum=0.7, update=update_later)(net, training=is_training))
        logits = scoped_layer(tf.keras.layers.Dense, 2, kernel_regularizer=l2,
                              kernel_initializer=tf.constant_initializer(rng.randn(4, 2)))(net)

    return tf.reduce_mean(
        tf.nn.sparse_softmax_cross_entropy_with_logits(labels=expert, logits=logits))


@traced()
def compute_penalty():
    return tf.add_n(regularization_losses())


@traced(states, expert, is_training)
def train_op(states, expert, is_training):
    data_loss = compute_data_loss(states, expert, is_training)
    penalty = compute_penalty()
    with tf.control_dependencies(run_updates()):
        train_op = GradientDescent(0.2).minimize(data_loss + penalty)
    return train_op


def batch(n):
    x = rng.randn(n, 3) * 2.0 + 1.0
    return {"states": x, "expert": (x[:, 0] > x[:, 1]).astype(int)}


held_out = batch(5)
report = []
for step in range(4):
    train_op(is_training=True, **batch(6))
    # compare batch statistics with the moving averages
    report.append({
        "batch_stats": float(compute_data_loss(is_training=True, **held_out)),
        "moving_stats": float(compute_data_loss(is_training=False, **held_out)),
        "penalty": float(compute_penalty()),
    })
print("RESULT " + json.dumps(report))
