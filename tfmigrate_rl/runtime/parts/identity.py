"""TF1 compared tensors and variables by identity. TF2 compares their elements."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


def _is_tensor(x: Any) -> bool:
    return tf.is_tensor(x) or isinstance(x, tf.TensorSpec)


def identical(first: Any, second: Any) -> Any:
    """`first == second`, but a tensor equals nothing but itself."""
    return first is second if _is_tensor(first) or _is_tensor(second) else first == second


def distinct(first: Any, second: Any) -> Any:
    """`first != second`, but a tensor equals nothing but itself."""
    return first is not second if _is_tensor(first) or _is_tensor(second) else first != second


def among(item: Any, items: Any) -> bool:
    return any(item is each for each in items) if _is_tensor(item) else item in items


def index_in(items: Any, item: Any) -> int:
    return [among(item, [each]) for each in items].index(True)
