"""The network of an agent that acts on one call of it and trains on another.

From TF 1.9 on each call got weights of its own, so the agent acted on an untrained network.
"""
import tensorflow as tf

ACTIONS = 3


def action_logits(frames):
    """`frames` is [batch, time, features]."""
    with tf.variable_scope("model", reuse=tf.AUTO_REUSE):
        x = tf.keras.layers.LSTM(8, return_sequences=True, dropout=0.2)(frames)
        x = tf.keras.layers.LSTM(6, return_sequences=True, dropout=0.2)(x)
        x = tf.keras.layers.LSTM(6, return_sequences=True)(x)
        x = tf.keras.layers.LSTM(4)(x)
        return tf.keras.layers.Dense(ACTIONS)(x)
