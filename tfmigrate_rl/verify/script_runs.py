"""Finds a course along which the original script gets as far as it can here."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tfmigrate_rl.model.verdicts import Verdict
from tfmigrate_rl.probe.stand_ins import ALL_FEEDS, FAILING_FEEDS, MAX_ROWS, SIZE
from tfmigrate_rl.probe.steering import UPDATES_BEFORE_LEAPS
from tfmigrate_rl.verify.comparison import MIN_UPDATES
from tfmigrate_rl.verify.judging import causes
from tfmigrate_rl.verify.judging.causes import Cause
from tfmigrate_rl.verify.judging.closeness import Kind
from tfmigrate_rl.verify.judging.model_verdicts import (
    NOTHING_OBSERVED,
    OPEN_QUESTIONS,
    OUT_OF_TIME,
    Ruling,
)
from tfmigrate_rl.verify.running.sides import Sides
from tfmigrate_rl.verify.running.traces import Error, Trace

MAX_RUNS, MAX_CHECKPOINTS, MAX_BARRED = 9, 4, 3
LAST_AXIS = re.compile(r"[(\[][\d?, ]+, ?(\d+)[)\]]")
UNEQUAL = re.compile(r"must be equal, but are (\d+) and (\d+)")
WRONG_SHAPE = re.compile(
    r"[sS]hape|[dD]imension|ndim|[rR]ank|[sS]ize-incompatible|create a primitive descriptor"
)
EMPTY = re.compile(r"[sS]hape.*[(\[ ,]0[,)\]]|division by zero")
SPARSE = re.compile(rf"inner dimension does not match: {SIZE} vs\. (\d+)")
TOO_NARROW = re.compile(r"(?:caused by subtracting \d+ from|due to downsampling.*\[\w+,) (\d+)")
MOST_CHANNELS = 4
Work = dict[str, Any]
# A script whose loops cannot be hurried is stopped after so many.
SCRIPT_UPDATES = 1500
LEARNED = (
    *("lowered", "skips_warm_up", "barred", "made_up", "forks", "channels_first"),
    *("named_size", "sizes", "rows", "fills_sizes", "sparse_size"),
)
HEAVY = Cause("it is slow or large at its own sizes", is_repeatable=False, is_too_heavy=True)
BRIEF: Work = {"pace": "brief", "updates": 100}
NO_GRAPH = Cause(
    "it loads a graph from a file that is missing, and that no script here was seen to save",
    "Put that checkpoint, with its `.meta` file, where the script looks for it.",
)


def lead(
    sides: Sides, work: Mapping[str, Any], save_graph: Callable[[Path], Work] | None = None
) -> tuple[Work, Trace]:
    """The job as it finally stands, and the original's run of it, which all others follow.

    `save_graph` has each side leave a graph in a folder, and says where.
    """
    work = dict(work)
    old = sides.original(**work)
    for _ in range(MAX_RUNS):
        if old.checkpoint and not old.checkpoint["stored"] and save_graph:
            old.checkpoint |= save_graph(old.folder)
        if not (mended := _mended(work, old)):
            break
        work |= mended
        old = sides.original(**work)
    return work, old


def briefly(job: Mapping[str, Any]) -> Work:
    """With room to reach the code after its loops, where an earlier run has."""
    return BRIEF | {"updates": max(BRIEF["updates"], job.get("ends_after", 0) + MIN_UPDATES)}


def obstacle(old: Trace) -> Cause | None:
    if old.error:
        cause = causes.of_error(old.error, is_original=True)
        return dataclasses.replace(cause, is_too_heavy=_batch_size_wanted(old) > MAX_ROWS)
    if old.stopped == "heavy":
        return HEAVY
    if old.visit_errors:
        return causes.of_error(old.visit_errors[0], is_original=True)
    if old.checkpoint:
        return NOTHING_OBSERVED if old.checkpoint["stored"] else NO_GRAPH
    return OUT_OF_TIME if old.stopped == "budget" and old.updates < MIN_UPDATES else None


def another_course(
    work: Work, ruling: Ruling, old: Trace, new: Trace, thresholds: list[str]
) -> Work | None:
    """A job that may settle what this one has left open."""
    if new.error and (sizes := _more_sizes(work, old, new)):
        return work | sizes
    # Training that was forced to begin early may divide by an empty buffer.
    is_untrained = old.updates < MIN_UPDATES or ruling.cause is OPEN_QUESTIONS[Kind.NAN]
    is_open = ruling.result.verdict is not Verdict.DIFFERS
    if is_untrained and is_open and thresholds and "lowered" not in work:
        return {**work, "lowered": thresholds}
    if is_open and not old.updates and old.has_cut_a_wait and "skips_warm_up" not in work:
        return {**work, "skips_warm_up": True}
    if ruling.result.verdict.passed:
        return None
    if (unfollowed := old.steered & new.converted) and "barred" not in work and not new.error:
        return {**work, "barred": sorted(unfollowed)}
    if ruling.cause is OPEN_QUESTIONS[Kind.UNSTABLE] and "pace" not in work:
        return work | BRIEF
    return None


def explained(ruling: Ruling, work: Work, old: Trace) -> Ruling:
    notes = []
    if error := work.get("stopped_by"):
        raised = causes.summary(error) + causes.where(error)
        notes.append(f"both were stopped just before the original fails here with {raised}")
    if names := work.get("lowered"):
        notes.append(f"{', '.join(names)} lowered on both sides, so that training begins sooner")
    length = {} if old.stopped else {"ends_after": old.updates}
    ruling.learned = {name: work[name] for name in LEARNED if name in work} | length
    ruling.would_restore = old.would_restore
    ruling.is_long = (old.hurried or bool(old.stopped)) and old.updates >= UPDATES_BEFORE_LEAPS
    ruling.result = dataclasses.replace(ruling.result, notes=(*ruling.result.notes, *notes))
    return ruling


def _mended(work: Work, old: Trace) -> Work:
    """What to change so that the next run gets past the obstacle that this one met."""
    if old.stopped == "heavy":
        return {}
    made, barred = work.get("checkpoints", []), work.get("barred", [])
    if old.checkpoint:
        may_add = old.checkpoint["stored"] and len(made) < MAX_CHECKPOINTS
        return {"checkpoints": [*made, old.checkpoint]} if may_add else {}
    if "sparse_size" not in work and (found := old.error and SPARSE.search(old.error["message"])):
        return {"sparse_size": int(found[1])}
    if "channels_first" not in work and old.error and _may_want_channels_first(old.error):
        return {"channels_first": True}
    if "named_size" not in work and (size := _size_wanted(old)):
        return {"named_size": size}
    if old.error and (sizes := _more_sizes(work, old)):
        return sizes
    if "fills_sizes" not in work and _lacks_a_size(old):
        return {"fills_sizes": True}
    if "rows" not in work and (rows := _batch_size_wanted(old)) in range(1, MAX_ROWS + 1):
        return {"rows": rows}
    # An error that outlives the last branch that was barred did not come from forcing.
    is_new = old.error and old.error["lines"] != work.get("barred_for")
    if old.error and is_new and old.last_forced and len(barred) < MAX_BARRED:
        return {"barred": [*barred, old.last_forced], "barred_for": old.error["lines"]}
    if old.error and old.last_turn and "stop_at" not in work:
        return {"stop_at": old.last_turn, "stopped_by": old.error}
    if old.error and old.workers:
        return {"forks": True}  # its workers may need to be real ones
    if old.error and work.get("made_up") == FAILING_FEEDS:
        return {"made_up": ALL_FEEDS}
    return _without_failed_visits(work, old) if old.failed_visits and not old.error else {}


def _without_failed_visits(work: Work, old: Trace) -> Work:
    """A run site gets a second try, with all its arrays made up."""
    visits = [visit for visit in work.get("visits", ()) if list(visit) not in old.failed_visits]
    sites = [
        site | {"made_up": ALL_FEEDS} if site["label"] in old.failed_visits else site
        for site in work.get("sites", ())
        if site["label"] not in old.failed_visits or site["made_up"] != ALL_FEEDS
    ]
    return {"visits": visits, "sites": sites} if visits or sites else {}


def _more_sizes(work: Work, *traces: Trace) -> Work:
    """A size that is unknown suits only some of TensorFlow's functions, and a number suits all."""
    known = work.get("sizes", [])
    found = sorted({*known, *(key for trace in traces for key in trace.taken_for_sizes)})
    return {"sizes": found} if found != known else {}


