"""Behaviour cloning with Keras's own training loop, on frozen features. Prints nothing."""
import numpy as np
import tensorflow as tf
from tensorflow.keras import backend as K

states = np.random.randn(24, 5)
model = tf.keras.Sequential([
    tf.keras.layers.Dense(7, activation="tanh", input_shape=(5,), trainable=False),
    tf.keras.layers.Dense(2),
])
model.compile(tf.keras.optimizers.SGD(lr=0.1), "mse")
for stage in range(2):
    model.fit(states, states[:, :2], batch_size=8, epochs=2, shuffle=False, verbose=0)
    bias = model.layers[1].bias
    K.get_session().run(bias.assign(bias * 0.5))
