"""Built-in functions and lists that Python 3 has dropped, for code that parses all the same."""

import ast
import builtins
import functools
from typing import Any, Dict

from ..context import tf1, wrap
from ..course import Course
from ..steering.sites import statements_at

DROPPED: Dict[str, Any] = {"xrange": range, "reduce": functools.reduce}
_SHAPE_PLACES = {"truncated_normal": 0, "random_normal": 0, "random_uniform": 0, "reshape": 1}
_ADVANCE = 'lambda x: (getattr(x, "next", None) or x.__next__)()'


def install(course: Course) -> None:
    def call(name: str, *args: Any) -> Any:
        course.use(name + ", which Python 3 has dropped")
        return DROPPED[name](*args)

    vars(builtins).update({name: functools.partial(call, name) for name in DROPPED})


def accept_quotients(course: Course) -> None:
    """For the original alone: `size / 2` was an integer, and so could be in a shape."""

    def call(place: int, function: Any, *args: Any, **kwargs: Any) -> Any:
        shape = kwargs.get("shape", args[place] if place < len(args) else None)
        if isinstance(shape, (list, tuple)) and any(isinstance(x, float) for x in shape):
            course.use("whole numbers for the quotients in a shape, as in Python 2")
            shape = [int(x) if isinstance(x, float) else x for x in shape]
            if "shape" in kwargs:
                kwargs["shape"] = shape
            else:
                args = (*args[:place], shape, *args[place + 1 :])
        return function(*args, **kwargs)

    for name, place in _SHAPE_PLACES.items():
        wrap(tf1, name, functools.partial(call, place))


def rename_iterator(call: Any) -> None:
    """Edits `d.iteritems()` and its like, and `batches.next()`."""
    name = getattr(call.func, "attr", "")
    if name in ("iteritems", "iterkeys", "itervalues") and not call.args:
        call.func.attr = name[len("iter") :]
    elif name == "next" and not (call.args or call.keywords):
        call.func, call.args = statements_at(_ADVANCE, call)[0].value, [call.func.value]


def list_views(operation: Any) -> None:
    """Edits `d.values() + [x]`, where the view was a list."""
    for name, other in (("left", operation.right), ("right", operation.left)):
        side = getattr(operation, name)
        method = getattr(getattr(side, "func", None), "attr", "")
        is_added = isinstance(operation.op, ast.Add) and isinstance(other, (ast.List, ast.ListComp))
        if is_added and method in ("keys", "values", "items"):
            unpacked = ast.copy_location(ast.Starred(side, ast.Load()), side)
            setattr(operation, name, ast.copy_location(ast.List([unpacked], ast.Load()), side))
