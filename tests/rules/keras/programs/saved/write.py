"""Wrote the files beside it, with Keras 2.3.1 and TensorFlow 1.15."""

import keras
import tensorflow as tf

model = keras.Sequential([keras.layers.Dense(2, input_dim=3, activation="tanh"), keras.layers.Dense(1)])
model.compile(keras.optimizers.SGD(lr=0.1), "mse")
model.save_weights("weights.h5f")
model.save("model.h5")
model = tf.keras.Sequential([tf.keras.layers.GRU(2, input_shape=(2, 3)), tf.keras.layers.Dense(1)])
model.save_weights("gru")
model.save("recurrent.h5")
