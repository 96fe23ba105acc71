"""Finds a TensorFlow 1.x among the user's environments, by their metadata. It runs none of them."""

import contextlib
import glob
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from tfmigrate_rl.verify.running.interpreters import OLDEST_PYTHON, Interpreter, distributions

OLDEST_TENSORFLOW = (1, 12)
_CONDA_HOMES = (".conda", "anaconda3", "miniconda3", "miniforge3", "mambaforge", "micromamba")


def offer(projects: Iterable[Path]) -> str | None:
    """One in a project comes first, and then the latest TensorFlow."""
    near = [path for root in projects for depth in ("*", "*/*") for path in _under(root, depth)]
    for prefixes in (near, [*_of_pyenv(), *_of_conda()]):
        if found := [each for prefix in prefixes for each in _with_tf1(prefix)]:
            best = max(found, key=lambda each: each.version("tensorflow") or ())
            return (
                f"found TensorFlow {best.release('tensorflow')}, which is a better baseline than "
                f"compat.v1. To use it, give --baseline-python {shlex.quote(str(best.executable))}"
            )
    return None


def _of_pyenv() -> Iterator[Path]:
    root = Path(os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv"))
    yield from _under(root, "versions/*")
    yield from _under(root, "versions/*/envs/*")


def _of_conda() -> Iterator[Path]:
    home = Path(os.path.expanduser("~"))
    with contextlib.suppress(OSError):
        listed = (home / ".conda" / "environments.txt").read_bytes().splitlines()
        yield from (Path(os.fsdecode(line)) for line in listed if line.startswith(b"/"))
    roots = [home / name for name in _CONDA_HOMES]
    roots += map(Path, filter(None, map(os.environ.get, ("CONDA_PREFIX", "MAMBA_ROOT_PREFIX"))))
    if conda := os.environ.get("CONDA_EXE"):
        roots.append(Path(conda).parent.parent)
    for root in roots:
        yield from (root, *_under(root, "envs/*"))
    for folder in filter(None, os.environ.get("CONDA_ENVS_PATH", "").split(os.pathsep)):
        yield from _under(Path(folder), "*")


def _under(root: Path, pattern: str) -> list[Path]:
    """Folders only. Unlike `Path.glob`, this passes over whatever cannot be read."""
    found = glob.glob(pattern + "/", root_dir=root, include_hidden=True)
    return [root / name for name in sorted(found)]


def _with_tf1(prefix: Path) -> Iterator[Interpreter]:
    python = prefix / "bin" / "python"
    for site in _under(prefix, "lib/python3.*/site-packages") if os.access(python, os.X_OK) else ():
        version = tuple(map(int, re.findall(r"\d+", site.parent.name)))
        found = Interpreter(python, version, distributions([str(site)]))
        is_recent = (found.version("tensorflow") or ()) >= OLDEST_TENSORFLOW
        if found.is_tf1 and is_recent and version >= OLDEST_PYTHON:
            yield found
