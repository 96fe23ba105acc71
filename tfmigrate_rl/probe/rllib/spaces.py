"""Spaces, from the expressions that describe them, and the same samples of them on every Ray."""

import importlib
from typing import Any

import numpy as np

from ..driving import arguments


def from_rllib(module: str, name: str) -> Any:
    return getattr(importlib.import_module("ray.rllib." + module), name)


def space(expression: str) -> Any:
    names = dict(vars(arguments.spaces()), np=np)
    if "Repeated(" in expression:
        names["Repeated"] = from_rllib("utils.spaces.repeated", "Repeated")
    return eval(expression, names)


def kind(of: Any) -> str:
    return type(of).__name__


def preprocessor(observed: Any) -> Any:
    if kind(observed) == "Box":
        return from_rllib("models.preprocessors", "NoPreprocessor")(observed)
    return from_rllib("models.preprocessors", "get_preprocessor")(observed)(observed)


def flattened(observed: Any) -> Any:
    """The space that a policy and its model are given."""
    return preprocessor(observed).observation_space


def observations(observed: Any, rows: int, label: Any) -> Any:
    transform = preprocessor(observed).transform
    return np.array([transform(sample(observed, label, row)) for row in range(rows)], np.float32)


def actions(of: Any, rows: int, label: Any) -> Any:
    """A batch of actions, with the parts of a nested one side by side."""
    return np.array([_side_by_side(sample(of, label, row)) for row in range(rows)])


def _side_by_side(action: Any) -> Any:
    if not isinstance(action, (dict, tuple)):
        return action
    parts = action.values() if isinstance(action, dict) else action
    return np.concatenate([np.ravel(_side_by_side(part)) for part in parts]).astype(np.float32)


def sample(of: Any, *labels: Any) -> Any:
    """Gym's own samples differ from one version to the next."""
    if kind(of) == "Dict":
        return type(of.spaces)((key, sample(part, *labels, key)) for key, part in of.spaces.items())
    if kind(of) == "Tuple":
        return tuple(sample(part, *labels, index) for index, part in enumerate(of.spaces))
    if kind(of) == "Repeated":
        return [sample(of.child_space, *labels, index) for index in range(min(2, of.max_len))]
    share = arguments.numbers({"shape": of.shape, "low": 0, "high": 1}, *labels)
    if kind(of) == "Box":
        high = np.where(np.abs(of.high) < 1e6, of.high, np.maximum(of.low, -1.5) + 3)
        low = np.where(np.abs(of.low) < 1e6, of.low, high - 3).astype(np.float64)
        return np.asarray(low + share * (high - low)).astype(of.dtype)
    counts = 2 if kind(of) == "MultiBinary" else getattr(of, "nvec", None)
    chosen = np.floor(share * (of.n if counts is None else counts)).astype(np.int64)
    return chosen if chosen.ndim else int(chosen)
