"""The verifier's entry point for trees. numpy and the rest are imported only once it is called."""

from __future__ import annotations

from pathlib import Path

from tfmigrate_rl.verify.results import Observer, Outcome, Progress, Settings


def verify_trees(
    old: Path,
    new: Path,
    settings: Settings,
    progress: Progress | None = None,
    observer: Observer | None = None,
) -> Outcome:
    """Judge a migration that is already on disk: two folders, or two files."""
    from tfmigrate_rl.verify.verifier import Verifier

    with Verifier(settings, progress, observer=observer) as verifier:
        return verifier.trees(old, new)
