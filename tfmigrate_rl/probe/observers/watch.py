"""Installs every observer, and writes what they saw as a trace."""

import json
import os
import sys
from typing import Any, Dict, List

import numpy as np

from .. import context
from ..course import Course
from ..legacy import imports
from ..rllib import model_steps
from ..seeding import determinism, tiny_starts
from ..seeding.noise import Noise, scale_and_shift
from ..seeding.starts import GivenStarts, ReplayedStarts, Starts, SymmetricStarts
from ..stand_ins import (
    command_line,
    feeds,
    folders,
    large_arrays,
    layouts,
    packages,
    python2,
    source_roots,
)
from ..stand_ins.unknown import Unknowns
from ..steering.pilot import Pilot
from .declared_sharing import DeclaredSharing
from .digest import digest
from .lines import Lines
from .printed import Printed
from .tether import Tether, Tracks
from .updates import Updates
from .values import Arrays
from .variables import Ledger, Record


class Watch:
    def __init__(self, job: Dict[str, Any], out_dir: str) -> None:
        self.job = job
        self.out_dir = out_dir
        self.is_original: bool = job["side"] == "original"
        self.arrays = Arrays()
        self.noise = Noise(job.get("tied_noise", False), job.get("places"))
        self.ledger = Ledger(self.noise, _starts(job))
        self.ledger.awaited_resets = job.get("resets", {})
        self.updates = Updates(self.ledger, job["updates"], job["seconds"])
        self.updates.race_order = "" if imports.is_real_tf1() else job.get("race_order", "")
        self.sharing = DeclaredSharing(
            self.ledger,
            self.is_original,
            job.get("leave_untied", ()),
            job.get("tie_repeats", False),
        )
        self.lines = Lines()
        self.printed = Printed()
        self.trainers: Any = None
        self.course = Course(job.get("follow"), self.is_original)
        self.pilot = Pilot(job, self.course, self.updates, self.lines)
        self.updates.may_shorten = self.course.leads and "script" in job
        self.updates.may_give_up = self.course.leads and job.get("may_shrink", False)
        self.updates.may_narrow = job.get("may_narrow", False)
        if "script" in job and self.course.comes_to_an_end:
            # The original may have ended just past the mark, and a restore counts on one side only.
            self.updates.past_the_mark *= 3
        if "script" in job and not self.is_original:
            self.updates.tether = Tether(
                job["follow"], job.get("pinned", {}), job.get("least_jolt", 0)
            )
        elif "script" in job and job.get("offset") != "nudge":
            self.updates.tracks = Tracks(out_dir)

    def install(self) -> None:
        context.enter_project()
        if self.is_original:
            imports.install(
                self.job["dialect"], self.job["graph_mode"], self.pilot.instruments.handled
            )
        if self.job["rllib"] and "ray.rllib" in sys.modules:
            self.trainers = model_steps.install(self.job, self.ledger, self.course)
        self.updates.on_mark = self.printed.set_mark
        determinism.install(self.course)
        Unknowns.shapes = self.course.shapes
        Unknowns.named_size = self.job.get("named_size", Unknowns.named_size)
        Unknowns.sparse_size = self.job.get("sparse_size", Unknowns.sparse_size)
        Unknowns.rows = self.job.get("rows", 0)
        Unknowns.sizes = self.job.get("sizes", [])
        feeds.install(self.pilot.refits)
        if "script" not in self.job:
            command_line.default_flags(self.course, self.job.get("flag_defaults", {}))
        folders.install(self.course)
        source_roots.install(lambda _: None)
        layouts.install()
        if self.job.get("channels_first"):
            layouts.put_channels_first(self.course)
        large_arrays.install()
        python2.install(self.course)
        if self.is_original:
            python2.accept_quotients(self.course)
        packages.install(self.job, self.course, self.pilot.instruments.handled)
        self.pilot.instruments.install(self.pilot)
        for observer in (self.noise, self.ledger, self.updates, self.sharing, self.printed):
            observer.install()
        self.lines.install()

    def announce(self, model: str) -> None:
        """Leave word of what is running, for the parent to find if this process dies."""
        with open(os.path.join(self.out_dir, "running"), "w", encoding="utf-8") as file:
            file.write(model)

    def finish(self) -> Dict[str, Any]:
        """Stop observing, and return the trace without its steps."""
        if not self.ledger.frozen:
            self.updates.read_eager()
        self.ledger.frozen = self.printed.closed = True
        stopped, self.updates.stopped = self.updates.stopped, None
        return {
            "variables": [self._describe(record) for record in self.ledger.records],
            "printed": self.printed.parts,
            "printed_mark": self.printed.mark,
            "executed": self.lines.executed(),
            "draws": {stream: list(draws) for stream, draws in self.noise.log.items() if draws},
            "tied": self.sharing.tied,
            "ignored": sorted(self.sharing.ignored),
            "repeated": self.sharing.repeated,
            "races": [[*pair, line] for pair, line in self.updates.races.items()],
            "race_order": self.updates.race_order,
            "threads": len(self.updates.threads.difference(self.pilot.threads.ordered)),
            "ordered_threads": len(self.pilot.threads.ordered) - 1,
            "course": self.course.describe(),
            "hurried": self.course.is_hurried or self.pilot.pace.is_hurrying,
            "has_cut_a_wait": self.pilot.pace.has_cut_a_wait,
            "last_forced": self.pilot.pace.last_forced,
            "last_turn": self.pilot.last_turn,
            "counters": self.pilot.counters.seen,
            "converted": self.pilot.instruments.converted_sites(),
            "numpy_uses": list(self.pilot.tolerance.needed),
            "taken_for_sizes": list(Unknowns.taken_for_sizes),
            "batch_sizes": list(Unknowns.batch_sizes),
            "limit": self.updates.limit,
            "stopped": stopped,
            "stopped_at": self.updates.stopped_at,
            "updates": self.updates.count,
            "has_computed": self.updates.has_computed,
            "jolts": self.updates.tether.jolts if self.updates.tether else [],
            "tracks": self.updates.tracks.finish() if self.updates.tracks else [],
        }

    def write(self, trace: Dict[str, Any]) -> None:
        self.arrays.save(self.out_dir)
        with open(os.path.join(self.out_dir, "trace.json"), "w") as file:
            json.dump(trace, file)

    def _describe(self, record: Record) -> Dict[str, Any]:
        variable, add = record.variable, self.arrays.add
        known = record.start if record.start is not None else record.latest
        if known is not None:
            shape = list(np.shape(known))
        else:
            shape = variable.shape.as_list() if variable.shape.is_fully_defined() else []
        history = record.history or ([] if known is None else [digest(known)])
        uniform = len({np.shape(value) for value in history}) == 1
        has_one_source = len(record.sources) == 1 and record.initial is not None
        identities = [source.identity or "" for source in record.sources]
        return {
            "index": record.index,
            "name": record.name,
            "shape": shape,
            "dtype": variable.dtype.base_dtype.name,
            "trainable": record.is_trainable(),
            "role": record.role,
            "line": record.line,
            "stack": record.stacks[0],
            "asked_at": _asked_at(record.stacks),
            "step": record.step,
            "early_resets": record.early_resets,
            "decoys": record.decoys,
            "used": record.used,
            "random": record.random,
            "varied": record.varied,
            "derived": record.derived,
            "started_as": record.started_as,
            "distributions": [source.distribution for source in record.sources],
            "scaling": record.tiny_scaling or scale_and_shift(record.sources[0], record.initial)
            if has_one_source
            else None,
            "noise": tiny_starts.eager_noise(record.sources[0], record.initial.size)
            if has_one_source
            else None,
            "own_noise": any(source.name and source.name[1] for source in record.sources),
            "draw": "".join(identities) if identities and all(identities) else None,
            "seeded": bool(identities) and all(source.is_seeded for source in record.sources),
            "initial": add(record.initial),
            "start": add(record.start),
            "final": add(record.latest if record.latest is not None else known),
            "history": add(history if uniform else None),
            "moments": record.moments or [[0, record.line]],
            "mark": record.mark,
            "left_at": record.left_at,
            "slipped_at": record.slipped_at,
        }


def _asked_at(stacks: List[List[str]]) -> List[str]:
    """From each stack, the innermost line that the others do not all have."""
    common = set(stacks[0]).intersection(*stacks)
    own = [[line for line in stack if line not in common] for stack in stacks]
    return list(dict.fromkeys(lines[-1] for lines in own if lines))


def _starts(job: Dict[str, Any]) -> Starts:
    # A few calls do not train a bias away from its constant, as a script does.
    how, perturb = job.get("starts", {}), "steps" in job or "sites" in job
    offset = job.get("offset", "")
    if "given" in how:
        return GivenStarts(dict(np.load(how["given"])))
    if "replay" in how:
        with open(os.path.join(how["replay"], "trace.json")) as file:
            originals = json.load(file)["variables"]
        arrays = np.load(os.path.join(how["replay"], "arrays.npz"))
        keys = [original[field] for original in originals for field in ("initial", "start")]
        return ReplayedStarts(perturb, offset, originals, {x: arrays[x] for x in keys if x})
    if how.get("symmetric"):
        return SymmetricStarts(perturb)
    return Starts(perturb, offset)
