"""Turns the judgement of a run into the verdict and the table of one model in it."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

from tfmigrate_rl.model.verdicts import ModelResult, VariableRow, Verdict
from tfmigrate_rl.probe.rllib import CARRIED_OUT
from tfmigrate_rl.verify.finding.discovery import Model
from tfmigrate_rl.verify.judging import causes, printing, rllib_training
from tfmigrate_rl.verify.judging.causes import Cause
from tfmigrate_rl.verify.judging.closeness import Kind, Mismatch
from tfmigrate_rl.verify.judging.judgement import Judgement
from tfmigrate_rl.verify.judging.states import VariableCheck
from tfmigrate_rl.verify.running.traces import Step, Trace, Variable

SKIPS_EXPLAINED = 2
# No missing file or package raises these.
MISTAKES = ("TypeError", "NameError", "AttributeError")
STAND_IN = re.compile(r"stand-in|Unknown['>]")
NOTHING_OBSERVED = Cause("it ran, and gave nothing to compare", wants_description=True)
OPEN_QUESTIONS = {
    Kind.NAN: Cause(
        "both sides give NaN, which proves nothing",
        "Fix the cause in the original, or describe inputs in the range that it expects.",
        wants_description=True,
        is_excusable=False,
    ),
    Kind.UNSTABLE: Cause(
        "the original differs as much from itself, so it has a race or amplifies rounding errors",
        "Make the original repeatable: seed it, and run its threads one after another.",
        is_excusable=False,
    ),
}
UNALIGNED = Cause(
    "the sides agree if all random draws are equal, but draw in orders that could not be matched",
    "Draw random numbers in the order in which the original creates its random ops.",
    is_excusable=False,
)
THREADS = Cause(
    "the original has a race: several threads update its variables, in no set order",
    "Describe arguments that make it use one worker.",
    wants_description=True,
)
FORKS_LATE = Cause(
    "the migrated code starts a worker process after TensorFlow has begun to compute, and "
    "TensorFlow may hang in such a process",
    "Start the workers before the model is built, or use the start method `spawn`.",
    is_excusable=False,
)
OUT_OF_TIME = Cause(
    "it ran out of time before it had trained",
    "Raise --timeout, or describe arguments that make it start training sooner.",
    wants_description=True,
    is_repeatable=False,
    is_too_heavy=True,
)


@dataclass
class Ruling:
    """One model's result, with what is needed to weigh it against the others."""

    model: Model
    result: ModelResult
    cause: Cause | None = None
    executed: tuple[Set[str], Set[str]] = (frozenset(), frozenset())
    """The lines of the original and of the migrated code that the model ran."""
    stopped_at: Sequence[str] = ()
    """The lines that the migrated code was in when it was cut short."""
    failed_at: Sequence[str] = ()
    """The lines that the original script was in when it raised."""
    attempts: Sequence[str] = ()
    """Why further runs, which were to reach other lines, could not be judged."""
    learned: Mapping[str, Any] = field(default_factory=dict)
    """What a script's job came to hold, and its further runs need too."""
    is_long: bool = False
    """Whether a script trained, and was hurried or stopped."""
    would_restore: bool = False
    """Whether a script looked for a checkpoint, and went on without."""
    is_cut_short: bool = False
    """Whether it passed, but a run of its later stages then met a limit or unmigrated code."""
    unobserved: Set[str] = frozenset()
    """The lines of the migrated code that built only weights which nothing read."""
    entry: str = ""
    undriven: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The last error of each method for which no arguments were found."""
    differs_unasked: bool = False
    """Whether it passed only once the calls that no caller makes were left out."""
    never_worked: bool = False
    """Whether both sides fail in a mode that a user could choose, with nothing stood in for."""
    is_idle_script: bool = False
    """Whether both sides ran through alike, and the original computed nothing with a model."""


def rule(
    model: Model, kind: str, judgement: Judgement, steps: Sequence[Step], is_unaligned: bool
) -> Ruling:
    """`steps` are the model's own. A script has none."""
    runs = judgement.runs
    own = {step["id"] for step in steps}
    checks = [check for check in judgement.checks if _is_used(check.old, judgement, own)]
    indices = {index for check in checks for index in check.link.old}
    found = [m for m in judgement.mismatches if not own or m.step in own or m.step < 0]
    found += rllib_training.mismatches(judgement, steps)
    found.sort(key=lambda mismatch: mismatch.kind is not Kind.DIFFERS)
    tied = [path for path, index in runs.old.tied.items() if index in indices]
    result = ModelResult(
        model.title,
        kind,
        Verdict.REPAIRED if tied or CARRIED_OUT in runs.old.stand_ins else Verdict.EQUIVALENT,
        variables=tuple(_rows(judgement, checks, own)),
        tied=tuple(dict.fromkeys(map(_without_policy, tied))),
        notes=tuple(
            dict.fromkeys([*_notes(judgement, checks), *rllib_training.notes(judgement, steps)])
        ),
        stand_ins=tuple(_stand_ins(runs.old, runs.new)),
    )
    cause = _doubt(judgement, found, own, is_unaligned)
    cause = cause or (None if found else rllib_training.doubt(judgement, steps))
    if found and cause not in (OUT_OF_TIME, THREADS):
        result = dataclasses.replace(result, counterexample=found[0].example, tied=())
    if cause is not None:
        result = dataclasses.replace(
            result, verdict=Verdict.UNVERIFIED, reason=cause.reason, remedy=cause.remedy, tied=()
        )
    elif found:
        result = dataclasses.replace(result, verdict=Verdict.DIFFERS)
    unobserved = _unobserved(model, kind, checks)
    executed = runs.old.executed_by(own), runs.new.executed_by(own) - unobserved
    is_idle = model.is_script and cause is NOTHING_OBSERVED and not (found or runs.old.has_computed)
    ruling = Ruling(model, result, cause, executed, runs.new.stopped_at, is_idle_script=is_idle)
    return dataclasses.replace(ruling, unobserved=unobserved)


