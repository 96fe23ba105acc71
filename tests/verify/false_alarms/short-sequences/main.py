import numpy as np
import tensorflow as tf

x, lengths = tf.placeholder(tf.float32, [None, 7, 2]), tf.placeholder(tf.int32, [None])
cell = tf.nn.rnn_cell.DropoutWrapper(tf.nn.rnn_cell.GRUCell(3), output_keep_prob=0.6)
outputs, _ = tf.nn.dynamic_rnn(cell, x, lengths, dtype=tf.float32)
step = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(outputs))
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for longest in (3, 0, 7, 5):
        feeds = {x: np.random.rand(2, 7, 2), lengths: [longest, longest // 2]}
        sess.run(step, feeds)
        print(sess.run(outputs, feeds).sum(2))
