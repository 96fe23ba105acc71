"""Lets through what NumPy and SciPy once took and now reject, and notes where that was needed.

Only a run shows which lists are ragged, and which arrays of one number are used as that number.
Each is mended here in the way that the rewrite can then write into the code.
"""

import ast
import contextlib
import importlib.util
from typing import Any, Callable, Dict, List, Optional, Sequence, Tuple

import numpy as np

from ..legacy.old_numpy import JOINERS, has_one_number, is_rejection, mending_of, without_ragging

REJECTIONS = (TypeError, ValueError, NotImplementedError)


class Construct:
    """A call, a formatting or an assignment by index, with the expressions that it is given."""

    def __init__(self, path: str, source: Any, node: Any, operands: Sequence[Any]) -> None:
        self.path = path
        self._source = source
        self._node = node
        # Each with its items, if it is a list or a tuple that is written out.
        self.operands = [(each, list(getattr(each, "elts", ()))) for each in operands]

    def describe(self, operand: Any, how: str) -> Tuple[str, str, str, str]:
        text, segment = importlib.util.decode_source(self._source), vars(ast)["get_source_segment"]
        return self.path, segment(text, self._node), segment(text, operand), how


class Tolerance:
    def __init__(self, is_noted: bool) -> None:
        self.constructs: List[Construct] = []
        self.needed: Dict[Tuple[str, str, str, str], None] = {}
        self._is_noted = is_noted

    def calling(self, number: int, function: Any, name: str) -> Any:
        def call(*args: Any, **kwargs: Any) -> Any:
            return self._tried(number, lambda *given: function(*given, **kwargs), args, name)

        return call

    def formatted(self, number: int, template: str, values: Any) -> Any:
        return self._tried(number, lambda given: template % given, [values], "%")

    def stored(self, number: int, store: Callable[[Any], None], value: Any) -> None:
        self._tried(number, store, [value], "=")

    def _tried(self, number: int, function: Any, args: Sequence[Any], name: str) -> Any:
        try:
            return function(*args)
        except REJECTIONS as error:
            construct = self.constructs[number]
            notes: List[Any] = []
            if (is_rejection(error) or name == "lfilter") and len(args) == len(construct.operands):
                wants_numbers = name == "=" or isinstance(error, TypeError)
                with contextlib.suppress(*REJECTIONS):
                    pairs = zip(args, construct.operands)
                    given = [_mended(x, y, z, name, wants_numbers, notes) for x, (y, z) in pairs]
                    result = function(*given)
                    for operand, how in notes if self._is_noted else ():
                        self.needed[construct.describe(operand, how)] = None
                    return result
            raise


def _mended(
    value: Any, node: Any, parts: List[Any], name: str, wants_numbers: bool, notes: List[Any]
) -> Any:
    is_taken_apart = name in (*JOINERS, "concatenate") or (name == "%" and isinstance(value, tuple))
    if is_taken_apart and parts and len(parts) == len(value):
        return tuple(_mended(x, y, [], "", wants_numbers, notes) for x, y in zip(value, parts))
    how: Optional[str] = mending_of(value)
    if (
        name in (*JOINERS, "concatenate")
        and isinstance(value, (list, tuple))
        and any(map(mending_of, value))
    ):
        how = "rows"
    elif wants_numbers and has_one_number(value):
        how = "number"
    elif name == "lfilter" and getattr(value, "dtype", None) == np.dtype(object):
        how = "floats"
    if how is None:
        return value
    notes.append((node, how))
    if how == "floats":
        return np.float64(value)
    if how == "rows":
        return [np.array(row, dtype=object if mending_of(row) else None) for row in value]
    return np.squeeze(value) if how == "number" else without_ragging(value)
