"""Transfer to a new level: keep the trunk, start the heads over."""
import json

import numpy as np
import tensorflow as tf

from tf2_support import restart, to_numpy

rng = np.random.RandomState(4)


def start(*shape):
    return tf.constant_initializer(rng.uniform(-1, 1, shape))


def pretend_to_train():
    for var in [*features_layer.trainable_weights, *logits_layer.trainable_weights, *value_layer.trainable_weights]:
        var.assign(var.numpy() * 0.5 + 0.2)


features_layer = tf.keras.layers.Dense(4, activation=tf.nn.elu, kernel_initializer=start(3, 4))


def compute_features(obs):
    return features_layer(obs)


logits_layer = tf.keras.layers.Dense(2, kernel_initializer=start(4, 2), name="logits")


def compute_logits(features):
    return logits_layer(features)


value_layer = tf.keras.layers.Dense(
    1,
    kernel_initializer=start(4, 1),
    bias_initializer=tf.constant_initializer(-1.0),
    name="value",
)


def compute_value(features):
    return value_layer(features)


@tf.function(reduce_retracing=True)
def evaluate(obs):
    features = compute_features(obs)
    logits = compute_logits(features)
    value = compute_value(features)
    return [features, logits, value]


sample_features = features_layer(tf.zeros((1, 3)))  # makes the weights
compute_logits(sample_features)
compute_value(sample_features)


def snapshot():
    outputs = to_numpy(evaluate(np.float32([[1.0, 0.5, -1.5]])))
    return [o[0].tolist() for o in outputs]


stages = [snapshot()]
for level in range(2):
    pretend_to_train()
    stages.append(snapshot())
    restart(logits_layer, value_layer)
    stages.append(snapshot())

print("RESULT " + json.dumps(stages))
