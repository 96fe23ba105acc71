import numpy as np
import tensorflow as tf

x = hidden = tf.placeholder(tf.float32, [None, 3])
for number in range(6):
    hidden = tf.tanh(tf.matmul(hidden, tf.Variable(tf.eye(3) * (1 + number / 4))))
optimizer = tf.train.GradientDescentOptimizer(0.1)
pairs = optimizer.compute_gradients(tf.reduce_sum(hidden))
step = optimizer.apply_gradients([(g + tf.random_normal(tf.shape(g)), w) for g, w in pairs])
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(3):
        sess.run(step, {x: np.eye(3)})
