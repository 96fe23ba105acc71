"""Chooses the interpreters that run the original and the migrated code, and sees what they hold."""

import functools
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tfmigrate_rl.model.errors import SetupError

OLDEST_PYTHON = (3, 6)
INSPECTION_SECONDS = 60

# Builds that provide a package under another distribution name.
DISTRIBUTIONS = {
    "tensorflow": (
        "tensorflow",
        "tensorflow-cpu",
        "tensorflow-gpu",
        "tensorflow-macos",
        "tensorflow-aarch64",
        "tensorflow-rocm",
        "intel-tensorflow",
        "nvidia-tensorflow",
        "tf-nightly",
        "tf-nightly-cpu",
        "tf-nightly-gpu",
    ),
    "tf-keras": ("tf-keras", "tf-keras-nightly"),
    "keras": ("keras", "keras-nightly"),
}
REPORTED = {"tensorflow": "TensorFlow", "tf-keras": "tf-keras", "tf-slim": "tf-slim", "ray": "Ray"}

# Parses on Python 2 as well, so that an interpreter that is too old can say so.
_REPORT_PATHS = (
    "import sys; paths = sys.path = [p for p in sys.path if p]; import json; "
    "print('\\n' + json.dumps([sys.executable, list(sys.version_info[:3]), paths]))"
)
_REPORT_LACKING = (
    "import sys; sys.path = [p for p in sys.path if p]; import importlib.util as u, json; "
    "names = [n for n in sys.argv[1:] if n not in sys.modules and u.find_spec(n) is None]; "
    "print('\\n' + json.dumps(names))"
)
_METADATA_NAME = re.compile(r"(?P<name>[^-]+)(-(?P<version>[^-]+).*)?\.(dist-info|egg-info|egg)")


class InterpreterError(SetupError):
    """An interpreter cannot be used. The message names it, the cause and the remedy."""


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    python_version: tuple[int, ...]
    distributions: Mapping[str, str] = field(hash=False, repr=False)

    def release(self, package: str) -> str | None:
        """The installed version of a package as it spells it, or None."""
        names = DISTRIBUTIONS.get(package, (package,))
        return next(filter(None, map(self.distributions.get, names)), None)

    def version(self, package: str) -> tuple[int, ...] | None:
        """The leading numbers of a package's version, or None if it is not installed."""
        numbers = re.match(r"\d+(\.\d+)*", self.release(package) or "")
        return tuple(map(int, numbers[0].split("."))) if numbers else None

    @property
    def is_tf1(self) -> bool:
        return (self.version("tensorflow") or (2,)) < (2,)

    @property
    def fingerprint(self) -> str:
        """Changes when any package in the environment is installed, removed or upgraded."""
        facts = [str(self.executable), self.python_version, sorted(self.distributions.items())]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    def describe(self) -> str:
        parts = ["Python " + ".".join(map(str, self.python_version))]
        parts += [
            f"{title} {release}"
            for package, title in REPORTED.items()
            if (release := self.release(package))
        ]
        return f"{', '.join(parts)} ({self.executable})"


def choose_target(
    python: str | os.PathLike[str] | None = None, *, runs: bool = True
) -> Interpreter:
    """The interpreter for migrated code: the one given, the active environment's, or our own.

    Unless something `runs` in it, our own may lack TensorFlow, as a commit hook's does.
    """
    if python is None:
        found = _active_environment() or inspect(sys.executable)
        return _with_tensorflow(found, "--python") if runs else found
    target = _with_tensorflow(inspect(python), "--python")
    if target.is_tf1:
        raise InterpreterError(
            f"{python} has TensorFlow {target.release('tensorflow')}, but --python runs the "
            "migrated code and needs TensorFlow 2. Did you mean --baseline-python?"
        )
    return target


