"""Shrinks large arrays, so that a long history of them fits in memory."""

import functools
from typing import Any

import numpy as np

WIDTH = 8192


def digest(value: Any) -> Any:
    """The array itself if it is small, else signed sums to which every element contributes."""
    value = np.asarray(value)
    if value.size <= WIDTH:
        return value
    rows = -(-value.size // WIDTH)
    padded = np.zeros(rows * WIDTH, np.float64)
    padded[: value.size] = value.ravel()
    return _signs(rows).dot(padded.reshape(rows, WIDTH)).astype(np.float32)


@functools.lru_cache(maxsize=None)
def _signs(rows: int) -> Any:
    return np.random.RandomState(0).choice([-1.0, 1.0], rows) / np.sqrt(rows)
