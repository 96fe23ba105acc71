import tensorflow as tf


def critic(x):
    return tf.layers.dense(x, 1, name="value")
