"""Each trial has a graph and a container of its own, and starts afresh."""

import numpy as np
import tensorflow as tf

from tf2_support import GradientDescent, LayerTable, bias_add, traced


def trial(number):
    with LayerTable().active():
        x = tf.TensorSpec([None, 2], tf.float32)

        @traced(x)
        def train(x):
            loss = tf.reduce_mean(tf.square(bias_add(x) - number))
            train = GradientDescent(0.1).minimize(loss)
            return [loss, train]

        for _ in range(2):
            print(train(np.eye(2))[0])


trial(1)
trial(2)
