"""From a change to its outcome: stage, find the models, compare each, weigh the results."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from tfmigrate_rl.verify.results import Candidate, Outcome, Progress, Settings, Verdict


def verify_changes(
    candidates: Sequence[Candidate], settings: Settings, progress: Progress | None = None
) -> list[Outcome]:
    return [Outcome(Verdict.UNVERIFIED, reason="no model was run") for _ in candidates]


def verify_trees(
    old: Path, new: Path, settings: Settings, progress: Progress | None = None
) -> Outcome:
    return Outcome(Verdict.UNVERIFIED, reason="no model was run")
