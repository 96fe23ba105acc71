import tensorflow as tf
import numpy as np


class Agent:
    def __init__(self, rate):
        self.weights = tf.Variable(
            tf.ones_initializer()([2, 1], tf.float32), name="weights"
        )
        self.optimizer = tf.keras.optimizers.SGD(rate)

    @tf.function(reduce_retracing=True)
    def value(self, x):
        return tf.reduce_mean(tf.matmul(x, self.weights))

    @tf.function(reduce_retracing=True)
    def train_step(self, x):
        with tf.GradientTape() as tape:
            value = self.value(x)
            loss = tf.square(value)
        weights = [self.weights]
        self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))

    def learn(self, x):
        self.train_step(np.float32(x))
        return self.value(np.float32(x)).numpy()
