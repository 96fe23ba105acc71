"""Lists of fetches from one class, whose objects depend on different placeholders."""

import numpy as np
import tensorflow as tf

from tf2_support import to_numpy


class Head:
    def __init__(self, body):
        self.body = body
        self.w = tf.Variable(1.0)
        self.optimizer = tf.keras.optimizers.SGD(0.01)

    def loss(self, hidden):
        return tf.square(tf.reduce_mean(hidden * self.w))

    @tf.function(reduce_retracing=True)
    def train_step(self, fetches, x, y):
        wanted = tf.nest.flatten(fetches)
        with tf.GradientTape() as tape:
            hidden = self.body.hidden(x, y)
            loss = self.loss(hidden)
        if "train" in wanted:
            weights = [self.w]
            self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        return tf.nest.map_structure({"loss": loss}.get, fetches)

    @tf.function(reduce_retracing=True)
    def optimize(self, fetches, x):
        wanted = tf.nest.flatten(fetches)
        with tf.GradientTape() as tape:
            hidden = self.body.hidden(x)
            loss = self.loss(hidden)
        if "train" in wanted:
            weights = [self.w]
            self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        return tf.nest.map_structure({"loss": loss}.get, fetches)


class Wide:
    def __init__(self):
        pass

    def hidden(self, x, y):
        x = tf.convert_to_tensor(x)
        y = tf.convert_to_tensor(y)
        return x * y


class Narrow:
    def __init__(self):
        pass

    def hidden(self, x):
        x = tf.convert_to_tensor(x)
        return 3 * x


wide, narrow = Wide(), Narrow()
first, second = Head(wide), Head(narrow)
for step in range(3):
    ones, others = ["loss"], ["loss"]
    if step:
        ones.append("train")
        others.append("train")
    print(to_numpy(first.train_step(ones, np.float32([1, 2]), np.float32([3, 4])))[0])
    print(to_numpy(second.optimize(others, np.float32([1, 2])))[0])
