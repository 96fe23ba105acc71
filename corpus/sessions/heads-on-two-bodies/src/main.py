"""Lists of fetches from one class, whose objects depend on different placeholders."""

import numpy as np
import tensorflow as tf


class Head:
    def __init__(self, body):
        self.w = tf.Variable(1.0)
        self.loss = tf.square(tf.reduce_mean(body.hidden * self.w))
        self.train = tf.train.GradientDescentOptimizer(0.01).minimize(self.loss)


class Wide:
    def __init__(self):
        self.x, self.y = tf.placeholder(tf.float32, [2]), tf.placeholder(tf.float32, [2])
        self.hidden = self.x * self.y


class Narrow:
    def __init__(self):
        self.x = tf.placeholder(tf.float32, [2])
        self.hidden = 3 * self.x


wide, narrow = Wide(), Narrow()
first, second = Head(wide), Head(narrow)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(3):
        ones, others = [first.loss], [second.loss]
        if step:
            ones.append(first.train)
            others.append(second.train)
        print(sess.run(ones, {wide.x: [1, 2], wide.y: [3, 4]})[0])
        print(sess.run(others, {narrow.x: [1, 2]})[0])
