import functools

import keras
import tensorflow as tf


@functools.cache
def encoder():
    return keras.Sequential([
        keras.layers.Conv2D(4, 3, strides=2, activation="relu"),
        keras.layers.Flatten(),
        keras.layers.Dense(6, use_bias=False),
        keras.layers.BatchNormalization(momentum=0.9),
    ])


@functools.cache
def gain():
    return tf.Variable(tf.ones([6]), trainable=False)


def encode(frames, is_training, reuse=False):
    return tf.nn.softplus(encoder()(frames, training=is_training)) * gain()
