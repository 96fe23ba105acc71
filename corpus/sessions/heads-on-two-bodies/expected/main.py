"""Lists of fetches from one class, whose objects depend on different placeholders."""

import numpy as np
import tensorflow as tf

from tf2_support import GradientDescent, run_together, traced


class Head:
    def __init__(self, body):
        self.w = tf.Variable(1.0)

        @traced(**body.hidden.input_spec)
        def compute_loss(**inputs):
            hidden = body.hidden(**inputs)
            return tf.square(tf.reduce_mean(hidden * self.w))

        self.loss = compute_loss

        @traced(**compute_loss.input_spec)
        def train(**inputs):
            loss = compute_loss(**inputs)
            return GradientDescent(0.01).minimize(loss)

        self.train = train


class Wide:
    def __init__(self):
        self.x, self.y = tf.TensorSpec([2], tf.float32), tf.TensorSpec([2], tf.float32)

        @traced(self.x, self.y)
        def compute_hidden(x, y):
            return x * y

        self.hidden = compute_hidden


class Narrow:
    def __init__(self):
        self.x = tf.TensorSpec([2], tf.float32)

        @traced(self.x)
        def compute_hidden(x):
            return 3 * x

        self.hidden = compute_hidden


wide, narrow = Wide(), Narrow()
first, second = Head(wide), Head(narrow)
for step in range(3):
    ones, others = [first.loss], [second.loss]
    if step:
        ones.append(first.train)
        others.append(second.train)
    print(run_together(ones, {"x": [1, 2], "y": [3, 4]})[0])
    print(run_together(others, {"x": [1, 2]})[0])
