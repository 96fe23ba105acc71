"""Unified diffs, byte for byte, in the form that `git apply` and `patch -p1` take."""

import difflib
import io
import os
from pathlib import Path

from tfmigrate_rl.model.changes import Plan


def relative(path: Path) -> str:
    try:
        return Path(os.path.relpath(path)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def unified(path: Path, old: bytes | None, new: bytes) -> list[bytes]:
    # Only LF ends a line for git, unlike for `splitlines`.
    before, after = io.BytesIO(old or b"").readlines(), io.BytesIO(new).readlines()
    names = b"/dev/null" if old is None else _header_name("a", path), _header_name("b", path)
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


def _header_name(side: str, path: Path) -> bytes:
    name = os.fsencode(f"{side}/{relative(path)}")
    if any(byte < 32 or byte in b'"\\' for byte in name):
        return b'"' + b"".join(b"\\%03o" % byte for byte in name) + b'"'
    return name + b"\t" if b" " in name else name
