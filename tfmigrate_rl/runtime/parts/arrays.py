"""Arrays as NumPy made them before 1.24."""

from __future__ import annotations

from typing import Any

import numpy as np


def ragged_array(rows: Any) -> Any:
    """`np.array`, but fields of unequal shape, as in a transition, give an array of objects."""
    try:
        return np.array(rows)
    except ValueError:
        return np.array(rows, dtype=object)
