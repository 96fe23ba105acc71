"""Write a set of files together, or not at all."""

import contextlib
import os
import shutil
import signal
import stat
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from tfmigrate_rl.sources.source import SourceError

_INTERRUPTS = {signal.SIGINT, signal.SIGTERM}


def write_together(files: Mapping[Path, bytes], expected: Mapping[Path, bytes | None]) -> None:
    """Replace `files`, provided that each still holds what `expected` says (None: is absent).

    All that can run out of space happens before the first file is replaced: the new contents
    and a copy of the old ones are both on disk by then, so that going back takes renames only.
    """
    fresh: dict[Path, Path] = {}
    kept: dict[Path, Path] = {}
    path = next(iter(files))
    try:
        for path, content in files.items():
            fresh[path] = _beside(path, "new")
            _write_synced(fresh[path], content, like=path)
            if (old := expected[path]) is not None:
                kept[path] = _beside(path, "old")
                _write_synced(kept[path], old, like=path)
        for path in files:
            _check_untouched(path, expected[path])
        with _uninterrupted():
            _swap(fresh, kept)
    except OSError as error:
        cause = f"cannot be written: {error.strerror}; no file of this change was altered"
        raise SourceError(path, cause) from error
    finally:
        for temporary in (*fresh.values(), *kept.values()):
            with contextlib.suppress(OSError):
                temporary.unlink()


def _swap(fresh: Mapping[Path, Path], kept: Mapping[Path, Path]) -> None:
    done: list[Path] = []
    try:
        # New files go first, so that no rewritten file ever imports one that is missing.
        for path in sorted(fresh, key=kept.__contains__):
            os.replace(fresh[path], path)
            done.append(path)
    except OSError:
        for path in done:
            if path in kept:
                os.replace(kept[path], path)
            else:
                path.unlink()
        raise


def _check_untouched(path: Path, expected: bytes | None) -> None:
    if (path.read_bytes() if path.exists() else None) != expected:
        raise SourceError(path, "was edited after it was read, so it is left alone; run again")
    if expected is not None and not path.stat().st_mode & stat.S_IWUSR:
        raise SourceError(path, "is read-only; no file of this change was altered")


def _beside(path: Path, role: str) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.tfmigrate-{role}")


def _write_synced(path: Path, content: bytes, like: Path) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if like.exists():
        shutil.copymode(like, path)
        if hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):
                os.chown(path, like.stat().st_uid, like.stat().st_gid)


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
