import numpy as np
import tensorflow as tf


class Policy:
    def __init__(self, obs_dim, act_dim):
        self.net = tf.keras.Sequential(
            [
                tf.keras.Input((obs_dim,)),
                tf.keras.layers.Dense(4, "tanh"),
                tf.keras.layers.Dense(act_dim),
            ]
        )

    def get_flat(self):
        return np.concatenate([w.ravel() for w in self.net.get_weights()])

    def set_flat(self, theta):
        shapes = [w.shape for w in self.net.weights]
        parts = np.split(theta, np.cumsum([np.prod(s) for s in shapes])[:-1])
        self.net.set_weights([p.reshape(s) for p, s in zip(parts, shapes)])

    def get_weights(self):
        return self.net.get_weights()

    def set_weights(self, weights):
        self.net.set_weights(weights)

    def act(self, ob):
        return self.net(ob[None]).numpy()[0]
