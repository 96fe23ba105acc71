"""View a list of variables as one long vector."""
import numpy as np
import tensorflow as tf

from tf2_support import traced


class FlatParams(object):
    def __init__(self, sess, variables):
        sizes = [int(np.prod(v.shape.as_list())) for v in variables]
        self.size = sum(sizes)
        self._vector = tf.TensorSpec([self.size], tf.float32)
        writes, cursor = [], 0

        @traced(self._vector)
        def write(vector):
            nonlocal cursor
            for v, n in zip(variables, sizes):
                piece = vector[cursor:cursor + n]
                writes.append(v.assign(tf.reshape(piece, v.shape)))
                cursor += n
            return tf.group(*writes)

        self._write = write

        @traced()
        def compute_read():
            return tf.concat([tf.reshape(v, [-1]) for v in variables], 0)

        self._read = compute_read

    def get(self):
        return self._read()

    def set(self, vector):
        self._write(vector)
