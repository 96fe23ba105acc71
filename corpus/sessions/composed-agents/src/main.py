"""Agents whose critics see all the others, with one wrapper around every run."""
import sys

import numpy as np
import tensorflow as tf

import calls

COUNT = len(sys.argv[:1]) + 2


class Gaussian:
    def __init__(self, flat):
        self.mean, self.spread = tf.split(flat, 2, axis=1)

    def mode(self):
        return self.mean + 0.1 * tf.tanh(self.spread)


def network(x, size, scope, reuse=False):
    with tf.variable_scope(scope, reuse=reuse):
        start = np.linspace(-1, 1, int(x.shape[1]) * size).reshape(-1, size)
        return tf.layers.dense(x, size, kernel_initializer=tf.constant_initializer(start), name="out")


def weights_of(scope):
    return tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, scope)


def make_agent(index):
    name = "agent%d" % index
    seen = [tf.placeholder(tf.float32, [None, 2]) for _ in range(COUNT)]
    done = [tf.placeholder(tf.float32, [None, 1]) for _ in range(COUNT)]
    wanted, scale = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [])
    with tf.variable_scope(name):
        value = network(tf.concat(seen + done, 1), 1, "critic")[:, 0]
        error = scale * tf.reduce_mean(tf.square(value - wanted))
        step = tf.train.AdamOptimizer(0.1).minimize(error, var_list=weights_of(name + "/critic"))
        judge = calls.Routine(seen + done + [wanted], [error], [step], {scale: 0.5})

        action = Gaussian(network(seen[index], 2, "actor")).mode()
        tried = done + []
        tried[index] = action
        loss = -tf.reduce_mean(network(tf.concat(seen + tried, 1), 1, "critic", reuse=True))
        optimizer = tf.train.RMSPropOptimizer(0.1, momentum=0.5)
        pairs = optimizer.compute_gradients(loss, weights_of(name + "/actor"))
        for i, (gradient, weight) in enumerate(pairs):
            pairs[i] = tf.clip_by_norm(gradient, 0.5), weight
        improve = calls.Routine(seen + done, [loss], [optimizer.apply_gradients(pairs)])
    return calls.Routine([seen[index]], [action]), judge, improve


with tf.Session():
    agents = [make_agent(index) for index in range(COUNT)]
    calls.start_new_variables()
    rng = np.random.RandomState(0)
    for _ in range(3):
        states = list(rng.randn(COUNT, 4, 2))
        actions = [act(state)[0] for (act, _, _), state in zip(agents, states)]
        for _, judge, improve in agents:
            print(judge(*states, *actions, rng.randn(4))[0], improve(*states, *actions)[0])
