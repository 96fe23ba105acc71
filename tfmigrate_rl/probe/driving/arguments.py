"""Makes arguments from their descriptions, the same on both sides."""

import argparse
import contextlib
import importlib
import sys
import zlib
from typing import Any, Dict

import numpy as np

from ..context import tf
from ..stand_ins.gym.simulation import LONGEST, Simulation
from . import modules

Spec = Dict[str, Any]


class Incomparable(Exception):
    """The migrated code has no counterpart of what a step calls."""


def numbers(spec: Spec, *labels: Any) -> Any:
    generator = np.random.RandomState(zlib.crc32(repr(labels).encode()))
    dtype, shape = np.dtype(spec.get("dtype", "float32")), spec["shape"]
    if dtype.kind == "f":
        drawn = generator.uniform(spec.get("low", -1.5), spec.get("high", 1.5), shape)
    else:
        drawn = generator.randint(spec.get("low", 0), spec.get("high", 2), shape)
    return np.asarray(drawn).astype(dtype)


def data(spec: Spec, *labels: Any) -> Any:
    array = numbers(spec, *labels)
    if spec.get("as") == "array":
        return array if array.ndim else array.item()
    return tf.constant(array)


def moved(value: Any) -> Any:
    is_float = isinstance(value, np.ndarray) and value.dtype.kind == "f"
    return value * 0.9 + 0.01 if is_float else value


def spaces() -> Any:
    """Those of the library that the project uses, since its code may test their types."""
    if "gym" not in sys.modules or "ray.rllib" in sys.modules:
        with contextlib.suppress(ImportError):
            return importlib.import_module("gymnasium.spaces")
    return importlib.import_module("gym").spaces


def evaluate(expression: str, module: Any = None) -> Any:
    """An expression from a call site or a model description, among the module's own names."""
    names = {"np": np, "tf": tf}
    if any(kind + "(" in expression for kind in ("Box", "Discrete", "Binary")):
        names.update(vars(spaces()))
    if module is not None:
        names.update(vars(module))
    return eval(expression, names)


def looked_up(spec: Spec, module: Any, names: Dict[str, Any]) -> Any:
    """What a recipe names or computes. One of nothing but `fields` is an object to hold them."""
    if "module" in spec:
        return importlib.import_module(spec["module"])
    if "python" in spec and "names" not in spec:
        return evaluate(spec["python"], module)
    try:
        if "python" in spec:
            return eval(spec["python"], dict(names, tf=tf))
        if "definition" in spec:
            path, name = spec["definition"]
            return getattr(modules.load(path), name) if name else modules.load(path)
    except (AttributeError, LookupError) as error:
        raise Incomparable("what its callers passed is gone: {}".format(error)) from None
    return argparse.Namespace()


def keras_model() -> Any:
    inputs = tf.keras.layers.Input((4,))
    hidden = tf.keras.layers.Dense(5, activation="tanh", name="hidden")(inputs)
    return tf.keras.Model(inputs, tf.keras.layers.Dense(3, name="output")(hidden))


def environment(spec: Spec) -> Any:
    return Simulation("environment", dict(spec, steps=LONGEST, constants={}), spaces())
