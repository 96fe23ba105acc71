"""Compares one migrated variable with its original: kind, start, gradients and every value."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tfmigrate_rl.model.verdicts import Counterexample
from tfmigrate_rl.probe.observers.digest import WIDTH
from tfmigrate_rl.verify.judging import closeness, initializers
from tfmigrate_rl.verify.judging.closeness import Kind, Mismatch
from tfmigrate_rl.verify.judging.layouts import Link
from tfmigrate_rl.verify.running.traces import Array, Trace, Variable

STATE_FLOOR = 2e-7
# An update is made of rounding errors if those change it by this share, among the first so many.
SHARE_OF_NOISE, FIRST_UPDATES = 0.3, 4
# The order in which causes are shown.
STRUCTURE, INITIAL, RUNNING, AT_THE_END = range(4)


@dataclass(frozen=True)
class Runs:
    old: Trace
    new: Trace
    labels: Mapping[int, str]
    """What each step does, by its number. Empty for a script."""
    nudged: Trace | None = None
    """The original again, started a rounding error away."""
    pinned: Collection[int] = ()
    """The originals that only rounding errors move, whose values the migrated code was given."""

    def tick(self, step: int) -> int:
        return int(self.old.steps[step]["tick"])

    def common_steps(self) -> list[int]:
        return [
            step
            for step, seen in self.old.steps.items()
            if "outputs" in seen and "outputs" in self.new.steps.get(step, {})
        ]


class VariableCheck:
    def __init__(self, runs: Runs, link: Link) -> None:
        self.runs = runs
        self.link = link
        self.olds = [runs.old.variables[index] for index in link.old]
        self.old, self.new = self.olds[0], runs.new.variables[link.new]
        self.subject = f"variable {self.old.name}"
        self.lead = int(self.old.start is None and self.new.start is not None)
        """The migrated variable has one more value if the original got its first by a restore."""
        self.history = self._history(runs.old)
        self.nudged_history = self._history(runs.nudged)

    def mismatches(self) -> Iterator[Mismatch]:
        yield from self._structure()
        if example := initializers.compare(self.link, self.olds, self.new):
            yield Mismatch(Kind.DIFFERS, example, self.old.step, (INITIAL, self.old.index))
        yield from self._gradients()
        for mismatch in itertools.chain(
            self._after_steps() if self.runs.labels else self._along_the_way(),
            self._last_values(),
        ):
            if mismatch.kind is not Kind.UNSTABLE or self.old.index not in self.runs.pinned:
                yield mismatch

    def is_moved_by_noise(self) -> bool:
        """As a bias before a batch norm is: its gradient is zero, and Adam scales up the error."""
        is_bias = self.old.trainable and len(self.old.shape) == 1 and self.link.arrange is None
        if not is_bias or self.history is None or self.nudged_history is None:
            return False
        count = min(len(self.history), len(self.nudged_history), FIRST_UPDATES + 1)
        own, nudged = (np.diff(x[:count], axis=0) for x in (self.history, self.nudged_history))
        errors, moves = (np.linalg.norm(x, axis=1) for x in (own - nudged, own))
        return bool((errors > SHARE_OF_NOISE * moves).any())

    def agrees(self) -> bool:
        return all(mismatch.kind is not Kind.DIFFERS for mismatch in self.mismatches())

    def difference(self) -> float | None:
        """The largest, over its gradients and its last value."""
        pairs = [self._gradient(step)[:2] for step in self.runs.common_steps()]
        if not self.runs.old.stopped:
            pairs.append((self._final(self.runs.old), self.new.final))
        found = [closeness.distance(a, b) for a, b in pairs if a is not None and b is not None]
        if self.runs.old.stopped and self.history is not None and self.new.history is not None:
            marked = self.history[self.old.mark or 0]
            found.append(min(closeness.distance(marked, value) for value in self.new.history))
        return max(found, default=None)

    def _last_values(self) -> Iterator[Mismatch]:
        """Each session had its own value, and a later one may never have computed with it."""
        if self.old.left_at is not None and self.history is not None:
            places = self.old.left_at, len(self.new.moments) - 1
            kind = Kind.DIFFERS if self.new.history is None else self._judge(*places)
            if kind in (None, Kind.NAN):
                return iter([self._mismatch(kind, *places)] if kind else [])
        return self._at_the_mark() if self.runs.old.stopped else self._at_the_end()

    def _structure(self) -> Iterator[Mismatch]:
        kinds = [
            f"{'trainable' if v.trainable else 'frozen'}, "
            + ("integer" if "int" in v.dtype else v.dtype)
            for v in (self.old, self.new)
        ]
        if kinds[0] != kinds[1] and 0 not in self.old.shape:  # empty ones cannot be told apart
            example = Counterexample(self.subject, "as created", kinds[0], kinds[1], self.new.line)
            yield Mismatch(Kind.DIFFERS, example, self.old.step, (STRUCTURE, self.old.index))

    def _gradient(self, step: int) -> tuple[Array | None, Array | None, Array | None]:
        def of_original(trace: Trace | None) -> Array | None:
            parts = [trace.gradient(step, index) for index in self.link.old] if trace else [None]
            found = [part for part in parts if part is not None]
            fits = self.link.arrange is None or all(
                part.shape == old.shape for part, old in zip(found, self.olds, strict=False)
            )
            return self.link.gradient(found) if len(found) == len(parts) and fits else None

        new = self.runs.new.gradient(step, self.link.new)
        return of_original(self.runs.old), new, of_original(self.runs.nudged)

    def _gradients(self) -> Iterator[Mismatch]:
        for step in self.runs.common_steps() if self.old.trainable else ():
            if has_gradients(self.runs, step):
                subject = f"gradient of {self.subject}"
                yield from compare_gradients(
                    self.runs, step, subject, *self._gradient(step), self.new.line
                )

    def _parts(self, trace: Trace | None, field: str) -> list[Array]:
        """That field of each of the link's original variables, or nothing if one lacks it."""
        if trace is None or len(trace.variables) != len(self.runs.old.variables):
            return []
        found = [getattr(trace.variables[index], field) for index in self.link.old]
        return [] if any(part is None for part in found) else found

    def _history(self, trace: Trace | None) -> Array | None:
        parts = self._parts(trace, "history")
        if self.link.arrange is None or not parts:
            return parts[0] if parts else None
        is_digest = any(np.prod(variable.shape) > WIDTH for variable in (*self.olds, self.new))
        if is_digest or len({len(part) for part in parts}) > 1:
            return None
        return np.stack([self.link.value(values) for values in zip(*parts, strict=True)])

    def _final(self, trace: Trace | None) -> Array | None:
        return self.link.value(parts) if (parts := self._parts(trace, "final")) else None

    def _judge(self, place: int, new_place: int) -> Kind | None:
        """Whether the two sides have one value at these places in their histories."""
        assert self.history is not None and self.new.history is not None
        value = self.new.history[new_place]
        # One update from the very same state has had no rounding errors to amplify.
        nudged_values = None if new_place == self.new.slipped_at else self.nudged_history
        nudged = (
            None if nudged_values is None else nudged_values[min(place, len(nudged_values) - 1)]
        )
        return closeness.judge(self.history[place], value, nudged, closeness.STATE, STATE_FLOOR)

    def _mismatch(self, kind: Kind, place: int, new_place: int, step: int = -1) -> Mismatch:
        assert self.history is not None and self.new.history is not None
        tick, _ = self.old.moments[min(place, len(self.old.moments) - 1)]
        line = self.new.moments[min(new_place, len(self.new.moments) - 1)][1] or self.new.line
        when = f"after update {place}" if place else "at the start"
        when = f"after {self.runs.labels[step]}" if step >= 0 else when
        is_digest = np.prod(self.old.shape) > WIDTH
        subject = f"a checksum of {self.subject}" if is_digest else self.subject
        values = self.history[place], self.new.history[new_place]
        example = closeness.example(subject, when, *values, line)
        order = RUNNING, self.runs.tick(step) if step >= 0 else tick
        return Mismatch(kind, example, step if step >= 0 else self.old.step, order, self.old.index)

    def _after_steps(self) -> Iterator[Mismatch]:
        if self.history is None or self.new.history is None:
            return
        compared = set()
        for step in self.runs.common_steps():
            states = [trace.steps[step]["state"] for trace in (self.runs.old, self.runs.new)]
            if self.old.index >= len(states[0]) or self.new.index >= len(states[1]):
                continue
            places = states[0][self.old.index], states[1][self.new.index]
            if min(places) >= 0 and places not in compared:
                compared.add(places)
                if kind := self._judge(*places):
                    yield self._mismatch(kind, *places, step)
                    return

    def _along_the_way(self) -> Iterator[Mismatch]:
        """One side may pass through values that the other skips, within a single update."""
        if self.history is None or self.new.history is None:
            return
        first = int(self.old.derived or self.new.derived)
        lost = self._first_missing(range(first, self._reach(self.old)), in_new=True)
        if lost is None:
            return
        first = self.new.decoys + max(first, self.lead)
        extra = self._first_missing(range(first, self._reach(self.new)), in_new=False)
        if extra is not None:
            kind = self._judge(lost, extra) or Kind.DIFFERS
            yield self._mismatch(kind, lost, extra)

    def _reach(self, variable: Variable) -> int:
        is_cut = self.runs.old.stopped or self.runs.new.stopped
        if is_cut and variable.mark is not None:
            return variable.mark + 1
        return 0 if variable.history is None else len(variable.history)

    def _first_missing(self, places: Sequence[int], in_new: bool) -> int | None:
        """The first of one side's values that the other does not take, in the same order."""
        assert self.history is not None and self.new.history is not None
        other, length = 0, len(self.new.history if in_new else self.history)
        for place in places:
            while other < length:
                old, new = (place, other) if in_new else (other, place)
                if self._judge(old, new) in (None, Kind.NAN):
                    break
                other += 1
            else:
                return place
        return None

    def _at_the_mark(self) -> Iterator[Mismatch]:
        """In a run that was cut short, each side must reach where the other was at the mark."""
        if self.history is None or self.new.history is None:
            return
        place, new_place = max(self.old.mark or 0, 0), max(self.new.mark or 0, 0)
        for places, in_new in (([place], True), ([new_place], False)):
            if self._first_missing(places, in_new) is not None:
                kind = self._judge(place, new_place) or Kind.DIFFERS
                yield self._mismatch(kind, place, new_place)
                return
        if np.isnan(self.history[place]).any():
            yield self._mismatch(Kind.NAN, place, new_place)

    def _at_the_end(self) -> Iterator[Mismatch]:
        old, new = self._final(self.runs.old), self.new.final
        if old is None or new is None:
            return
        nudged = self._final(self.runs.nudged)
        if kind := closeness.judge(old, new, nudged, closeness.STATE, STATE_FLOOR):
            line = self.new.moments[-1][1] or self.new.line
            example = closeness.example(self.subject, "at the end", old, new, line)
            order = AT_THE_END, self.old.moments[-1][0]
            yield Mismatch(kind, example, self.old.step, order, self.old.index)


