"""Keeps rounding errors from growing, by taking them out of the migrated code after each update.

Training amplifies them: a unit that is just on on one side is just off on the other. So the
original writes down each value of its variables, and a migrated variable that has moved as one of
those did is given that very value. Its own is still the one that is compared, unless the tether is
firm.
"""

import collections
import json
import os
from typing import Any, Dict, List, Optional, Tuple

import numpy as np

from . import SHARE_OF_MOVE
from .variables import Record

FILE = "values.bin"
MAX_BYTES = 256 << 20
# A firm tether is for a model that amplifies rounding errors. A unit that is on on one side only
# puts a few moves far off, and the later ones a little, since the optimizer remembers it.
FIRM_SHARE, GLITCH_SHARE, GLITCHES, LATEST = 0.02, 0.2, 3, 8
# That or a mistake begins with a jolt: a move that is so many times further off than any before.
JOLT, LAST_BITS = 3, 1e-6
# How many numbers describe its direction.
BINS = 61
# One side may pass through values that the other skips.
SHIFTS = (0, 1, -1, 2)
# An update that is itself made of rounding errors shows within so many.
SETTLED = 6


class Tracks:
    """The values that the original's variables took, in full."""

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, FILE)
        self._file = open(self._path, "wb")  # noqa: SIM115
        self._offsets: Dict[Record, List[int]] = collections.defaultdict(list)

    @property
    def is_full(self) -> bool:
        return self._file.tell() >= MAX_BYTES

    def add(self, record: Record, value: Any) -> None:
        # A bias may have to be pinned for the whole run.
        if value.dtype.kind == "f" and (value.ndim < 2 or not self.is_full):
            is_alike = not self._offsets[record] or value.shape == record.latest.shape
            self._offsets[record].append(self._file.tell() if is_alike else -1)
            self._file.write(value.tobytes())

    def finish(self) -> List[List[Any]]:
        self._file.close()
        return [
            [list(record.latest.shape), record.latest.dtype.name, offsets, record.index]
            for record, offsets in self._offsets.items()
            if len(offsets) > 1 and min(offsets) >= 0
        ]


class Tether:
    def __init__(self, folder: str, pinned: Dict[str, List[int]], least_jolt: float) -> None:
        """`folder` is that of the original's trace. `pinned` gives, by their indices, the variables
        that take an original's values however they have moved. Each comes with that original, and
        with the number of values that it has before the original's first. With a `least_jolt`, as a
        share of the move, the tether is firm."""
        with open(os.path.join(folder, "trace.json")) as file:
            described = json.load(file)["tracks"]
        stored = np.memmap(os.path.join(folder, FILE), mode="r") if described else None
        self._tracks: Dict[Tuple[Any, str], List[List[Any]]] = collections.defaultdict(list)
        self._pinned: Dict[int, List[Any]] = {}
        for shape, dtype, offsets, index in described:
            values = [np.ndarray(shape, dtype, stored, offset) for offset in offsets]
            self._tracks[tuple(shape), dtype].append(values)
            for own, (original, lead) in pinned.items():
                if original == index:
                    self._pinned[int(own)] = values[:1] * lead + values
        # The tracks that a variable may be on, each with the place where it was last seen there.
        self._places: Dict[Record, List[Tuple[List[Any], int]]] = {}
        self._moves: Dict[Record, int] = collections.Counter()
        self._first_slip: Optional[int] = None
        self.is_firm, self._least_jolt = bool(least_jolt), least_jolt
        self.jolts: List[List[Any]] = []
        self._furthest: Dict[Record, float] = collections.defaultdict(float)
        self._glitches: Dict[Record, List[int]] = collections.defaultdict(list)

    def pull(self, record: Record, update: int) -> Optional[Any]:
        """The original's value, if the variable's new one is that but for rounding."""
        value = record.latest
        if value.dtype.kind != "f":
            return None
        if record.index in self._pinned:
            if record.real_start is not None and not record.decoys:
                return None
            return np.array(self._pinned[record.index][: len(record.history) - record.decoys][-1])
        if record not in self._places:
            alike = self._tracks[value.shape, value.dtype.name]
            self._places[record] = [(track, 0) for track in alike]
        self._moves[record] += 1
        found = self._near(record, SHARE_OF_MOVE, _move)
        if self.is_firm and not found:
            found = self._roughly_near(record)
        if not found:
            self._first_slip = update if self._first_slip is None else self._first_slip
            if self._first_slip == update > SETTLED and record.slipped_at is None:
                record.slipped_at = len(record.history) - 1
            return None
        self._places[record], self._moves[record] = found, 0
        nearest = min((track[place] for track, place in found), key=lambda x: _length(x - value))
        return None if np.array_equal(nearest, value) else np.array(nearest)

    def _roughly_near(self, record: Record) -> List[Tuple[List[Any], int]]:
        count = len(record.history)
        found = self._near(record, FIRM_SHARE, _usual_move)
        if not found:
            self._glitches[record].append(count)
            if sum(each > count - LATEST for each in self._glitches[record]) <= GLITCHES:
                found = self._near(record, GLITCH_SHARE, _usual_move)
        for track, place in found[:1]:
            share = _share_off(track[place], record.latest, _usual_move(track, place - 1, place))
            is_seen = _length(record.latest - track[place]) > LAST_BITS * _length(track[place])
            if is_seen and share > max(self._least_jolt, JOLT * self._furthest[record]):
                ways = record.latest - track[place], track[place] - track[place - 1]
                self.jolts.append([record.index, place, *map(_direction, ways)])
            self._furthest[record] = max(share, self._furthest[record])
        return found

    def _near(self, record: Record, share: float, move: Any) -> List[Tuple[List[Any], int]]:
        return [
            (track, place)
            for track, last in self._places[record]
            for place in _reached(track, last, self._moves[record], record.latest, share, move)
        ]


def _reached(
    track: List[Any], last: int, moves: int, value: Any, share: float, move: Any
) -> List[int]:
    """The place on the track that the value is at, as a list of one or none."""
    places = [last + moves + shift for shift in SHIFTS if last < last + moves + shift < len(track)]
    # An original that got its first value by a restore has no earlier one.
    for place in places + [0] * (not last):
        if np.array_equal(track[place], value):
            return [place]
    for place in places:
        if _share_off(track[place], value, move(track, last, place)) <= share:
            return [place]
    return []


def _move(track: List[Any], last: int, place: int) -> float:
    return _length(track[place] - track[last])


def _usual_move(track: List[Any], last: int, place: int) -> float:
    """Where a variable turns round, its move is next to nothing and its error is not."""
    earlier = [_move(track, each - 1, each) for each in range(max(1, place - LATEST), place)]
    return max(_move(track, last, place), float(np.median(earlier or [0])))


def _share_off(target: Any, value: Any, move: float) -> float:
    excess = _length(np.maximum(abs(value - target) - np.spacing(abs(target)), 0))
    return excess / max(move, np.finfo(float).tiny) if move < np.inf else np.inf


def _direction(values: Any) -> List[float]:
    sums = np.bincount(np.arange(values.size) % BINS, np.ravel(values))
    return [float(each) for each in sums / max(_length(sums), np.finfo(float).tiny)]


def _length(values: Any) -> float:
    return float(np.linalg.norm(np.ravel(values).astype(np.float64)))
