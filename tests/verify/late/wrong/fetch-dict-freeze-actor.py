import numpy as np
import tensorflow as tf

rng = np.random.RandomState(16)
w = tf.Variable([[1.0], [2.0]])
v = tf.Variable([[-1.0], [0.5]])
def train(x):
    for weight, goal in ((w, 1), (v, -1)):   # wrong: the actor is never frozen
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(tf.matmul(np.float32(x), weight) - goal))
        weight.assign_sub(0.005 * tape.gradient(loss, weight))
for step in range(400):
    batch = rng.randn(8, 2)
    train(batch)
print(w.numpy().ravel(), v.numpy().ravel())
