"""Sends the file calls of Python, TensorFlow and h5py through the job's `Overlay`.

The server wraps them as their modules load, before anything can take a reference. The wrappers do
nothing until a job calls `start`.
"""

import contextlib
import errno
import functools
import glob
import os
import pathlib
import sys
import threading
import types
from typing import Any, Callable, Dict, List, Optional

from . import guard
from .overlay import Overlay, Use

READ, READ_LINK, READ_CHECKPOINT = Use.READ, Use.READ_LINK, Use.READ_CHECKPOINT
REPLACE, UPDATE, REMOVE, MOVE = Use.REPLACE, Use.UPDATE, Use.REMOVE, Use.MOVE
# What each kind of op does with the path that a session feeds to its first input.
FED_OPS = {
    **dict.fromkeys(("Save", "SaveSlices", "SaveV2", "WriteFile"), REPLACE),
    **dict.fromkeys(("Restore", "RestoreSlice", "RestoreV2"), READ_CHECKPOINT),
    "ReadFile": READ,
}

Handler = Callable[..., Any]
_overlay: Optional[Overlay] = None
_thread = threading.local()


def install() -> None:
    """Call it before importing anything but the standard library."""
    guard.AfterImport(_entry_points, _wrap_module).install()
    for name in set(ENTRY_POINTS).intersection(sys.modules):
        _wrap_module(sys.modules[name])
    wrappers = {f.__wrapped__: f for f in [open, *vars(os).values()] if isinstance(f, _Builtin)}
    # These keep references of their own: the first until Python 3.11, and the second from 3.13.
    holders = getattr(pathlib, "_normal_accessor", None), getattr(glob, "_StringGlobber", None)
    for holder in filter(None, holders):
        for name in dir(holder):
            held = getattr(holder, name)
            held = getattr(held, "__wrapped__", held)
            if isinstance(held, types.BuiltinFunctionType) and held in wrappers:
                setattr(holder, name, wrappers[held])


def start(overlay: Overlay) -> None:
    global _overlay
    _overlay = overlay


def _ask(question: Callable[..., Any], *arguments: Any) -> Any:
    """Call a method of the overlay, whose own file calls must see the real files."""
    _thread.is_asking = True
    try:
        return question(_overlay, *arguments)
    finally:
        _thread.is_asking = False


def _is_path(value: Any) -> bool:
    return isinstance(value, (str, bytes, os.PathLike)) and bool(os.fspath(value))


def _divert(value: Any, use: Use) -> Any:
    """A path, a tensor that holds one or a list of these, as the job is to use it."""
    if _is_path(value):
        private = _ask(Overlay.locate, os.fsdecode(value), use)
        if private is None:
            return value
        return os.fsencode(private) if isinstance(value, bytes) else private
    held = _held_by_tensor(value)
    if isinstance(held, (list, tuple)):
        found = [_divert(each, use) for each in held]
        return value if all(a is b for a, b in zip(found, held)) else found
    found = value if held is value else _divert(held, use)
    return value if found is held else found


def _held_by_tensor(value: Any) -> Any:
    if hasattr(value, "_numpy"):
        held = value.numpy()
        return held.tolist() if hasattr(held, "tolist") else held
    if getattr(getattr(value, "op", None), "type", None) == "Const":
        texts = value.op.get_attr("value").string_val
        # A saver's relative one only holds the place of what will be fed.
        if value.shape.ndims == 0 and texts and os.path.isabs(texts[0]):
            return texts[0]
    return value


def _paths(**uses: Any) -> Handler:
    """For a function with these first parameters. Each has a use, or a function that gives it."""

    def call(function: Any, *args: Any, **kwargs: Any) -> Any:
        if any(name.endswith("dir_fd") and kwargs[name] is not None for name in kwargs):
            return function(*args, **kwargs)
        given = dict(zip(uses, args), **kwargs)
        moved: Dict[str, Any] = {}
        for name in (name for name in uses if uses[name] and name in given):
            use = uses[name] if isinstance(uses[name], Use) else uses[name](given)
            private = _divert(given[name], use)
            if private is not given[name]:
                moved[name] = private
        first = [moved.get(name, value) for name, value in zip(uses, args)]
        named = {name: moved.get(name, value) for name, value in kwargs.items()}
        try:
            result = function(*first, *args[len(first) :], **named)
        except OSError as error:
            for field in ("filename", "filename2"):
                for name in (name for name in moved if getattr(error, field) == moved[name]):
                    setattr(error, field, os.fspath(given[name]))
            raise
        for name in moved:
            if uses[name] in (REMOVE, MOVE) and not os.path.lexists(moved[name]):
                _ask(Overlay.forget, os.fsdecode(given[name]))
        return result

    return call


def _by_flags(given: Dict[str, Any]) -> Use:
    flags = given.get("flags", 0)
    if not flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC):
        return READ
    return REPLACE if flags & os.O_TRUNC and not flags & os.O_EXCL else UPDATE


def _by_mode(given: Dict[str, Any]) -> Use:
    mode = os.fsdecode(given.get("mode") or "r")
    return READ if mode == "r" else REPLACE if mode in ("w", "wb", "w+", "wb+") else UPDATE


