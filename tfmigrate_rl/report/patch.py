"""Unified diffs, byte for byte, in the form that `git apply` and `patch -p1` take."""

import difflib
import io
import os
from collections.abc import Collection
from pathlib import Path

from tfmigrate_rl.model.changes import Plan
from tfmigrate_rl.sources import git
from tfmigrate_rl.sources.discovery import common_folder


def relative(path: Path, start: Path | None = None) -> str:
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def other_start(files: Collection[Path], named: Collection[Path]) -> Path | None:
    """Where to apply the patch if not here: git patches nothing outside its working directory."""
    if all(path.is_relative_to(Path.cwd()) for path in files):
        return None
    folder = common_folder(path.parent for path in (*files, *named))
    return git.repository(folder) or folder


def unified(path: Path, old: bytes | None, new: bytes, start: Path | None = None) -> list[bytes]:
    # Only LF ends a line for git, unlike for `splitlines`.
    before, after = io.BytesIO(old or b"").readlines(), io.BytesIO(new).readlines()
    name = relative(path, start)
    names = b"/dev/null" if old is None else _header_name("a", name), _header_name("b", name)
    return [
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in difflib.diff_bytes(difflib.unified_diff, before, after, *names)
    ]


def shown_lines(plan: Plan, path: Path, new: bytes) -> list[str]:
    """The file's patch as text, for people to read."""
    encoding = plan.sources[path].encoding if path in plan.sources else "utf-8"
    return [
        text.rstrip("\r")
        for index, line in enumerate(unified(path, plan.original(path), new))
        for text in line.decode(encoding if index > 1 else "utf-8", "replace").split("\n")[:-1]
    ]


def _header_name(side: str, path: str) -> bytes:
    name = os.fsencode(f"{side}/{path}")
    if any(byte < 32 or byte in b'"\\' for byte in name):
        return b'"' + b"".join(b"\\%03o" % byte for byte in name) + b'"'
    return name + b"\t" if b" " in name else name
