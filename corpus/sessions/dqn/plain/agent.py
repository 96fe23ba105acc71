import numpy as np
import tensorflow as tf

from tf2_support import RMSPropOptimizer


class MLP(tf.keras.layers.Layer):
    def __init__(self, rng, n_actions):
        super().__init__()
        self.rng = rng
        self.n_actions = n_actions

    def build(self, x_shape):
        w1 = tf.constant_initializer(self.rng.normal(0, 0.5, (int(x_shape[1]), 6)))
        w2 = tf.constant_initializer(self.rng.normal(0, 0.5, (6, self.n_actions)))
        self.l1 = tf.keras.layers.Dense(
            6, activation=tf.nn.relu, kernel_initializer=w1, name='l1'
        )
        self.l2 = tf.keras.layers.Dense(self.n_actions, kernel_initializer=w2, name='l2')

    def call(self, x):
        h = self.l1(x)
        return self.l2(h)


class DQNAgent:
    def __init__(self, n_features, n_actions, lr=0.05, gamma=0.9, sync_every=3):
        self.gamma = gamma
        self.n_actions, self.sync_every, self.updates = n_actions, sync_every, 0

        # ---------------- inputs ----------------

        self.learner = MLP(np.random.RandomState(1), self.n_actions)
        self.learner(tf.zeros([1, n_features]))  # makes the weights
        self.frozen = MLP(np.random.RandomState(2), self.n_actions)
        self.frozen(tf.zeros([1, n_features]))  # makes the weights

        self.optimizer = RMSPropOptimizer(lr)

    @tf.function(reduce_retracing=True)
    def q(self, s):
        return self.learner(s)

    @tf.function(reduce_retracing=True)
    def train_step(self, s, a, r, s2):
        with tf.GradientTape() as tape:
            q = self.q(s)
            q_next = self.frozen(s2)

            backup = tf.stop_gradient(r + self.gamma * tf.reduce_max(q_next, axis=1))
            chosen = tf.reduce_sum(q * tf.one_hot(a, self.n_actions), axis=1)
            loss = tf.reduce_mean(tf.math.squared_difference(backup, chosen))
        weights = self.learner.trainable_weights
        self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        return loss

    @tf.function
    def sync(self):
        for f, l in zip(self.frozen.trainable_weights, self.learner.trainable_weights):
            f.assign(l)

    def q_values(self, state):
        return self.q(np.float32(state[np.newaxis, :])).numpy()[0]

    def learn(self, s, a, r, s2):
        if self.updates % self.sync_every == 0:
            self.sync()
        loss = self.train_step(np.float32(s), np.int32(a), np.float32(r), np.float32(s2)).numpy()
        self.updates += 1
        return loss
