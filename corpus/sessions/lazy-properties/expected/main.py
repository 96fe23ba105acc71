import functools

import numpy as np
import tensorflow as tf

from tf2_support import Adam, Input, compute, functions_of, scoped_variable, weight_scope


def scoped_property(method):
    field = "_built_" + method.__name__

    @property
    @functools.wraps(method)
    def read(self):
        if not hasattr(self, field):
            with weight_scope(method.__name__):
                setattr(self, field, method(self))
        return getattr(self, field)

    return read


class Regressor:
    def __init__(self, rate):
        self.rate = rate
        self.x = Input([None, 2], tf.float32)
        self.y = Input([None, 1], tf.float32)
        self.guess
        self.improve

    @scoped_property
    def guess(self):
        w = scoped_variable("w", initializer=[[0.5], [-0.25]])
        return functions_of(lambda x: tf.tanh(tf.matmul(x, w)), self.x)

    @scoped_property
    def error(self):
        return functions_of(
            lambda guess, y: tf.reduce_mean(tf.square(guess - y)), self.guess, self.y)

    @scoped_property
    def improve(self):
        return functions_of(lambda error: Adam(self.rate).minimize(error), self.error)

    @scoped_property
    def largest(self):
        return functions_of(lambda guess: tf.reduce_max(guess), self.guess)


def trial(number, rate):
    with weight_scope("trial_%d" % number):
        model = Regressor(rate)
    feeds = {model.x: np.eye(2), model.y: [[0.1], [0.9]]}
    for _ in range(3):
        compute(model.improve, feeds)
        print(compute(model.error, feeds), compute(model.largest, {model.x: np.ones((1, 2))}))


for number, rate in enumerate([0.1, 0.01]):
    trial(number, rate)
