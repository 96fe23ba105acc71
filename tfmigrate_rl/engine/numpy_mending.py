"""Plan again with the lines mended that verification saw to need an older NumPy."""

from dataclasses import replace

from tfmigrate_rl.engine.verdict_gate import Outcomes
from tfmigrate_rl.model.target import Target


def mending_target(target: Target, outcomes: Outcomes) -> Target | None:
    """None if the runs showed nothing new."""
    seen = {
        replace(use, path=str(change.root / use.path))
        for change, outcome in outcomes.items()
        for use in outcome.numpy_uses
    }
    if seen.issubset(target.numpy_uses):
        return None
    return replace(target, numpy_uses=tuple(sorted(seen.union(target.numpy_uses))))
