"""Each step is too small for float32 to keep, and their sum is not."""
import numpy as np
import tensorflow as tf

ids = tf.placeholder(tf.int32, [None])
table = tf.Variable(tf.random_normal([3, 2], 1.5, 0.01))
loss = tf.reduce_sum(tf.nn.embedding_lookup(table, ids))
train = tf.train.GradientDescentOptimizer(2e-8).minimize(loss)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(3):
        sess.run(train, {ids: np.zeros(200000, np.int32)})
    print(sess.run(table))
