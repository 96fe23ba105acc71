import tensorflow as tf
import numpy as np

from tf2_support import restartable


class Actor:
    def __init__(self):
        self.total = restartable(1.0)
        self.add(0.5)

    @tf.function(reduce_retracing=True)
    def grow(self, amount):
        return self.total.assign_add(amount)

    def add(self, amount):
        return self.grow(np.float32(amount)).numpy()