def has_gradients(runs: Runs, step: int) -> bool:
    """Gradients are of all the outputs together, so both sides must have given the same ones."""
    old, new = runs.old.steps[step], runs.new.steps[step]
    kinds = [[kind == "array" for _, kind, _ in seen["outputs"]] for seen in (old, new)]
    return old["gradients"] is not None and kinds[0] == kinds[1]


def compare_gradients(
    runs: Runs,
    step: int,
    subject: str,
    old: Array | None,
    new: Array | None,
    nudged: Array | None,
    line: str | None,
) -> Iterator[Mismatch]:
    present = old if old is not None else new
    if present is None:
        return
    old, new = (np.zeros_like(present) if side is None else side for side in (old, new))
    # A gradient that cancels to zero keeps the rounding errors of the larger ones around it.
    others = (runs.old.arrays[key] for key in runs.old.steps[step]["gradients"].values())
    floor = closeness.FLOOR * max((closeness.magnitude(g) for g in others), default=1.0) + 1e-12
    kind = closeness.judge(old, new, nudged, closeness.OUTPUT, floor)
    if kind and kind is not Kind.NAN:
        example = closeness.example(subject, f"in {runs.labels[step]}", old, new, line)
        yield Mismatch(kind, example, step, (RUNNING, runs.tick(step)))
