"""Agents whose critics see all the others, with one wrapper around every run."""
import sys

import numpy as np
import tensorflow as tf

import calls
from tf2_support import (
    Adam,
    Input,
    RMSProp,
    functions_of,
    listed_state,
    scoped_layer,
    scoped_variables,
    weight_scope,
)

COUNT = len(sys.argv[:1]) + 2


class Gaussian:
    def __init__(self, flat):
        self.mean, self.spread = tf.split(flat, 2, axis=1)

    def mode(self):
        return self.mean + 0.1 * tf.tanh(self.spread)


def network(x, size, scope, reuse=False):
    with weight_scope(scope):
        start = np.linspace(-1, 1, int(x.shape[1]) * size).reshape(-1, size)
        return scoped_layer(
            tf.keras.layers.Dense,
            size,
            kernel_initializer=tf.constant_initializer(start),
            name="out")(x)


def weights_of(scope):
    return scoped_variables(scope, trainable=True)


def make_agent(index):
    name = "agent%d" % index
    seen = [Input([None, 2], tf.float32) for _ in range(COUNT)]
    done = [Input([None, 1], tf.float32) for _ in range(COUNT)]
    wanted, scale = Input([None], tf.float32), Input([], tf.float32)
    with weight_scope(name):
        def build_step(seen, done, scale, wanted):
            value = network(tf.concat(seen + done, 1), 1, "critic")[:, 0]
            error = scale * tf.reduce_mean(tf.square(value - wanted))
            step = Adam(0.1, state=listed_state).minimize(error, var_list=weights_of(name + "/critic"))
            return error, step

        error, step = functions_of(build_step, seen, done, scale, wanted)
        judge = calls.Routine(seen + done + [wanted], [error], [step], {scale: 0.5})

        def build_pairs(seen, done):
            action = Gaussian(network(seen[index], 2, "actor")).mode()
            tried = done + []
            tried[index] = action
            loss = -tf.reduce_mean(network(tf.concat(seen + tried, 1), 1, "critic", reuse=True))
            optimizer = RMSProp(0.1, momentum=0.5, state=listed_state)
            pairs = optimizer.compute_gradients(loss, weights_of(name + "/actor"))
            for i, (gradient, weight) in enumerate(pairs):
                pairs[i] = tf.clip_by_norm(gradient, 0.5), weight
            return action, loss, optimizer, pairs

        action, loss, optimizer, pairs = functions_of(build_pairs, seen, done)
        improve = calls.Routine(seen + done, [loss], [functions_of(
            lambda pairs: optimizer.apply_gradients(pairs), pairs)])
    return calls.Routine([seen[index]], [action]), judge, improve


agents = [make_agent(index) for index in range(COUNT)]
calls.start_new_variables()
rng = np.random.RandomState(0)
for _ in range(3):
    states = list(rng.randn(COUNT, 4, 2))
    actions = [act(state)[0] for (act, _, _), state in zip(agents, states)]
    for _, judge, improve in agents:
        print(judge(*states, *actions, rng.randn(4))[0], improve(*states, *actions)[0])
