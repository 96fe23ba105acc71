"""Gradients are fetched, summed in numpy, and fed back."""
import numpy as np
import tensorflow as tf

from tf2_support import to_numpy

rng = np.random.RandomState(4)
w = tf.Variable(np.float32(rng.randn(3, 1)), name="w")
b = tf.Variable(tf.zeros_initializer()([1], tf.float32), name="b")


@tf.function(reduce_retracing=True)
def compute_score(state):
    return tf.sigmoid(tf.matmul(state, w) + b)[:, 0]


tvars = [w, b]


@tf.function(reduce_retracing=True)
def compute_gradients(state, reward):
    with tf.GradientTape() as tape:
        score = compute_score(state)
        loss = -tf.reduce_mean(tf.math.log(score) * reward)
    return [tf.clip_by_norm(g, 0.3) for g in tape.gradient(loss, tvars)]


optimizer = tf.keras.optimizers.Adam(0.1, epsilon=1e-8)


@tf.function(reduce_retracing=True)
def update(holders):
    optimizer.apply_gradients(zip(holders, tvars))


for episode in range(3):
    buffer = [0 * value for value in to_numpy(tvars)]
    for _ in range(2):
        grads = to_numpy(compute_gradients(np.float32(rng.randn(4, 3)), np.float32(rng.randn(4))))
        buffer = [total + g for total, g in zip(buffer, grads)]
    feeds = {}
    feeds.update({"holders": [np.float32(each) for each in buffer]})
    update(**feeds)
    print(compute_score(np.float32(np.eye(3))).numpy())
