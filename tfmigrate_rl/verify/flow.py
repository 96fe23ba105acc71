"""The verifier's two entry points. numpy and the rest are imported only once one is called."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from tfmigrate_rl.verify.results import Candidate, Outcome, Progress, Settings


def verify_changes(
    candidates: Sequence[Candidate], settings: Settings, progress: Progress | None = None
) -> list[Outcome]:
    """Judge each change against the files that it would replace."""
    from tfmigrate_rl.verify.verifier import Verifier

    with Verifier(settings, progress) as verifier:
        return verifier.changes(candidates)


def verify_trees(
    old: Path, new: Path, settings: Settings, progress: Progress | None = None
) -> Outcome:
    """Judge a migration that is already on disk: two folders, or two files."""
    from tfmigrate_rl.verify.verifier import Verifier

    with Verifier(settings, progress) as verifier:
        return verifier.trees(old, new)
