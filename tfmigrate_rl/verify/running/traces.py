"""What the probe saw in one run."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfmigrate_rl.model.numpy_uses import OldNumpyUse

Array = NDArray[Any]
# As the probe wrote them.
Step = Mapping[str, Any]
Error = Mapping[str, Any]


class Draw(NamedTuple):
    run_number: int
    """The same for all draws of one run of a graph."""
    op: int
    site: str


class Jolt(NamedTuple):
    """The directions of an update's error, and of the original's move."""

    error: list[float]
    move: list[float]

    def is_repeated_by(self, other: Jolt) -> bool | None:
        """In moves that are alike, a mistake makes errors that are alike. Others do not tell."""
        if np.dot(self.move, other.move) < 0.9:
            return None
        return bool(np.dot(self.error, other.error) > 0.5)


class Race(NamedTuple):
    """In one run, `raced` is both written and, in no set order, read to compute `affected`."""

    raced: int
    affected: int
    line: str


class Worker(NamedTuple):
    is_late: bool
    """Whether TensorFlow had begun to compute before it was started."""
    runs_sessions: bool


@dataclass(frozen=True, eq=False)
class Variable:
    index: int
    name: str
    shape: tuple[int, ...]
    dtype: str
    trainable: bool
    role: str
    """`model`, `fixture` (made by the probe, as an argument) or `bookkeeping`."""
    line: str | None
    stack: list[str]
    """The project's lines that were running when it was made."""
    asked_at: list[str]
    """The lines that tell apart the places where it was made or reused."""
    step: int
    early_resets: int
    """How often it was drawn again before anything had trained."""
    decoys: int
    """How many values it had before the reset that stands for the original's initialization."""
    used: bool
    random: bool
    varied: bool
    """Whether it started from another value than its initializer's."""
    derived: bool
    """Whether its initial value was another variable's."""
    started_as: int | None
    """The original variable whose starting value it was given."""
    distributions: list[str]
    scaling: list[float] | None
    """The scale and the shift that its initializer gave to standard noise, if it did no more."""
    noise: list[float] | None
    """The standard numbers behind a start of one or two numbers that was drawn eagerly."""
    own_noise: bool
    """Whether its start was drawn eagerly beforehand, and so not from the initializers' noise."""
    draw: str | None
    seeded: bool
    """Whether the program gave its random ops seeds of their own."""
    initial: Array | None
    start: Array | None
    final: Array | None
    history: Array | None
    """Each value that it took, along the first axis. Large values are digests."""
    moments: list[tuple[int, str | None]]
    """The tick and the source line of each entry in the history."""
    mark: int | None
    """Where the history stood when the run had made as many updates as were asked for."""
    left_at: int | None
    """Its last value before a new session, which never computed with it, got one of its own."""
    slipped_at: int | None
    """Where it left the original's values, if all variables had kept to theirs until then."""


class Trace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._data: dict[str, Any] = json.loads((folder / "trace.json").read_bytes())
        self.error: dict[str, Any] | None = self._data["error"]
        self.stopped: str | None = self._data["stopped"]
        self.updates: int = self._data["updates"]
        self.stopped_at: list[str] = self._data["stopped_at"]
        self.printed: list[list[str]] = self._data["printed"]
        self.printed_mark: int = self._data["printed_mark"]
        self.draws = {name: [Draw(*d) for d in log] for name, log in self._data["draws"].items()}
        self.races = [Race(*race) for race in self._data["races"]]
        self.race_order: str = self._data["race_order"]
        self.jolts = {(index, at): Jolt(*ways) for index, at, *ways in self._data["jolts"]}
        """By variable and update, where a firm tether had to pull much harder than before."""
        self.threads: int = self._data["threads"]
        """How many threads that ran in no set order changed variables."""
        self.repeated: bool = self._data["repeated"]
        self.computed: list[str] = self._data.get("computed", [])
        self.tied: dict[str, int] = self._data["tied"]
        self.ignored: list[str] = self._data["ignored"]
        self.steps: dict[int, dict[str, Any]] = {s["id"]: s for s in self._data.get("steps", ())}
        self.results: dict[str, dict[str, str]] = self._data.get("results", {})
        """Some of the values under each name, by their number."""
        self.result_counts: dict[str, int] = self._data.get("result_counts", {})
        self.ordered_threads: int = self._data["ordered_threads"]
        self.workers = [Worker(*each) for each in self._data.get("workers", ())]
        """The processes that ran as threads."""
        self.limit: int = self._data["limit"]
        """The number of updates at which it was, or would have been, stopped."""
        course = self._data["course"]
        self.stand_ins: list[str] = course["stand_ins"]
        self.skips: dict[str, dict[str, Any]] = course["skips"]
        """The place, the first error and the count of each statement that was passed over."""
        self.steered: set[str] = {
            re.sub("^(switch|leap) ", "", site) for site in course["decisions"]
        }
        self.converted: set[str] = set(self._data["converted"])
        """The sites that ran as AutoGraph's code, and so could not follow a course."""
        self.counters: set[int] = set(self._data["counters"])
        """What its step counters held when they were first moved ahead."""
        self.numpy_uses = {OldNumpyUse(*use) for use in self._data["numpy_uses"]}
        self.taken_for_sizes: list[str] = self._data["taken_for_sizes"]
        """The unknown values that TensorFlow was given in the place of a whole number."""
        self.batch_sizes: list[int] = self._data["batch_sizes"]
        self.hurried: bool = self._data["hurried"]
        self.has_cut_a_wait: bool = self._data["has_cut_a_wait"]
        """Whether a loop that never ran the model was ended before anything had trained."""
        self.has_computed: bool = self._data["has_computed"]
        self.last_forced: str | None = self._data["last_forced"]
        self.last_turn: list[str] | None = self._data["last_turn"]
        self.checkpoint: dict[str, Any] | None = self._data.get("checkpoint")
        """One that it lacked and has made, for the runs after it."""
        self.would_restore: bool = self._data.get("would_restore", False)
        """Whether it looked for a checkpoint, and went on without."""
        self.saved_graph: str | None = self._data.get("saved_graph")
        """The prefix of the first graph that it saved, if it was run for that."""
        failed = self._data.get("failed_visits", [])
        self.failed_visits: list[list[str] | str] = [name for name, _ in failed]
        self.visit_errors: list[Error] = [error for _, error in failed]

    @functools.cached_property
    def arrays(self) -> dict[str, Array]:
        with np.load(self.folder / "arrays.npz", allow_pickle=False) as stored:
            return dict(stored)

    @functools.cached_property
    def variables(self) -> list[Variable]:
        found = []
        for fields in self._data["variables"]:
            values = {
                k: self.arrays.get(fields[k]) for k in ("initial", "start", "final", "history")
            }
            found.append(Variable(**{**fields, **values, "shape": tuple(fields["shape"])}))
        return found

    def executed_by(self, steps: Collection[int]) -> set[str]:
        """Each `path:line` that these steps ran, and those that importing or a script ran."""
        executed = self._data["executed"]
        return {place for step in (-1, *steps) for place in executed.get(str(step), ())}

    def gradient(self, step: int, source: int | str) -> Array | None:
        gradients = self.steps.get(step, {}).get("gradients") or {}
        return self.arrays.get(gradients.get(str(source), ""))
