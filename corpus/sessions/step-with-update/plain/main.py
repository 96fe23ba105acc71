"""The global step is fetched beside the update, and the weights start at random."""
import numpy as np
import tensorflow as tf

from tf2_support import to_numpy

hidden_layer = tf.keras.layers.Dense(4, activation=tf.nn.relu)


def compute_hidden(x, keep):
    return tf.nn.dropout(hidden_layer(x), rate=1 - keep)


compute_hidden(tf.zeros([1, 3]), tf.constant(0.5))  # makes the weights
width = compute_hidden(tf.zeros([1, 3]), tf.constant(0.5)).shape.as_list()[1]
w = tf.Variable(tf.random.truncated_normal([width, 1], stddev=0.1))
step = tf.Variable(0, name="global_step", trainable=False)
optimizer = tf.keras.optimizers.Adam(0.05, epsilon=1e-8)


@tf.function(reduce_retracing=True)
def train_step(x, keep):
    with tf.GradientTape() as tape:
        hidden = compute_hidden(x, keep)
        loss = tf.reduce_mean(tf.square(tf.matmul(hidden, w) - 1))
    weights = [*hidden_layer.trainable_weights, w]
    optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
    step.assign_add(1)
    return [loss, tf.identity(step)]


losses = []
for _ in range(30):
    value, count = to_numpy(train_step(np.float32(np.eye(3)), np.float32(0.9)))
    losses.append(value)
print(count, width, np.isfinite(losses).all())
