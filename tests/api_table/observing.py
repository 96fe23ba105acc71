"""Have an interpreter run jobs through `observer.py`, and compare its answers."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

_OBSERVER = Path(__file__).with_name("observer.py")
_NUMBERS = re.compile(r"(.*\w(\d\d)\[[\dx]*\])(\S+)~(\S+)")
# With oneDNN, TF2 takes channels first on a CPU.
_TARGET = {"TF_USE_LEGACY_KERAS": "0", "TF_ENABLE_ONEDNN_OPTS": "1"}
_QUIET = {"TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}


def observe(python: str, jobs: list[dict]) -> list[str]:
    """All in one process, unless a kernel aborts it."""
    answers: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        asked, answered = Path(scratch, "jobs"), Path(scratch, "answers")
        while len(answers) < len(jobs):
            asked.write_text("".join(json.dumps(job) + "\n" for job in jobs[len(answers) :]))
            answered.unlink(missing_ok=True)
            done = subprocess.run(
                [python, _OBSERVER, asked, answered],
                env=os.environ | _QUIET | {"SCRATCH": scratch, **_TARGET},
                cwd=scratch,
                capture_output=True,
            )
            assert answered.exists(), done.stderr.decode()[-3000:]
            answers += map(json.loads, answered.read_text().splitlines())
            answers += [f"raises: exit {done.returncode}"] * (len(answers) < len(jobs))
    return answers


def agree(got: str, wanted: str) -> bool:
    if wanted == "raises" or got.startswith("raises"):
        return wanted == "raises" and got.startswith("raises InvalidArgumentError")
    ours, theirs = got.split(), wanted.split()
    share = 2e-2 if "f16[" in wanted or "b16[" in wanted else 1e-4
    return len(ours) == len(theirs) and all(map(_close, ours, theirs, [share] * len(ours)))


def _close(got: str, wanted: str, share: float) -> bool:
    ours, theirs = _NUMBERS.fullmatch(got), _NUMBERS.fullmatch(wanted)
    if not (ours and theirs):
        # What is zero but for rounding may be exactly zero on the other side.
        one = ours or theirs
        return got == wanted or bool(one and "-" in (got, wanted) and float(one[4]) < 1e-4)
    size, gap = float(theirs[4]), abs(float(ours[3]) - float(theirs[3]))
    is_as_large = abs(float(ours[4]) - size) <= 0.11 * size + share
    return ours[1] == theirs[1] and is_as_large and gap <= share * (size + 0.1)
