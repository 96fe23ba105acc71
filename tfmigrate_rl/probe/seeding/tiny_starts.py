"""Describes a random start of one or two numbers, which are too few to fit a scale and shift to."""

import operator
from typing import Any, List, Optional

import numpy as np

from ..context import internal
from .noise import RandomOp, is_noise, standard_numbers

PASSING = ("Cast", "Identity", "StopGradient")
ARITHMETIC = {
    "Add": operator.add,
    "AddV2": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "RealDiv": operator.truediv,
}
# Two points give a line, and the others show whether it is one.
TRIED = np.array([0.0, 1.0, -0.5, 0.25])


def scaling_in_graph(tensor: Any) -> Optional[List[float]]:
    """The scale and shift that these ops give to their noise, if they do no more than that."""
    values = _applied_to_trials(tensor)
    if values is None or np.shape(values) != TRIED.shape:
        return None
    scale, shift = float(values[1] - values[0]), float(values[0])
    return [scale, shift] if np.allclose(values, scale * TRIED + shift) else None


def _applied_to_trials(tensor: Any) -> Any:
    op = tensor.op
    if is_noise(op):
        return TRIED
    if op.type in PASSING and tensor.dtype.is_floating:
        return _applied_to_trials(op.inputs[0])
    if op.type in ARITHMETIC:
        left, right = map(_applied_to_trials, op.inputs)
        with np.errstate(all="ignore"):
            return None if left is None or right is None else ARITHMETIC[op.type](left, right)
    constant = internal("framework.tensor_util").constant_value(tensor)
    return None if constant is None or np.size(constant) != 1 else np.float64(np.ravel(constant)[0])


def eager_noise(source: RandomOp, size: int) -> Optional[List[float]]:
    """The standard numbers behind it, if it was drawn beforehand and not as an initializer."""
    if size > 2 or not (source.name and source.name[1]):
        return None
    return [float(x) for x in standard_numbers(source.distribution, source.name, size)]
