"""A double DQN that keeps its own replay memory."""
import numpy as np
import tensorflow as tf


class Brain:
    def __init__(self, n_actions, n_features, rate=0.01, discount=0.9, sync_every=2, batch_size=16):
        self.n_actions, self.n_features = n_actions, n_features
        self.discount, self.sync_every, self.batch_size = discount, sync_every, batch_size
        self.memory, self.steps = [], 0
        self.s = tf.placeholder(tf.float32, [None, n_features])
        self.wanted = tf.placeholder(tf.float32, [None, n_actions])
        self.q = self._net("online")
        self.q_slow = self._net("slow")
        self.loss = tf.reduce_mean(tf.squared_difference(self.wanted, self.q))
        self.train = tf.train.MomentumOptimizer(rate, 0.8).minimize(self.loss)
        pairs = zip(tf.trainable_variables("slow"), tf.trainable_variables("online"))
        self.sync = [tf.assign(slow, online) for slow, online in pairs]
        self.sess = tf.Session()
        self.sess.run(tf.global_variables_initializer())

    def _net(self, scope):
        start = tf.random_normal_initializer(0.0, 0.3)
        with tf.variable_scope(scope):
            x = tf.layers.dense(self.s, 8, tf.nn.relu, kernel_initializer=start)
            x = tf.layers.dense(x, 8, tf.nn.tanh, kernel_initializer=start)
            return tf.layers.dense(x, self.n_actions, bias_initializer=tf.constant_initializer(0.1))

    def store_transition(self, s, a, r, s_):
        self.memory.append((s, a, r, s_))

    def choose_action(self, observation):
        if np.random.uniform() < 0.1:
            return np.random.randint(self.n_actions)
        return np.argmax(self.sess.run(self.q, {self.s: observation[np.newaxis, :]}))

    def learn(self):
        if self.steps % self.sync_every == 0:
            self.sess.run(self.sync)
        chosen = np.random.choice(len(self.memory), self.batch_size)
        s, a, r, s_ = map(np.array, zip(*[self.memory[i] for i in chosen]))
        q_next, q_slow = self.sess.run([self.q, self.q_slow], {self.s: s_})
        wanted = self.sess.run(self.q, {self.s: s})
        rows = np.arange(self.batch_size)
        wanted[rows, a] = r + self.discount * q_slow[rows, q_next.argmax(axis=1)]
        self.sess.run(self.train, {self.s: s, self.wanted: wanted})
        self.steps += 1
