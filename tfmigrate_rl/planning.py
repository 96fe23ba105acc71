"""Plan the migration of the named files, project by project."""

import os
from collections.abc import Sequence
from pathlib import Path

from tfmigrate_rl.analysis.loading import load
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.codemods import RULES
from tfmigrate_rl.codemods.rule import Rule, Target
from tfmigrate_rl.migration import Migration
from tfmigrate_rl.plans import Change, Plan, moved
from tfmigrate_rl.sources.source import SourceError

__all__ = ["Change", "Plan", "moved", "plan"]


def plan(
    paths: Sequence[Path], target: Target, rules: Sequence[Rule] = RULES, jobs: int | None = None
) -> Plan:
    loaded = load(paths)
    result = Plan(loaded.sources, loaded.errors, loaded.named)
    for project in loaded.projects:
        try:
            Migration(project, target).run(rules).add_to(result)
        except Exception as error:
            if os.environ.get("TFMIGRATE_DEBUG"):
                raise
            result.errors.append(_as_source_error(project, error))
    result.findings = sorted(dict.fromkeys(result.findings), key=lambda f: (f.path, f.line, f.code))
    result.notes = sorted(dict.fromkeys(result.notes), key=lambda note: (note.path, note.line))
    return result


def _as_source_error(project: Project, error: Exception) -> SourceError:
    path = error.path if isinstance(error, SourceError) else min(project.selected)
    cause = (
        f"left alone with the files that share its imports, because of a fault in this tool "
        f"({type(error).__name__}: {error}). TFMIGRATE_DEBUG=1 shows the traceback"
    )
    return SourceError(path, cause)