def _by_h5py_mode(given: Dict[str, Any]) -> Use:
    # Before version 3, a file is by default opened to be added to.
    default = "a" if sys.modules["h5py"].version.version_tuple[0] < 3 else "r"
    return _by_mode({"mode": given.get("mode") or default})


def _open(function: Any, *args: Any, **kwargs: Any) -> Any:
    """Through `os.open`, so that the file's `name` stays as it was given."""
    if len(args) < 8 and kwargs.get("opener") is None:
        kwargs["opener"] = lambda path, flags: os.open(path, flags, 0o666)
    return function(*args, **kwargs)


def _names_in(folder: Any) -> Optional[List[Any]]:
    names = _ask(Overlay.names_in, os.fsdecode(folder)) if _is_path(folder) else None
    return [os.fsencode(n) for n in names] if names and isinstance(folder, bytes) else names


def _list(function: Any, path: Any = ".", *args: Any) -> Any:
    names = _names_in(path)
    return _paths(path=READ)(function, path, *args) if names is None else names


def _scan(function: Any, path: Any = ".") -> Any:
    names = _names_in(path)
    if names is None:
        return _paths(path=READ)(function, path)
    return _Entries([_Entry(path, name) for name in names])


def _remove_empty(function: Any, path: Any, **kwargs: Any) -> Any:
    is_folder = kwargs.get("dir_fd") is None and os.path.isdir(path) and not os.path.islink(path)
    if is_folder and os.listdir(path):
        raise OSError(errno.ENOTEMPTY, os.strerror(errno.ENOTEMPTY), os.fspath(path))
    return _paths(path=REMOVE)(function, path, **kwargs)


def _working_folder(function: Any) -> Any:
    return _ask(Overlay.as_given, function())


def _match(function: Any, pattern: Any, *args: Any) -> Any:
    """TensorFlow's own matching sees only the real files."""
    text = os.fsdecode(pattern)
    if "://" in text or not _ask(Overlay.may_differ, text):
        return function(pattern, *args)
    return sorted(glob.glob(pattern))


def _run_session(
    run: Any, session: Any, fetches: Any, feed_dict: Any = None, *args: Any, **kwargs: Any
) -> Any:
    """A saver is fed its path, and gives it back for the `checkpoint` file and for its caller."""
    feeds = feed_dict if isinstance(feed_dict, dict) else {}
    fed = [key for key, value in feeds.items() if isinstance(value, (str, bytes))]
    uses = _fed_paths(session.graph, fetches) if fed else {}
    moved = {key: _divert(feeds[key], uses[_name(key)]) for key in fed if _name(key) in uses}
    result = run(session, fetches, {**feeds, **moved} if moved else feed_dict, *args, **kwargs)
    given = {os.fsencode(private): os.fsencode(feeds[key]) for key, private in moved.items()}
    return given.get(result, result) if isinstance(result, bytes) else result


def _name(node: Any) -> Any:
    return getattr(node, "name", node)


def _fed_paths(graph: Any, fetches: Any) -> Dict[str, Use]:
    """The tensors from which the file ops that these fetches run make their paths."""
    from ..context import ancestors  # which imports TensorFlow, so not before there is a session

    nodes = []
    for fetch in fetches if isinstance(fetches, (list, tuple)) else [fetches]:
        # A saver fetches plain tensors and ops. The session will judge all else.
        with contextlib.suppress(KeyError, TypeError, ValueError):
            nodes.append(graph.as_graph_element(fetch))
    return {
        tensor.name: FED_OPS[op.type]
        for op in ancestors(nodes)
        if op.type in FED_OPS
        for source in ancestors([op.inputs[0]])
        for tensor in source.outputs
    }


