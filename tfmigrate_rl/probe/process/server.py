"""A fork server: imports TensorFlow once, then forks and supervises a process for each job.

Requests and replies are lines of JSON on two pipes. When the request pipe closes, as it does
however the tool ends, the server ends every process below it and exits.
"""

import contextlib
import gc
import json
import os
import select
import signal
import sys
import threading
import time
import traceback
from typing import Any, Dict, List, Optional

from . import diversion, forked, guard, limits

POLL_SECONDS = 0.05


class Job:
    def __init__(self, request: Dict[str, Any]) -> None:
        self.request = request
        self.deadline = time.monotonic() + request["seconds"]
        self.exceeded: Optional[str] = None
        self._ticks: List[Optional[int]] = []
        self._worked_at = time.monotonic()

    def limit_exceeded(self, pid: int, inherited_bytes: int) -> Optional[str]:
        if time.monotonic() > self.deadline:
            return "timeout"
        # Every fork counts the server's pages as its own, though they exist only once.
        members = limits.family(pid).values()
        used = sum(max(0, process.resident_bytes - inherited_bytes) for process in members)
        if used > self.request["memory_bytes"]:
            return "memory"
        ticks = [process.ticks for process in members]
        if ticks != self._ticks or None in ticks:
            self._ticks, self._worked_at = ticks, time.monotonic()
        if time.monotonic() - self._worked_at > self.request["idle_seconds"]:
            return "stuck"
        return "output" if self.flooded() else None

    def flooded(self) -> bool:
        printed = 0
        for stream in ("stdout", "stderr"):
            with contextlib.suppress(OSError):
                printed += os.path.getsize(os.path.join(self.request["folder"], stream))
        return bool(printed > self.request["output_bytes"])


class Server:
    def __init__(self, requests: int, replies: int) -> None:
        self.requests = requests
        self.replies = replies
        self.jobs: Dict[int, Job] = {}
        self.resident_bytes = limits.family(os.getpid())[os.getpid()].resident_bytes
        # Signals write to this pipe, so that a job's end is seen at once.
        self.wake, self.waker = os.pipe()
        os.set_blocking(self.waker, False)
        signal.set_wakeup_fd(self.waker)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for ending in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, lambda *_: sys.exit(1))

    def reply(self, **message: Any) -> None:
        os.write(self.replies, json.dumps(message).encode() + b"\n")

    def serve(self) -> None:
        unread = b""
        while True:
            timeout = POLL_SECONDS if self.jobs else None
            ready = select.select([self.requests, self.wake], [], [], timeout)[0]
            if self.wake in ready:
                os.read(self.wake, 4096)
            if self.requests in ready:
                received = os.read(self.requests, 1 << 16)
                if not received:
                    return
                *lines, unread = (unread + received).split(b"\n")
                for line in lines:
                    self.start(json.loads(line.decode()))
            self.supervise()

    def start(self, request: Dict[str, Any]) -> None:
        pid = os.fork()
        if pid == 0:
            try:
                signal.set_wakeup_fd(-1)
                for handled in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP):
                    signal.signal(handled, signal.SIG_DFL)
                for descriptor in (self.requests, self.replies, self.wake, self.waker):
                    os.close(descriptor)
                forked.run(request)
            finally:
                os._exit(0)
        self.jobs[pid] = Job(request)
        self.reply(id=request["id"], pid=pid)

    def supervise(self) -> None:
        for pid, job in list(self.jobs.items()):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                del self.jobs[pid]
                with contextlib.suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)
                self.end_strays()
                self.reply(
                    id=job.request["id"],
                    status=-os.WTERMSIG(status) if os.WIFSIGNALED(status) else status >> 8,
                    exceeded=job.exceeded or ("output" if job.flooded() else None),
                )
            elif job.exceeded is None:
                job.exceeded = job.limit_exceeded(pid, self.resident_bytes)
                if job.exceeded:
                    limits.kill(limits.family(pid))

    def end_strays(self) -> None:
        """End what finished jobs left behind, which the kernel has made this process's children."""
        own = os.getpid()
        while True:
            strays = [
                pid
                for pid, process in limits.family(own).items()
                if process.parent == own and pid not in self.jobs
            ]
            if not strays:
                return
            for pid in strays:
                limits.kill(limits.family(pid))
                with contextlib.suppress(OSError):
                    os.waitpid(pid, 0)

    def end_all(self) -> None:
        self.jobs.clear()
        self.end_strays()


def fork_hazard() -> Optional[str]:
    """Why a fork of this process might hang: its threads would be missing in the child."""
    if threading.active_count() > 1:
        return "an import started a thread"
    context = getattr(sys.modules.get("tensorflow.python.eager.context"), "_context", None)
    if getattr(context, "_context_handle", None) is not None:
        return "an import started TensorFlow's runtime"
    return None


def preload(names: Any, parent: int) -> Optional[str]:
    """Import the modules, and say why forking is now unsafe, if it is."""
    done = threading.Event()

    def exit_with_parent() -> None:
        while not done.wait(0.2):
            if os.getppid() != parent:
                os.killpg(0, signal.SIGKILL)

    watcher = threading.Thread(target=exit_with_parent)
    watcher.start()
    # Collecting while importing finds little, and takes a tenth of the time.
    gc.disable()
    try:
        forked.import_installed(names)
    except BaseException:
        traceback.print_exc()
        return "an import failed"
    finally:
        done.set()
        watcher.join()
        # Otherwise each child's first full collection copies every page of the server.
        getattr(gc, "freeze", gc.collect)()
        gc.enable()
    return fork_hazard()


def main(settings: Dict[str, Any]) -> None:
    for pipe in ("requests", "replies"):
        os.set_inheritable(settings[pipe], False)
    guard.block_native_sockets()
    guard.install()
    diversion.install()
    limits.adopt_orphans()
    hazard = preload(settings["preload"], settings["parent"])
    sys.stdout.flush()
    sys.stderr.flush()
    server = Server(settings["requests"], settings["replies"])
    try:
        server.reply(hazard=hazard)
        server.serve()
    except (BrokenPipeError, SystemExit):
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        server.end_all()
        # TensorFlow's exit handlers take a second, and there is nothing to save.
        os._exit(0)