def _doubt(
    judgement: Judgement, found: Sequence[Mismatch], own: set[int], is_unaligned: bool
) -> Cause | None:
    runs = judgement.runs
    if "budget" in (runs.old.stopped, runs.new.stopped):
        return OUT_OF_TIME
    workers = zip(runs.old.workers, runs.new.workers, strict=False)
    if any(old.runs_sessions and new.is_late and not old.is_late for old, new in workers):
        return FORKS_LATE
    is_blank = not (own or runs.old.variables or set(runs.old.computed) - {"printed"})
    if is_blank and runs.new.variables:
        return NOTHING_OBSERVED  # as when the script catches its own failure
    if found and found[0].kind is not Kind.DIFFERS:
        return OPEN_QUESTIONS[found[0].kind]
    if found and runs.old.threads > 1 and judgement.is_numerical:
        return THREADS
    if found and is_unaligned:
        return UNALIGNED
    if found:
        race = judgement.race_behind(found[0])
        names = [runs.old.variables[index].name for index in race[:2]] if race else []
        return causes.of_race(race, (names[0], names[1])) if race else None
    return None if judgement.observed(own) else NOTHING_OBSERVED


def _unobserved(model: Model, kind: str, checks: Sequence[VariableCheck]) -> set[str]:
    """Lines that built only weights which nothing read, so that running them showed nothing.

    All that a function or an RLlib model gives is seen, and so is all that a script does with
    its own code. There such weights are dead on both sides.
    """
    if kind == "RLlib model" or (kind == "function" and not model.uses_session):
        return set()
    lines: dict[bool, set[str]] = {True: set(), False: set()}
    for check in checks:
        lines[check.old.used or not check.old.trainable].update(check.new.stack)
    found = lines[False] - lines[True]
    return {p for p in found if not (model.is_script and p.startswith(f"{model.path}:"))}


def _is_used(variable: Variable, judgement: Judgement, own: set[int]) -> bool:
    return not own or variable.step in own or not own.isdisjoint(judgement.users(variable))


def _rows(
    judgement: Judgement, checks: Sequence[VariableCheck], own: set[int]
) -> Iterator[VariableRow]:
    for check in sorted(checks, key=lambda check: check.old.index):
        names = " + ".join(_without_policy(variable.name) for variable in check.olds)
        sharers = _sharers(judgement, check.old)
        yield VariableRow(names, check.new.name, check.new.shape, sharers, check.difference())
    for variable in judgement.lost:
        if _is_used(variable, judgement, own):
            yield VariableRow(_without_policy(variable.name), None, variable.shape)
    for variable in judgement.added:
        if not own or variable.step in own:
            yield VariableRow(None, variable.name, variable.shape)


def _sharers(judgement: Judgement, variable: Variable) -> tuple[str, ...]:
    """The models that use a variable or, in a script, the lines that ask for it."""
    if not judgement.runs.labels:
        return tuple(variable.asked_at) if len(variable.asked_at) > 1 else ()
    labels = [judgement.runs.labels[step] for step in judgement.users(variable)]
    return tuple(dict.fromkeys(map(_user, labels)))


def _user(label: str) -> str:
    name = label.partition("(")[0].partition(".")[0]
    return f"another {name}" if " instance" in label else name


def _without_policy(name: str) -> str:
    """The scope that the probe opens around each RLlib model means nothing to the user."""
    return name.partition("/")[2] if name.startswith("probed_policy_") else name


def _stand_ins(old: Trace, new: Trace) -> Iterator[str]:
    yield from dict.fromkeys([*old.stand_ins, *new.stand_ins])
    for place, skip in enumerate(old.skips.values()):
        why = f", which fails on both sides ({causes.summary(skip['error'])})"
        yield f"the result of {skip['place']}{why * (place < SKIPS_EXPLAINED)}"


def _notes(judgement: Judgement, checks: Sequence[VariableCheck]) -> Iterator[str]:
    runs = judgement.runs
    if runs.old.stopped or runs.new.stopped:
        yield f"compared over its first {judgement.updates()} updates"
    elif runs.old.hurried:
        yield f"compared over {judgement.updates()} updates, hurried on to its late code"
    for skip in [*runs.old.skips.values()][:1]:  # later ones may follow from the first
        if skip["error"]["type"] in MISTAKES and not STAND_IN.search(skip["error"]["message"]):
            yield (
                f"the program stops at {skip['place']} of the original, before and after the "
                "rewrite, unless a stand-in is the cause. Mend that line"
            )
    if runs.old.ordered_threads:
        yield f"its {runs.old.ordered_threads + 1} threads took turns in one fixed order"
    for check in checks:
        if check.link.layout:
            yield f"{check.old.name} is matched as {check.link.layout}"
    if runs.old.ignored and runs.new.ignored:
        yield "Keras layers still ignore the reuse of their scope: " + ", ".join(runs.new.ignored)
    for race in runs.old.races[:1] if not judgement.mismatches else ():
        order = f"it with {runs.old.race_order}" if runs.old.race_order else "the order seen"
        yield f"the original has a race ({race.line}), and the migrated code matches {order}"
    yield from printing.notes(runs.old.printed, runs.new.printed)
    if names := [check.old.name for check in checks if check.old.index in runs.pinned]:
        yield "only rounding errors move these, so both sides were given the same: " + ", ".join(
            names
        )
    if judgement.leans_on_noise:
        yield "rounding errors grow in this model, so its own noise set the tolerance"
