"""Why a model could not be judged, in words, and what the user can do about it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tfmigrate_rl.model.numpy_uses import OldNumpyUse
from tfmigrate_rl.model.verdicts import SUPPORT_MODULE
from tfmigrate_rl.verify.running import budget
from tfmigrate_rl.verify.running.sides import Faulted
from tfmigrate_rl.verify.running.traces import Error, Race

MESSAGE_LENGTH = 300
LIMIT_OPTIONS = {"timeout": "--timeout", "memory": "--memory-mb"}
# What `compat.v1` cannot stand in for.
NEEDS_TF1 = re.compile(
    r"contrib|estimator|needs a real TF 1|module '(tensorflow|keras|tf_keras)\S*' has no attr"
)
NEEDS_OLD_NUMPY = re.compile(r"module 'numpy|inhomogeneous shape|NumPy 2")


@dataclass(frozen=True)
class Cause:
    reason: str
    remedy: str = ""
    wants_description: bool = False
    is_excusable: bool = True
    """Whether it is enough that other models ran the same lines."""
    is_repeatable: bool = True
    is_in_migrated_code: bool = False
    is_too_heavy: bool = False


ENTANGLED = Cause(
    "one instance agrees, and the project makes no second. But a second would differ, as if it "
    "shared what the original kept in a session of each one's own",
    "Give each instance its own layers and variables.",
    is_excusable=False,
)


def of_fault(error: Faulted) -> Cause:
    kind, side = error.fault.kind, _side(error.is_original)
    if kind == "budget":
        return Cause(error.fault.message, budget.REMEDY, is_excusable=False, is_repeatable=False)
    remedy = f"If it needs that much, raise {LIMIT_OPTIONS[kind]}." if kind in LIMIT_OPTIONS else ""
    reason = f"{side} could not be run: {error.fault.message}"
    cause = Cause(reason, remedy, is_excusable=kind == "refused", is_repeatable=False)
    return replace(cause, is_too_heavy=kind in LIMIT_OPTIONS)


def of_error(error: Error, is_original: bool) -> Cause:
    side = _side(is_original)
    missing = error["missing"] or ""
    if missing and not NEEDS_TF1.search(missing):
        remedy = "Give --python an environment that has your dependencies"
        if is_original:
            remedy += " and tf-keras, or give --baseline-python the one that the original ran in"
        package = missing if missing.startswith("ray.") else missing.partition(".")[0]
        return Cause(f"{side} needs {package}, which is not installed{where(error)}", remedy + ".")
    reason = f"{side} stopped with {summary(error)}{where(error)}"
    if is_original and NEEDS_TF1.search(error["message"]):
        return Cause(reason, "Give --baseline-python a real TensorFlow 1 environment.")
    if is_refusal(error):
        remedy = "Describe a factory that builds the model without that."
        return Cause(reason, remedy, wants_description=True)
    return Cause(reason, wants_description=is_original, is_excusable=is_original)


def of_unfinished(error: Error) -> Cause:
    if NEEDS_OLD_NUMPY.search(error["message"]):
        reason = f"the migrated code needs an older NumPy: {summary(error)}{where(error)}"
        remedy = "Mend that line in the original, and run again. A ragged array needs dtype=object."
        return Cause(reason, remedy, is_excusable=False, is_in_migrated_code=True)
    reason = f"the migrated code still holds TF1, and stopped with {summary(error)}{where(error)}"
    remedy = "Migrate the rest: `tfmigrate-rl check` lists it."
    return Cause(reason, remedy, is_excusable=False, is_in_migrated_code=True)


def of_old_numpy(uses: Sequence[OldNumpyUse]) -> str:
    places = (f"`{' '.join(use.construct.split())}` in {use.path}" for use in uses)
    return "the migrated code needs an older NumPy for " + ", ".join(dict.fromkeys(places))


def of_guess(error: Error, names: list[str]) -> Cause:
    reason = (
        f"the migrated code stopped with {summary(error)}{where(error)}, given a shape of "
        f"{', '.join(names)} that was guessed and that its callers may never pass"
    )
    return Cause(reason, wants_description=True)


def of_race(race: Race, names: tuple[str, str]) -> Cause:
    reason = (
        f"the original has a race ({race.line}): one run updates {names[0]} and, in no set order, "
        f"reads it to compute {names[1]}. The migrated code does not match the order seen"
    )
    remedy = "Split that run in two in the original, in the order that you mean."
    return Cause(reason, remedy, is_excusable=False)


def is_refusal(error: Error) -> bool:
    return "verification does not allow" in error["message"]


def summary(error: Error) -> str:
    lines = [line.strip() for line in re.sub(r"\x1b\[\d+m", "", error["message"]).splitlines()]
    # Keras and AutoGraph put lines of their own before the cause.
    wrapping = ("Exception encountered", "in user code", "in converted code", "File ", "Graph exec")
    causes = [line for line in lines if re.match(r"\w+Error: ", line)]
    plain = [line for line in lines if line and not line.startswith(wrapping)]
    message = causes[0] if causes else f"{error['type']}: {plain[0]}" if plain else error["type"]
    return str(message if len(message) <= MESSAGE_LENGTH else message[:MESSAGE_LENGTH] + "...")


def where(error: Error) -> str:
    return f" ({line})" if (line := line_of(error)) else ""


def line_of(error: Error) -> str | None:
    lines = [line for line in error["lines"] if f"{SUPPORT_MODULE}:" not in line] or error["lines"]
    return str(lines[-1]) if lines else None


def _side(is_original: bool) -> str:
    return "the original" if is_original else "the migrated code"
