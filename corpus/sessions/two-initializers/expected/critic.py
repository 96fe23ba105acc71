import tensorflow as tf

from tf2_support import listed_variable, resetter, scoped_variables, traced


class Critic:
    def __init__(self, sess):
        self.amount = tf.TensorSpec([], tf.float32)
        self.total = listed_variable(10.0)

        @traced(self.amount)
        def grow(amount):
            return self.total.assign_add(amount)

        self.grow = grow

        resetter(scoped_variables())()
        self.add(0.5)

    def add(self, amount):
        return self.grow(amount)
