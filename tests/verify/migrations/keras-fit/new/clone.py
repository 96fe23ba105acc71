"""Behaviour cloning with Keras's own training loop, on frozen features. Prints nothing."""
import keras
import numpy as np

states = np.random.randn(24, 5)
model = keras.Sequential([
    keras.Input((5,)),
    keras.layers.Dense(7, activation="tanh", trainable=False),
    keras.layers.Dense(2),
])
model.compile(keras.optimizers.SGD(0.1), "mse")
for stage in range(2):
    model.fit(states, states[:, :2], batch_size=8, epochs=2, shuffle=False, verbose=0)
    bias = model.layers[1].bias
    bias.assign(bias * 0.5)