_FILE_SYSTEM: Dict[str, Handler] = {
    "FileExists IsDirectory Stat ReadFileToString CreateBufferedInputStream": _paths(path=READ),
    "BufferedInputStream.__init__": _paths(self=None, filename=READ),
    "WritableFile.__init__": _paths(self=None, filename=_by_mode, mode=None),
    "CreateWritableFile": _paths(filename=_by_mode, mode=None),
    "WriteStringToFile": _paths(path=REPLACE),
    "CreateDir RecursivelyCreateDir": _paths(path=UPDATE),
    "DeleteFile DeleteRecursively": _paths(path=REMOVE),
    "CopyFile": _paths(source=READ, target=UPDATE),
    "RenameFile": _paths(source=MOVE, target=UPDATE),
    "GetChildren": _list,
    "GetMatchingFiles": _match,
}
_EVENTS = {"EventsWriter.__init__": _paths(self=None, prefix=REPLACE)}
_CHECKPOINTS = {"CheckpointReader.__init__": _paths(self=None, prefix=READ_CHECKPOINT)}
_TF = "tensorflow.python."
# By module, under the names of every version. Names that a version lacks are passed over.
ENTRY_POINTS: Dict[str, Dict[str, Handler]] = {
    "builtins": {"open": _open},
    "io": {"open": _open},
    "os": {
        "open": _paths(path=_by_flags, flags=None),
        "stat access chdir statvfs listxattr getxattr": _paths(path=READ),
        "lstat readlink": _paths(path=READ_LINK),
        "mkdir mkfifo truncate chmod chown utime setxattr removexattr": _paths(path=UPDATE),
        "remove unlink": _paths(path=REMOVE),
        "rename replace": _paths(src=MOVE, dst=UPDATE),
        "link": _paths(src=UPDATE, dst=UPDATE),
        "symlink": _paths(src=None, dst=UPDATE),
        "rmdir": _remove_empty,
        "listdir": _list,
        "scandir": _scan,
        "getcwd": _working_folder,
    },
    "shutil": {"rmtree": _paths(path=REMOVE)},
    "h5py._hl.files": {"File.__init__": _paths(self=None, name=_by_h5py_mode, mode=None)},
    _TF + "pywrap_tensorflow_internal": {
        **_FILE_SYSTEM,
        **_EVENTS,
        **_CHECKPOINTS,
        "PyRecordWriter_New": _paths(path=REPLACE),
        "PyRecordReader_New": _paths(path=READ),
    },
    _TF + "_pywrap_file_io": _FILE_SYSTEM,
    _TF + "lib.io._pywrap_file_io": _FILE_SYSTEM,
    _TF + "_pywrap_events_writer": _EVENTS,
    _TF + "client._pywrap_events_writer": _EVENTS,
    _TF + "_pywrap_checkpoint_reader": _CHECKPOINTS,
    _TF + "util._pywrap_checkpoint_reader": _CHECKPOINTS,
    _TF + "lib.io._pywrap_record_io": {
        "RecordWriter.__init__": _paths(self=None, path=REPLACE),
        "RecordIterator.__init__": _paths(self=None, path=READ),
    },
    _TF + "client.session": {"BaseSession.run": _run_session},
    _TF + "ops.gen_io_ops": {
        "save_v2 SaveV2": _paths(prefix=REPLACE),
        "restore_v2 RestoreV2": _paths(prefix=READ_CHECKPOINT),
        "merge_v2_checkpoints MergeV2Checkpoints": _paths(
            checkpoint_prefixes=REPLACE, destination_prefix=REPLACE
        ),
        "write_file WriteFile": _paths(filename=REPLACE),
        "read_file ReadFile": _paths(filename=READ),
    },
    _TF + "ops.gen_summary_ops": {
        "create_summary_file_writer CreateSummaryFileWriter": _paths(writer=None, logdir=UPDATE)
    },
    _TF + "saved_model.pywrap_saved_model": {"Save": _paths(export_dir=UPDATE)},
    _TF + "saved_model.fingerprinting_utils": {"write_fingerprint": _paths(export_dir=UPDATE)},
}


def _entry_points(module_name: str) -> Dict[str, Handler]:
    return ENTRY_POINTS.get(module_name.replace("tensorflow_core.", "tensorflow."), {})


def _wrap_module(module: types.ModuleType) -> None:
    for paths, handler in _entry_points(module.__name__).items():
        for class_name, _, name in (path.rpartition(".") for path in paths.split()):
            owner = vars(module).get(class_name) if class_name else module
            if owner is not None and name in vars(owner):
                original = getattr(owner, name)
                wrapper = _diverting(original, handler)
                if owner is module and isinstance(original, types.BuiltinFunctionType):
                    wrapper = _Builtin(wrapper, original, module.__name__)
                setattr(owner, name, wrapper)


def _diverting(original: Any, handler: Handler) -> Any:
    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if _overlay is None or getattr(_thread, "is_asking", False):
            return original(*args, **kwargs)
        return handler(original, *args, **kwargs)

    # Tells AutoGraph to call it as it is.
    vars(wrapper)["autograph_info__"] = None
    return wrapper


class _Builtin:
    """Stands for a built-in function, which becomes no method when a class holds it."""

    def __init__(self, wrapper: Any, original: Any, module: str) -> None:
        functools.update_wrapper(self, wrapper)
        self.__wrapped__, self.__module__, self._wrapper = original, module, wrapper
        for name in ("dir_fd", "fd", "follow_symlinks", "effective_ids"):
            able = getattr(os, "supports_" + name)
            able.update([self] if original in able else [])

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._wrapper(*args, **kwargs)

    def __reduce__(self) -> str:
        return str(self.__wrapped__.__name__)


class _Entry:
    """An `os.DirEntry`, which Python code cannot make."""

    def __init__(self, folder: Any, name: Any) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> Any:
        return self.path

    def is_symlink(self) -> bool:
        return os.path.islink(self.path)

    def is_junction(self) -> bool:
        return False

    def is_dir(self, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self.path) and (follow_symlinks or not self.is_symlink())

    def is_file(self, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self.path) and (follow_symlinks or not self.is_symlink())

    def stat(self, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path) if follow_symlinks else os.lstat(self.path)


class _Entries:
    """What `os.scandir` returns."""

    def __init__(self, entries: List[_Entry]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> "_Entries":
        return self

    def __next__(self) -> _Entry:
        return next(self._entries)

    def close(self, *_: object) -> None:
        self._entries = iter([])

    __enter__, __exit__ = __iter__, close
