"""Takes nested results apart, and stores the arrays among them."""

import collections.abc
import os
from typing import Any, Dict, List, Optional, Tuple

import numpy as np

from ..context import as_variable, is_symbolic, is_tensor, tf1

MAX_DEPTH, MAX_LEAVES = 6, 400
NUMBERS = (bool, int, float, np.number, np.bool_)


class Arrays:
    """The arrays of a trace, which refers to them by key."""

    def __init__(self) -> None:
        self._arrays: Dict[str, Any] = {}

    def add(self, value: Any) -> Optional[str]:
        if value is None:
            return None
        value = np.array(value)
        key = "a{}".format(len(self._arrays))
        # numpy cannot store TensorFlow's own bfloat16 without pickle.
        self._arrays[key] = value if value.dtype.kind in "biufc" else value.astype(np.float32)
        return key

    def save(self, folder: str) -> None:
        np.savez(os.path.join(folder, "arrays.npz"), **self._arrays)


def leaves(value: Any, path: str = "", depth: int = 0) -> List[Tuple[str, Any]]:
    """Each part of a nested value, with its path. A list of numbers is one part."""
    if isinstance(value, collections.abc.Mapping):
        keys = list(value)
        if any(map(is_symbolic, keys)):
            return [(path, None)]  # a feed dict, which has no counterpart with the same keys
        named = all(isinstance(key, (str, int)) for key in keys)
        items = [
            ("{}[{!r}]".format(path, key if named else position), value[key])
            for position, key in enumerate(sorted(keys, key=str) if named else keys)
        ]
    elif isinstance(value, (list, tuple, collections.deque)):
        if len(value) and all(isinstance(item, NUMBERS) for item in value):
            return [(path, np.array(list(value)))]
        items = [("{}[{}]".format(path, i), item) for i, item in enumerate(value)]
    else:
        return [(path, value)]
    found: List[Tuple[str, Any]] = []
    for name, item in items:
        if depth < MAX_DEPTH and len(found) < MAX_LEAVES:
            found += leaves(item, name, depth + 1)
    return found


def as_array(value: Any) -> Any:
    """A value's numbers, if it has them without a session. None otherwise."""
    variable = as_variable(value)
    if variable is not None:
        value = variable.numpy() if not getattr(variable, "_in_graph_mode", True) else None
    elif is_tensor(value):
        value = None if is_symbolic(value) or not hasattr(value, "numpy") else value.numpy()
    if not isinstance(value, (np.ndarray, *NUMBERS)):
        return None
    array = np.array(value)
    return array if array.dtype.kind in "biufc" or array.dtype.name == "bfloat16" else None


def as_vector(value: Any) -> Any:
    """All the numbers of a nested value in one row, if it holds numbers alone, some fractional."""
    parts = [as_array(leaf) for _, leaf in leaves(value)]
    if not parts or any(part is None for part in parts):
        return None
    if not any(part.dtype.kind == "f" for part in parts):
        return None
    return np.concatenate([part.ravel().astype(np.float64) for part in parts])


def summary_entries(value: Any) -> List[Tuple[str, Any]]:
    """The tags and numbers of a serialized summary of scalars and histograms, or else nothing."""
    try:
        entries = tf1.Summary.FromString(value).value if isinstance(value, bytes) else ()
    except Exception:  # each backend of protobuf has an error of its own
        return []
    if any(entry.WhichOneof("value") not in ("simple_value", "histo") for entry in entries):
        return []
    return [
        (e.tag, np.array([e.simple_value, e.histo.min, e.histo.max, e.histo.sum_squares]))
        for e in sorted(entries, key=lambda entry: str(entry.tag))
    ]
