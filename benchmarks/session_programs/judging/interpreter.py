"""Runs the `main.py` of a folder on one version of TensorFlow."""

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

SERVER = Path(__file__).with_name("fork_server.py")
ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "CUDA_VISIBLE_DEVICES": "",
    "TF_USE_LEGACY_KERAS": "0",
    "OMP_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Answer:
    printed: str
    failure: str = ""


class Interpreter:
    """Its process starts with the first program, and ends when this one closes its input."""

    def __init__(self, python: str) -> None:
        self._python = python
        self._server: subprocess.Popen[str] | None = None

    def run(self, folder: Path, *, eagerly: bool = False, nudged: bool = False) -> Answer:
        with tempfile.TemporaryDirectory() as scratch:  # programs write checkpoints and logs
            copy = Path(shutil.copytree(folder, Path(scratch, "program")))
            status = self._ask({"folder": str(copy), "eagerly": eagerly, "nudged": nudged})
            printed, failure = (copy / "stdout").read_text(), copy / "failure"
            if failure.exists():
                lines = failure.read_text().strip().splitlines()
                # AutoGraph puts a traceback first, and the cause last.
                return Answer(printed, lines[-1 if "in user code" in lines[0] else 0].strip()[:200])
        return Answer(printed, f"ended with wait status {status}" if status else "")

    def close(self) -> None:
        if self._server:
            self._server.communicate()

    def _ask(self, request: dict[str, object]) -> int:
        self._server = self._server or subprocess.Popen(
            [self._python, SERVER],
            env=os.environ | ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        assert self._server.stdin and self._server.stdout
        print(json.dumps(request), file=self._server.stdin, flush=True)
        for line in self._server.stdout:
            if line.startswith("status "):
                return int(line.removeprefix("status "))
        raise RuntimeError(f"{self._python} could not run {SERVER}")
