"""Remembers verdicts by the content of all that they depend on."""

import contextlib
import functools
import hashlib
import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any

from tfmigrate_rl.sources.cache_folder import default_folder

KEEP_SECONDS = 30 * 24 * 3600
VERIFIER_PACKAGES = ("verify", "probe")


class VerdictCache:
    """A store of JSON values. One that is damaged or cannot be written acts as an empty one."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or default_folder()) / "verdicts"
        self._pruned = False

    def key(self, *parts: object) -> str:
        """A key for these JSON values, which also changes with the verifier's own code."""
        text = json.dumps([_verifier_digest(), *parts], sort_keys=True, default=os.fspath)
        return hashlib.sha256(text.encode()).hexdigest()

    def get(self, key: str) -> Any:
        """The value stored under the key, or None."""
        path = self.folder / f"{key}.json"
        try:
            value = json.loads(path.read_bytes())
        except (OSError, ValueError):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return value

    def put(self, key: str, value: object) -> None:
        text = json.dumps(value)
        with contextlib.suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(
                "w", dir=self.folder, suffix=".partial", delete=False
            ) as file:
                file.write(text)
            os.replace(file.name, self.folder / f"{key}.json")
            self._prune()

    def _prune(self) -> None:
        if self._pruned:
            return
        self._pruned = True
        oldest = time.time() - KEEP_SECONDS
        for path in self.folder.iterdir():
            if path.suffix in (".json", ".partial") and path.stat().st_mtime < oldest:
                path.unlink(missing_ok=True)


@functools.cache
def _verifier_digest() -> str:
    package = Path(__file__).parent.parent
    digest = hashlib.sha256()
    for name in VERIFIER_PACKAGES:
        for path in sorted((package / name).rglob("*.py")):
            digest.update(path.relative_to(package).as_posix().encode())
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
