"""The network of an agent that acts on one call of it and trains on another.

From TF 1.9 on each call got weights of its own, so the agent acted on an untrained network.
"""
import functools

import tensorflow as tf

from tf2_support import steep_hard_sigmoid

ACTIONS = 3


class ModelLayers(tf.keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.lstm = tf.keras.layers.LSTM(
            8, return_sequences=True, dropout=0.2, recurrent_activation=steep_hard_sigmoid)
        self.lstm_1 = tf.keras.layers.LSTM(
            6, return_sequences=True, dropout=0.2, recurrent_activation=steep_hard_sigmoid)
        self.lstm_2 = tf.keras.layers.LSTM(
            6, return_sequences=True, recurrent_activation=steep_hard_sigmoid)
        self.lstm_3 = tf.keras.layers.LSTM(4, recurrent_activation=steep_hard_sigmoid)
        self.dense = tf.keras.layers.Dense(ACTIONS)


@functools.cache
def model_layers():
    return ModelLayers()


def action_logits(frames):
    """`frames` is [batch, time, features]."""
    x = model_layers().lstm(frames)
    x = model_layers().lstm_1(x)
    x = model_layers().lstm_2(x)
    x = model_layers().lstm_3(x)
    return model_layers().dense(x)
