"""Write this interpreter's Keras and NumPy API as JSON. Runs on Python 3.7 and up."""

import importlib
import inspect
import json
import sys
import types
import warnings
from typing import Any

NAMESPACES = (
    *("layers", "models", "optimizers", "losses", "metrics", "initializers", "regularizers"),
    *("constraints", "activations", "callbacks", "utils", "backend"),
    *("preprocessing.sequence", "preprocessing.image", "preprocessing.text"),
)
METHODS = (
    *("compile", "fit", "evaluate", "predict", "summary"),
    *("train_on_batch", "test_on_batch", "predict_on_batch"),
)
NUMPY_MODULES = ("", ".random", ".linalg", ".fft", ".ma", ".lib", ".testing")


def public(owner: Any) -> "list[str]":
    return [name for name in dir(owner) if name[0] != "_"]


def parameters(symbol: Any) -> "list[str]":
    """Those that may go by position, `*`, and the rest, with what a class passes to its bases."""
    is_class = inspect.isclass(symbol)
    inits = [vars(c)["__init__"] for c in getattr(symbol, "__mro__", ()) if "__init__" in vars(c)]
    found: list[str] = []
    for function in inits[:-1] if is_class else [symbol]:
        try:
            each = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            return []
        named = [x for x in each if x.name != "self"]
        found += [x.name for x in named if x.kind in (x.POSITIONAL_ONLY, x.POSITIONAL_OR_KEYWORD)]
        found += ["*", *(x.name for x in named if x.kind is x.KEYWORD_ONLY)]
        if not any(x.kind is x.VAR_KEYWORD for x in each):
            break
    else:
        found += [] if is_class else ["**"]
    return list(dict.fromkeys(found))


def keras_1_keywords(symbol: Any) -> "list[str]":
    """Keras 2 renamed these in a decorator, which holds the list."""
    function = symbol.__init__ if inspect.isclass(symbol) else symbol
    code, cells = getattr(function, "__code__", None), getattr(function, "__closure__", None)
    held = dict(zip(code.co_freevars, cells)) if code and cells else {}  # noqa: B905
    pairs = held["conversions"].cell_contents if "conversions" in held else ()
    return [f"{old}={new}" for old, new in pairs]


def describe(keras: Any) -> "dict[str, Any]":
    found = {}
    for space in NAMESPACES:
        module = keras
        for part in space.split("."):
            module = getattr(module, part, None)
        for name in public(module) if module else ():
            symbol = getattr(module, name)
            if callable(symbol):
                found[f"{space}.{name}"] = symbol
    found.update({f"Model.{name}": getattr(keras.Model, name) for name in METHODS})
    return {
        name: {"id": id(x), "parameters": parameters(x), "keras1": keras_1_keywords(x)}
        for name, x in found.items()
    }


def modules(package: str) -> "dict[str, Any]":
    """What each file of the package gives to `import *`, and which object that is."""
    found = {}
    for path, module in list(sys.modules.items()):
        below = path[len(package) + 1 :]
        if (path + ".").startswith(package + ".") and not below.startswith(("api", "app", "data")):
            found[below] = {
                name: [id(x), x.__name__ if isinstance(x, types.ModuleType) else ""]
                for name, x in vars(module).items()
                if name[0] != "_"
            }
    return found


def members(keras: Any) -> "dict[str, list[str]]":
    tensor = keras.Input((2,))
    layer = keras.layers.Dense(1)
    model = keras.Sequential([keras.layers.Dense(1, input_shape=(2,))])
    model.compile(keras.optimizers.Adam(), "mse")
    layer(tensor)
    objects = {"model": model, "layer": layer, "optimizer": model.optimizer}
    objects.update(tensor=tensor, variable=layer.weights[0])
    return {kind: dir(each) for kind, each in objects.items()}


def list_numpy() -> "dict[str, Any]":
    import numpy as np

    owners = {f"numpy{x}": importlib.import_module(f"numpy{x}") for x in NUMPY_MODULES}
    names = {
        path: [x for x in getattr(owner, "__all__", None) or public(owner) if hasattr(owner, x)]
        for path, owner in owners.items()
    }
    names["numpy"] = sorted({*names["numpy"], *public(np)})
    functions = {x: getattr(np, x) for x in names["numpy"] if callable(getattr(np, x, None))}
    names["ndarray"] = [x for x in public(np.ndarray) if hasattr(np.zeros((1, 1)), x)]
    return {
        "version": np.__version__,
        "names": names,
        "present": {path: [x for x in dir(o) if hasattr(o, x)] for path, o in owners.items()},
        "parameters": {name: parameters(x) for name, x in functions.items()},
    }


def main() -> None:
    warnings.simplefilter("ignore")
    import keras
    import tensorflow as tf

    api = {"numpy": list_numpy(), "version": keras.__version__}
    for key, package, home in (
        ("keras", keras, "keras"),
        ("tf.keras", tf.keras, "tensorflow.python.keras"),
    ):
        api[key] = {"api": describe(package), "members": members(package), "files": modules(home)}
    with open(sys.argv[1], "w") as file:
        json.dump(api, file)


if __name__ == "__main__":
    main()
