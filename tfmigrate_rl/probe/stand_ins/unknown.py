"""A value that cannot be had here: a missing package, what it returns, or a file's content.

Whatever is done with one gives another. It becomes numbers only where a model is fed with it, in
the shape that the model asks for. Its key, which seeds those numbers and its truth, follows from
how it came about, and so is the same on both sides.
"""

import collections
import dis
import inspect
import itertools
import operator
import re
import sys
import traceback
import zlib
from typing import Any, Callable, Dict, List, Optional

import numpy as np

from ..context import FRAMEWORKS, SUPPORT_MODULE, as_variable, callers, is_symbolic, package_of, tf1
from . import FACTOR, ITEMS, MAX_ROWS, SIZE

SHARE_TRUE = 0.3
SIZE_NAME = re.compile(r"n|n[SA]|(n|num|nb)_?(act|feat|state|obs|in|out|class).*|.*_(dims?|size)")
WIDTH_PARAMETER = re.compile(r"(num_)?(outputs|units|filters|classes)|depth|.*_(dim|size|steps)")
PROGRESS_BARS = ("tqdm", "progressbar", "progress", "alive_progress", "pyprind")
SAME_ROWS = ("array", "ragged_array", "asarray", "copy", "clip", "float32", "float64", "uint8")
BATCH_MAKER = re.compile(r"(?i)(batch|sample)\w*$")
MAX_DEPTH, MAX_LOOKED_AT = 4, 200
# Stands for the shape of a value that was fed to a sparse placeholder.
SPARSE = [0, 0]
BINARY = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
OTHERS = "neg pos abs invert round floor ceil lt le gt ge eq ne"


class StandInError(TypeError):
    """An unknown value was asked for what it cannot give."""


class Unknowns:
    """The state that all unknown values of a run have in common."""

    exist = False
    # What an attribute such as `n_actions` holds.
    named_size = SIZE
    # The rows, the columns and the entries of a sparse matrix.
    sparse_size = SIZE
    # How long a batch is where nothing tells, and what the program has called a batch size.
    rows = 0
    batch_sizes: Dict[int, None] = {}  # noqa: RUF012
    shapes: Dict[str, List[Any]] = {}  # noqa: RUF012
    # The keys of those that are given as plain numbers, and of those that a model took for sizes.
    sizes: List[str] = []  # noqa: RUF012
    taken_for_sizes: Dict[str, None] = {}  # noqa: RUF012
    on_handed: Optional[Callable[[str, Any], None]] = None


class _Size(int):
    """A name does not say whether it is a field or a method."""

    def __call__(self, *_: Any) -> int:
        return int(self)


