"""Pieces of a graph, called like functions."""
import tensorflow as tf

from tf2_support import TENSOR_TYPES, VariableSet, compute, functions_of, scoped_variables

STARTED = VariableSet()


def start_new_variables():
    new = VariableSet(scoped_variables()) - STARTED
    STARTED.update(new)


class Routine:
    def __init__(self, takes, gives, also=(), defaults=None):
        for each in takes:
            assert isinstance(each, TENSOR_TYPES) and len(each.op.inputs) == 0
        self.takes, self.defaults = takes, defaults or {}
        self.wanted = list(gives) + [functions_of(lambda also: tf.group(*also), also)]

    def __call__(self, *values):
        fed = dict(self.defaults)
        for key, value in zip(self.takes, values):
            fed[key] = value
        return compute(self.wanted, fed)[:-1]
