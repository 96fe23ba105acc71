"""Find the programs that can be lifted, and the version of the source in which they can.

Following or planning a program may show that it has to be followed in another way, or that its
source has to be prepared first. This is the one place where the lifter goes back.
"""

import ast
from dataclasses import dataclass, replace
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import extent, refusals
from tfmigrate_rl.rules.sessions.description import Program
from tfmigrate_rl.rules.sessions.flow.entries import Entries
from tfmigrate_rl.rules.sessions.flow.needs import Decisions, Needs
from tfmigrate_rl.rules.sessions.flow.records import Trace
from tfmigrate_rl.rules.sessions.flow.statements import SessionEvaluator
from tfmigrate_rl.rules.sessions.flow.stretches import AssumingEvaluator, StretchEvaluator
from tfmigrate_rl.rules.sessions.helpers import Helper, find_helpers, is_private, pass_tensors
from tfmigrate_rl.rules.sessions.plan.composed import plan_composed
from tfmigrate_rl.rules.sessions.plan.program import plan
from tfmigrate_rl.rules.sessions.preparing import prepare
from tfmigrate_rl.rules.sessions.write.program import write

_MOST_ROUNDS, _MOST_PREPARATIONS = 1000, 20
_Key = tuple[Path, str]
"""A function, class or module, in any version of its file."""


@dataclass(eq=False)
class Failure:
    cause: Declined
    project: Project
    """The version of the code that its nodes belong to."""
    traces: list[Trace]


@dataclass(frozen=True)
class Settled:
    project: Project
    """The prepared source, which `programs` describe."""
    programs: list[Program]
    failures: list[Failure]
    obstacle: Declined | None = None
    """What kept the programs from having a fixed set of functions."""


def settle(step: Step) -> Settled:
    """With a fixed set of functions if that lifts as much, and else with composed ones."""
    # What the user has asked for in the place of a refusal must not be lost to a failed run.
    target = step.target
    may_assume = target.may_assume and not (target.partial or target.compat_fallback)
    composing = _AssumingSearch if may_assume else _ComposingSearch
    if target.composed:
        return _settle(step, composing(step))
    fixed = _settle(step, _Search(step))
    stuck = [x for x in fixed.failures if any(_may_compose(x.project, t) for t in x.traces)]
    if not stuck:
        return fixed
    composed = _settle(step, composing(step))
    before, after = _failed(fixed), _failed(composed)
    if composed.programs and (not fixed.programs or after < before):
        return replace(composed, obstacle=stuck[0].cause)
    # What stands in the way even of composed functions is what the user has to see to.
    is_cut_short = not fixed.programs and all(x.cause.refusal is refusals.TOO_LONG for x in stuck)
    if after == before or (is_cut_short and not composed.programs):
        return replace(fixed, failures=composed.failures)
    return fixed


def _may_compose(project: Project, trace: Trace) -> bool:
    return extent.first_leftover(project, trace) is None


def _failed(settled: Settled) -> set[_Key]:
    return {_key(*trace.entry) for each in settled.failures for trace in each.traces}


def _settle(step: Step, search: "_Search") -> Settled:
    """Each round tries the remedies from the cheapest up, and the first that applies ends it."""
    if not search.entries:
        return Settled(step.project, [], [])
    for _ in range(_MOST_ROUNDS):
        traces, needs = search.follow()
        if search.decide(needs):
            continue
        programs, failures = search.plan(traces, needs)
        if search.decide(needs) or search.prepare(traces, failures, needs):
            continue
        if not (programs and search.undo_wasted_preparations()):
            return Settled(search.project, programs, search.failures)
    for trace in search.follow()[0]:
        cause = Declined(*trace.entry, refusals.TOO_LONG, "the program is too long to follow")
        search.failures.append(Failure(cause, search.project, [trace]))
    return Settled(step.project, [], search.failures)


