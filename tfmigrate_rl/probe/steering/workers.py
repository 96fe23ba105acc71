"""Ends a script whose worker process has failed, where it would wait for that one for ever."""

import json
import multiprocessing.process
import os
import signal
from typing import Any, Dict

from ..context import describe_error, wrap


class WorkerFailed(BaseException):
    """No `Exception`, so that no handler takes the wait for the fault."""

    def __init__(self, error: Dict[str, Any]) -> None:
        super().__init__(error["message"])
        self.error = error


def install(out_dir: str) -> None:
    script, note = os.getpid(), os.path.join(out_dir, "worker.json")

    def run(work: Any, process: Any) -> None:
        try:
            work(process)
        except (EOFError, BrokenPipeError):
            raise  # the script has finished with it
        except Exception as error:
            with open("{}.{}".format(note, os.getpid()), "w") as file:
                json.dump(dict(describe_error(error), in_worker=True), file)
            os.replace(file.name, note)
            os.kill(script, signal.SIGUSR1)
            raise

    def fail(*_: Any) -> None:
        ignore_failures()
        with open(note) as file:
            raise WorkerFailed(json.load(file))

    signal.signal(signal.SIGUSR1, fail)
    wrap(multiprocessing.process.BaseProcess, "run", run)


def ignore_failures() -> None:
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
