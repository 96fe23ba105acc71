"""A double DQN that keeps its own replay memory."""
import keras
import numpy as np
import tensorflow as tf


class Brain:
    def __init__(self, n_actions, n_features, rate=0.01, discount=0.9, sync_every=2, batch_size=16):
        self.n_actions, self.n_features = n_actions, n_features
        self.discount, self.sync_every, self.batch_size = discount, sync_every, batch_size
        self.memory, self.steps = [], 0
        self.slow = self._net()
        self.online = self._net()
        self.optimizer = keras.optimizers.SGD(rate, momentum=0.8)

    def _net(self):
        return keras.Sequential([
            keras.Input((self.n_features,)),
            keras.layers.Dense(8, "relu", kernel_initializer=keras.initializers.RandomNormal(0.0, 0.3)),
            keras.layers.Dense(8, "tanh", kernel_initializer=keras.initializers.RandomNormal(0.0, 0.3)),
            keras.layers.Dense(self.n_actions, bias_initializer=keras.initializers.Constant(0.1)),
        ])

    def store_transition(self, s, a, r, s_):
        self.memory.append((s, a, r, s_))

    def choose_action(self, observation):
        if np.random.uniform() < 0.1:
            return np.random.randint(self.n_actions)
        return np.argmax(self.online(observation[np.newaxis, :]))

    @tf.function
    def _train(self, s, wanted):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(wanted - self.online(s)))
        weights = self.online.trainable_weights
        self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))

    def learn(self):
        if self.steps % self.sync_every == 0:
            self.slow.set_weights(self.online.get_weights())
        chosen = np.random.choice(len(self.memory), self.batch_size)
        s, a, r, s_ = map(np.array, zip(*[self.memory[i] for i in chosen]))
        q_next, q_slow = self.online(s_).numpy(), self.slow(s_).numpy()
        wanted = self.online(s).numpy()
        rows = np.arange(self.batch_size)
        wanted[rows, a] = r + self.discount * q_slow[rows, q_next.argmax(axis=1)]
        self._train(s, wanted)
        self.steps += 1
