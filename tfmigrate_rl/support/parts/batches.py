"""Iterators over datasets that behave as TF1's did."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


def iterate(dataset: Any) -> Any:
    """An iterator that does not read ahead, since a generator may depend on what happens later."""
    options = tf.data.Options()
    options.experimental_optimization.inject_prefetch = False
    return iter(dataset.with_options(options))


class RestartableIterator:
    """Lets a function that is already traced read from a new pass, or from another dataset."""

    def __init__(self, element_spec: Any) -> None:
        self.element_spec, self._iterator = element_spec, None

    def restart(self, dataset: Any) -> None:
        self._iterator = iterate(dataset)

    def get_next(self) -> Any:
        specs = tf.nest.flatten(self.element_spec)
        parts = tf.py_function(self._next, [], [spec.dtype for spec in specs])
        parts = [tf.ensure_shape(x, spec.shape) for x, spec in zip(parts, specs, strict=True)]
        return tf.nest.pack_sequence_as(self.element_spec, parts)

    def _next(self) -> Any:
        if self._iterator is None:
            raise ValueError("The iterator has not been started.")
        return tf.nest.flatten(next(self._iterator))  # StopIteration arrives as OutOfRangeError
