"""Has Linux deny a process, and all that it starts, any write outside some folders."""

import contextlib
import ctypes
import os
import struct
import sys
from typing import Any, Iterable

# The same on every machine that TensorFlow runs on.
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
ASK_VERSION, PATH_BENEATH, PR_SET_NO_NEW_PRIVS = 1, 1, 38
WRITE_FILE, TRUNCATE = 1 << 1, 1 << 14
# Removing a file or a folder, making one of any kind, and moving one to another folder.
CHANGE_FOLDER = sum(1 << bit for bit in range(4, 14))
# Version 1 denies every move between folders, and TensorFlow saves a checkpoint by one.
OLDEST_VERSION, FIRST_WITH_TRUNCATE = 2, 3
# `multiprocessing` keeps its semaphores in the first.
DEVICES = ("/dev/shm", "/dev/null", "/dev/zero", "/dev/full", "/dev/ptmx", "/dev/pts")


def is_available() -> bool:
    return _version() >= OLDEST_VERSION


def allow_writes_only_in(folders: Iterable[str]) -> None:
    """Binds this thread and those that it starts, so call it while there is no other."""
    if not is_available():
        return
    to_files = WRITE_FILE | (TRUNCATE if _version() >= FIRST_WITH_TRUNCATE else 0)
    ruleset = _call(CREATE_RULESET, struct.pack("Q", to_files | CHANGE_FOLDER), 8, 0)
    for path in [*folders, *filter(os.path.exists, DEVICES)]:
        rights = to_files | (CHANGE_FOLDER if os.path.isdir(path) else 0)
        descriptor = os.open(path, os.O_PATH)
        _call(ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    ctypes.CDLL(None).prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    _call(RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _version() -> int:
    if sys.platform.startswith("linux"):
        with contextlib.suppress(OSError):
            return _call(CREATE_RULESET, None, 0, ASK_VERSION)
    return 0


def _call(*arguments: Any) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result = int(ctypes.CDLL(None, use_errno=True).syscall(*words))
    if result < 0:
        raise OSError(ctypes.get_errno(), "Landlock: " + os.strerror(ctypes.get_errno()))
    return result
