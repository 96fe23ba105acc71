"""Each trial has a graph and a container of its own, and starts afresh."""

import numpy as np
import tensorflow as tf


def trial(number):
    with tf.Graph().as_default() as graph:
        with graph.container("trial" + str(number)):
            x = tf.placeholder(tf.float32, [None, 2])
            loss = tf.reduce_mean(tf.square(tf.contrib.layers.bias_add(x) - number))
            train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
            with tf.Session() as sess:
                sess.run(tf.global_variables_initializer())
                for _ in range(2):
                    print(sess.run([loss, train], {x: np.eye(2)})[0])


trial(1)
trial(2)
