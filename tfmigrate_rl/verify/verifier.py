"""Holds the interpreters, the child processes and the cache for any number of migrations."""

from __future__ import annotations

import dataclasses
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

from tfmigrate_rl.verify import migrations
from tfmigrate_rl.verify.cache import VerdictCache
from tfmigrate_rl.verify.changes import SUPPORT_MODULE
from tfmigrate_rl.verify.children import ChildPool
from tfmigrate_rl.verify.contracts import Contracts
from tfmigrate_rl.verify.interpreters import choose_baseline, choose_target
from tfmigrate_rl.verify.migrations import Migration
from tfmigrate_rl.verify.results import Candidate, Outcome, Progress, Settings
from tfmigrate_rl.verify.rounds import Rounds
from tfmigrate_rl.verify.sides import Machines


class Verifier:
    def __init__(
        self, settings: Settings, progress: Progress | None = None, pool: ChildPool | None = None
    ) -> None:
        """A `pool` that is given stays open, so that TensorFlow need not be imported again."""
        self._owns_pool = pool is None
        target = choose_target(settings.python)
        baseline = choose_baseline(settings.baseline_python, target)
        self._machines = Machines(pool or ChildPool(settings.jobs), baseline, target, settings)
        self._cache = VerdictCache() if settings.cache else None
        self._tally = _Tally(progress)
        workers = self._machines.pool.workers
        self._migrations = ThreadPoolExecutor(workers)
        # More threads than processes, so that judging one model overlaps with running another.
        self._models = ThreadPoolExecutor(workers + 1)
        self.contracts = Contracts(self._machines, self._cache, self._models)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._owns_pool or error is KeyboardInterrupt:
            self._machines.pool.close()
        for threads in (self._models, self._migrations):
            threads.shutdown(cancel_futures=True)

    def trees(self, old: Path, new: Path) -> Outcome:
        with migrations.on_disk(old, new) as migration:
            return self._verify(migration)

    def changes(self, candidates: Sequence[Candidate]) -> list[Outcome]:
        """A change that is part of a larger one which passes has been run with it."""
        outcomes: dict[int, Outcome] = {}
        places = range(len(candidates))
        wholes = {i: [j for j in places if _is_part(candidates[i], candidates[j])] for i in places}
        while ready := [i for i in places if i not in outcomes and set(wholes[i]) <= set(outcomes)]:
            for place in ready:
                passed = [outcomes[j] for j in wholes[place] if outcomes[j].verdict.passed]
                if passed:
                    outcomes[place] = passed[0].about(_paths(candidates[place]))
            left = [place for place in ready if place not in outcomes]
            found = self._migrations.map(self._change, [candidates[place] for place in left])
            outcomes.update(zip(left, found, strict=True))
        return [outcomes[place] for place in places]

    def _change(self, candidate: Candidate) -> Outcome:
        with migrations.proposed(candidate) as migration:
            return self._verify(migration)

    def _verify(self, migration: Migration) -> Outcome:
        machines, key = self._machines, ""
        if self._cache is not None:
            key = self._cache.key(migration.fingerprint(), machines.fingerprint())
            if stored := Outcome.from_json(self._cache.get(key)):
                return stored
        rounds = Rounds(migration, machines, self._models, self._tally.add)
        outcome = dataclasses.replace(
            rounds.run(), baseline=machines.describe_baseline(), target=machines.target.describe()
        )
        if self._cache is not None and rounds.is_repeatable:
            self._cache.put(key, outcome.to_json())
        return outcome


class _Tally:
    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self._lock = threading.Lock()
        self._done = self._total = 0

    def add(self, done: int, found: int, name: str) -> None:
        with self._lock:
            self._done += done
            self._total += found
            if self._progress is not None:
                self._progress(self._done, self._total, name)


def _is_part(part: Candidate, whole: Candidate) -> bool:
    own, all_of = (
        {(path, content) for path, content in each.files.items() if path.name != SUPPORT_MODULE}
        for each in (part, whole)
    )
    return part.root == whole.root and own < all_of


def _paths(candidate: Candidate) -> set[str]:
    return {path.relative_to(candidate.root).as_posix() for path in candidate.files}
