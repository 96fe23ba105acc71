"""Finds what can be called or read on an object that the original made."""

import inspect
import re
from typing import Any, Dict, List, Optional, Tuple

from ..context import ancestors, defined_at, is_symbolic, tf
from ..driving import evaluation
from ..driving.steps import placeholders
from ..observers.values import leaves
from .guesses import for_tensor

# These wait for a person, or end the object's life.
NOT_DRIVEN = re.compile(r"plot|render|show|display|visuali|close|shutdown|^stop|^get_config$")
KERAS_PROTOCOL = ("call", "build", "from_config", "compute_output_shape", "compute_mask")


def is_keras(value: Any) -> bool:
    return not isinstance(value, type) and hasattr(type(value), "add_weight")


def is_projects(value: Any) -> bool:
    """Whether it is a function of the project's, or an instance of one of its classes."""
    if inspect.isroutine(value):
        return bool(defined_at(value))
    classes = type(value).__mro__
    return any(defined_at(member) for c in classes for member in vars(c).values())


def methods(value: Any) -> List[str]:
    """Public methods in the order written. The empty name stands for calling the object."""
    if inspect.isroutine(value):
        return [""]
    found = [""] if is_keras(value) else []
    for owner in type(value).__mro__:
        for name, member in vars(owner).items():
            is_public = not name.startswith("_") or name == "__call__"
            if is_public and defined_at(member) and not NOT_DRIVEN.search(name):
                is_protocol = is_keras(value) and name in KERAS_PROTOCOL
                found += [] if is_protocol else ["" if name == "__call__" else name]
    held = [name for name, field in _fields(value) if inspect.isfunction(field)]
    found += [name for name in held if defined_at(getattr(value, name))]
    return list(dict.fromkeys(found))


def _fields(value: Any) -> List[Tuple[str, Any]]:
    if is_keras(value) and not is_projects(value):
        return []
    fields = getattr(value, "__dict__", {})
    return [(name, field) for name, field in fields.items() if not name.startswith("_")]


def _nodes(field: Any) -> List[Any]:
    """The tensors and operations that a field holds, if it holds nothing else."""
    parts = [leaf for _, leaf in leaves(field)]
    if not all(is_symbolic(part) or evaluation.is_effect(part) for part in parts):
        return []
    kinds = [part.dtype for part in parts if not isinstance(part, tf.Operation)]
    return parts if all(kind.is_numpy_compatible and kind != tf.string for kind in kinds) else []


def tensor_fields(value: Any) -> List[str]:
    """Fields that have a value as they stand, with nothing fed and nothing changed."""
    found = []
    for name, field in _fields(value):
        nodes = _nodes(field)
        if nodes and not any(map(evaluation.is_effect, nodes)) and not placeholders(nodes):
            found += [] if any(map(evaluation.is_assignment, ancestors(nodes))) else [name]
    return found


def operation_fields(value: Any) -> Dict[str, List[List[Any]]]:
    """Fields that are there to be run, with the feeds of each by the fields that hold them."""
    named = {id(field): name for name, field in _fields(value) if is_symbolic(field)}
    found = {}
    plain = tensor_fields(value)
    for name, field in _fields(value):
        nodes = _nodes(field)
        needed = placeholders(nodes)
        if not nodes or name in plain or any(field is x or field is x.op for x in needed):
            continue
        feeds = [[named.get(id(tensor)), for_tensor(tensor)] for tensor in needed]
        if all(feed and spec for feed, spec in feeds):
            found[name] = sorted(feeds, key=lambda pair: str(pair[0]))
    return found


def keras_inputs(value: Any) -> Optional[List[List[Any]]]:
    """The inputs of a Keras model that knows them."""
    inputs = getattr(value, "inputs", None) if is_keras(value) else None
    specs = [for_tensor(tensor) for tensor in inputs or ()]
    if not specs or not all(specs):
        return None
    return [["input_{}".format(i), dict(s or {}, **{"as": "tensor"})] for i, s in enumerate(specs)]


def keras_fields(value: Any) -> List[str]:
    return [name for name, field in _fields(value) if keras_inputs(field)]
