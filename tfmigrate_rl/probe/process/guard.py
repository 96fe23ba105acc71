"""Refuses the network, remote file systems and Ray clusters to the code under verification.

It prevents accidents and is no sandbox. Python subprocesses load this file by itself, so it
imports nothing from the probe.
"""

import ctypes
import errno
import functools
import os
import re
import socket
import struct
import sys
import types
from typing import Any, Callable, Optional

CLUSTER = "starting or joining a Ray cluster"
TRAINER = "building an RLlib Trainer or Algorithm, which starts a Ray cluster"
# Under Ray's old and new module names. Names that a version lacks are passed over.
RAY_ENTRY_POINTS = {
    "ray": {"init": CLUSTER},
    "ray.worker": {"init": CLUSTER, "connect": CLUSTER},
    "ray._private.worker": {"init": CLUSTER, "connect": CLUSTER},
    "ray.node": {"Node.__init__": CLUSTER},
    "ray._private.node": {"Node.__init__": CLUSTER},
    "ray.services": {"start_ray_process": CLUSTER},
    "ray._private.services": {"start_ray_process": CLUSTER},
    "ray.client_builder": {"ClientBuilder.connect": CLUSTER},
    "ray.util.client_connect": {"connect": CLUSTER},
    "ray.tune.tune": {"run": CLUSTER, "run_experiments": CLUSTER},
    "ray.tune.tuner": {"Tuner.__init__": CLUSTER},
    "ray.rllib.agents.agent": {"Agent.__init__": TRAINER},
    "ray.rllib.agents.trainer": {"Trainer.__init__": TRAINER},
    "ray.rllib.algorithms.algorithm": {"Algorithm.__init__": TRAINER},
}

FILE_IO_MODULES = ("tensorflow.python.lib.io.file_io", "tensorflow_core.python.lib.io.file_io")
REMOTE_PATH = re.compile(r"(?!file:|ram:)[a-z][a-z0-9+]*://")
LOOKUPS = ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr", "getnameinfo")

# For the kernel filter, by machine: its audit code and its number for socket(2).
SOCKET_CALL = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2

Change = Callable[[types.ModuleType], None]


class Refused(PermissionError):
    """Raised in place of what the guard does not allow."""


def install() -> None:
    """Guard this process. Call it before importing anything but the standard library."""
    _guard_sockets()
    AfterImport(RAY_ENTRY_POINTS.__contains__, _guard_ray).install()
    AfterImport(FILE_IO_MODULES.__contains__, _guard_file_io).install()


def block_native_sockets() -> bool:
    """Have Linux deny internet sockets to native code and every subprocess. Says if it could."""
    machine = os.uname().machine
    if not sys.platform.startswith("linux") or machine not in SOCKET_CALL:
        return False
    architecture, socket_call = SOCKET_CALL[machine]
    load, if_equal, answer = 0x20, 0x15, 0x06
    # Operation, steps to skip if true, steps to skip if false, operand.
    steps = [
        (load, 0, 0, 4),  # the architecture
        (if_equal, 0, 6, architecture),
        (load, 0, 0, 0),  # the system call
        (if_equal, 0, 4, socket_call),
        (load, 0, 0, 16),  # its first argument, the address family
        (if_equal, 1, 0, socket.AF_INET),
        (if_equal, 0, 1, socket.AF_INET6),
        (answer, 0, 0, 0x00050000 | errno.EACCES),
        (answer, 0, 0, 0x7FFF0000),  # allow
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    prctl = ctypes.CDLL(None).prctl
    prctl.argtypes = [ctypes.c_int] + [ctypes.c_ulong] * 4
    return bool(
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
        and prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program), 0, 0) == 0
    )


def refusal(action: str) -> Refused:
    return Refused("verification does not allow " + action)


def _guard_sockets() -> None:
    create = socket.socket.__init__

    def guarded_create(self: socket.socket, family: int = -1, *args: Any, **kwargs: Any) -> None:
        adopts = (args[2] if len(args) > 2 else kwargs.get("fileno")) is not None
        if family != socket.AF_UNIX and not adopts:
            raise refusal("network connections")
        create(self, family, *args, **kwargs)

    def guarded_lookup(host: object = None, *args: Any, **kwargs: Any) -> None:
        raise refusal("network connections (to {})".format(host))

    socket_class: Any = socket.socket
    socket_class.__init__ = guarded_create
    for name in LOOKUPS:
        setattr(socket, name, guarded_lookup)
    # Logging set-ups ask for this, and the real one sends a DNS query.
    socket.getfqdn = lambda name="": name or socket.gethostname()


def _guard_ray(module: types.ModuleType) -> None:
    for path, action in RAY_ENTRY_POINTS[module.__name__].items():
        class_name, _, name = path.rpartition(".")
        owner = vars(module).get(class_name) if class_name else module
        if owner is not None and name in vars(owner):
            setattr(owner, name, _refusing(vars(owner)[name], action))


def _refusing(original: Any, action: str) -> Callable[..., None]:
    @functools.wraps(original)
    def refuse(*args: Any, **kwargs: Any) -> None:
        raise refusal(action)

    vars(refuse)["refuses"] = action
    return refuse


def _guard_file_io(module: types.ModuleType) -> None:
    """TensorFlow opens remote paths in native code, and retries for minutes when it cannot."""
    for name, value in list(vars(module).items()):
        if isinstance(value, types.FunctionType) and value.__module__ == module.__name__:
            setattr(module, name, _local_only(value))
    module.FileIO.__init__ = _local_only(module.FileIO.__init__)


def _local_only(function: Any) -> Any:
    names = function.__code__.co_varnames[: function.__code__.co_argcount]

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        for name, value in list(zip(names, args)) + list(kwargs.items()):
            if "content" not in name:
                for path in value if isinstance(value, (list, tuple)) else [value]:
                    _check_path(path)
        return function(*args, **kwargs)

    # `join` only builds a string.
    return function if function.__name__ == "join" else checked


def _check_path(path: Any) -> None:
    if isinstance(path, (str, bytes, os.PathLike)) and REMOTE_PATH.match(os.fsdecode(path)):
        raise refusal("remote files ({})".format(os.fsdecode(path)))


class AfterImport:
    """Changes a module once its body has run, before anything can take a reference from it."""

    def __init__(self, is_wanted: Callable[[str], object], change: Change) -> None:
        self._is_wanted = is_wanted
        self._change = change

    def install(self) -> None:
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec = find_spec_after(self, name, path, target) if self._is_wanted(name) else None
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _ChangingLoader(spec.loader, self._change)
        return spec


class _ChangingLoader:
    def __init__(self, loader: Any, change: Change) -> None:
        self._loader = loader
        self._change = change

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: types.ModuleType) -> None:
        self._loader.exec_module(module)
        self._change(module)


def find_spec_after(finder: Any, name: str, path: Any, target: Any) -> Optional[Any]:
    """What the import system would find if `finder` and those before it were not there."""
    for later in sys.meta_path[sys.meta_path.index(finder) + 1 :]:
        spec = later.find_spec(name, path, target) if hasattr(later, "find_spec") else None
        if spec is not None:
            return spec
    return None
