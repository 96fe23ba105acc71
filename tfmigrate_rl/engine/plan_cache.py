"""Remembers the plan of each cluster of files, with a digest of all that it depends on."""

import contextlib
import importlib.metadata
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from tfmigrate_rl.analysis.loading import Cluster, Workspace
from tfmigrate_rl.analysis.parsing import Python2Error
from tfmigrate_rl.engine.plan_parts import Part
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.rules.rule import Rule
from tfmigrate_rl.sources.origins import MappedText
from tfmigrate_rl.sources.pins import pinned_rays
from tfmigrate_rl.sources.source import ContentError, SourceError
from tfmigrate_rl.sources.store import Store, code_digest, digest

_LIBRARIES = ("fissix", "libcst", "msgspec", "pyflakes")
_RAY = re.compile(r"ray(?<!\wray)\b")
_ERRORS = {kind.__name__: kind for kind in (SourceError, ContentError, Python2Error)}


class PlanCache:
    def __init__(self, workspace: Workspace, rules: Sequence[Rule]) -> None:
        self._workspace, self._store = workspace, Store("plans")
        self._pinned: dict[Path, list[tuple[int, int]]] = {}
        self._rules = [rule.code for rule in rules]
        tool = [code_digest(), sys.version, *map(importlib.metadata.version, _LIBRARIES)]
        self._common = _digest(tool, workspace.imports.layout())

    def get(self, cluster: Cluster, target: Target) -> list[Part] | None:
        key, inputs = self._place(cluster, target)
        entry = self._store.read(key)
        if entry is None or not entry.startswith(inputs):
            return None
        return msgspec.msgpack.decode(entry[len(inputs) :], type=list[Part], dec_hook=_decoded)

    def put(self, cluster: Cluster, target: Target, parts: list[Part]) -> None:
        if any(part.has_crashed for part in parts):  # it may have been for want of memory
            return
        key, inputs = self._place(cluster, target)
        with contextlib.suppress(UnicodeEncodeError):  # a message quotes half a surrogate pair
            self._store.write(key, inputs + msgspec.msgpack.encode(parts, enc_hook=_encoded))

    def _place(self, cluster: Cluster, target: Target) -> tuple[str, bytes]:
        """The texts are not in the key, so that the plan of an edited file replaces the old one."""
        workspace = self._workspace
        files = [(str(path), path in workspace.selected) for path in cluster]
        # Sets come in another order in each process.
        settings = {
            k: sorted(v) if isinstance(v, frozenset) else v for k, v in vars(target).items()
        }
        contents = [digest(workspace.sources[path].raw) for path in cluster]
        # What a config leaves unsaid depends on the Ray that it was written for.
        users = (path for path in cluster if _RAY.search(workspace.sources[path].text))
        pins = [self._pins(path) for path in users]
        return _digest(files, settings, self._rules), _digest(self._common, contents, pins).encode()

    def _pins(self, path: Path) -> list[tuple[int, int]]:
        if path.parent not in self._pinned:
            self._pinned[path.parent] = [*pinned_rays(path)]
        return self._pinned[path.parent]


def _digest(*values: object) -> str:
    return digest(ascii(values).encode())


def _encoded(value: object) -> object:
    match value:
        case Path():
            return os.fsencode(value)
        case MappedText():
            return str(value), [(each.start, each.stop) for each in value.origins]
        case SourceError():
            return type(value).__name__, value.path, value.cause, value.line
    raise NotImplementedError(type(value))


def _decoded(kind: type, value: Any) -> object:
    if kind is MappedText:
        return MappedText(value[0], [range(*each) for each in value[1]])
    if kind is SourceError:
        name, path, cause, line = value
        return _ERRORS[name](Path(os.fsdecode(path)), cause, line)
    return Path(os.fsdecode(value))
