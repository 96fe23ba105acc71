"""View a list of variables as one long vector."""
import numpy as np
import tensorflow as tf


class FlatParams(object):
    def __init__(self, variables):
        self.variables = variables
        self.sizes = [int(np.prod(v.shape.as_list())) for v in variables]
        self.size = sum(self.sizes)

    @tf.function(reduce_retracing=True)
    def _write(self, vector):
        writes, cursor = [], 0
        for v, n in zip(self.variables, self.sizes):
            piece = vector[cursor:cursor + n]
            writes.append(v.assign(tf.reshape(piece, v.shape)))
            cursor += n

    @tf.function
    def _read(self):
        return tf.concat([tf.reshape(v, [-1]) for v in self.variables], 0)

    def get(self):
        return self._read().numpy()

    def set(self, vector):
        self._write(np.float32(vector))
