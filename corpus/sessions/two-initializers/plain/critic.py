import tensorflow as tf
import numpy as np

from tf2_support import restart, restartable


class Critic:
    def __init__(self, actor):
        self.total = restartable(10.0)
        restart(actor.total, self.total)
        self.add(0.5)

    @tf.function(reduce_retracing=True)
    def grow(self, amount):
        return self.total.assign_add(amount)

    def add(self, amount):
        return self.grow(np.float32(amount)).numpy()
