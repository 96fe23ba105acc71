"""A value estimator that is given its session, and a running normaliser."""
import keras
import tensorflow as tf


class ValueEstimator:
    def __init__(self, learning_rate=0.1, scope="value"):
        self.mean = tf.Variable(tf.zeros([6]), trainable=False)
        self.net = keras.Sequential([keras.Input((6,)), keras.layers.Dense(5, "relu"), keras.layers.Dense(1)])
        self.optimizer = keras.optimizers.SGD(learning_rate)

    def _value(self, state):
        return self.net(tf.cast(state, tf.float32) - self.mean)[:, 0]

    def predict(self, state, sess=None):
        return self._value(state).numpy()

    def update(self, state, target, sess=None):
        self.mean.assign_add(0.1 * (tf.reduce_mean(tf.cast(state, tf.float32), 0) - self.mean))
        with tf.GradientTape() as tape:
            loss = keras.losses.huber(target, self._value(state))
        self.optimizer.apply(tape.gradient(loss, self.net.trainable_weights), self.net.trainable_weights)
        return loss.numpy()
