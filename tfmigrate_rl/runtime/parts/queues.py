"""TF1's input queues and readers, as iterators that need no threads."""

from __future__ import annotations

import contextlib
import functools
from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.batches import iterate
from tfmigrate_rl.runtime.parts.composing import _collected, compute


def _epochs(items: Any, num_epochs: int | None, shuffle: bool, seed: int | None) -> Any:
    with tf.init_scope():
        dataset = tf.data.Dataset.from_tensor_slices(items)
        return (dataset.shuffle(len(dataset), seed) if shuffle else dataset).repeat(num_epochs)


def _values_of(items: Any) -> Any:
    return compute(items) if hasattr(items, "origin") or tf.is_symbolic_tensor(items) else items


def file_queue(
    string_tensor: Any, num_epochs: int | None = None, shuffle: bool = True, seed: int | None = None
) -> Any:
    """The names of files, for a reader."""
    return _epochs(_values_of(string_tensor), num_epochs, shuffle, seed)


def next_slices(
    tensor_list: Any, num_epochs: int | None = None, shuffle: bool = True, seed: int | None = None
) -> list[Any]:
    """The next row of each of these arrays."""
    with tf.init_scope():
        arrays = tuple(tf.convert_to_tensor(_values_of(each)) for each in tensor_list)
        rows = iterate(_epochs(arrays, num_epochs, shuffle, seed))
    return list(rows.get_next())


class FileReader:
    """Gives whole files, or the records that `records_of` finds in each."""

    def __init__(self, records_of: Any = None) -> None:
        self._records_of, self._iterators = records_of, dict[Any, Any]()

    def read(self, queue: Any) -> Any:
        """A key, and the next file or record."""
        if queue not in self._iterators:
            with tf.init_scope():
                self._iterators[queue] = iterate(queue.flat_map(self._keyed))
        return self._iterators[queue].get_next()

    def _keyed(self, name: Any) -> Any:
        if self._records_of is None:
            return tf.data.Dataset.from_tensors((name, tf.io.read_file(name)))
        return self._records_of(name).map(lambda number, x: (name + ":" + tf.as_string(number), x))


def line_reader(skip_header_lines: int | None = None) -> FileReader:
    lines = tf.data.TextLineDataset
    return FileReader(lambda name: lines(name).enumerate(1).skip(skip_header_lines or 0))


def record_reader() -> FileReader:
    """Its keys count records, where TF1's counted bytes."""
    return FileReader(lambda name: tf.data.TFRecordDataset(name).enumerate())


def next_batch(
    tensors: Any,
    batch_size: int,
    min_after_dequeue: int | None = None,
    seed: int | None = None,
    enqueue_many: bool = False,
    allow_smaller_final_batch: bool = False,
) -> Any:
    """Compute `tensors` once for each example. `min_after_dequeue` of them wait to be shuffled."""
    parts = [*tensors.values()] if isinstance(tensors, dict) else tensors
    parts = tuple(map(tf.convert_to_tensor, parts))
    specs = tuple(tf.TensorSpec(each.shape, each.dtype) for each in parts)
    with tf.init_scope():
        examples = functools.partial(_examples, parts)
        dataset = tf.data.Dataset.from_generator(examples, output_signature=specs)
        dataset = dataset.unbatch() if enqueue_many else dataset
        if min_after_dequeue is not None:
            dataset = dataset.shuffle(min_after_dequeue + 1, seed)
        batches = iterate(dataset.batch(batch_size, not allow_smaller_final_batch))
    _collected("datasets").append(dataset)  # which owns the generator
    found = batches.get_next()
    if isinstance(tensors, dict):
        return dict(zip(tensors, found, strict=True))
    return list(found) if len(found) > 1 else found[0]


def _examples(parts: Any) -> Any:
    with contextlib.suppress(tf.errors.OutOfRangeError):
        while True:
            yield compute(parts)
