"""A class of cells as a default, an alias of a namespace, and a config from another file."""

import functools

import numpy as np
import tensorflow as tf

from tf2_support import (
    Categorical,
    GradientDescent,
    LSTMCell,
    MultiRNNCell,
    dynamic_rnn,
    scoped_layer,
    scoped_rnn,
    traced,
    weight_scope,
)


def stack(count, size, cell=functools.partial(scoped_layer, LSTMCell, default_name="basic_lstm_cell")):
    return MultiRNNCell([cell(size, activation=tf.tanh) for _ in range(count)])


x = tf.TensorSpec([None, 3, 2], tf.float32)


@traced(x)
def train(x):
    with weight_scope("policy", initializer=tf.constant_initializer(0.3)):
        outputs, _ = scoped_rnn(dynamic_rnn, stack(2, 2), x, dtype=tf.float32)
    with tf.name_scope("surprise"):
        loss = -tf.reduce_mean(Categorical(outputs[:, -1] * [1, 4]).log_prob(0))
    train = GradientDescent(0.5).minimize(loss)
    return [loss, train]


for _ in range(3):
    print(train(np.ones((1, 3, 2)))[0])
