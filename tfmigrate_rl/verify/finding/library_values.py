"""The names and calls of libraries that mean the same on both sides, and do no work."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tfmigrate_rl.verify.finding import recipes
from tfmigrate_rl.verify.finding.recipes import NotInSource, Recipe

_TENSORFLOW = re.compile(r"^tensorflow(\.compat\.v[12])?\.")
_SAME_IN_TF2 = re.compile(
    r"tf\.(nn\.(relu6?|elu|selu|leaky_relu|tanh|sigmoid|softplus|softmax)|tanh|sigmoid|identity"
    r"|(float|u?int)\d+|bool)"
)
_VALUES = re.compile(r"(numpy|math)\.(pi|e|inf|(float|u?int)\d+)")
_MAKERS = re.compile(
    r"gym(nasium)?\.(make|spaces\.[\w.]+)|math\.\w+"
    r"|numpy\.(array|asarray|prod|zeros|ones|full|eye|sqrt|log|exp|arange|linspace)"
)
_RECORDS = ("argparse.Namespace", "types.SimpleNamespace")
_PURE: dict[str, Callable[[Any], object]] = {
    each.__name__: each for each in (int, float, len, list, tuple, str)
}
# Calls that make data, and which of their arguments is its shape.
_SHAPED = {
    "numpy.zeros": (0, "shape"),
    "numpy.ones": (0, "shape"),
    "numpy.random.random": (0, "size"),
    "numpy.random.normal": (2, "size"),
    "numpy.random.uniform": (2, "size"),
    "tf.placeholder": (1, "shape"),
}


def named(name: str) -> Recipe:
    name = _TENSORFLOW.sub("tf.", name)
    if not (_SAME_IN_TF2.fullmatch(name) or _VALUES.fullmatch(name)):
        raise NotInSource
    return _reference(name)


def called(name: str, given: Sequence[Recipe], keywords: Mapping[str, Recipe]) -> Recipe:
    """A recipe's `like` is other data of the same shape, for a call that is made many times."""
    name = _TENSORFLOW.sub("tf.", name)
    if name in ("tf.Session", "tf.InteractiveSession"):
        return {"fixture": "session"}
    if name == "tf.placeholder":
        kind = [*given, keywords.get("dtype", {})][0]
        dtype = re.search(r"(float|int)(32|64)|float$", str(kind.get("python", kind.get("value"))))
        if dtype is None:
            raise NotInSource
        return recipes.data(_shape(name, given, keywords), dtype[0] if dtype[2] else "float32")
    if name in ("numpy.random.rand", "numpy.random.randn"):
        return _array([recipes.value_of(size) for size in given])
    if name.startswith("numpy.random.") and name in _SHAPED:
        return _array(_shape(name, given, keywords))
    if name in _RECORDS and not given:
        return {"fields": dict(keywords)}
    if name in ("dict", "vars") and len(given) <= 1:
        items = [each.get("fields") or recipes.items_of(each) for each in given]
        return recipes.mapping({**(items[0] if items else {}), **keywords})
    if name in _PURE and len(given) == 1 and not keywords:
        if not recipes.is_constant(given[0]):
            return recipes.expression(f"{name}(_0)", given[0])
        try:
            return recipes.constant(_PURE[name](recipes.value_of(given[0])))
        except (TypeError, ValueError, OverflowError):
            raise NotInSource from None
    if not _MAKERS.fullmatch(name):
        raise NotInSource
    labels = [*[""] * len(given), *(f"{key}=" for key in keywords)]
    listed = ", ".join(f"{label}_{i + 1}" for i, label in enumerate(labels))
    made = recipes.expression(f"_0({listed})", _reference(name), *given, *keywords.values())
    if name in _SHAPED and len(labels) == 1 and all(map(recipes.is_constant, given)):
        made["like"] = _array(_shape(name, given, keywords))
    return made


def _reference(name: str) -> Recipe:
    top, _, rest = name.partition(".")
    names = {} if top == "tf" else {top: {"module": top}}
    return {"python": f"{top}.{rest}", "names": names}


def _shape(name: str, given: Sequence[Recipe], keywords: Mapping[str, Recipe]) -> object:
    place, keyword = _SHAPED[name]
    return recipes.value_of(given[place] if place < len(given) else keywords.get(keyword, {}))


def _array(shape: object) -> Recipe:
    return recipes.data(shape, "float64") | {"as": "array"}
