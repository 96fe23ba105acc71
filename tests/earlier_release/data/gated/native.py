import tensorflow as tf


def square(x):
    return tf.square(x)
