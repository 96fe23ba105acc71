"""Runs both sides until they agree, or until no other reading of the migration is left.

The first run guesses which variable is which. A wrong guess shows as a difference, so before one
is believed the runs are repeated under each other guess. Agreement under any of them is proof
enough, since every guess starts each variable from a value of its own.
"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tfmigrate_rl.probe.observers import IN_TURN, READS_FIRST, SHARE_OF_MOVE
from tfmigrate_rl.verify.judging import layouts, matching, sampling
from tfmigrate_rl.verify.judging.closeness import Kind
from tfmigrate_rl.verify.judging.judgement import Judgement
from tfmigrate_rl.verify.judging.layouts import Link
from tfmigrate_rl.verify.judging.states import Runs
from tfmigrate_rl.verify.running.sides import Faulted, Sides
from tfmigrate_rl.verify.running.traces import Trace

MIN_UPDATES = 6
# Where the original amplifies rounding errors, smaller ones may come at the same update twice.
UNSTABLE_JOLT = 1e-3


class Comparison:
    def __init__(self, sides: Sides, work: Mapping[str, Any]) -> None:
        """`work` is the probe's job: a script, or steps."""
        self._sides = sides
        self._work = work
        self._labels = {step["id"]: step["label"] for step in work.get("steps", ())}
        # What each side is told, beyond the work, under the best reading so far.
        self._old_job: dict[str, Any] = {}
        self._new_job: dict[str, Any] = {"resets": work.get("likely_resets", {})}
        self._nudged: Trace | None = None
        self.is_unaligned = False
        """Whether the sides agree only when all their random draws are made equal."""

    @property
    def learned(self) -> dict[str, Any]:
        """What spares another comparison of the same script a wrong first guess."""
        order = self._old_job.get("race_order") or self._work.get("race_order", "")
        resets, is_noisy = self._new_job["resets"], self._nudged is not None
        return {"likely_resets": resets, "race_order": order, "likely_noisy": is_noisy}

    def run_original(self, **job: Any) -> Trace:
        return self._sides.original(**{**self._work, **self._old_job, **job})

    def run_migrated(self, old: Trace, **job: Any) -> Trace:
        self._new_job.setdefault("starts", {"replay": True})
        job = {**self._work, **self._new_job, **job, "follow": str(old.folder)}
        if "replay" in job["starts"]:
            job["starts"] = {"replay": str(old.folder)}
        return self._sides.migrated(**job)

    def settle(self, old: Trace, new: Trace) -> Judgement:
        first = self._first_reading(old, new)
        if _is_settled(first):
            return self._without_rounding(first)
        # What explained an earlier run of the script is tried before all the other readings.
        if self._work.get("likely_noisy"):
            likely = self._without_rounding(self._improve(first, self._noise))
            if not likely.mismatches:
                return likely
            self._nudged = None  # another reading may run the original in another way
        return self._without_rounding(self._best_reading(first))

    def _without_rounding(self, best: Judgement) -> Judgement:
        with _as_a_guess():
            return self._with_pins(best) if best.mismatches and not self._labels else best
        return best

    def _with_pins(self, best: Judgement) -> Judgement:
        """Variables that only rounding errors move are given the original's values, so that all
        the others can be compared. If rounding errors still grow, those are held more firmly."""
        moved = [check for check in best.checks if len(check.old.moments) > 1]
        pinned = {str(x.new.index): (x.old.index, x.lead) for x in moved if x.is_moved_by_noise()}
        if len(pinned) == len(moved):
            return best
        latest = self._held(best, pinned) if pinned else best
        if latest and latest.mismatches and self._nudged and latest.is_numerical:
            is_unstable = any(each.kind is Kind.UNSTABLE for each in latest.mismatches)
            least = UNSTABLE_JOLT if is_unstable else SHARE_OF_MOVE
            latest = self._held(best, pinned, least_jolt=least)
            if latest and not latest.mismatches and not self._are_by_chance(latest, pinned, least):
                return best
        return latest if latest and not latest.mismatches else best

    def _held(self, best: Judgement, pinned: _Pins, **job: Any) -> Judgement | None:
        new = self.run_migrated(best.runs.old, pinned=pinned, **job)
        runs = dataclasses.replace(best.runs, new=new, pinned={x for x, _ in pinned.values()})
        if new.error or len(new.variables) != len(best.runs.new.variables):
            return None
        return Judgement(runs, best.links)

    def _are_by_chance(self, firm: Judgement, pinned: _Pins, least_jolt: float) -> bool:
        """From other starting values, a mistake would jolt the same update again."""
        runs = firm.runs
        if not runs.new.jolts:
            return True
        first, jolted = runs.new.jolts, {index for index, _ in runs.new.jolts}
        # A pair may come apart, or be jolted at the same update, by a chance of its own.
        for offset in ("shift", "leap"):
            shifted = dataclasses.replace(runs, old=self._offset(runs.old, offset), nudged=None)
            if shifted.old.error or len(shifted.old.variables) != len(runs.old.variables):
                return False
            job = {"least_jolt": least_jolt, "offset": offset}
            again = self._held(Judgement(shifted, firm.links), pinned, **job)
            second = again.runs.new.jolts if again else {}
            repeats = [first[x].is_repeated_by(second[x]) for x in first.keys() & second]
            if again is None or any(repeats):
                return False
            has_held = not any(any(x.mismatches()) for x in again.checks if x.new.index in jolted)
            if has_held and None not in repeats:
                return True
        return False

    def _offset(self, old: Trace, offset: str) -> Trace:
        """That run again from other starting values, and with nothing else changed."""
        return self.run_original(offset=offset, places=sampling.as_drawn(old))

    def _first_reading(self, old: Trace, new: Trace) -> Judgement:
        if "budget" in (old.stopped, new.stopped) and min(old.updates, new.updates) >= MIN_UPDATES:
            # They ran out of time at different places, so both are stopped where both got to.
            self._work = {**self._work, "updates": min(old.updates, new.updates) // 2}
            old = self.run_original()
            new = self.run_migrated(old)
        return self._judge(old, new, matching.replayed(new))

    def _best_reading(self, best: Judgement) -> Judgement:
        best = self._improve(best, self._sharing, self._resets, self._races)
        best = self._improve(best, self._starts, self._noise)
        if not best.differences or not any(sampling.alignments(best.runs.old, best.runs.new)):
            return self._improve(best, self._symmetry, self._noise)
        best = self._improve(best, self._sampling)
        with _as_a_guess():
            return self._without_order(best) if best.differences else best
        return best

    def _improve(self, best: Judgement, *stages: _Stage) -> Judgement:
        for stage in stages:
            with _as_a_guess():
                for other, old_job, new_job in stage(best) if best.differences else ():
                    if other.differences < best.differences and _ran_alike(other, best):
                        best = other
                        self._old_job.update(old_job)
                        self._new_job.update(new_job)
                    if not best.differences:
                        break
        return best

    def _without_order(self, best: Judgement) -> Judgement:
        """Match the variables while all draws are equal, and only then look for their order."""
        tied = self._improve(self._rerun(best, tied_noise=True), self._symmetry, self._noise)
        if tied.differences:
            return tied
        self._new_job.pop("places", None)
        best = self._improve(self._rerun(tied, tied_noise=False), self._sampling, self._noise)
        self.is_unaligned = sampling.may_be_reordered(best.runs.old, best.runs.new)
        return best

    def _rerun(self, earlier: Judgement, **work: Any) -> Judgement:
        self._work, self._nudged = {**self._work, **work}, None
        old = self.run_original()
        new = self.run_migrated(old)
        is_given = "given" in self._new_job["starts"]
        return self._judge(old, new, earlier.fixed if is_given else matching.replayed(new))

    def _judge(self, old: Trace, new: Trace, links: Sequence[Link]) -> Judgement:
        return Judgement(Runs(old, new, self._labels, self._nudged), links)

    def _sharing(self, best: Judgement) -> Iterator[_Reading]:
        """Other sharing that the source can be said to declare."""
        old, new = best.runs.old, best.runs.new
        # Scopes that were not migrated go on being ignored by Keras layers.
        still = [path for path in old.tied if any(path.endswith(kept) for kept in new.ignored)]
        jobs: list[dict[str, Any]] = [{"leave_untied": still}] if still else []
        jobs += [{"tie_repeats": True}] if old.repeated and best.lost else []
        for job in jobs:
            old = self.run_original(**job)
            new = self.run_migrated(old)
            yield self._judge(old, new, matching.replayed(new)), job, {}

    def _resets(self, best: Judgement) -> Iterator[_Reading]:
        """A reset in the migrated code may stand for the original's first initialization."""
        last = {str(v.index): v.early_resets for v in best.runs.new.variables if v.early_resets}
        first = dict.fromkeys(last, 1)
        tried = [self._new_job["resets"]]
        for resets in (last, first, {}):
            if resets not in tried:
                tried.append(resets)
                new = self.run_migrated(best.runs.old, resets=resets)
                yield self._judge(best.runs.old, new, best.fixed), {}, {"resets": resets}

    def _races(self, best: Judgement) -> Iterator[_Reading]:
        """Of the orders that the original leaves open, those that TF1 nearly always took."""
        races = [] if best.runs.old.race_order else best.runs.old.races
        orders = [IN_TURN] * any(x.raced == x.affected for x in races) + [READS_FIRST] * bool(races)
        for order in orders:
            old = self.run_original(race_order=order)
            new = self.run_migrated(old)
            yield self._judge(old, new, matching.replayed(new)), {"race_order": order}, {}

    def _starts(self, best: Judgement) -> Iterator[_Reading]:
        """Matchings under which some variable should have started from another value."""
        old, new = best.runs.old, best.runs.new
        for links in layouts.hypotheses(matching.compared(old), matching.compared(new)):
            yield from self._given(best, matching.in_order(old, new, links))
        yield from self._given(best, best.links)

    def _symmetry(self, best: Judgement) -> Iterator[_Reading]:
        """Tell variables of one shape apart by what they do when all start from one value."""
        if best.lost or not matching.is_ambiguous(best.runs.old):
            return
        job = {"starts": {"symmetric": True}}
        old = self.run_original(**job)
        runs = Runs(old, self.run_migrated(old, **job), self._labels)
        sizes = [[len(r.old.variables), len(r.new.variables)] for r in (runs, best.runs)]
        if sizes[0] != sizes[1]:
            return
        arranged = [link for link in best.links if link.arrange]
        found = Judgement(runs, arranged)
        if found.differences:
            # Rounding errors may be the cause, so the matching is still worth one run.
            yield from self._given(best, found.links)
            return
        for links in matching.reorderings(runs, found.links):
            yield from self._given(best, links)

    def _given(self, best: Judgement, links: Sequence[Link]) -> Iterator[_Reading]:
        old, new = best.runs.old, best.runs.new
        starts, fixed = {}, []
        for link in links:
            parts = [old.variables[index] for index in link.old]
            values = [part.start for part in parts if part.start is not None]
            is_varied = any(part.varied for part in parts) and len(values) == len(parts)
            if is_varied:
                starts[str(link.new)] = link.value(values)
            fixed += [link] if is_varied or link.arrange else []
        had: dict[str, Any] = {index: new.variables[int(index)].start for index in starts}
        if any(not np.array_equal(had[i], starts[i]) for i in starts):
            job = {"starts": {"given": self._sides.store(starts)}}
            again = self.run_migrated(old, **job)
            if len(again.variables) == len(new.variables):
                yield self._judge(old, again, fixed), {}, job
        elif any(link.arrange and link not in best.fixed for link in links):
            yield self._judge(old, new, fixed), {}, {}

    def _noise(self, best: Judgement) -> Iterator[_Reading]:
        """Learn how far the original differs from itself, if the differences may be that."""
        if best.is_numerical and best.runs.nudged is None:
            self._nudged = self._nudged or self._offset(best.runs.old, "nudge")
            runs = dataclasses.replace(best.runs, nudged=self._nudged)
            # Restored variables have no starts to be matched by, and noise blurs their behaviour.
            yield from ((Judgement(runs, links), {}, {}) for links in (best.fixed, best.links))

    def _sampling(self, best: Judgement) -> Iterator[_Reading]:
        """The same random numbers, handed out in another order."""
        old = best.runs.old
        for places in sampling.alignments(old, best.runs.new):
            new = self.run_migrated(old, places=places)
            if len(new.variables) == len(best.runs.new.variables):
                yield self._judge(old, new, best.fixed), {}, {"places": places}


# A judgement, and what was added to the original's and the migrated code's job to get it.
_Reading = tuple[Judgement, Mapping[str, Any], Mapping[str, Any]]
# By a migrated variable's index: its original, and how many values it has before that one's first.
_Pins = Mapping[str, tuple[int, int]]
_Stage = Callable[[Judgement], Iterator[_Reading]]


@contextlib.contextmanager
def _as_a_guess() -> Iterator[None]:
    """One that makes a side fail is merely wrong. One that time ran out for may have been right."""
    try:
        yield
    except Faulted as error:
        if error.fault.kind == "budget":
            raise


def _is_settled(first: Judgement) -> bool:
    """Whether other readings are of no use, for want of time or of a fixed order."""
    old, new = first.runs.old, first.runs.new
    return "budget" in (old.stopped, new.stopped) or (old.threads > 1 and first.is_numerical)


def _ran_alike(other: Judgement, best: Judgement) -> bool:
    """A run that got less far has fewer differences, and is no better for that."""
    is_whole = not (other.runs.old.error or other.runs.new.error)
    return is_whole and len(other.runs.common_steps()) >= len(best.runs.common_steps())