def _may_want_channels_first(error: Error) -> bool:
    """Keras took that from a file in the user's home, and until 1.1 it was the default."""
    found = TOO_NARROW.search(error["message"])
    return found is not None and int(found[1]) <= MOST_CHANNELS


def _lacks_a_size(old: Trace) -> bool:
    """Whether it failed on a size of zero, which it may have counted in data that is missing."""
    return bool(old.error and old.skips and EMPTY.search(old.error["message"]))


def _batch_size_wanted(old: Trace) -> int:
    """The program's own, if a batch of stand-ins may have been too short for its graph, or 0."""
    messages = [each["message"] for each in ([old.error] if old.error else old.visit_errors)]
    is_about_shapes = any(WRONG_SHAPE.search(x) and "must feed" not in x for x in messages)
    is_made_up = old.stand_ins or old.skips or not old.error
    return old.batch_sizes[0] if is_about_shapes and is_made_up and old.batch_sizes else 0


def _size_wanted(old: Trace) -> int | None:
    """The size that the script has written in where a stand-in gave another."""
    message = old.error["message"] if old.error and old.stand_ins else ""
    unequal = [width for pair in UNEQUAL.findall(message) for width in pair]
    widths = [int(width) for width in (*LAST_AXIS.findall(message), *unequal)]
    return next((each for each in widths if each != SIZE), None) if SIZE in widths else None
