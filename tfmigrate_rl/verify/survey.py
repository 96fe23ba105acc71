"""A look at all that is to be verified, before any of it runs: what it needs and what it costs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tfmigrate_rl.model.verdicts import Candidate
from tfmigrate_rl.verify.finding.discovery import Discovery
from tfmigrate_rl.verify.running import dependencies, tf1_environments
from tfmigrate_rl.verify.running.interpreters import Interpreter
from tfmigrate_rl.verify.running.migrations import Migration
from tfmigrate_rl.verify.running.sides import Machines


class Survey:
    def __init__(self, machines: Machines) -> None:
        self._machines = machines
        self._needs: dict[Interpreter, set[str]] = defaultdict(set)
        self._projects: list[Path] = []
        self._scripts: list[set[Path]] = []
        """The files that each script runs."""

    def add(self, migration: Migration) -> None:
        models = Discovery(migration).first_round()
        paths, root = {model.path for model in models}, migration.old_tree.source
        self._needs[self._machines.original] |= dependencies.third_party(migration.old, paths)
        self._needs[self._machines.target] |= dependencies.third_party(migration.new, paths)
        self._projects.append(root)
        for script in (model for model in models if model.is_script):
            self._scripts.append({root / path for path in migration.old.closure([script.path])})

    def cost(self, candidate: Candidate) -> tuple[int, int, list[Path]]:
        """Sorts the cheapest first, and the same way each time. A script trains, so it is dear."""
        scripts = sum(not files.isdisjoint(candidate.files) for files in self._scripts)
        return scripts, sum(map(len, candidate.files.values())), sorted(candidate.files)

    def warnings(self) -> Iterator[str]:
        yield from dependencies.warnings(self._needs)
        machines = self._machines
        is_default = machines.settings.baseline_python is None and not machines.original.is_tf1
        if is_default and self._projects and (offer := tf1_environments.offer(self._projects)):
            yield offer
