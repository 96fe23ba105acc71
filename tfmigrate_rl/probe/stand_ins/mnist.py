"""A small, made-up MNIST in the place of the tutorials' reader and of the migration's."""

import types
from typing import Any

import numpy as np

from ..course import Course

HOMES = (
    "tensorflow.examples.tutorials",
    "tensorflow.contrib.learn.python.learn.datasets.mnist",
)
SIZES = {"train": 1280, "validation": 256, "test": 512}


class _Examples:
    """Each digit is a pattern of its own under noise, so that a model has something to learn."""

    def __init__(self, count: int, one_hot: bool, shape: Any, is_float: bool) -> None:
        patterns = np.random.RandomState(0).uniform(size=(10, 784)) > 0.8
        generator = np.random.RandomState(count)
        digits = generator.randint(10, size=count).astype("uint8")
        pixels = (patterns[digits] * generator.uniform(0.3, 1, (count, 784))).reshape(shape)
        self.images = pixels.astype("float32") if is_float else (255 * pixels).astype("uint8")
        self.labels = np.eye(10)[digits] if one_hot else digits
        self.num_examples, self._taken = count, 0

    @property
    def epochs_completed(self) -> int:
        return self._taken // self.num_examples

    def next_batch(self, batch_size: int, *_: Any, **__: Any) -> Any:
        rows = np.arange(self._taken, self._taken + batch_size) % self.num_examples
        self._taken += batch_size
        return self.images[rows], self.labels[rows]


def reader(course: Course) -> Any:
    def read_data_sets(
        train_dir: Any,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = "float32",
        reshape: bool = True,
        *_: Any,
        **__: Any,
    ) -> Any:
        course.use("a small made-up MNIST")
        shape, is_float = [-1, 784] if reshape else [-1, 28, 28, 1], "float" in str(dtype)
        parts = {name: _Examples(size, one_hot, shape, is_float) for name, size in SIZES.items()}
        return types.SimpleNamespace(**parts)

    return read_data_sets


def imported(name: str, wants_members: bool, course: Course) -> Any:
    """What an import statement gets: the last module of `name`, or else its first."""
    read = reader(course)
    module = types.SimpleNamespace(read_data_sets=read)
    module.input_data = module.mnist = module
    for part in () if wants_members else reversed(name.split(".")[1:]):
        module = types.SimpleNamespace(**{part: module})
    return module
