"""Twin critics with Polyak targets and smoothing noise. Prints nothing."""
import keras
import numpy as np
import tensorflow as tf

TAU = 0.1


def network():
    return keras.Sequential([keras.Input((3,)), keras.layers.Dense(6, "tanh"), keras.layers.Dense(1)])


def main():
    q1 = network()
    slow_q1 = network()
    q2 = network()
    slow_q2 = network()
    live, slow = q1.weights + q2.weights, slow_q1.weights + slow_q2.weights
    optimizer = keras.optimizers.Adam(0.01, epsilon=1e-8)
    for s, v in zip(slow, live):
        s.assign(v)
    for _ in range(8):
        x = np.float32(np.random.randn(8, 3))
        here = x + 0.05 * tf.random.normal([8, 3])
        there = x + 0.2 * tf.random.normal([8, 3])
        backup = x[:, :1] + 0.9 * tf.minimum(slow_q1(there), slow_q2(there))
        with tf.GradientTape() as tape:
            first = tf.reduce_mean((q1(here) - backup) ** 2)
            second = tf.reduce_mean((q2(here) - backup) ** 2)
            loss = first + 0.5 * second
        optimizer.apply(tape.gradient(loss, live), live)
        for s, v in zip(slow, live):
            s.assign((1 - TAU) * s + TAU * v)


if __name__ == "__main__":
    main()
