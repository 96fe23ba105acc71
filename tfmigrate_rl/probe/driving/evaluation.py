"""Gets the values and gradients of a call's result, from a graph or eagerly."""

from typing import Any, Dict, List, Optional, Tuple

import numpy as np

from ..context import as_variable, is_symbolic, is_tensor, tf
from ..observers.digest import digest
from ..observers.values import Arrays, as_array, summary_entries

MAX_GRADIENT_SIZE = 1 << 20

Leaves = List[Tuple[str, Any]]


class Observation:
    """What one step gave."""

    def __init__(self, result: Any = None) -> None:
        self.result = result
        self.outputs: Leaves = []
        self.gradients: Optional[Dict[str, Any]] = None
        self.is_effect = False
        self.has_tensors = False
        # The paths of the outputs that a session had to compute.
        self.nodes: List[str] = []
        self.line: Optional[str] = None
        self.listing: Optional[List[int]] = None

    def arrays(self) -> List[Any]:
        return [value for _, value in self.outputs if isinstance(value, np.ndarray)]

    def describe(self, arrays: Arrays) -> Dict[str, Any]:
        outputs = [
            [path, "array", arrays.add(value)]
            if isinstance(value, np.ndarray)
            else [path, *_describe_other(value)]
            for path, value in self.outputs
        ]
        gradients = self.gradients and {
            name: arrays.add(value if value.size <= MAX_GRADIENT_SIZE else digest(value))
            for name, value in self.gradients.items()
        }
        return {
            "outputs": outputs,
            "gradients": gradients,
            "listing": self.listing,
            "effect": self.is_effect,
            "tensors": self.has_tensors,
            "line": self.line,
        }


def _describe_other(value: Any) -> Tuple[str, str]:
    if value is None or isinstance(value, (str, bytes)):
        return "text", repr(value)
    return "object", type(value).__name__


def in_graph(value: Any) -> bool:
    variable = as_variable(value)
    return is_symbolic(value) or (
        variable is not None and getattr(variable, "_in_graph_mode", True)
    )


def is_effect(value: Any) -> bool:
    """Whether it is an operation that is there to be run, more than for its value."""
    if isinstance(value, tf.Operation) or type(value).__name__ == "_UnreadVariable":
        return True
    return is_symbolic(value) and is_assignment(value.op)


def is_assignment(op: Any) -> bool:
    return bool(op.type.startswith("Assign"))


def projection(parts: Leaves) -> Any:
    """One number that every float tensor in the result feeds, each element differently."""
    terms = []
    for position, (_, value) in enumerate(parts):
        if is_tensor(value) and value.dtype.is_floating:
            flat = tf.reshape(tf.cast(tf.convert_to_tensor(value), tf.float64), [-1])
            places = tf.cast(tf.range(tf.size(flat)), tf.float64)
            terms.append(tf.reduce_sum(flat * tf.sin(places * 1.7 + (0.9 * position + 0.4))))
    return tf.add_n(terms) if terms else None


def dense(gradients: Dict[str, Any]) -> Dict[str, Any]:
    return {name: tf.convert_to_tensor(g) for name, g in gradients.items() if g is not None}


def _unpacked(path: str, value: Any) -> Leaves:
    """A serialized summary holds numbers, whose last digits may differ."""
    entries = summary_entries(value)
    if not entries:
        return [(path, value)]
    named = [("{}[{!r}]".format(path, tag), numbers) for tag, numbers in entries]
    return [(path, " ".join(tag for tag, _ in entries)), *named]


def concrete(parts: Leaves) -> Leaves:
    parts = [part for path, value in parts for part in _unpacked(path, value)]
    found = [(path, value, as_array(value)) for path, value in parts]
    return [(path, value if array is None else array) for path, value, array in found]
