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
    """Lets a function that is already traced read a new pass, or another dataset."""

    def __init__(self, dataset: Any = None, element_spec: Any = None) -> None:
        self._dataset, self._iterator = dataset, None
        self.element_spec = dataset.element_spec if element_spec is None else element_spec

    @classmethod
    def from_structure(cls, output_types: Any, output_shapes: Any = None) -> RestartableIterator:
        shapes = output_shapes or tf.nest.map_structure(lambda _: None, output_types)
        spec = tf.__internal__.nest.map_structure_up_to
        return cls(None, spec(output_types, tf.TensorSpec, shapes, output_types))

    def initializer(self) -> None:
        self._iterator = iterate(self._dataset)

    def make_initializer(self, dataset: Any) -> Any:
        return lambda: setattr(self, "_iterator", iterate(dataset))

    def get_next(self) -> Any:
        specs = tf.nest.flatten(self.element_spec)
        parts = tf.py_function(self._next, [], [spec.dtype for spec in specs])
        parts = [tf.ensure_shape(x, spec.shape) for x, spec in zip(parts, specs, strict=True)]
        return tf.nest.pack_sequence_as(self.element_spec, parts)

    def _next(self) -> Any:
        if self._iterator is None:
            raise ValueError("The iterator has not been started.")
        return tf.nest.flatten(next(self._iterator))  # StopIteration arrives as OutOfRangeError


def output_types(source: Any) -> Any:
    """Of the elements of a dataset or an iterator."""
    return tf.nest.map_structure(lambda spec: spec.dtype, source.element_spec)


def output_shapes(source: Any) -> Any:
    return tf.nest.map_structure(lambda spec: spec.shape, source.element_spec)
