import numpy as np
import tensorflow as tf


class DiagGaussian(object):
    def __init__(self, flat):
        self.mean, self.logstd = tf.split(
            axis=len(flat.shape) - 1, num_or_size_splits=2, value=flat
        )
        self.std = tf.exp(self.logstd)

    def neglogp(self, x):
        return (
            0.5 * tf.reduce_sum(tf.square((x - self.mean) / self.std), axis=-1)
            + 0.5 * np.log(2.0 * np.pi) * tf.to_float(tf.shape(x)[-1])
            + tf.reduce_sum(self.logstd, axis=-1)
        )

    def kl(self, other):
        assert isinstance(other, DiagGaussian)
        return tf.reduce_sum(
            other.logstd
            - self.logstd
            + (tf.square(self.std) + tf.square(self.mean - other.mean))
            / (2.0 * tf.square(other.std))
            - 0.5,
            reduction_indices=-1,
        )

    def sample(self):
        return self.mean + self.std * tf.random_normal(tf.shape(self.mean))
