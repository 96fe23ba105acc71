"""Entries in the cache folder, which any number of runs may read and write at once."""

import contextlib
import hashlib
import os
import tempfile
import time
from pathlib import Path

from tfmigrate_rl.sources.cache_folder import default_folder

KEEP_SECONDS = 30 * 24 * 3600
_SUFFIX = ".entry"
_PACKAGE = Path(__file__).parent.parent


class Store:
    """An entry that is damaged or cannot be written acts as a missing one."""

    def __init__(self, name: str, folder: Path | None = None) -> None:
        self.folder = (folder or default_folder()) / name
        self._pruned = False

    def read(self, key: str) -> bytes | None:
        path = self.folder / f"{key}{_SUFFIX}"
        try:
            checksum, _, value = path.read_bytes().partition(b"\n")
        except OSError:
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return value if checksum == digest(value).encode() else None

    def write(self, key: str, value: bytes) -> None:
        with contextlib.suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self.folder, suffix=_SUFFIX, delete=False) as file:
                file.write(digest(value).encode() + b"\n" + value)
            os.replace(file.name, self.folder / f"{key}{_SUFFIX}")
            self._prune()

    def _prune(self) -> None:
        if self._pruned:
            return
        self._pruned = True
        oldest = time.time() - KEEP_SECONDS
        for path in self.folder.glob(f"*{_SUFFIX}"):
            if path.stat().st_mtime < oldest:
                path.unlink(missing_ok=True)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def code_digest(*packages: str) -> str:
    """Of the code and data in these packages of the tool, or in all of it."""
    found = hashlib.sha256()
    for top in [_PACKAGE / name for name in packages] or [_PACKAGE]:
        for folder, folders, files in os.walk(top):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for path in (Path(folder, name) for name in sorted(files)):
                found.update(os.fsencode(path).removeprefix(os.fsencode(_PACKAGE)))
                found.update(hashlib.sha256(path.read_bytes()).digest())
    return found.hexdigest()
