import functools
import math

import keras


def part_of_kernel(rows, columns):
    """Glorot's bounds for the whole kernel that TF1 kept in one variable."""
    limit = math.sqrt(6 / (rows + columns))
    return keras.initializers.RandomUniform(-limit, limit)


def gru_bias(shape, dtype=None):
    return keras.ops.concatenate([keras.ops.ones(6), keras.ops.zeros(3)])


def gru_kernel(shape, dtype=None):
    gates, candidate = part_of_kernel(8, 6)((shape[0], 6)), part_of_kernel(8, 3)((shape[0], 3))
    return keras.ops.concatenate([gates, candidate], axis=1)


@functools.cache
def layers(features):
    return (
        keras.layers.LSTM(5, return_sequences=True,
                          kernel_initializer=part_of_kernel(features + 5, 20),
                          recurrent_initializer=part_of_kernel(features + 5, 20)),
        keras.layers.GRU(3, reset_after=False, bias_initializer=gru_bias,
                         kernel_initializer=gru_kernel, recurrent_initializer=gru_kernel),
        keras.layers.Dense(2, "tanh"),
    )


def recall(sequences):
    lstm, gru, head = layers(sequences.shape[-1])
    return head(gru(lstm(sequences)))
