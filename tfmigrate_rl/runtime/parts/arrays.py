"""Arrays that NumPy does not make: ragged ones, as it did before 1.24, and sparse ones."""

from __future__ import annotations

import collections
from typing import Any

import numpy as np

SparseArray = collections.namedtuple("SparseArray", ["indices", "values", "dense_shape"])


def ragged_array(rows: Any) -> Any:
    """`np.array`, but fields of unequal shape, as in a transition, give an array of objects."""
    try:
        return np.array(rows)
    except ValueError:
        return np.array(rows, dtype=object)
