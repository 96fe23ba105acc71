"""The differences that the user has reviewed and accepted, each for one state of the code."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from tfmigrate_rl.model.verdicts import SUPPORT_MODULE, ModelResult, Verdict
from tfmigrate_rl.settings.pyproject import TABLE, Acceptance, find_config
from tfmigrate_rl.verify.running.migrations import Migration

LAPSED = "its entry among the accepted differences has lapsed, because the code has changed"
_DIGITS = 16


def review(migration: Migration, result: ModelResult) -> ModelResult:
    """A `differs` comes back accepted, or with the entry that would accept it. Others as given."""
    example = result.counterexample
    if result.verdict is not Verdict.DIFFERS or example is None:
        return result
    file, known = _settings(migration)
    own = Acceptance(result.name, example.subject, _fingerprint(migration, result.name))
    if own in known:
        return dataclasses.replace(result, accepted=True)
    has_lapsed = any((each.model, each.subject) == (own.model, own.subject) for each in known)
    notes = tuple(dict.fromkeys([*result.notes, LAPSED])) if has_lapsed else result.notes
    remedy = f"If you have reviewed this difference and want it, add to {file}:"
    return dataclasses.replace(result, notes=notes, remedy=remedy, entry=_entry(own))


def entries(migration: Migration) -> list[tuple[str, ...]]:
    """For the key of a cached verdict."""
    return sorted(map(dataclasses.astuple, _settings(migration)[1]))


def _settings(migration: Migration) -> tuple[Path, Sequence[Acceptance]]:
    roots = migration.new_tree.source, migration.old_tree.source
    for config in map(find_config, roots):
        if config.path:
            return config.path, config.accepted
    return roots[0] / "pyproject.toml", ()


def _fingerprint(migration: Migration, model: str) -> str:
    """Of the old and the new text of the model's file, and of all that it imports."""
    file = model if model in migration.old.files else model.rpartition(":")[0]
    sides = [
        {
            path: hashlib.sha256(b"\n".join(code.files.get(path, b"").splitlines())).hexdigest()
            for path in code.closure([file])
            if path.rpartition("/")[2] != SUPPORT_MODULE
        }
        for code in (migration.old, migration.new)
    ]
    return hashlib.sha256(json.dumps(sides, sort_keys=True).encode()).hexdigest()[:_DIGITS]


def _entry(acceptance: Acceptance) -> str:
    pairs = dataclasses.asdict(acceptance).items()
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in pairs)
    return "\n".join([f"[[tool.{TABLE}.accepted]]", *lines])
