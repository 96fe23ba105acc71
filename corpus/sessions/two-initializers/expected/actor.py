import tensorflow as tf

from tf2_support import listed_variable, traced


class Actor:
    def __init__(self, sess):
        self.amount = tf.TensorSpec([], tf.float32)
        self.total = listed_variable(1.0)

        @traced(self.amount)
        def grow(amount):
            return self.total.assign_add(amount)

        self.grow = grow

        self.add(0.5)

    def add(self, amount):
        return self.grow(amount)
