"""Pieces of a graph, called like functions."""
import tensorflow as tf

STARTED = set()


def start_new_variables():
    new = set(tf.global_variables()) - STARTED
    tf.get_default_session().run(tf.variables_initializer(new))
    STARTED.update(new)


class Routine:
    def __init__(self, takes, gives, also=(), defaults=None):
        for each in takes:
            assert isinstance(each, tf.Tensor) and len(each.op.inputs) == 0
        self.takes, self.defaults = takes, defaults or {}
        self.wanted = list(gives) + [tf.group(*also)]

    def __call__(self, *values):
        fed = dict(self.defaults)
        for key, value in zip(self.takes, values):
            fed[key] = value
        return tf.get_default_session().run(self.wanted, fed)[:-1]
