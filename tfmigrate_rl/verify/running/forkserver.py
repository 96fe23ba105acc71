"""The tool's end of one fork server (`probe/process/server.py`)."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

PROBE = Path(__file__).resolve().parents[2] / "probe"
STARTUP_SECONDS = 300
SHUTDOWN_SECONDS = 5

# The probe is loaded under a name of its own: the interpreter need not hold this tool, and
# putting the probe's folder on the path would let its modules shadow the user's.
_BOOTSTRAP = """
import sys
sys.path[:] = [path for path in sys.path if path]
import importlib, importlib.util, json
spec = importlib.util.spec_from_file_location("tfmigrate_probe", sys.argv[1])
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
settings = json.loads(sys.argv[2])
del sys.argv[1:]
importlib.import_module("tfmigrate_probe.process.server").main(settings)
"""


class ServerLost(Exception):
    """The server did not start, or died."""


class ForkServer:
    """Starts at once and in the background. Safe to use from several threads."""

    def __init__(
        self, python: Path, env: Mapping[str, str], preload: Sequence[str], home: Path
    ) -> None:
        self._lock = threading.Lock()
        self._ids = itertools.count()
        self._waiting: dict[int, Future[dict[str, Any]]] = {}
        self._running: dict[int, int] = {}
        self._started: Future[str | None] = Future()
        self._stopped = False
        self._python = python
        log, log_path = tempfile.mkstemp(prefix="server-", dir=home)
        self._log = Path(log_path)
        their_requests, self._requests = os.pipe()
        replies, their_replies = os.pipe()
        settings = {
            "requests": their_requests,
            "replies": their_replies,
            "preload": list(preload),
            "parent": os.getpid(),
        }
        try:
            self._process = subprocess.Popen(
                [python, "-c", _BOOTSTRAP, PROBE / "__init__.py", json.dumps(settings)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=(their_requests, their_replies),
                cwd=home,
                env=env,
                # Out of reach of Ctrl-C, so that it lives to clear up its jobs.
                start_new_session=True,
            )
        except OSError as error:
            os.close(self._requests)
            os.close(replies)
            raise ServerLost(f"{python} could not be started: {error}") from error
        finally:
            for descriptor in (log, their_requests, their_replies):
                os.close(descriptor)
        self._reader = threading.Thread(target=self._read, args=(replies,), daemon=True)
        self._reader.start()

    @property
    def died(self) -> bool:
        """It started and then stopped, so another is worth starting."""
        return self._stopped and self._started.done() and self._started.exception() is None

    def fork_hazard(self, patience: float = STARTUP_SECONDS) -> str | None:
        """Wait until the imports are done, and say why forking is unsafe, if it is.

        A caller whose `patience` ends first gets a `TimeoutError`, and the server goes on.
        """
        if patience < STARTUP_SECONDS and not wait([self._started], patience).done:
            raise TimeoutError
        try:
            return self._started.result(STARTUP_SECONDS)
        except TimeoutError:
            self.close()
            raise ServerLost(f"{self._python} did not start in {STARTUP_SECONDS} s") from None

    def run(self, request: Mapping[str, object]) -> dict[str, Any]:
        """Run a job to its end, and return the server's account of that end."""
        ending: Future[dict[str, Any]] = Future()
        with self._lock:
            if self._stopped:
                raise self._lost()
            number = next(self._ids)
            self._waiting[number] = ending
            # If the pipe is broken, the reader is about to fail everything that waits.
            with contextlib.suppress(BrokenPipeError):
                os.write(self._requests, json.dumps({**request, "id": number}).encode() + b"\n")
        return ending.result()

    def close(self) -> None:
        self._stop_requests()
        if self._started.done():
            self._reader.join(SHUTDOWN_SECONDS)
        if self._reader.is_alive():
            _kill_group(self._process.pid)
            self._reader.join()

    def _stop_requests(self) -> None:
        with self._lock:
            if not self._stopped:
                self._stopped = True
                os.close(self._requests)

    def _read(self, replies: int) -> None:
        with open(replies, "rb") as lines:
            for line in lines:
                reply = json.loads(line)
                if "hazard" in reply:
                    self._started.set_result(reply["hazard"])
                elif "pid" in reply:
                    self._running[reply["id"]] = reply["pid"]
                else:
                    del self._running[reply["id"]]
                    self._waiting.pop(reply["id"]).set_result(reply)
        self._stop_requests()
        for pid in self._running.values():
            _kill_group(pid)
        self._process.wait()
        if not self._started.done():
            self._started.set_exception(self._lost())
        for ending in self._waiting.values():
            ending.set_exception(self._lost())

    def _lost(self) -> ServerLost:
        try:
            said = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        except OSError:
            said = ""
        message = f"{self._python} stopped with status {self._process.poll()}"
        return ServerLost(f"{message}: {said}" if said else message)


def _kill_group(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
