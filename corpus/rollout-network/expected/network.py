"""The network of an agent that acts on one call of it and trains on another.

From TF 1.9 on each call got weights of its own, so the agent acted on an untrained network.
"""
import functools

import tensorflow as tf

from tf2_support import steep_hard_sigmoid

ACTIONS = 3


@functools.cache
def model_lstm():
    return tf.keras.layers.LSTM(
        8, return_sequences=True, dropout=0.2, recurrent_activation=steep_hard_sigmoid)


@functools.cache
def model_lstm_1():
    return tf.keras.layers.LSTM(
        6, return_sequences=True, dropout=0.2, recurrent_activation=steep_hard_sigmoid)


@functools.cache
def model_lstm_2():
    return tf.keras.layers.LSTM(6, return_sequences=True, recurrent_activation=steep_hard_sigmoid)


@functools.cache
def model_lstm_3():
    return tf.keras.layers.LSTM(4, recurrent_activation=steep_hard_sigmoid)


@functools.cache
def model_dense():
    return tf.keras.layers.Dense(ACTIONS)


def action_logits(frames):
    """`frames` is [batch, time, features]."""
    x = model_lstm()(frames)
    x = model_lstm_1()(x)
    x = model_lstm_2()(x)
    x = model_lstm_3()(x)
    return model_dense()(x)