class Unknown:
    # Has numpy leave its operators to this class.
    __array_ufunc__ = None
    # Whether it was taken from another by a number, so that its length is a width.
    _is_row = False
    # The value that it was computed from by arithmetic.
    _root: Optional[str] = None
    # How many rows its items have, if it is a batch of several fields.
    _item_rows = 0

    def __init__(self, source: str, key: Optional[str] = None) -> None:
        """`source` is the dotted name, or the line, that it comes from."""
        Unknowns.exist = True
        vars(self).update(_source=source, _key=key or source, _uses={}, _items=None, _rows=0)
        # For a subclass's `Base.__init__(self, ...)`, which must not make this value anew.
        vars(self)["__init__"] = lambda *_, **__: None

    def _derive(self, how: str, *handed: Any) -> Any:
        count = self._uses[how] = self._uses.get(how, 0) + 1
        text = "{} {} {}".format(self._key, how, count).encode()
        made = Unknown(self._source, "{:08x}{:08x}".format(zlib.crc32(text), zlib.adler32(text)))
        if handed and Unknowns.on_handed is not None:
            Unknowns.on_handed(made._key, handed)
        return _Size(Unknowns.named_size) if made._key in Unknowns.sizes else made

    def _note_as_size(self) -> None:
        caller = next(x for x in callers() if x.f_code.co_filename != __file__)
        if package_of(caller) in (*FRAMEWORKS, "tf_slim"):
            Unknowns.taken_for_sizes[self._root or self._key] = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and not (name == "__version__" or name[1:2].isupper()):
            raise AttributeError("a stand-in has no attribute '{}'".format(name))
        if SIZE_NAME.fullmatch(name):
            return _Size(Unknowns.named_size)
        if name == "astype":  # a migration may add a cast, and must get the same numbers
            return lambda *_, **__: self
        if name == "shape" and self._source.endswith("space"):
            return (SIZE,)
        found = vars(self)[name] = self._derive("." + name)
        vars(found)["_source"] = "{}.{}".format(self._source, name)[:200]
        return _with_rows(found, self._rows if name in SAME_ROWS else 0)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        given = [*args, *kwargs.values()]
        if holds(given, _is_graph_part):
            package = self._source.partition(".")[0]
            raise ModuleNotFoundError("{} works on the graph".format(package), name=package)
        if len(given) == len(args) == 1 and (
            inspect.isfunction(args[0])
            or (inspect.isclass(args[0]) and args[0].__module__ not in ("builtins", "numpy"))
        ):
            return args[0]  # a decorator
        made = self._derive("call", *given)
        if args and self._source.partition(".")[0] in PROGRESS_BARS:
            vars(made)["_items"] = range(*args) if self._source.endswith("range") else args[0]
        if self._source.endswith(".reshape"):
            return _with_rows(made, _first_size(given))
        if BATCH_MAKER.search(self._source):
            rows = next((x for x in given if type(x) is int and 0 < x <= MAX_ROWS), 0)
            vars(made)["_item_rows"] = rows
            return _with_rows(made, rows)
        return _with_rows(made, self._rows)

    def __getitem__(self, index: Any) -> Any:
        if self._source.endswith(".shape") and type(index) is int and index:
            return SIZE
        rows = _rows_picked(index[0] if type(index) is tuple and index else index)
        item = _with_rows(self._derive("item"), self._item_rows or rows)
        vars(item)["_is_row"] = type(index) is int
        return item

    def __setitem__(self, index: Any, value: Any) -> None:
        self._derive("store", value)

    def __iter__(self) -> Any:
        if self._items is not None:
            return iter(self._items)
        if Unknowns.shapes.get(self._key, [None])[0] == SPARSE:
            return iter(_sparse_matrix(self))
        count = _wanted_items(sys._getframe(1))
        if self._source.endswith(".shape"):
            return iter([ITEMS, *[SIZE] * (count - 1)])
        return iter([_with_rows(self._derive("item"), self._item_rows) for _ in range(count)])

    def __next__(self) -> Any:
        return self._derive("item")

    def __bool__(self) -> bool:
        return zlib.crc32(self._key.encode()) % 1000 < 1000 * SHARE_TRUE

    def __contains__(self, _: Any) -> bool:
        return bool(self._derive("contains"))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if self._key not in Unknowns.shapes:
            self._note_as_size()
            raise StandInError("the shape of a stand-in for {} is not known".format(self._source))
        return np.asarray(numbers(self, *Unknowns.shapes[self._key]), dtype)

    def __mro_entries__(self, _: Any) -> Any:
        return (type("StandIn", (_UnknownBase,), {"_stood_in": self}),)

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: Any) -> None:
        return None

    def __reduce__(self) -> Any:
        """A worker process may have to send one."""
        return Unknown, (self._source, self._key)

    def __deepcopy__(self, _: Any) -> Any:
        return self

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, Unknown)

    def __hash__(self) -> int:
        return zlib.crc32(self._key.encode())

    def __len__(self) -> int:
        return ITEMS

    def __index__(self) -> int:
        self._note_as_size()
        return int(self._as_item(SIZE))

    def __float__(self) -> float:
        return float(self._as_item(FACTOR))

    def _as_item(self, otherwise: float) -> Any:
        """In the cast of a list, NumPy asks each item for a number and not for its array."""
        caller = sys._getframe(2).f_code.co_filename
        is_cast = caller == __file__ or caller.endswith(SUPPORT_MODULE)
        shape = Unknowns.shapes.get(self._key) if is_cast else None
        return numbers(self, *shape) if shape and not shape[0] else otherwise

    def __repr__(self) -> str:
        return "stand-in"

    def __format__(self, _: str) -> str:
        return repr(self)

    __int__ = __index__
    __fspath__ = __repr__


class _UnknownBase:
    """The base of a project's class whose real base is missing."""

    _stood_in: Unknown

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stood_in, name)


def _binary(name: str, is_reflected: bool) -> Any:
    def apply(self: Unknown, other: Any) -> Any:
        if isinstance(other, str) or _is_graph_part(other):
            own = repr(self) if isinstance(other, str) else FACTOR
            operate = getattr(operator, "__{}__".format(name))
            return operate(other, own) if is_reflected else operate(own, other)
        made = _with_rows(self._derive(name, other), self._rows)
        vars(made)["_root"] = self._root or self._key
        return made

    return apply


def _other(name: str) -> Any:
    return lambda self, *others: self._derive(name, *others)


for _name in BINARY.split():
    setattr(Unknown, "__{}__".format(_name), _binary(_name, is_reflected=False))
    setattr(Unknown, "__r{}__".format(_name), _binary(_name, is_reflected=True))
for _name in OTHERS.split():
    setattr(Unknown, "__{}__".format(_name), _other(_name))


def numbers(value: Unknown, shape: Any, dtype: Any) -> Any:
    """Between 0 and 1, which suits pixels, probabilities, labels and actions alike."""
    generator = np.random.RandomState(hash(value))
    if value._source.endswith(".shape"):
        return np.full(shape or 1, Unknowns.sparse_size if list(shape) == [2] else SIZE, dtype)
    if np.dtype(dtype).kind == "f":
        return np.asarray(generator.uniform(0.05, 0.95, shape), dtype)
    return np.asarray(generator.randint(0, 2, shape), dtype)


