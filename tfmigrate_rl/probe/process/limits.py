"""Bounds what a job may use, and finds and ends the processes that it starts."""

import contextlib
import ctypes
import os
import resource
import signal
import subprocess
import sys
from typing import Dict, Iterable, List, NamedTuple, Optional

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
MAX_FILE_BYTES = 2 << 30
IS_LINUX = sys.platform.startswith("linux")


class Process(NamedTuple):
    parent: int
    resident_bytes: int
    # The CPU time that it has used, where the system tells that cheaply.
    ticks: Optional[int]


def confine() -> None:
    """Set up a job's own process. The server watches its time, memory and output."""
    os.setsid()
    adopt_orphans()
    _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
    # If memory runs out between two looks, the kernel should pick this process.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
        file.write("1000")


def adopt_orphans() -> None:
    """Keep daemons in this process's family, where they can be found."""
    _prctl(PR_SET_CHILD_SUBREAPER, 1)


def family(root: int) -> Dict[int, Process]:
    """A process and all its descendants."""
    if not os.path.exists("/proc/self/task/{}/children".format(os.getpid())):
        return _family_in(_all_processes(), root)
    found, waiting = {}, [root]
    while waiting:
        pid = waiting.pop()
        with contextlib.suppress(OSError, IndexError):
            found[pid] = _read_process(pid)
            waiting += _children(pid)
    return found


def kill(pids: Iterable[int]) -> None:
    for pid in pids:
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGKILL)


def _children(pid: int) -> List[int]:
    children: List[int] = []
    for thread in os.listdir("/proc/{}/task".format(pid)):
        path = "/proc/{}/task/{}/children".format(pid, thread)
        with contextlib.suppress(OSError), open(path) as file:
            children += map(int, file.read().split())
    return children


def _read_process(pid: int) -> Process:
    with open("/proc/{}/stat".format(pid), "rb") as file:
        fields = file.read().rpartition(b")")[2].split()
    ticks = int(fields[11]) + int(fields[12])
    return Process(int(fields[1]), int(fields[21]) * resource.getpagesize(), ticks)


def _all_processes() -> Dict[int, Process]:
    found = {}
    if IS_LINUX:
        for name in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError, IndexError):
                found[int(name)] = _read_process(int(name))
        return found
    command = ["ps", "-A", "-o", "pid=,ppid=,rss="]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as listing:
        for line in listing.communicate()[0].splitlines():
            pid, parent, kilobytes = map(int, line.split())
            if pid != listing.pid:
                found[pid] = Process(parent, kilobytes * 1024, None)
    return found


def _family_in(processes: Dict[int, Process], root: int) -> Dict[int, Process]:
    members = [root] if root in processes else []
    for member in members:
        members += [pid for pid, process in processes.items() if process.parent == member]
    return {pid: processes[pid] for pid in members}


def _lower(which: int, value: int) -> None:
    soft, hard = resource.getrlimit(which)
    if soft == resource.RLIM_INFINITY or value < soft:
        resource.setrlimit(which, (value, hard))


def _prctl(option: int, value: int) -> None:
    if IS_LINUX:
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))
