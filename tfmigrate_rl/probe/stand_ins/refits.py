"""Gives a feed the shape of its placeholder, where a stand-in has made it another.

The original notes which of its fed expressions had which wrong shape. The migrated code has those
expressions too, as arguments, and their numbers are repeated or cut in the same way.
"""

import ast
import collections
from typing import Any, Deque, List, Optional, Tuple

import numpy as np

from ..course import Course
from ..steering.sites import literal
from .unknown import holds

REFITS = "refits"
MOST_FEEDS = 32


def label_of(expression: Any) -> str:
    """The same under every version of Python, as `ast.dump` is not."""
    parts = list(ast.walk(expression))
    names = [getattr(x, "id", None) or getattr(x, "attr", "") for x in parts]
    numbers = [repr(literal(x)) for x in parts if type(x).__name__ in ("Num", "Constant")]
    return " ".join([type(expression).__name__, *sorted(filter(None, names + numbers))])


class Refits:
    def __init__(self, course: Course) -> None:
        self._course = course
        # The new shape, by an expression's label and its own shape.
        self._shapes = course.decisions.setdefault(REFITS, {})
        self._fed: Deque[Tuple[str, Any]] = collections.deque(maxlen=MOST_FEEDS)

    def is_wanted(self, label: str) -> bool:
        return any(key.startswith(label + " (") for key in self._shapes)

    def fed(self, label: str, value: Any) -> Any:
        if self._course.is_original:
            self._fed.append((label, value))
            return value
        shape = self._shapes.get(_key(label, value))
        return value if shape is None else np.resize(value, shape)

    def fitted(self, value: Any, wanted: List[Optional[int]], sizes: List[int]) -> Any:
        """`sizes` is the `wanted` shape with its open axes filled in."""
        label = next((label for label, each in reversed(self._fed) if each is value), None)
        if label is None or not (self._course.stand_ins or self._course.skips):
            return value
        own = _shape(value)
        if own is None or (len(own) == len(wanted) and all(map(_suits, own, wanted))):
            return value
        self._course.use("the shape of a feed that did not fit its placeholder")
        return np.resize(value, self._shapes.setdefault(_key(label, value), sizes))


def _suits(size: int, wanted: Optional[int]) -> bool:
    return wanted in (None, size)


def _key(label: str, value: Any) -> str:
    return "{} {}".format(label, _shape(value))


def _shape(value: Any) -> Optional[Tuple[int, ...]]:
    """None for anything but an array of numbers, or lists that make one."""
    if not isinstance(value, (np.ndarray, list)) or holds(value):
        return None
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, NotImplementedError):
        return None
    return array.shape if array.dtype.kind in "biuf" else None
