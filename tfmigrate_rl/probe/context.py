"""TensorFlow under one name for every version, and which code is the project's."""

import contextlib
import functools
import importlib
import inspect
import os
import re
import sys
import traceback
from typing import Any, Callable, Dict, Iterator, List, Optional, Tuple

import tensorflow as tf

__all__ = ["tf", "tf1"]

tf1: Any = getattr(getattr(tf, "compat", None), "v1", tf)

SUPPORT_MODULE = "tf2_support.py"
FRAMEWORKS = ("tensorflow", "tensorflow_core", "keras", "tf_keras")

_root = ""
_PROBE = os.path.dirname(__file__)
_FIRST_LINES = 1200
# An op that fails tells where it was made before it tells why.
_NODE_STACK = re.compile(r"Detected at node .*\n(\s+.*\n)*(Node: .*\n)?")


class Stop(BaseException):
    """Ends a long run. It is no `Exception`, so that the user's handlers let it through."""


def enter_project() -> None:
    global _root
    _root = os.path.join(os.getcwd(), "")
    project_path.cache_clear()


@functools.lru_cache(maxsize=None)
def project_path(filename: str) -> Optional[str]:
    """A file's path within the project, or None for any other file."""
    return filename[len(_root) :] if _root and filename.startswith(_root) else None


def project_root() -> str:
    return _root


def callers() -> Iterator[Any]:
    frame: Any = sys._getframe(1)
    while frame is not None:
        yield frame
        frame = frame.f_back


def is_called_by_project(go_betweens: Tuple[str, ...] = ()) -> bool:
    """Seen through the probe's own wrappers, and through library files of these names."""
    for frame in callers():
        filename = frame.f_code.co_filename
        if not (filename.startswith(_PROBE) or os.path.basename(filename) in go_betweens):
            return bool(project_path(filename))
    return False


# Where each line of the code that AutoGraph generated came from, by generated file.
origins: Dict[str, Dict[int, str]] = {}


def location(filename: str, line: int) -> Optional[str]:
    path = project_path(filename)
    if path is not None:
        return "{}:{}".format(path, line)
    return origins.get(filename, {}).get(line)


def package_of(frame: Any) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]


def defined_at(function: Any) -> Optional[str]:
    """Where a function or method begins, if it is the project's."""
    plain = inspect.unwrap(getattr(function, "__func__", function)) if callable(function) else None
    code = getattr(plain, "__code__", None)
    return location(code.co_filename, code.co_firstlineno) if code else None


def current_line() -> Optional[str]:
    return next(_running_lines(), None)


def current_stack() -> List[str]:
    return list(_running_lines())[::-1]


def _running_lines() -> Iterator[str]:
    """Those of the project's own code, innermost first, added support code aside."""
    found = (location(frame.f_code.co_filename, frame.f_lineno) for frame in callers())
    return (line for line in found if line and SUPPORT_MODULE + ":" not in line)


def describe_error(error: BaseException) -> Dict[str, Any]:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [location(frame.f_code.co_filename, line) for frame, line in frames]
    # AutoGraph raises a new error, and keeps the user's frames only in its metadata.
    translated = getattr(getattr(error, "ag_error_metadata", None), "translated_stack", ())
    lines += [location(frame.filename, frame.lineno) for frame in reversed(translated)]
    missing = getattr(error, "name", None) if isinstance(error, ModuleNotFoundError) else None
    return {
        "type": type(error).__name__,
        "message": _NODE_STACK.sub("", str(error)).replace(_root, "")[:_FIRST_LINES],
        "lines": [line for line in lines if line],
        "missing": missing,
    }


def internal(name: str) -> Any:
    """A module under `tensorflow.python`, or None if this version has none of that name."""
    try:
        return importlib.import_module("tensorflow.python." + name)
    except ImportError:
        return None


BaseSession = internal("client.session").BaseSession


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Have `owner.name(...)` call `wrapper(original, ...)`, if the owner has that attribute."""
    original = getattr(owner, name, None)
    if original is not None:
        setattr(owner, name, wrapping(original, wrapper))


def wrapping(original: Any, wrapper: Callable[..., Any]) -> Any:
    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    # Tells AutoGraph to call it as it is.
    vars(wrapped)["autograph_info__"] = None
    return wrapped


def new_table() -> Any:
    """The added module's counterpart of a new graph, or None if the project has none."""
    added = [module for name, module in list(sys.modules.items()) if name.endswith("tf2_support")]
    return next((each.LayerTable() for each in added if hasattr(each, "LayerTable")), None)


def opened(table: Any) -> Any:
    """An added module from an earlier release may lack the table's `active`."""
    if table is None:
        return contextlib.ExitStack()
    return sys.modules[type(table).__module__]._inside(table.root)


def is_tensor(value: Any) -> bool:
    return isinstance(value, (tf.Tensor, tf.IndexedSlices))


def is_symbolic(value: Any) -> bool:
    """Whether it is a node of a graph, which has a value only in a session."""
    if isinstance(value, tf.IndexedSlices):
        value = value.values
    return isinstance(value, tf.Operation) or (is_tensor(value) and not hasattr(value, "_numpy"))


def as_variable(value: Any) -> Any:
    """The `tf.Variable` that a value is or, in Keras 3, holds. None for anything else."""
    if isinstance(value, tf.Variable):
        return value
    held = getattr(value, "__dict__", {}).get("_value") if not isinstance(value, type) else None
    return held if isinstance(held, tf.Variable) else None


def ancestors(nodes: Any, fed: Any = ()) -> Any:
    """The operations that running these tensors and operations would run."""
    skipped = {tensor.name for tensor in fed}
    waiting = [getattr(node, "op", node) for node in nodes if node.name not in skipped]
    seen = set(waiting)
    while waiting:
        op = waiting.pop()
        inputs = [tensor.op for tensor in op.inputs if tensor.name not in skipped]
        for earlier in inputs + list(op.control_inputs):
            if earlier not in seen:
                seen.add(earlier)
                waiting.append(earlier)
    return seen
