"""Print the public API of this interpreter's TensorFlow as JSON. Runs on Python 3.7 and up."""

import importlib
import inspect
import json
import os
import sys
import types
from operator import attrgetter
from typing import Any

# Namespaces that repeat the API, or that hold generated or internal names.
NOT_ENTERED = {"compat.v1", "compat.v2", "contrib", "raw_ops", "pywrap_tensorflow", "tools"}
# The parts of TF1's `contrib` whose signatures the rules need.
CONTRIB = (
    *("layers", "slim", "framework", "rnn", "distributions", "eager", "util", "legacy_seq2seq"),
    *("seq2seq", "losses", "slim.losses", "slim.model_analyzer", "metrics", "learn.preprocessing"),
)


def parameters(symbol: Any) -> "list[str] | None":
    """Each as `name`, `name=literal`, `name=?` (any other default), `*`, `*name` or `**name`."""
    is_class = inspect.isclass(symbol)
    if is_class and symbol.__init__ is object.__init__:
        return list(getattr(symbol, "_fields", ()))
    try:
        if is_class:
            found = list(inspect.signature(symbol.__init__).parameters.values())[1:]
        else:
            found = list(inspect.signature(symbol).parameters.values())
    except (TypeError, ValueError):
        return None
    words: list[str] = []
    for each in found:
        if each.kind is each.KEYWORD_ONLY and not any(word[0] == "*" for word in words):
            words.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        plain = type(each.default) in (type(None), bool, int, float, str)
        default = repr(each.default) if plain and " " not in repr(each.default) else "?"
        words.append(stars + each.name + ("" if each.default is each.empty else "=" + default))
    return words


def describe(symbol: Any) -> "dict[str, Any]":
    """`home` is equal for two names of one thing. Identity is not: TensorFlow rewraps its ops."""
    if not callable(symbol):
        return {"kind": "value", "home": repr(symbol)}
    home = f"{getattr(symbol, '__module__', '')}.{getattr(symbol, '__name__', id(symbol))}"
    entry = {"kind": "function", "home": home, "parameters": parameters(symbol)}
    if inspect.isclass(symbol):
        entry.update(kind="class", members=[name for name in dir(symbol) if name[0] != "_"])
    return entry


def is_api_module(module: types.ModuleType) -> bool:
    """Generated API modules are entered, but not the private ones that they leak."""
    # Under Keras 3, compat.v1.layers and its kin raise on every attribute.
    path = getattr(module, "__file__", None) or ""
    parts = set(path.rpartition("-packages")[2].split(os.sep))
    if "keras" in parts and not parts & {"tensorflow", "tensorflow_core"}:
        return "src" not in parts
    return bool(parts & {"_api", "api"})


def walk(module: Any, prefix: str = "") -> "dict[str, Any]":
    found = {}
    for name in dir(module):
        if name[0] == "_" or not hasattr(module, name):
            continue
        symbol, path = getattr(module, name), prefix + name
        if not isinstance(symbol, types.ModuleType):
            found[path] = describe(symbol)
            continue
        found[path] = {"kind": "module"}
        if path not in NOT_ENTERED and is_api_module(symbol) and path.count(".") < 4:
            found.update(walk(symbol, path + "."))
    return found


def private_modules() -> "list[str]":
    root = os.path.dirname(importlib.import_module("tensorflow.python").__file__)
    found = []
    for folder, _, files in os.walk(root):
        package = os.path.relpath(folder, os.path.dirname(root)).replace(os.sep, ".")
        stems = [name.partition(".")[0] for name in files if name.endswith((".py", ".so"))]
        found += [package if stem == "__init__" else f"{package}.{stem}" for stem in stems]
    return found


def not_eager(tf: Any) -> "list[str]":
    """The attributes that a tensor has in a graph, and that raise on an eager one."""
    value = tf.constant(1.0)
    with tf.Graph().as_default():
        names = dir(tf.constant(1.0))
    return [name for name in names if name[0] != "_" and not hasattr(value, name)]


def main() -> None:
    import tensorflow as tf

    api = {"version": tf.__version__, "tf": walk(tf), "private": private_modules()}
    if tf.__version__.startswith("1."):
        parts = [walk(attrgetter(name)(tf.contrib), f"contrib.{name}.") for name in CONTRIB]
        api["contrib"] = {name: entry for part in parts for name, entry in part.items()}
    else:
        import keras

        api.update(v1=walk(tf.compat.v1), keras=walk(keras), not_eager=not_eager(tf))
    with open(sys.argv[1], "w") as file:
        json.dump(api, file)


if __name__ == "__main__":
    main()
