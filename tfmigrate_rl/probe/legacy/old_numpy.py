"""The NumPy of TF1's time (1.18), as a view of a newer one.

Methods of arrays and the rules of casting belong to compiled types, and stay as they are.
"""

import builtins
import collections
import collections.abc
import math
import operator
import types
import warnings
from typing import Any, Callable, Dict, Optional

import numpy as np

from ..context import wrapping
from .namespaces import Namespace

BUILT_IN = ("bool", "complex", "float", "int", "object", "str")
# `from numpy import *` left Python's own alone.
NEVER_EXPORTED = (*BUILT_IN, "abs", "max", "min", "pow", "round")
JOINERS = ("stack", "vstack", "hstack", "dstack", "column_stack")
# Removed name, and its path in the present module.
RENAMED = {
    **dict.fromkeys(("Inf", "Infinity", "PINF", "infty"), "inf"),
    **dict.fromkeys(("NaN", "NAN"), "nan"),
    **dict.fromkeys(("str0", "unicode_"), "str_"),
    **dict.fromkeys(("bytes0", "string_"), "bytes_"),
    **dict.fromkeys(("cfloat", "complex_"), "complex128"),
    **dict.fromkeys(("clongfloat", "longcomplex"), "clongdouble"),
    **{
        name: "exceptions." + name
        for name in ("AxisError", "ComplexWarning", "RankWarning", "VisibleDeprecationWarning")
    },
    "DataSource": "lib.npyio.DataSource",
    "alltrue": "all",
    "bool8": "bool_",
    "cumproduct": "cumprod",
    "float_": "float64",
    "int0": "intp",
    "longfloat": "longdouble",
    "mat": "asmatrix",
    "object0": "object_",
    "product": "prod",
    "round_": "round",
    "row_stack": "vstack",
    "singlecomplex": "complex64",
    "sometrue": "any",
    "trapz": "trapezoid",
    "typeDict": "sctypeDict",
    "uint0": "uintp",
    "void0": "void",
}


def _asfarray(a: Any, dtype: Any = np.float64) -> Any:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


REMOVED: Dict[str, Any] = {
    **{name: getattr(builtins, name) for name in BUILT_IN},
    "NINF": -math.inf,
    "NZERO": -0.0,
    "PZERO": 0.0,
    "alen": lambda a: len(np.atleast_1d(a)),
    "asfarray": _asfarray,
    "asscalar": lambda a: a.item(),
    "in1d": lambda *args, **kwargs: np.isin(*args, **kwargs).ravel(),
    "long": int,
    "math": math,
    "msort": lambda a: np.sort(a, axis=0),
    "unicode": str,
    "warnings": warnings,
}


def is_rejection(error: BaseException) -> bool:
    return any(x in str(error) for x in ("element with a sequence", "only 0-dimensional arrays"))


