import numpy as np
import tensorflow as tf

from tf2_support import (
    RMSProp,
    scoped_layer,
    scoped_variables,
    traced,
    weight_scope,
    with_own_table,
)


class DQNAgent:
    @with_own_table
    def __init__(self, n_features, n_actions, lr=0.05, gamma=0.9, sync_every=3):
        self.n_actions, self.sync_every, self.updates = n_actions, sync_every, 0

        # ---------------- inputs ----------------
        self.s = tf.TensorSpec([None, n_features], tf.float32, name='s')
        self.a = tf.TensorSpec([None], tf.int32, name='a')
        self.r = tf.TensorSpec([None], tf.float32, name='r')
        self.s2 = tf.TensorSpec([None, n_features], tf.float32, name='s2')

        @traced(self.s)
        def compute_q(s):
            return self._mlp(s, 'learner', np.random.RandomState(1))

        self.q = compute_q

        @traced(self.s, self.a, self.r, self.s2)
        def train_op(s, a, r, s2):
            q = compute_q(s)
            q_next = self._mlp(s2, 'frozen', np.random.RandomState(2))

            backup = tf.stop_gradient(r + gamma * tf.reduce_max(q_next, axis=1))
            chosen = tf.reduce_sum(q * tf.one_hot(a, n_actions), axis=1)
            loss = tf.reduce_mean(tf.math.squared_difference(backup, chosen))
            RMSProp(lr).minimize(loss)
            return loss

        self.train_op = train_op

        @traced()
        def sync_op():
            return [f.assign(l) for f, l in
                    zip(scoped_variables('frozen', trainable=True), scoped_variables(
                        'learner', trainable=True))]

        self.sync_op = sync_op

    def _mlp(self, x, scope, rng):
        w1 = tf.constant_initializer(rng.normal(0, 0.5, (int(x.shape[1]), 6)))
        w2 = tf.constant_initializer(rng.normal(0, 0.5, (6, self.n_actions)))
        with weight_scope(scope):
            h = scoped_layer(
                tf.keras.layers.Dense, 6, tf.nn.relu, kernel_initializer=w1, name='l1')(x)
            return scoped_layer(
                tf.keras.layers.Dense, self.n_actions, kernel_initializer=w2, name='l2')(h)

    def q_values(self, state):
        return self.q(state[np.newaxis, :])[0]

    def learn(self, s, a, r, s2):
        if self.updates % self.sync_every == 0:
            self.sync_op()
        loss = self.train_op(s, a, r, s2)
        self.updates += 1
        return loss
