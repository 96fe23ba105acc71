import tensorflow as tf

from tf2_support import GradientDescent, scoped_variable, traced


class Agent:
    def __init__(self, rate, sess=None):
        self.x = tf.TensorSpec([None, 2], tf.float32)
        weights = scoped_variable("weights", [2, 1], initializer=tf.ones_initializer())

        @traced(self.x)
        def compute_value(x):
            return tf.reduce_mean(tf.matmul(x, weights))

        self.value = compute_value

        @traced(self.x)
        def train(x):
            value = compute_value(x)
            return GradientDescent(rate).minimize(tf.square(value))

        self.train = train

    def learn(self, x):
        self.train(x)
        return self.value(x)
