import tensorflow as tf


def surprise(p):
    return -tf.log(p)


class Entropy:
    def of(self, p):
        return -tf.reduce_sum(
            p * tf.log(p), axis=1, keep_dims=True)  # in nats
