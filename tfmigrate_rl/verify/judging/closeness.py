"""When two numbers count as the same, and how a difference is shown."""

from __future__ import annotations

import enum
from dataclasses import dataclass

import numpy as np

from tfmigrate_rl.model.verdicts import Counterexample
from tfmigrate_rl.verify.running.traces import Array

# As shares of the largest magnitude in the original's array.
STATE, OUTPUT = 5e-5, 1e-4
FLOOR = 1e-6
NOISE_FACTOR = 10
MAX_NOISE = 1e-2


class Kind(enum.Enum):
    DIFFERS = enum.auto()
    # The rest leave the question open.
    NAN = enum.auto()
    UNSTABLE = enum.auto()


@dataclass(frozen=True)
class Mismatch:
    kind: Kind
    example: Counterexample
    step: int = -1
    """The plan's step, whose model is to blame."""
    when: tuple[int, int] = (0, 0)
    """Sorts mismatches, so that the one shown is a cause rather than a consequence."""
    variable: int | None = None
    """The original variable whose value it is about."""


def allowance(old: Array, share: float, floor: float = FLOOR) -> float:
    if old.dtype.kind not in "fc":
        return 0.0
    return max(share, 8 * float(np.finfo(old.dtype).eps)) * magnitude(old) + floor


def magnitude(values: Array) -> float:
    finite = np.abs(values[np.isfinite(values)].astype(np.result_type(values.dtype, np.float64)))
    return float(finite.max(initial=0.0))


def gaps(old: Array, new: Array) -> Array:
    """Element by element. NaN is at no distance from NaN, and infinitely far from a number."""
    kind = np.result_type(old.dtype, new.dtype, np.float64)
    with np.errstate(invalid="ignore"):
        found = np.abs(old.astype(kind) - new.astype(kind))
    same = (old == new) | (np.isnan(old) & np.isnan(new))
    return np.where(same, 0.0, np.nan_to_num(found, nan=np.inf, posinf=np.inf))


def distance(old: Array, new: Array) -> float:
    return float(gaps(old, new).max(initial=0.0)) if old.shape == new.shape else np.inf


def judge(
    old: Array,
    new: Array,
    nudged: Array | None,
    share: float,
    floor: float = FLOOR,
    *,
    earlier_noise: float = 0.0,
) -> Kind | None:
    """None if they agree. `nudged` is the same value from a second run of the original.

    Two runs that have drifted apart may still meet by chance in one number. So `earlier_noise` is
    how far apart they have been in the same series.
    """
    if old.shape == new.shape and (old == new).all():
        return None
    found, allowed = distance(old, new), allowance(old, share, floor)
    if found <= allowed:
        return Kind.NAN if np.isnan(old).any() else None
    noise = 0.0 if nudged is None or old.shape != new.shape else distance(old, nudged)
    if found > allowed + NOISE_FACTOR * max(noise, earlier_noise):
        return Kind.DIFFERS
    return None if found <= MAX_NOISE * magnitude(old) + floor else Kind.UNSTABLE


def example(subject: str, step: str, old: Array, new: Array, line: str | None) -> Counterexample:
    """Shows the element that differs most."""
    if old.shape != new.shape:
        return Counterexample(
            subject, step, f"shape {list(old.shape)}", f"shape {list(new.shape)}", line
        )
    scores = np.where(np.isnan(old) & np.isnan(new), 1e-30, gaps(old, new))
    place = np.unravel_index(int(np.argmax(scores)), old.shape) if old.size else ()
    suffix = str([int(i) for i in place]) if old.size > 1 else ""
    shown = [f"{values[place].item():.7g}" for values in (old, new)]
    return Counterexample(f"{subject} {suffix}".rstrip(), step, shown[0], shown[1], line)
