import numpy as np
import tensorflow as tf


class DiagGaussian(object):
    def __init__(self, flat):
        self.mean, self.logstd = tf.split(flat, 2, axis=-1)
        self.std = tf.exp(self.logstd)

    def neglogp(self, x):
        return tf.reduce_sum(
            0.5 * tf.square((x - self.mean) / self.std) + 0.5 * np.log(2.0 * np.pi) + self.logstd,
            axis=-1,
        )

    def kl(self, other):
        assert isinstance(other, DiagGaussian)
        return tf.reduce_sum(
            other.logstd
            - self.logstd
            + (tf.square(self.std) + tf.square(self.mean - other.mean))
            / (2.0 * tf.square(other.std))
            - 0.5,
            axis=-1,
        )

    def sample(self):
        return self.mean + self.std * tf.random.normal(tf.shape(self.mean))
