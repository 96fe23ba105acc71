"""Iterators for composed functions, over datasets that are made from their inputs."""

from __future__ import annotations

import uuid
from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.composing import compute, functions_of


class FedIterator:
    """`compute(iterator.initializer, inputs)` starts a pass over the dataset of those inputs."""

    def __init__(self, dataset: Any = None, element_spec: Any = None, handle: Any = None) -> None:
        self.element_spec = dataset.element_spec if element_spec is None else element_spec
        specs = tf.nest.flatten(self.element_spec)
        self._kinds = {
            "output_types": [each.dtype for each in specs],
            "output_shapes": [each.shape for each in specs],
        }
        self._name, self._handle = uuid.uuid4().hex, handle
        if dataset is not None:
            self.initializer = self.make_initializer(dataset)

    @classmethod
    def started(cls, dataset: Any) -> FedIterator:
        iterator = cls(dataset)
        compute(iterator.initializer)
        return iterator

    @classmethod
    def from_structure(cls, output_types: Any, output_shapes: Any = None) -> FedIterator:
        return cls.from_string_handle(None, output_types, output_shapes)

    @classmethod
    def from_string_handle(
        cls, string_handle: Any, output_types: Any, output_shapes: Any = None
    ) -> FedIterator:
        """It reads from whichever iterator's `string_handle` it is given."""
        shapes = output_shapes or tf.nest.map_structure(lambda _: None, output_types)
        spec = tf.__internal__.nest.map_structure_up_to
        return cls(None, spec(output_types, tf.TensorSpec, shapes, output_types), string_handle)

    def make_initializer(self, dataset: Any) -> Any:
        def start() -> Any:
            source = tf.identity(dataset._variant_tensor)
            return tf.raw_ops.MakeIterator(dataset=source, iterator=self._resource())

        return functions_of(start)

    def string_handle(self) -> Any:
        return tf.raw_ops.IteratorToStringHandle(resource_handle=self._resource())

    def get_next(self) -> Any:
        parts = tf.raw_ops.IteratorGetNext(iterator=self._resource(), **self._kinds)
        return tf.nest.pack_sequence_as(self.element_spec, parts)

    def _resource(self) -> Any:
        if self._handle is not None:
            return tf.raw_ops.IteratorFromStringHandleV2(string_handle=self._handle, **self._kinds)
        with tf.init_scope():
            return tf.raw_ops.IteratorV2(shared_name=self._name, container="", **self._kinds)
