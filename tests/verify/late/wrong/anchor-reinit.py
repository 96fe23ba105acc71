import numpy as np
import tensorflow as tf

rng = np.random.RandomState(16)
w = tf.Variable([[1.0], [2.0]], name="w")
anchor = tf.Variable(w, trainable=False, name="anchor")
def train(x, y):
    with tf.GradientTape() as tape:
        error = tf.matmul(np.float32(x), w) - np.float32(y)
        loss = tf.reduce_mean(tf.square(error)) + tf.reduce_sum(tf.square(w - anchor))
    w.assign_sub(0.05 * tape.gradient(loss, w))
    return loss.numpy()
for task in range(3):
    anchor.assign([[1.0], [2.0]])   # wrong: the first weights, not the current ones
    for step in range(100):
        X = rng.randn(8, 2)
        l = train(X, -X[:, :1])
    print(task, l)
