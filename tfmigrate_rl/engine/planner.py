"""Plan the migration of the named files, project by project."""

import contextlib
import dataclasses
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfmigrate_rl.analysis.loading import Cluster, Workspace
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.engine import gc_tuning
from tfmigrate_rl.engine.experiment_plans import add_experiments
from tfmigrate_rl.engine.parallel import forked_map, usable_cores
from tfmigrate_rl.engine.plain_attempt import must_be_shown, plan_project, tool_fault
from tfmigrate_rl.engine.plan_cache import PlanCache
from tfmigrate_rl.engine.plan_parts import Part
from tfmigrate_rl.model.changes import Plan
from tfmigrate_rl.model.findings import Note
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.rules import RULES
from tfmigrate_rl.rules.rule import Rule
from tfmigrate_rl.sources.limits import RECURSION_LIMIT
from tfmigrate_rl.sources.source import SourceError

# In characters of source. Less than this does not repay a process.
_WORTH_A_PROCESS = 200_000


def plan(
    paths: Sequence[Path], target: Target, rules: Sequence[Rule] = RULES, jobs: int | None = None
) -> Plan:
    return Planner(paths, rules, jobs).plan(target)


class Planner:
    """Reads the files once. For another target, it plans again only those that it concerns."""

    def __init__(
        self,
        paths: Sequence[Path],
        rules: Sequence[Rule] = RULES,
        jobs: int | None = None,
        *,
        cache: bool = False,
    ) -> None:
        """Independent projects are planned `jobs` at a time. None chooses by their size."""
        self._rules, self._jobs = rules, jobs
        with _deep_recursion(), gc_tuning.rarely_collected():
            self._workspace = Workspace(paths)
            self._clusters = sorted(self._workspace.clusters(), key=self._size, reverse=True)
        unsettled = (each for each in self._workspace.interrupted if each.problem())
        self._half_written = {entry.path for each in unsettled for entry in each.entries}
        self._planned: dict[Path, list[tuple[Target, list[Part]]]] = defaultdict(list)
        """By the first file of each cluster."""
        is_cached = cache and self._clusters and not self._half_written
        self._cache = PlanCache(self._workspace, rules) if is_cached else None

    def plan(self, target: Target) -> Plan:
        workspace = self._workspace
        result = Plan(workspace.sources, [*workspace.errors], len(workspace.selected))
        for part in sorted(self._all_parts(target), key=lambda part: part.first_file):
            part.add_to(result)
        if workspace.experiments and self._rules:
            add_experiments(result, workspace.experiments, target)
        result.interrupted = {journal: journal.problem() for journal in workspace.interrupted}
        result.errors += filter(None, result.interrupted.values())
        result.errors.sort(key=lambda error: error.path)
        findings = dict.fromkeys(result.findings)
        notes = (_with_cell(result, note) for note in dict.fromkeys(result.notes))
        result.findings = sorted(findings, key=lambda f: (f.path.parts, f.line, f.code))
        result.notes = sorted(notes, key=lambda note: (note.path.parts, note.line))
        return result

    def _all_parts(self, target: Target) -> list[Part]:
        parts, fresh = [], []
        for cluster in self._clusters:
            own = _narrowed(target, cluster)
            if earlier := [found for each, found in self._planned[cluster[0]] if each == own]:
                parts += earlier[0]
            elif self._cache and (stored := self._cache.get(cluster, own)):
                self._planned[cluster[0]].append((own, stored))
                parts += stored
            else:
                fresh.append((cluster, own))
        spare = sum(self._size(cluster) for cluster, _ in fresh[1:])
        jobs = self._jobs or min(usable_cores(), 1 + spare // _WORTH_A_PROCESS)
        with _deep_recursion(), gc_tuning.rarely_collected():
            results = forked_map(lambda each: self._parts(*each), fresh, jobs)
        for (cluster, own), found in zip(fresh, results, strict=True):
            self._planned[cluster[0]].append((own, found))
            parts += found
        return parts

    def _size(self, cluster: Cluster) -> int:
        return sum(len(self._workspace.sources[path].text) for path in cluster)

    def _parts(self, cluster: Cluster, target: Target) -> list[Part]:
        gc_tuning.make_room(self._size(cluster))
        unparsed = Plan({}, [], 0)
        projects = self._workspace.parse(cluster, unparsed.errors)
        parts = [Part.of(cluster[0], unparsed), *(self._part(each, target) for each in projects)]
        if self._cache:
            self._cache.put(cluster, target, parts)
        return parts

    def _part(self, project: Project, target: Target) -> Part:
        try:
            result = plan_project(project, target, self._rules, self._workspace.sources)
        except Exception as error:
            if must_be_shown(error):
                raise
            result = Plan({}, [_as_source_error(project, error)], 0)
            return Part(min(project.selected), result, [], {}, has_crashed=True)
        if not self._half_written.isdisjoint(project.modules):
            # The verifier would take the half-written files on disk for the original.
            result.changes, result.rllib_models = [], []
        return Part.of(min(project.selected), result)


def _narrowed(target: Target, cluster: Cluster) -> Target:
    """Less what it says of other files."""
    if isinstance(skipped := target.faithful, bool):
        return target
    own = {path: skipped[path] for path in cluster if path in skipped}
    return dataclasses.replace(target, faithful=own or False)


@contextlib.contextmanager
def _deep_recursion() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _with_cell(result: Plan, note: Note) -> Note:
    cell = result.sources[note.path].cell(note.line)
    return dataclasses.replace(note, message=f"{note.message} (cell {cell})") if cell else note


def _as_source_error(project: Project, error: Exception) -> SourceError:
    path = error.path if isinstance(error, SourceError) else min(project.selected)
    if isinstance(error, RecursionError):
        why = "one of them has a chain of aliases or calls that is too long to follow"
    else:
        why = f"of {tool_fault(error)}. TFMIGRATE_DEBUG=1 shows the traceback"
    return SourceError(path, f"left alone with the files that share its imports, because {why}")
