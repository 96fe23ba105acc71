"""Moves step counters far ahead on both sides, so that a long run's schedules are compared."""

import re
from typing import Any, List, Tuple

import numpy as np

from ..context import tf
from ..observers.updates import Updates
from . import UPDATES_BEFORE_LEAPS

# How far they are moved, one update after another.
LEAPS = (130, 1300, 13000, 130000, 1300000)
POWER = re.compile(r"beta\d_power")


class Counters:
    def __init__(self, updates: Updates, moves_powers: bool) -> None:
        """Keras's Adam derives from its counter what TF1's keeps as powers: see `moves_powers`."""
        self._updates = updates
        self._moves_powers = moves_powers
        self._leaps = list(LEAPS)
        self._due = UPDATES_BEFORE_LEAPS
        # The values that the counters had before the first leap.
        self.seen: List[int] = []

    def next_leap(self) -> int:
        """Zero unless one is due."""
        if not self._leaps or self._updates.count < self._due:
            return 0
        self._due = self._updates.count + 1
        return self._leaps.pop(0)

    def leap(self, steps: int) -> None:
        is_first = steps == LEAPS[0]
        for variable, initial, value in self._scalars():
            if variable.dtype.is_integer and value > 1:
                self.seen += [int(value)] * is_first
                self._load(variable, value + steps)
            elif self._moves_powers and POWER.search(variable.name) and isinstance(initial, float):
                self._load(variable, value * float(np.float32(initial)) ** steps)

    def _scalars(self) -> List[Tuple[Any, Any, Any]]:
        found = []
        for variable, initial in self._updates.ledger.scalars:
            if tf.executing_eagerly():
                found.append((variable, initial, variable.numpy()))
            elif variable.graph in self._updates.sessions:
                session = self._updates.sessions[variable.graph]
                try:
                    found.append((variable, initial, self._updates.quietly(session, variable)))
                except tf.errors.FailedPreconditionError:
                    continue  # never initialized
        return found

    def _load(self, variable: Any, value: Any) -> None:
        if tf.executing_eagerly():
            variable.assign(value)
        else:
            variable.load(value, self._updates.sessions[variable.graph])
