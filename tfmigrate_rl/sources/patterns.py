"""Patterns in the syntax of .gitignore, each relative to a folder."""

import contextlib
import functools
import os
import re
from collections.abc import Iterable
from pathlib import Path

_END = "\0"


class Patterns:
    def __init__(self, folder: Path, lines: Iterable[str]) -> None:
        """Raises ValueError for a line that is no pattern."""
        import pathspec  # slow to import, and many runs have no patterns

        self._prefix = os.path.join(folder, "")
        try:
            self._spec = pathspec.GitIgnoreSpec.from_lines(map(_of_the_entry_alone, lines))
        except re.error as error:
            raise ValueError(error.msg) from error
        self._is_matched_folder = functools.cache(functools.partial(self.judge, is_folder=True))

    @classmethod
    def of_gitignore(cls, folder: Path) -> "Patterns | None":
        try:
            raw = (folder / ".gitignore").read_bytes()
        except OSError:
            return None
        lines = raw.decode("utf-8-sig", "surrogateescape").splitlines()
        with contextlib.suppress(ValueError):
            return cls(folder, lines)
        # Git passes over a line that it cannot read.
        return cls(folder, filter(is_pattern, lines))

    def judge(self, path: str | Path, *, is_folder: bool = False) -> bool | None:
        """True if the path is matched, False if a `!` takes it back, None if nothing is said."""
        text = os.fspath(path)
        if not text.startswith(self._prefix):
            return None
        kind = "folder" if is_folder else "file"
        return self._spec.check_file(f"{text[len(self._prefix) :]}/{_END}{kind}").include

    def covers(self, file: Path) -> bool:
        """Whether the file is matched, or lies in a folder that is."""
        return bool(self.judge(file)) or any(map(self._is_matched_folder, file.parents))


def is_pattern(line: str) -> bool:
    try:
        Patterns(Path(), [line])
    except ValueError:
        return False
    return True


def _of_the_entry_alone(line: str) -> str:
    """The pattern with a last step that `judge` also gives each path, and that no name has.

    In pathspec a pattern also matches all that lies below a match, so that `!*/` would take back
    every file. In git each folder and file is judged by itself.
    """
    # Names are compared as bytes, whatever the locale makes of them.
    line = os.fsdecode(line.encode("utf-8", "surrogateescape"))
    line = re.sub(r"(?<!\\) +$", "", line)
    negation, body = ("!", line[1:]) if line.startswith("!") else ("", line)
    kind, body = "folder" if body.endswith("/") else "*", body.rstrip("/")
    if not body or line.startswith("#"):
        return ""
    body = f"**/{body}" if "/" not in body else body
    body += "/*" if body.endswith("/**") else ""
    return f"{negation}{body}/{_END}{kind}"
