import functools

import numpy as np
import tensorflow as tf


def scoped_property(method):
    field = "_built_" + method.__name__

    @property
    @functools.wraps(method)
    def read(self):
        if not hasattr(self, field):
            with tf.variable_scope(method.__name__):
                setattr(self, field, method(self))
        return getattr(self, field)

    return read


class Regressor:
    def __init__(self, rate):
        self.rate = rate
        self.x = tf.placeholder(tf.float32, [None, 2])
        self.y = tf.placeholder(tf.float32, [None, 1])
        self.sess = tf.InteractiveSession()
        self.guess
        self.improve
        self.sess.run(tf.global_variables_initializer())

    @scoped_property
    def guess(self):
        w = tf.get_variable("w", initializer=[[0.5], [-0.25]])
        return tf.tanh(tf.matmul(self.x, w))

    @scoped_property
    def error(self):
        return tf.reduce_mean(tf.square(self.guess - self.y))

    @scoped_property
    def improve(self):
        return tf.train.AdamOptimizer(self.rate).minimize(self.error)

    @scoped_property
    def largest(self):
        return tf.reduce_max(self.guess)


def trial(number, rate):
    with tf.variable_scope("trial_%d" % number):
        model = Regressor(rate)
    feeds = {model.x: np.eye(2), model.y: [[0.1], [0.9]]}
    for _ in range(3):
        model.sess.run(model.improve, feeds)
        print(model.error.eval(feeds), model.largest.eval({model.x: np.ones((1, 2))}))


for number, rate in enumerate([0.1, 0.01]):
    trial(number, rate)
