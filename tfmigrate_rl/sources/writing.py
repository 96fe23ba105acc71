"""Write a set of files together, or not at all."""

import contextlib
import os
import shutil
import signal
import stat
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tfmigrate_rl.sources.journal import Entry, Journal
from tfmigrate_rl.sources.source import SourceError

_INTERRUPTS = {signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}


def write_together(files: Mapping[Path, bytes], expected: Mapping[Path, bytes | None]) -> None:
    """Replace `files`, provided that each still holds what `expected` says (None: is absent).

    All that can run out of space happens before the first file is replaced: the new contents
    and a copy of the old ones are both on disk by then, so that going back takes renames only.
    A kill between two renames leaves the journal, from which `finish` completes the write.
    """
    journal = Journal.of(files, expected)
    path = next(iter(files))
    is_settled = True
    try:
        with journal.held():
            for entry in journal.entries:
                path = entry.path
                _write_synced(entry.new_copy, files[path], like=path)
                if (old := expected[path]) is not None:
                    _write_synced(entry.old_copy, old, like=path)
            _sync_folders(journal)
            for path in files:
                _check_untouched(path, expected[path])
            with _uninterrupted():
                is_settled = False
                failure = _swap(journal.entries)
                is_settled = True
            if failure:
                path, error = failure
                raise error
            _sync_folders(journal)
    except OSError as error:
        state = "no file of this change was altered" if is_settled else "run `rewrite` again"
        raise SourceError(path, f"cannot be written: {error.strerror}; {state}") from error
    finally:
        if is_settled:
            journal.discard()


def finish(journal: Journal) -> None:
    """Complete a write that was killed, or clear away one that had not begun."""
    if journal.conflicts() and (problem := journal.problem()):
        raise problem
    try:
        with _uninterrupted():
            for entry in journal.entries if journal.has_begun else ():
                if entry.is_waiting:
                    os.replace(entry.new_copy, entry.path)
    except OSError as error:
        raise SourceError(entry.path, f"cannot be written: {error.strerror}") from error
    _sync_folders(journal)
    journal.discard()


def _swap(entries: Sequence[Entry]) -> tuple[Path, OSError] | None:
    """Gives the file that failed, once the others are back. Raises if they cannot be put back."""
    for count, entry in enumerate(entries):
        try:
            os.replace(entry.new_copy, entry.path)
        except OSError as error:
            for done in reversed(entries[:count]):
                if done.old is None:
                    done.path.unlink()
                else:
                    os.replace(done.old_copy, done.path)
            return entry.path, error
    return None


def _check_untouched(path: Path, expected: bytes | None) -> None:
    if (path.read_bytes() if path.exists() else None) != expected:
        raise SourceError(path, "was edited after it was read, so it is left alone; run again")
    if expected is not None and not path.stat().st_mode & stat.S_IWUSR:
        raise SourceError(path, "is read-only; no file of this change was altered")


def _write_synced(path: Path, content: bytes, like: Path) -> None:
    # A copy of a private file must never be readable by others, not even while it is written.
    mode = 0o600 if like.exists() else 0o666
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if like.exists():
        if hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):
                os.chown(path, like.stat().st_uid, like.stat().st_gid)
        shutil.copymode(like, path)  # after chown, which clears the set-ID bits


def _sync_folders(journal: Journal) -> None:
    """Make the names last through a power cut, on the systems that let a folder be synced."""
    for folder in {journal.path.parent, *(entry.path.parent for entry in journal.entries)}:
        with contextlib.suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: held.append(number))
        for number in _INTERRUPTS
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for received in held:
            signal.raise_signal(received)
