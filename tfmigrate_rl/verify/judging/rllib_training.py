"""Judges a migrated RLlib model as a policy uses it: its list of weights, and one update."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tfmigrate_rl.model.verdicts import Counterexample
from tfmigrate_rl.verify.judging import causes
from tfmigrate_rl.verify.judging.causes import Cause
from tfmigrate_rl.verify.judging.closeness import Kind, Mismatch
from tfmigrate_rl.verify.judging.judgement import Judgement
from tfmigrate_rl.verify.running.traces import Step, Variable

# RLlib's own complaint about the model. Other errors outside its code may be of the probe's making.
MODELS_FAULT = "variable being created"


def mismatches(judgement: Judgement, steps: Sequence[Step]) -> Iterator[Mismatch]:
    for step, trained in _trainings(judgement, steps):
        error = trained.get("error")
        if error and MODELS_FAULT in error["message"]:
            raised, line = causes.summary(error), causes.line_of(error)
            example = Counterexample("training", _when(trained), "works", raised, line)
            yield Mismatch(Kind.DIFFERS, example, step)
    for step, old, new in _listings(judgement, steps):
        when = f"after {judgement.runs.labels[step]}"
        for variable in (v for v in new if v.trainable and new.count(v) > max(old.count(v), 1)):
            subject, count = f"variable {variable.name}", f"{new.count(variable)} times"
            shown = "once in variables()", f"{count}, so each update is applied {count}"
            yield Mismatch(Kind.DIFFERS, Counterexample(subject, when, *shown, variable.line), step)
        # Eager weights load by position, and a swap of like shapes raises nothing.
        if old != new and [v.shape for v in old] == [v.shape for v in new]:
            place = next(place for place, variable in enumerate(old) if variable is not new[place])
            names = old[place].name, new[place].name
            example = Counterexample(f"variables()[{place}]", when, *names, new[place].line)
            yield Mismatch(Kind.DIFFERS, example, step)


def doubt(judgement: Judgement, steps: Sequence[Step]) -> Cause | None:
    """The original's policy is not built, so an error of the new one is no proven difference."""
    for _, trained in _trainings(judgement, steps):
        if "error" in trained and trained["error"]["lines"]:
            error = trained["error"]
            raised = causes.summary(error) + causes.where(error)
            reason = f"it agrees with the original, but {_when(trained)} it stopped with {raised}"
            remedy = "Make that line work under eager execution."
            return Cause(reason, remedy, wants_description=True, is_excusable=False)
    return None


def notes(judgement: Judgement, steps: Sequence[Step]) -> Iterator[str]:
    for _, trained in _trainings(judgement, steps):
        if "unchanged" in trained:
            moved, count = trained["unchanged"].count(False), len(trained["unchanged"])
            yield f"one batch {_when(trained)} trained {moved} of {count} variables"
        elif not trained["error"]["lines"]:
            yield f"it could not be trained {_when(trained)}: {causes.summary(trained['error'])}"
    for _, old, new in _listings(judgement, steps):
        if old != new:
            yield "`variables()` is not the same list, so carry old weights with `load_old_weights`"


def _when(trained: Mapping[str, Any]) -> str:
    return f"in an eager {trained['algorithm']} policy"


def _trainings(judgement: Judgement, steps: Sequence[Step]) -> list[tuple[int, Any]]:
    seen = [judgement.runs.new.steps.get(step["id"], {}) for step in steps]
    return [(result["id"], result["training"]) for result in seen if "training" in result]


def _listings(
    judgement: Judgement, steps: Sequence[Step]
) -> Iterator[tuple[int, list[Variable], list[Variable]]]:
    """What each side's `variables()` holds after the first pass, as the migrated variables."""
    runs = judgement.runs
    counterparts = {check.old.index: check.new for check in judgement.checks}
    for step in [step["id"] for step in steps if step["kind"] == "rllib_forward"][:1]:
        old, new = (trace.steps.get(step, {}).get("listing") for trace in (runs.old, runs.new))
        if old is not None and new is not None and counterparts.keys() >= set(old):
            yield step, [counterparts[i] for i in old], [runs.new.variables[i] for i in new]
