import functools

import keras


@functools.cache
def model_layers():
    return keras.layers.LSTM(4, return_sequences=True), keras.layers.LSTM(4, dropout=0.2), keras.layers.Dense(3)


def build_model(sequences):
    first, second, head = model_layers()
    return head(second(first(sequences)))
