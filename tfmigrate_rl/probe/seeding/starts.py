"""Chooses the value that each variable starts from, so that both sides start alike."""

from typing import Any, Dict, List, Optional

import numpy as np

from .noise import standard_numbers

SPREAD, SPREAD_AROUND_ZERO = 0.3, 0.1
# A nudge is about one rounding error, and shows how far those grow. After a shift or a leap,
# other units are at their kinks.
OFFSETS = {"": 0.0, "nudge": 2e-7, "shift": 1e-3, "leap": 2e-2}


class Starts:
    """Gives each variable a value of its own, near what its initializer gave.

    Random variables are always varied, since every initializer is fed the same noise. With
    `perturb`, trainable ones are too: a zero bias would hide most mistakes about it.
    """

    def __init__(self, perturb: bool, offset: str = "") -> None:
        self.perturb = perturb
        self.offset = offset

    def choose(self, record: Any, own: Any) -> Any:
        if self.varies(record):
            return np.asarray(self._vary(record, own), own.dtype)
        return np.asarray(offset_by(self.offset, own, 0), own.dtype)

    def varies(self, record: Any) -> bool:
        return bool(record.random or (self.perturb and record.is_trainable()))

    def _vary(self, record: Any, own: Any) -> Any:
        record.varied = True
        if record.random:
            order = np.argsort(standard_numbers("uniform", ("order", record.index), own.size))
            own = own.ravel()[order].reshape(own.shape)
        return offset_by(self.offset, _near(own, record.index), record.index)


class SymmetricStarts(Starts):
    """Gives all variables of one shape one value, which needs no matching to be known."""

    def _vary(self, record: Any, own: Any) -> Any:
        record.varied = True
        if not record.random:
            return _near(own, 0)
        inputs = own.size / own.shape[-1] if own.ndim > 1 and own.size else 10
        return _normal(("shape", 0), own.shape) / np.sqrt(inputs)


class ReplayedStarts(Starts):
    """Gives each variable the value that its likeliest counterpart had in the original's run."""

    def __init__(self, perturb: bool, offset: str, originals: List[Any], arrays: Any) -> None:
        super().__init__(perturb, offset)
        self.unused = [original for original in originals if original["varied"]]
        self.arrays = arrays

    def _vary(self, record: Any, own: Any) -> Any:
        def unlikeness(original: Dict[str, Any]) -> Any:
            initial = self.arrays[original["initial"]]
            return (
                original["trainable"] != record.is_trainable(),
                not np.allclose(initial, own, rtol=1e-4, atol=1e-7),
                _tail(original["name"]) != _tail(record.name),
                original["index"],
            )

        alike = [original for original in self.unused if original["shape"] == list(own.shape)]
        if not alike:
            return own
        chosen = min(alike, key=unlikeness)
        self.unused.remove(chosen)
        record.varied, record.started_as = True, chosen["index"]
        return self.arrays[chosen["start"]]


class GivenStarts(Starts):
    """Starts variables from values that the parent worked out, by their creation index."""

    def __init__(self, arrays: Any) -> None:
        super().__init__(perturb=False)
        self.arrays = arrays

    def choose(self, record: Any, own: Any) -> Any:
        given = self.arrays.get(str(record.index))
        if given is None or given.shape != own.shape:
            return own
        record.varied = True
        return np.asarray(given, own.dtype)


def offset_by(offset: str, value: Any, label: int) -> Any:
    return (
        value * (1 + OFFSETS[offset] * _normal((offset, label), value.shape)) if offset else value
    )


def _normal(name: Any, shape: Any) -> Any:
    return standard_numbers("normal", name, int(np.prod(shape))).reshape(shape)


def _near(own: Any, label: int) -> Any:
    size = float(np.sqrt(np.mean(np.square(own, dtype=np.float64)))) if own.size else 0.0
    spread = SPREAD * size or SPREAD_AROUND_ZERO
    return own + spread * np.clip(_normal(("start", label), own.shape), -2, 2)


def _tail(name: Optional[str]) -> Any:
    """A variable's layer and role, unless Keras or TF1 numbered the layer by itself."""
    parts = (name or "").split("/")[-2:]
    return None if parts[0].startswith(("dense", "conv2d")) or len(parts) < 2 else parts
