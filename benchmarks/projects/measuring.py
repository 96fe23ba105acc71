"""Run one command on a copy of a checkout, and count the result."""

import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.projects.counting import is_plain, read_tree
from benchmarks.projects.faults import changed_files, faults

_REPOSITORY = Path(__file__).resolve().parents[2]
_DECLINED = re.compile(r"^.+:\d+: TFM\d+ .* \[([\w-]+)\]$", re.MULTILINE)


@dataclass(frozen=True)
class Measured:
    tf1_files: int
    native: int
    """Those of the TF1 files that no longer are."""
    plain: int
    scopes: int
    scopes_left: int
    to_dos: int
    is_whole: bool
    """No TF1 file is left, and the command exited with 0."""
    has_only_to_dos: bool
    refusals: Counter[str]
    faults: list[str]


def measure(
    checkout: Path, copy: Path, command: Sequence[str], timeout: float, *, twice: bool = False
) -> Measured:
    """What the command printed is left beside the copy, in a `.log` file."""
    shutil.copytree(checkout, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    (copy / ".git").mkdir()  # keeps the copy apart from whatever lies around it
    before, log = read_tree(copy), copy.with_name(f"{copy.name}.log")
    code = _run(command, copy, log, timeout)
    printed, after = log.read_text(errors="replace"), read_tree(copy)
    found = [*faults(before, after)]
    if code is None:
        found.append(f"no answer in {timeout:.0f} s")
    elif code not in (0, 1, 2) or re.search(r"^Traceback|of a fault in this tool", printed, re.M):
        found.append("it crashed")
    elif twice:
        _run(command, copy, log.with_suffix(".second.log"), timeout)
        found += (f"{x}: a second run changes it" for x in changed_files(after, read_tree(copy)))

    old = [name for name, each in before.items() if each.is_tf1]
    native = [after[name] for name in old if after[name].tree and not after[name].is_tf1]
    added = [each for name, each in after.items() if name not in before]
    is_clean = not any(each.is_tf1 for each in after.values())
    refusals = Counter(_DECLINED.findall(printed))
    return Measured(
        tf1_files=len(old),
        native=len(native),
        plain=sum(is_plain(each, added) for each in native),
        scopes=sum(each.calls_of("variable_scope") for each in before.values()),
        scopes_left=sum(each.calls_of("variable_scope") for each in after.values()),
        to_dos=refusals["to-do"],
        is_whole=is_clean and code == 0,
        has_only_to_dos=is_clean and code in (0, 1) and refusals.keys() <= {"to-do"},
        refusals=refusals,
        faults=found,
    )


def _run(command: Sequence[str], folder: Path, log: Path, timeout: float) -> int | None:
    environment = {**os.environ, "PYTHONPATH": str(_REPOSITORY), "CUDA_VISIBLE_DEVICES": ""}
    with (
        log.open("wb") as output,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output) as run,
    ):
        try:
            return run.wait(timeout)
        except subprocess.TimeoutExpired:
            run.terminate()  # unlike a kill, this lets the verifier end its own children
            return None