def choose_original(python: str | os.PathLike[str] | None, target: Interpreter) -> Interpreter:
    """The interpreter for original code: the one given, the target if it is able, or our own."""
    if python is not None:
        original = _with_tensorflow(inspect(python), "--baseline-python")
        if not _has_keras_2(original):
            raise InterpreterError(
                f"{python} has TensorFlow {original.release('tensorflow')} without tf-keras, so it "
                "cannot run TF1 code. Install tf-keras there, or give --baseline-python an "
                "environment with TensorFlow 1."
            )
        return original
    # The target holds the user's dependencies, which every model needs; few need tf-slim.
    if _has_keras_2(target):
        return target
    return _with_tensorflow(inspect(sys.executable), "--baseline-python")


def inspect(python: str | os.PathLike[str]) -> Interpreter:
    """Look at an interpreter (a path, a command or an environment's folder), importing nothing."""
    given = os.path.expanduser(python)
    if os.path.isdir(given):
        given = os.path.join(given, "bin", "python")
    found = shutil.which(given)
    if found is None:
        cause = "is not executable" if os.path.exists(given) else "was not found"
        raise InterpreterError(f"The Python interpreter {given} {cause}.")
    # Not resolved: a virtual environment's python is a link out of the environment.
    return _inspect(os.path.abspath(found))


@functools.cache
def _inspect(executable: str) -> Interpreter:
    try:
        done = subprocess.run(
            [executable, "-c", _REPORT_PATHS],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=INSPECTION_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InterpreterError(f"{executable} could not be run: {error}") from error
    try:
        real_executable, version, paths = json.loads(done.stdout.splitlines()[-1])
    except (IndexError, TypeError, ValueError):
        said = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise InterpreterError(
            f"{executable} does not work as a Python interpreter: {said}"
        ) from None
    if tuple(version) < OLDEST_PYTHON:
        raise InterpreterError(
            f"{executable} is Python {version[0]}.{version[1]}; verification needs 3.6 or later."
        )
    return Interpreter(Path(real_executable), tuple(version), distributions(paths))


@functools.cache
def lacking(interpreter: Interpreter, packages: frozenset[str]) -> frozenset[str]:
    """Those that it could not import. It imports none of them, and on a failure names none."""
    command = [str(interpreter.executable), "-c", _REPORT_LACKING, *sorted(packages)]
    try:
        printed = subprocess.check_output(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=INSPECTION_SECONDS
        )
        return frozenset(json.loads(printed.splitlines()[-1]))
    except (OSError, subprocess.SubprocessError, IndexError, ValueError):
        return frozenset()


def distributions(import_paths: list[str]) -> dict[str, str]:
    """Names and versions, from the names of metadata folders. The first on the path wins."""
    found: dict[str, str] = {}
    for folder in map(Path, import_paths):
        try:
            entries = [folder, *sorted(folder.iterdir())]
        except OSError:
            entries = [folder]
        for entry in entries:
            if match := _METADATA_NAME.fullmatch(entry.name):
                name = re.sub(r"[_.]+", "-", match["name"]).lower()
                if version := match["version"] or _declared_version(entry):
                    found.setdefault(name, version)
    return found


def _declared_version(egg_info: Path) -> str | None:
    """`setup.py develop` leaves the version out of the folder's name."""
    try:
        text = (egg_info / "PKG-INFO").read_text(errors="replace")
    except OSError:
        return None
    match = re.search(r"^Version: *(\S+)", text, re.MULTILINE)
    return match[1] if match else None


def _active_environment() -> Interpreter | None:
    prefix = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    if not prefix:
        return None
    try:
        active = inspect(prefix)
    except InterpreterError:
        return None
    return active if active.version("tensorflow") and not active.is_tf1 else None


def _with_tensorflow(interpreter: Interpreter, option: str) -> Interpreter:
    if interpreter.version("tensorflow") is None:
        raise InterpreterError(
            f"{interpreter.executable} has no TensorFlow. Install it there, or give {option} "
            "an interpreter that has it."
        )
    return interpreter


def _has_keras_2(interpreter: Interpreter) -> bool:
    """`compat.v1.layers` needs Keras 2, which TensorFlow itself brought until 2.16."""
    tensorflow = interpreter.version("tensorflow")
    return tensorflow is not None and (
        tensorflow < (2, 16) or interpreter.version("tf-keras") is not None
    )
