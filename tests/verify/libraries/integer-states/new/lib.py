import numpy as np
import tensorflow as tf


class LinearValue:
    def __init__(self, n_features, learning_rate=0.1, scope="value"):
        self.n = n_features
        self.dense = tf.keras.layers.Dense(1, kernel_initializer="zeros", name=scope)
        self.opt = tf.keras.optimizers.SGD(learning_rate)

    def _value(self, state):
        return tf.squeeze(self.dense(tf.one_hot([state], self.n)))

    def predict(self, state):
        return self._value(state).numpy()

    def update(self, state, target):
        with tf.GradientTape() as tape:
            loss = tf.square(self._value(state) - target)
        self.opt.apply_gradients(zip(tape.gradient(loss, self.dense.weights), self.dense.weights))
        return loss.numpy()
