"""Judges the batch that a migrated RLlib model was trained on, in a real eager policy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tfmigrate_rl.verify import causes
from tfmigrate_rl.verify.closeness import Kind, Mismatch
from tfmigrate_rl.verify.judgement import Judgement
from tfmigrate_rl.verify.results import Counterexample

Step = Mapping[str, Any]
WHEN = "in an eager PPO policy"
# RLlib's own complaint about the model. Other errors may be of the probe's making.
MODELS_FAULT = "variable being created"


def mismatches(judgement: Judgement, steps: Sequence[Step]) -> Iterator[Mismatch]:
    for step, trained in _trainings(judgement, steps):
        error = trained.get("error")
        if error and MODELS_FAULT in error["message"]:
            raised = causes.summary(error)
            example = Counterexample("training", WHEN, "works", raised, causes.line_of(error))
            yield Mismatch(Kind.DIFFERS, example, step)


def notes(judgement: Judgement, steps: Sequence[Step]) -> Iterator[str]:
    for _, trained in _trainings(judgement, steps):
        if "error" in trained:
            yield f"it could not be trained {WHEN}: {causes.summary(trained['error'])}"
        else:
            unchanged = trained["unchanged"]
            yield f"one batch {WHEN} trained {unchanged.count(False)} of {len(unchanged)} variables"


def _trainings(judgement: Judgement, steps: Sequence[Step]) -> list[tuple[int, Any]]:
    seen = [judgement.runs.new.steps.get(step["id"], {}) for step in steps]
    return [(result["id"], result["training"]) for result in seen if "training" in result]
