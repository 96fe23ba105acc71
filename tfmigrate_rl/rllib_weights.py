"""Carry the weights of an old RLlib policy into an eager one. It needs numpy alone, so copy it."""

from __future__ import annotations

import io
import os
import pickle
from collections.abc import Mapping
from typing import Any

import numpy as np

__all__ = ["load_old_weights"]


def load_old_weights(policy: Any, old: Any, policy_id: str = "default_policy") -> list[str]:
    """Give `policy` the old weights, and return the names of its variables that had none.

    `old` is the path of a `checkpoint-N` file, or what the old policy's `get_weights()` gave.
    Nothing is changed unless every old weight finds its variable.
    """
    if isinstance(old, (str, os.PathLike)):
        old = _policy_state(old, policy_id)
    if isinstance(old, Mapping):
        old = old.get("weights", old)
    named = old.items() if isinstance(old, Mapping) else (("", value) for value in old)
    weights = [(name, np.asarray(value)) for name, value in named if not name.startswith("_")]
    variables = list(policy.model.variables())
    chosen = _by_position(weights, variables) or _by_name(weights, variables)
    for variable, (_, value) in zip(chosen, weights, strict=True):
        variable.assign(value)
    if hasattr(policy, "update_target"):
        policy.update_target(1.0)
    return [each.name for each in variables if not any(each is loaded for loaded in chosen)]


def _by_position(weights: list[tuple[str, Any]], variables: list[Any]) -> list[Any]:
    """The migration keeps the order. It may list moving averages too, and adds weights last."""
    if not weights:
        raise ValueError("the old policy has no weights")
    lists = variables, [variable for variable in variables if variable.trainable]
    for listed in sorted(lists, key=lambda each: len(each) != len(weights)):
        first = listed[: len(weights)]
        if [tuple(each.shape) for each in first] == [value.shape for _, value in weights]:
            return first
    return []


def _by_name(weights: list[tuple[str, Any]], variables: list[Any]) -> list[Any]:
    chosen: list[Any] = []
    for place, (name, value) in enumerate(weights):
        alike = [
            each
            for each in variables
            if tuple(each.shape) == value.shape and _is_same_name(name, each.name)
        ]
        if len(alike) != 1 or any(alike[0] is earlier for earlier in chosen):
            raise ValueError(
                f"old weight {name or place} of shape {value.shape} fits no one variable, by "
                "position or by name. Are the spaces and the model config those of the old policy?"
            )
        chosen += alike
    return chosen


def _is_same_name(old: str, new: str) -> bool:
    """The scopes around a layer differ between a graph and an eager policy."""
    old_parts, new_parts = old.split("/")[1:], new.partition(":")[0].split("/")
    count = min(len(old_parts), len(new_parts), 2)
    return bool(count) and old_parts[-count:] == new_parts[-count:]


def _policy_state(path: Any, policy_id: str) -> Any:
    try:
        with open(path, "rb") as file:
            worker = _ArraysOnly(io.BytesIO(_ArraysOnly(file).load()["worker"])).load()
        states = worker["state"]
    except (pickle.UnpicklingError, EOFError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not the checkpoint file of an old RLlib trainer") from error
    if policy_id not in states:
        raise ValueError(f"{path} has no policy {policy_id!r}, only {sorted(states)}")
    if getattr(worker.get("filters", {}).get(policy_id), "kind", "NoFilter") != "NoFilter":
        raise ValueError(f"the policy in {path} needs an observation filter, which is not carried")
    return states[policy_id]


class _Unread(dict[Any, Any]):
    """Stands for an object of the old Ray, whose class may be gone."""

    def __init__(self, *_: Any, **__: Any) -> None:
        super().__init__()

    def __setstate__(self, state: Any) -> None:
        pass


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        is_array = module.startswith("numpy") and name in ("_reconstruct", "_frombuffer", "scalar")
        if is_array or (module, name) in (("numpy", "ndarray"), ("numpy", "dtype")):
            return super().find_class(module, name)
        if (module, name) in (("collections", "OrderedDict"), ("_codecs", "encode")):
            return super().find_class(module, name)
        return type(name, (_Unread,), {"kind": name})