def _sparse_matrix(value: Unknown) -> List[Any]:
    size = Unknowns.sparse_size
    columns = np.random.RandomState(hash(value)).permutation(size)
    entries = numbers(value, [size], Unknowns.shapes[value._key][1])
    return [np.stack([np.arange(size), columns], 1), entries, np.array([size, size])]


def is_unknown(value: Any) -> bool:
    return isinstance(value, Unknown)


def holds(value: Any, test: Callable[[Any], bool] = is_unknown, depth: int = 0) -> List[Any]:
    """The first part of a nested value that passes the test, as a list of one or none."""
    if not isinstance(value, (list, tuple, collections.deque)):
        return [value] if test(value) else []
    for item in itertools.islice(value, MAX_LOOKED_AT) if depth < MAX_DEPTH else ():
        found = holds(item, test, depth + 1)
        if found:
            return found
    return []


def lenient(function: Any) -> Any:
    """The function, made to give an unknown value when it is given one."""
    if not Unknowns.exist:
        return function

    def call(*args: Any, **kwargs: Any) -> Any:
        given = [*args, *kwargs.values()]
        # The length of a list of unknown values is known.
        found = [] if function is len and not is_unknown(args[0]) else holds(given)
        if function is len and found and found[0]._is_row:
            return SIZE
        # A migration casts what the original fed, and has to get the numbers that the feed did.
        is_cast = isinstance(function, type) and issubclass(function, np.generic)
        if not found or (is_cast and found[0]._key in Unknowns.shapes):
            return function(*args, **kwargs)
        name = getattr(function, "__name__", "")
        return _with_rows(found[0]._derive("function", *given), _rows_from(name, args, kwargs))

    return call


def _rows_from(function: str, args: Any, kwargs: Any) -> int:
    """How long the first axis of a NumPy function's result is, or 0 if that is not known."""
    first, others = args[0] if args else None, [*args[1:], *kwargs.values()]
    is_first_axis = [type(x) is int and x == 0 for x in others[:1]] != [False]
    if function == "reshape":
        return _first_size(others)
    if function == "expand_dims":
        return int(is_first_axis)
    if function in SAME_ROWS or (function in ("stack", "vstack") and is_first_axis):
        return len(first) if isinstance(first, (list, tuple)) else getattr(first, "_rows", 0)
    return 0


def _rows_picked(index: Any) -> int:
    """By an index of the first axis, or 0 if that is not known."""
    if isinstance(index, slice) and type(index.stop) is int and not is_unknown(index.start):
        rows = index.stop - (index.start or 0)
    else:
        is_listed = isinstance(index, list) or (isinstance(index, np.ndarray) and index.ndim == 1)
        rows = len(index) if is_listed else int(index is None)
    return int(rows) if 0 < rows <= MAX_ROWS else 0


def _first_size(sizes: Any) -> int:
    first = holds(sizes, lambda _: True)
    return max(first[0], 0) if first and isinstance(first[0], int) else 0


def _with_rows(value: Unknown, rows: int) -> Unknown:
    """A batch must be fed as long as the rewards and actions that were sampled with it."""
    vars(value)["_rows"] = rows
    return value


def note_rejected_sizes(error: BaseException) -> None:
    """Code that tests the type or the sign of a size never asks an unknown one for a number."""
    is_named = "Unknown" in str(error) or "stand-in" in str(error)
    for frame, _ in traceback.walk_tb(error.__traceback__) if is_named else ():
        if package_of(frame) in (*FRAMEWORKS, "tf_slim"):
            given = [x for name, x in frame.f_locals.items() if WIDTH_PARAMETER.fullmatch(name)]
            for value in filter(is_unknown, given):
                Unknowns.taken_for_sizes[value._root or value._key] = None


def as_width(value: Any) -> Any:
    """The value of a name such as `n_classes`, which shapes will be made of."""
    return _Size(Unknowns.named_size) if is_unknown(value) else value


def as_size(value: Any) -> Any:
    """The value of a name such as `max_length`, which is 0 if it was taken from missing data."""
    return _Size(Unknowns.named_size) if type(value) is int and not value else as_width(value)


def as_batch_size(value: Any) -> Any:
    """The value of a name such as `batch_size`, which a graph may have built in."""
    if type(value) is int and value > 0:
        Unknowns.batch_sizes[value] = None
    return value


def store(array: Any, index: Any, value: Any) -> None:
    """An array takes an unknown value as numbers."""
    if Unknowns.exist and holds([index]):
        Unknown._derive(holds([index])[0], "index", value)
    elif Unknowns.exist and holds(value) and array.dtype != object:
        made = holds(value)[0]._derive("stored", value)
        array[index] = numbers(made, np.shape(array[index]), array.dtype)
    else:
        array[index] = value


def _is_graph_part(value: Any) -> bool:
    if isinstance(value, Unknown):
        return False
    return is_symbolic(value) or as_variable(value) is not None or isinstance(value, tf1.Session)


def _wanted_items(frame: Any) -> int:
    """As many as the caller is unpacking."""
    operation, count = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    return int(count) if dis.opname[operation] == "UNPACK_SEQUENCE" else ITEMS
