"""The record of a write in progress, from which a later run finishes it if it was killed.

It is on disk before any other file of the write, and goes last. How far the write came is not
recorded but read off the files, so there is no moment at which the record is wrong.
"""

import contextlib
import hashlib
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from tfmigrate_rl.sources.source import SourceError

_PREFIX, _SUFFIX = ".tfmigrate-", ".journal"


@dataclass(frozen=True)
class Entry:
    path: Path
    old: str | None
    """The digest of what it held, or None for a file that is added."""
    new: str
    old_copy: Path
    new_copy: Path

    @property
    def is_written(self) -> bool:
        return _digest_of(self.path) == self.new

    @property
    def is_waiting(self) -> bool:
        return _digest_of(self.path) == self.old and _digest_of(self.new_copy) == self.new


class Journal:
    def __init__(self, path: Path, records: list[tuple[str, str | None, str]]) -> None:
        self.path, self._records = path, records
        self.entries = []
        for number, (name, old, new) in enumerate(records):
            file = path.parent / name
            # Short enough that the longest name which a file system allows still has a copy.
            copy = f"{path.stem}-{number}-{file.name[-40:]}"
            copies = file.with_name(f"{copy}.old"), file.with_name(f"{copy}.new")
            self.entries.append(Entry(file, old, new, *copies))

    @classmethod
    def of(cls, files: Mapping[Path, bytes], expected: Mapping[Path, bytes | None]) -> "Journal":
        folder = Path(os.path.commonpath([path.parent for path in files]))
        # New files go first, so that no rewritten file ever imports one that is missing.
        records = [
            (str(path.relative_to(folder)), None if old is None else _digest(old), _digest(new))
            for path, new in sorted(files.items(), key=lambda item: expected[item[0]] is not None)
            for old in [expected[path]]
        ]
        return cls(folder / f"{_PREFIX}{os.urandom(4).hex()}{_SUFFIX}", records)

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Write it, and keep other runs from taking it for that of a killed one."""
        with self.path.open("x", encoding="ascii") as file:
            _lock(file)
            json.dump(self._records, file)
            file.flush()
            os.fsync(file.fileno())
            yield

    @property
    def has_begun(self) -> bool:
        """An added file alone does not count once the user has edited or restored the others."""
        written = [entry for entry in self.entries if entry.is_written]
        can_finish = all(entry in written or entry.is_waiting for entry in self.entries)
        return any(can_finish or entry.old is not None for entry in written)

    def conflicts(self) -> list[Entry]:
        """The files that were edited since, and so keep it from being finished."""
        entries = self.entries if self.has_begun else []
        return [entry for entry in entries if not (entry.is_written or entry.is_waiting)]

    def pending(self) -> dict[Path, bytes]:
        """What finishing it would write."""
        entries = self.entries if self.has_begun and not self.conflicts() else []
        return {entry.path: entry.new_copy.read_bytes() for entry in entries if entry.is_waiting}

    def problem(self) -> SourceError | None:
        """What the user must know, if it left files that belong together apart."""
        if conflicts := self.conflicts():
            cause = (
                f"was changed after a rewrite was killed halfway. Hidden `{self.path.stem}-*` "
                f"files hold the old and new versions; choose from them, then delete {self.path}"
            )
            return SourceError(conflicts[0].path, cause)
        cause = "was not reached by a rewrite that was killed halfway; run `rewrite` to finish it"
        return next((SourceError(path, cause) for path in self.pending()), None)

    def discard(self) -> None:
        copies = (copy for entry in self.entries for copy in (entry.old_copy, entry.new_copy))
        for path in (*copies, self.path):
            with contextlib.suppress(OSError):
                path.unlink()


def interrupted(files: Iterable[Path]) -> list[Journal]:
    """The journals that killed runs left of writes to any of these files."""
    files = set(files)
    parents = {path.parent for path in files}
    found = []
    for folder in sorted({folder for parent in parents for folder in (parent, *parent.parents)}):
        with contextlib.suppress(OSError):
            names = [name for name in os.listdir(folder) if name.endswith(_SUFFIX)]
            found += [_read(folder / name) for name in sorted(names) if name.startswith(_PREFIX)]
    return [
        journal
        for journal in filter(None, found)
        if any(entry.path in files for entry in journal.entries)
        or (not journal.entries and journal.path.parent in parents)
    ]


def _read(path: Path) -> Journal | None:
    with path.open(encoding="ascii") as file:
        if not _lock(file):
            return None
        try:
            journal = Journal(path, json.load(file))
        except (ValueError, TypeError):  # killed while writing it, before anything else
            return Journal(path, [])
    # A journal may have come with a checkout, so it has no say outside that checkout's files.
    files = [entry.path.resolve() for entry in journal.entries]
    is_local = all(path.parent in file.parents and ".git" not in file.parts for file in files)
    return journal if is_local else None


def _lock(file: IO[str]) -> bool:
    """False if a living process holds the lock."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB if file.readable() else fcntl.LOCK_EX)
        except OSError as error:  # some network file systems have no locks
            return not isinstance(error, BlockingIOError)
    return True


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _digest_of(path: Path) -> str | None:
    try:
        return _digest(path.read_bytes())
    except OSError:
        return None
