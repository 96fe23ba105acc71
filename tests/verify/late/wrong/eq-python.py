import numpy as np
import tensorflow as tf

rng = np.random.RandomState(4)
w = tf.Variable([[1.0], [2.0]])
def train(x, r):
    r = tf.constant(r, tf.float32)
    with tf.GradientTape() as tape:
        err = tf.matmul(np.float32(x), w)[:, 0] - r
        bonus = tf.cast(r == 100.0, tf.float32)   # wrong: this now compares elements
        loss = tf.reduce_mean((1 + 9 * bonus) * tf.abs(err))
    w.assign_sub(0.01 * tape.gradient(loss, w))
    return loss.numpy()
for i in range(160):
    l = train(rng.randn(4, 2), [0, 0, 0, 100 * (i >= 80)])
    if i % 40 == 0:
        print(i, l)
