"""The MNIST reader of TensorFlow 1's tutorials."""

from __future__ import annotations

import gzip
import os
import types
from typing import Any

import numpy as np
import tensorflow as tf

_MNIST_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"


class Examples:
    """Images and labels that are handed out in batches, in a new order for each epoch."""

    def __init__(self, images: Any, labels: Any) -> None:
        self.images, self.labels, self.num_examples = images, labels, len(images)
        self.epochs_completed = self._taken = 0

    def next_batch(self, batch_size: int, fake_data: bool = False, shuffle: bool = True) -> Any:
        if shuffle and not (self._taken or self.epochs_completed):
            self._shuffle()
        batch = self._take(batch_size)
        if self._taken <= self.num_examples:
            return batch
        self.epochs_completed, self._taken = self.epochs_completed + 1, 0
        if shuffle:
            self._shuffle()
        rest = self._take(batch_size - len(batch[0]))
        return tuple(map(np.concatenate, zip(batch, rest, strict=True)))

    def _take(self, count: int) -> Any:
        rows = slice(self._taken, self._taken + count)
        self._taken += count
        return self.images[rows], self.labels[rows]

    def _shuffle(self) -> None:
        order = np.random.permutation(self.num_examples)
        self.images, self.labels = self.images[order], self.labels[order]


def read_mnist(
    train_dir: str,
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = tf.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str = _MNIST_URL,
) -> Any:
    """Reads the four files in `train_dir`, and first downloads those that it lacks."""
    if fake_data:
        raise NotImplementedError("This reader has no fake data.")

    def numbers(name: str, header: int) -> Any:
        folder, origin = os.path.abspath(train_dir), (source_url or _MNIST_URL) + name
        with gzip.open(tf.keras.utils.get_file(name, origin, cache_subdir=folder)) as file:
            return np.frombuffer(file.read(), np.uint8, offset=header)

    def read(part: str) -> Any:
        labels = numbers(f"{part}-labels-idx1-ubyte.gz", 8)
        images = numbers(f"{part}-images-idx3-ubyte.gz", 16)
        images = images.reshape([-1, 784] if reshape else [-1, 28, 28, 1])
        if tf.as_dtype(dtype) == tf.float32:
            images = images.astype(np.float32) * np.float32(1 / 255)
        return images, np.eye(10)[labels] if one_hot else labels

    (images, labels), test = read("train"), read("t10k")
    # Its own seed, or else TensorFlow's, also decided NumPy's draws from here on.
    seeds = [seed]
    tf.function(lambda: seeds.append(tf.no_op().graph.seed), autograph=False)()
    if known := [each for each in seeds if each is not None]:
        np.random.seed(known[0])
    return types.SimpleNamespace(
        train=Examples(images[validation_size:], labels[validation_size:]),
        validation=Examples(images[:validation_size], labels[:validation_size]),
        test=Examples(*test),
    )
