"""Patterns in the syntax of .gitignore, each relative to a folder."""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path


class Patterns:
    def __init__(self, folder: Path, lines: Iterable[str]) -> None:
        """Raises ValueError for a line that is no pattern."""
        import pathspec  # slow to import, and many runs have no patterns

        self._prefix = os.path.join(folder, "")
        try:
            self._spec = pathspec.GitIgnoreSpec.from_lines(lines)
        except re.error as error:
            raise ValueError(error.msg) from error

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
        return self._spec.check_file(text[len(self._prefix) :] + "/" * is_folder).include


def is_pattern(line: str) -> bool:
    try:
        Patterns(Path(), [line])
    except ValueError:
        return False
    return True
