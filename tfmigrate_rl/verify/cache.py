"""Remembers verdicts by the content of all that they depend on."""

import functools
import json
import os
from pathlib import Path
from typing import Any

from tfmigrate_rl.sources.store import Store, code_digest, digest


class VerdictCache:
    """A store of JSON values."""

    def __init__(self, folder: Path | None = None) -> None:
        self._store = Store("verdicts", folder)

    def key(self, *parts: object) -> str:
        """A key for these JSON values, which also changes with the verifier's own code."""
        text = json.dumps([_verifier_digest(), *parts], sort_keys=True, default=os.fspath)
        return digest(text.encode())

    def get(self, key: str) -> Any:
        """The value stored under the key, or None."""
        return json.loads(self._store.read(key) or "null")

    def put(self, key: str, value: object) -> None:
        self._store.write(key, json.dumps(value).encode())


@functools.cache
def _verifier_digest() -> str:
    return code_digest("verify", "probe")
