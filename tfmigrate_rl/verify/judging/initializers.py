"""Compares initializers, which starting both sides from the same values would otherwise hide."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tfmigrate_rl.model.verdicts import Counterexample
from tfmigrate_rl.verify.judging import closeness
from tfmigrate_rl.verify.judging.layouts import Link
from tfmigrate_rl.verify.running.traces import Array, Variable

# For one variable. A project has hundreds, so chance alone must almost never reject one.
SIGNIFICANCE = 1e-6
STANDARD_ERRORS = 5.5
MOST_SORTED = 200_000
WHEN = "as initialized"


def compare(link: Link, old: Sequence[Variable], new: Variable) -> Counterexample | None:
    parts = [variable.initial for variable in old if variable.initial is not None]
    exempt = any(v.derived or v.role == "fixture" for v in (*old, new))
    if exempt or len(parts) < len(old) or new.initial is None:
        return None
    before, after, subject = link.value(parts), new.initial, f"variable {old[0].name}"
    if closeness.distance(before, after) <= closeness.allowance(before, closeness.STATE, 1e-12):
        return None
    if not old[0].random and not new.random:
        return closeness.example(subject, WHEN, before, after, new.line)
    scaling = old[0].scaling if len(old) == 1 else None
    if scaling and new.noise and old[0].distributions == new.distributions:
        if _follows(scaling, new, after):
            return None
        drawn = f"{after.flat[0]:.4g}, which that would not make of the same noise"
        return Counterexample(subject, WHEN, _describe_scaling(old[0]), drawn, new.line)
    if scaling and new.scaling and old[0].distributions == new.distributions:
        if np.allclose(scaling, new.scaling, rtol=1e-3, atol=1e-4 * abs(new.scaling[0])):
            return None
        return Counterexample(
            subject, WHEN, _describe_scaling(old[0]), _describe_scaling(new), new.line
        )
    if _same_distribution(link, old[0], new, before, after):
        return None
    described = _describe(before, old[0]), _describe(after, new)
    return Counterexample(subject, WHEN, *described, new.line)


def _follows(scaling: list[float], new: Variable, values: Array) -> bool:
    """Whether the original's initializer makes these values of their noise, or of its mirror."""
    noise, (scale, shift) = np.array(new.noise), scaling
    mirrored = 1 - noise if new.distributions == ["uniform"] else -noise
    return any(
        np.allclose(values.ravel(), scale * each + shift, rtol=1e-3, atol=1e-4 * abs(scale))
        for each in (noise, mirrored)
    )


def _same_distribution(link: Link, old: Variable, new: Variable, one: Array, two: Array) -> bool:
    if old.random != new.random and (_is_constant(one) or _is_constant(two)):
        return False
    if old.distributions and new.distributions:
        if set(old.distributions) != set(new.distributions):
            return False
        is_telling = one.size > 2 or not (old.own_noise or new.own_noise)
        if link.arrange is None and is_telling and _is_rescaled(one, two):
            # Both were fed the same noise, so this is no accident of sampling.
            return False
    elif one.size > 2 and _is_rescaled(one, two):
        return False
    return _samples_agree(one.ravel().astype(np.float64), two.ravel().astype(np.float64))


def _is_constant(values: Array) -> bool:
    return len(np.unique(values)) == 1


def _is_rescaled(one: Array, two: Array) -> bool:
    """Whether one is the other stretched or shifted. Mirrored noise is still the same noise."""
    if np.allclose(one, -two, rtol=1e-4):
        return False
    if one.size < 3 or _is_constant(one) or _is_constant(two):
        return True
    return bool(abs(np.corrcoef(one.ravel(), two.ravel())[0, 1]) > 1 - 1e-6)


def _samples_agree(one: Array, two: Array) -> bool:
    """Kolmogorov and Smirnov's test, and one of the spread, to which that is slow to react."""
    samples = [np.sort(each[:: 1 + each.size // MOST_SORTED]) for each in (one, two)]
    points = np.concatenate(samples)
    shares = [np.searchsorted(each, points, side="right") / each.size for each in samples]
    bound = math.sqrt(-math.log(SIGNIFICANCE / 2) / samples[0].size)
    if float(np.abs(shares[0] - shares[1]).max()) > bound:
        return False
    if one.size < 8 or not one.std() or not two.std():
        return True
    return abs(math.log(one.std() / two.std())) <= STANDARD_ERRORS / math.sqrt(one.size - 3)


def _describe(values: Array, variable: Variable) -> str:
    if not variable.random:
        return f"always {values.flat[0]:.4g}" if _is_constant(values) else "constant values"
    source = " and ".join(dict.fromkeys(variable.distributions)) or "random"
    return f"{source} numbers with mean {values.mean():.3g} and spread {values.std():.3g}"


def _describe_scaling(variable: Variable) -> str:
    scale, shift = variable.scaling or (0.0, 0.0)
    if variable.distributions == ["uniform"]:
        return f"uniform numbers from {shift:.4g} to {shift + scale:.4g}"
    mean = shift if abs(shift) > 1e-5 * abs(scale) else 0
    return f"{variable.distributions[0]} numbers with mean {mean:.4g} and deviation {scale:.4g}"


def repeated_draws(old: Sequence[Variable], new: Sequence[Variable]) -> list[tuple[int, int]]:
    """Places of matched variables that now start as copies of each other, and did not."""
    first: dict[str, int] = {}
    found = []
    for place, variable in enumerate(new):
        if variable.draw and variable.role == "model":
            earlier = first.setdefault(variable.draw, place)
            were_copies = old[earlier].draw and old[earlier].draw == old[place].draw
            if earlier != place and not were_copies and old[place].distributions:
                found.append((earlier, place))
    return found