class _Search:
    """What is known between two rounds. A remedy returns whether it has changed that."""

    _evaluator, _steps = SessionEvaluator, 50_000

    def __init__(self, step: Step) -> None:
        self._step = step
        self.failures: list[Failure] = []
        self._given_up: set[_Key] = set()
        lines = sum(m.text.count("\n") for m in step.project if m.mentions("tensorflow"))
        self._budget = self._steps + 5 * lines
        self._start_over()

    def _start_over(self) -> None:
        self._public_helpers: set[_Key] = set()
        """Those that may get more parameters."""
        self._preparations, self._gave_up_prepared = 0, False
        self._turn_to(self._step.project)

    def _turn_to(self, project: Project) -> None:
        self.project, self._decisions = project, Decisions()
        self.entries = Entries(
            project, lambda x: not _may_compose(project, x), self._evaluator, self._budget
        )

    # One attempt

    def follow(self) -> tuple[list[Trace], Needs]:
        found = self.entries.follow(self._decisions, lambda *x: _key(*x) in self._given_up)
        self._budget = self.entries.budget
        return found

    def plan(self, traces: list[Trace], needs: Needs) -> tuple[list[Program], list[Failure]]:
        """Where entry points fail together, those that are not to blame are tried without them."""
        programs, failures = [], []
        for trace in traces:
            trace.failure = extent.obstacle(self.project, trace)
        queue = extent.components(self.project, traces)
        for group in queue:
            cause = next((trace.failure for trace in group if trace.failure), None)
            if isinstance(result := cause or self._try(group, needs), Program):
                programs.append(result)
                continue
            if len(group) > 1 and not cause:
                for trace in group:
                    alone = self._try([trace], needs)
                    trace.failure = alone if isinstance(alone, Declined) else None
                if len(parts := extent.components(self.project, group)) > 1:
                    queue += parts
                    continue
            failures.append(Failure(result, self.project, group))
        return programs, failures

    def _try(self, group: list[Trace], needs: Needs) -> Program | Declined:
        """Writing finds some faults too, so it is tried on a step that is thrown away."""
        trial = self._step.fork(self.project)
        try:
            program = self._describe(trial, group, needs)
            write(trial, [program], needs)
        except Declined as cause:
            return cause
        return program

    def _describe(self, trial: Step, group: list[Trace], needs: Needs) -> Program:
        return plan(trial, group, self._decisions, needs)

    # Remedies

    def decide(self, needs: Needs) -> bool:
        known = self._decisions
        self._decisions |= needs.decisions
        return self._decisions != known

    def prepare(self, traces: list[Trace], failures: list[Failure], needs: Needs) -> bool:
        """Edit the source as it needs. The failures that this cannot help are given up."""
        self._preparations += 1
        if self._preparations == _MOST_PREPARATIONS:
            self._give_up(failures)
            return False
        hopeless = [each for each in failures if each.cause.refusal is refusals.GRAPH_API]
        hopeful = [each for each in failures if each not in hopeless]
        self._give_up(hopeless)
        live = [x for x in traces if not any(x in each.traces for each in hopeless)]
        helpers = [*find_helpers(self.project, live)]
        if self._pass_tensors(helpers) or self._edit(live, needs) or self._open(helpers, hopeful):
            return True
        if hopeful and self.decide(Needs(needs.last_resorts)):
            self._preparations -= 1
            return True
        self._give_up(hopeful)
        return False

    def _pass_tensors(self, helpers: list[Helper]) -> bool:
        editing = self._step.fork(self.project)
        for helper in helpers:
            place = helper.module, helper.node
            if is_private(*place) or _key(*place) in self._public_helpers:
                pass_tensors(editing, helper)
        return self._take(editing)

    def _edit(self, traces: list[Trace], needs: Needs) -> bool:
        editing = self._step.fork(self.project)
        prepare(editing, needs.edits, {node for trace in traces for node in trace.executed})
        return self._take(editing)

    def _take(self, editing: Step) -> bool:
        if texts := editing.texts():
            self._turn_to(self.project.with_texts(texts))
        return bool(texts)

    def _open(self, helpers: list[Helper], failures: list[Failure]) -> bool:
        """A public helper gets more parameters only as a last resort, in the unprepared source."""
        stuck = {node for each in failures for trace in each.traces for node in trace.executed}
        more = {_key(x.module, x.node) for x in helpers if x.node in stuck} - self._public_helpers
        if more:
            self._public_helpers |= more
            self._turn_to(self._step.project)
        return bool(more)

    def undo_wasted_preparations(self) -> bool:
        """Code that stays must not keep the statements that were prepared in it."""
        is_wasted = self._gave_up_prepared and self.project is not self._step.project
        if is_wasted:
            self._start_over()
        return is_wasted

    def _give_up(self, failures: list[Failure]) -> None:
        self.failures += failures
        self._gave_up_prepared |= bool(failures) and self.project is not self._step.project
        for trace in (trace for failure in failures for trace in failure.traces):
            self._given_up.add(_key(*trace.entry))
            self._given_up.update(_key(m, x) for x, m in trace.executed.items() if x is not m.tree)


class _ComposingSearch(_Search):
    """For functions that are put together at run time, where only a fed variable needs an edit."""

    _evaluator, _steps = StretchEvaluator, 200_000

    def _describe(self, trial: Step, group: list[Trace], needs: Needs) -> Program:
        return plan_composed(trial, group, needs, may_assume=self._evaluator.may_assume)

    def prepare(self, traces: list[Trace], failures: list[Failure], needs: Needs) -> bool:
        needs.edits.callbacks.clear()
        if self._edit(traces, needs):
            return True
        self._give_up(failures)
        return False


class _AssumingSearch(_ComposingSearch):
    _evaluator = AssumingEvaluator


def _key(module: Module, node: ast.AST) -> _Key:
    names = (getattr(each, "name", "") for each in (node, *module.ancestors(node)))
    return module.path, ".".join(filter(None, names))