def has_one_number(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0 and value.size == 1


def mending_of(items: Any) -> Optional[str]:
    """What a sequence that NumPy now rejects was as good as: "numbers", or else "objects"."""
    is_row = isinstance(items, np.ndarray) and items.dtype == object and items.ndim == 1
    if not (is_row or isinstance(items, (list, tuple, collections.deque))):
        return None
    try:
        np.shape(items)
        is_ragged = False
    except ValueError:
        is_ragged = True
    are_numbers = all(np.isscalar(each) or getattr(each, "size", 0) == 1 for each in items)
    if are_numbers and (is_ragged or (is_row and any(map(has_one_number, items)))):
        return "numbers"
    return "objects" if is_ragged else None


def without_ragging(items: Any) -> Any:
    how = mending_of(items)
    if how == "numbers":
        return [np.squeeze(each) for each in items]
    return np.array(items, dtype=object) if how else items


def _ragged(make: Any, *args: Any, **kwargs: Any) -> Any:
    """Rows of unequal length, such as a transition's fields, made an array of objects."""
    if "copy" in kwargs and not kwargs["copy"] and not np.__version__.startswith("1."):
        kwargs["copy"] = None
    try:
        return make(*args, **kwargs)
    except ValueError as error:
        if not (args and is_rejection(error)):
            raise
    return make(without_ragging(args[0]), *args[1:], **kwargs)


def _reshape(reshape: Any, a: Any, *args: Any, **kwargs: Any) -> Any:
    shape = [kwargs.pop("newshape")] if "newshape" in kwargs else []
    return reshape(a, *shape, *args, **kwargs)


def _joining(join: Any, arrays: Any, *args: Any, **kwargs: Any) -> Any:
    """The arrays could come from any iterable, and each could be ragged."""
    if isinstance(arrays, (collections.abc.Iterator, collections.abc.ValuesView)):
        arrays = list(arrays)
    try:
        return join(arrays, *args, **kwargs)
    except ValueError as error:
        if "inhomogeneous" not in str(error):
            raise
    return join([_ragged(np.asarray, each) for each in arrays], *args, **kwargs)


def _sum(total: Any, a: Any, *args: Any, **kwargs: Any) -> Any:
    return sum(a) if isinstance(a, types.GeneratorType) else total(a, *args, **kwargs)


def _fromstring(parse: Any, string: Any, dtype: Any = float, count: int = -1, sep: str = "") -> Any:
    if sep:
        return parse(string, dtype, count, sep=sep)
    raw = string.encode() if isinstance(string, str) else string
    return np.frombuffer(raw, dtype, count).copy()


def _choice(a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
    """In `[1 - p, p]` the first was a float64, and so the sum was one."""
    if isinstance(p, list) and all(isinstance(each, np.float32) for each in p):
        p = np.array(p)
    return np.random.choice(a, size, replace, p)


class array(np.ndarray):  # it prints under this name
    """A model's prediction. With one number in it, it passed for that number."""

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __array_wrap__(self, result: Any, *_: Any) -> Any:
        result = np.asarray(result)
        return result.view(array) if result.ndim else result[()]


def predicting(predict: Any, *args: Any, **kwargs: Any) -> Any:
    def lenient(result: Any) -> Any:
        return result.view(array) if np.shape(result)[-1:] == (1,) else result

    found = predict(*args, **kwargs)
    return [lenient(each) for each in found] if isinstance(found, list) else lenient(found)


def _filling(name: str) -> Callable[..., Any]:
    """A family of types stood for its usual member."""
    usual: Dict[Any, Any] = {np.integer: np.int_, np.floating: np.float64, np.number: np.float64}

    def fill(_: Any, shape: Any, dtype: Any = float, *args: Any, **kwargs: Any) -> Any:
        dtype = usual.get(dtype, dtype) if isinstance(dtype, type) else dtype
        return getattr(np, name)(shape, dtype, *args, **kwargs)

    return fill


def _printing(choose: Any, *args: Any, **kwargs: Any) -> None:
    """No size was ever above a threshold of NaN."""
    if str(kwargs.get("threshold")) == "nan":
        kwargs["threshold"] = math.inf
    choose(*args, **kwargs)


def _keyword(old: str, new: str) -> Callable[..., Any]:
    def call(function: Any, *args: Any, **kwargs: Any) -> Any:
        return function(*args, **{new if key == old else key: x for key, x in kwargs.items()})

    return call


# Functions that took more than they do now. Each of these is given the present one first.
STRICTER: Dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("array", "asarray", "asanyarray"), _ragged),
    **dict.fromkeys(JOINERS, _joining),
    **dict.fromkeys(
        ("percentile", "quantile", "nanpercentile", "nanquantile"),
        _keyword("interpolation", "method"),
    ),
    **dict.fromkeys(("histogram", "histogram2d", "histogramdd"), _keyword("normed", "density")),
    **{name: _filling(name) for name in ("empty", "ones", "zeros")},
    "fromstring": _fromstring,
    "reshape": _reshape,
    "set_printoptions": _printing,
    "sum": _sum,
}


def view() -> Any:
    if tuple(map(int, np.__version__.split(".")[:2])) < (1, 23):
        return np
    present = set(dir(np))
    names = {name: value for name, value in REMOVED.items() if name not in present}
    for name in set(RENAMED) - present:
        names[name] = operator.attrgetter(RENAMED[name])(np)
    names.update({name: wrapping(getattr(np, name), call) for name, call in STRICTER.items()})
    names["random"] = Namespace("numpy.random", [np.random], choice=_choice)
    names["lib"] = Namespace("numpy.lib", [np.lib, np])  # it also had `pad` and its like
    exported = {*np.__all__, *names}.difference(NEVER_EXPORTED)
    # Programs look dtypes up in `np.__dict__`.
    names = {**{k: x for k, x in vars(np).items() if isinstance(x, type)}, **names}
    return Namespace("numpy", [np], __all__=sorted(exported), **names)
