"""A class of cells as a default, an alias of a namespace, and a config from another file."""

import numpy as np
import tensorflow as tf
from tensorflow.contrib import rnn
from tensorflow.python.framework import ops

from settings import config

distributions = tf.contrib.distributions


def stack(count, size, cell=rnn.BasicLSTMCell):
    return rnn.MultiRNNCell([cell(size, activation=tf.tanh) for _ in range(count)])


x = tf.placeholder(tf.float32, [None, 3, 2])
with tf.variable_scope("policy", initializer=tf.constant_initializer(0.3)):
    outputs, _ = tf.nn.dynamic_rnn(stack(2, 2), x, dtype=tf.float32)
with ops.op_scope([outputs], None, "surprise"):
    loss = -tf.reduce_mean(distributions.Categorical(outputs[:, -1] * [1, 4]).log_prob(0))
train = tf.train.GradientDescentOptimizer(0.5).minimize(loss)
with tf.Session(config=config) as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(3):
        print(sess.run([loss, train], {x: np.ones((1, 3, 2))})[0])
