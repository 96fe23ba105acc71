"""Follow, plan and write, again and again until nothing new has to be decided."""

import ast
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import extent, refusals
from tfmigrate_rl.rules.sessions.flow.entries import Entries
from tfmigrate_rl.rules.sessions.flow.needs import Decisions, Needs
from tfmigrate_rl.rules.sessions.flow.records import Trace
from tfmigrate_rl.rules.sessions.helpers import find_helpers, note_new_parameters, pass_tensors
from tfmigrate_rl.rules.sessions.neighbours import modernise_numpy
from tfmigrate_rl.rules.sessions.plan.program import Program
from tfmigrate_rl.rules.sessions.preparing import prepare, rename_tf1_words
from tfmigrate_rl.rules.sessions.write.program import write
from tfmigrate_rl.rules.sessions.write.spacing import spaced

_MOST_PREPARATIONS = 20
Key = tuple[Path, str]


@dataclass(eq=False)
class Failure:
    cause: Declined
    project: Project
    """The version of the code that its nodes belong to."""
    traces: list[Trace]
    is_prepared: bool = False


@dataclass
class Outcome:
    texts: dict[Path, str] = field(default_factory=dict)
    step: Step | None = None
    """Has the findings, notes and ties, at the lines of its own project."""
    failures: list[Failure] = field(default_factory=list)
    reached: set[Path] = field(default_factory=set)
    """The files whose functions the lifted programs call."""


def lift(step: Step) -> Outcome:
    outcome = Outcome()
    skipped: set[Key] = set()

    def give_up(failures: list[Failure]) -> None:
        outcome.failures += failures
        for trace in (trace for failure in failures for trace in failure.traces):
            skipped.add(_key(*trace.entry))
            skipped.update(_key(m, x) for x, m in trace.executed.items() if x is not m.tree)

    while _entries(step.project):
        known = len(outcome.failures)
        project, programs = _settle(step, skipped, give_up)
        if programs and project is not step.project and _were_prepared(outcome.failures[known:]):
            continue  # code that stays must not keep the statements that were prepared in it
        if programs:
            outcome.step = step.fork(project)
            note_new_parameters(outcome.step, step.project)
            traces = (trace for program in programs for trace in program.traces)
            outcome.reached = {module.path for trace in traces for module in extent.called(trace)}
            outcome.texts = _finished(outcome.step, _texts(outcome.step, programs), step.project)
        break
    return outcome


def _were_prepared(failures: list[Failure]) -> bool:
    return any(failure.is_prepared for failure in failures)


def _entries(project: Project) -> Entries:
    return Entries(project, lambda trace: extent.first_leftover(project, trace) is not None)


def _settle(
    step: Step, skipped: set[Key], give_up: Callable[[list[Failure]], None]
) -> tuple[Project, list[Program]]:
    project, opened = step.project, set[Key]()
    for remaining in reversed(range(_MOST_PREPARATIONS)):
        decisions, entries = Decisions(), _entries(project)
        while True:
            traces, needs = entries.follow(decisions, lambda m, node: _key(m, node) in skipped)
            if needs.decisions <= decisions:
                programs, failures = _plan(step.fork(project), traces, decisions, needs)
            if needs.decisions <= decisions:
                break
            decisions |= needs.decisions
        for failure in failures:
            failure.is_prepared = project is not step.project
        hopeless = [x for x in failures if x.cause.refusal is refusals.GRAPH_API or not remaining]
        give_up(hopeless)
        hopeful = [each for each in failures if each not in hopeless]
        lost = {trace for failure in hopeless for trace in failure.traces}
        units = {node for trace in traces if trace not in lost for node in trace.executed}
        helpers = [*find_helpers(project, [each for each in traces if each not in lost])]
        preparing = step.fork(project)
        for helper in helpers:
            if helper.is_private or _key(helper.module, helper.node) in opened:
                pass_tensors(preparing, helper)
        if not (texts := preparing.texts()):
            prepare(preparing := step.fork(project), needs.edits, units)
            texts = preparing.texts()
        # A public helper gets more parameters only as a last resort.
        stuck = {node for each in hopeful for trace in each.traces for node in trace.executed}
        more = {_key(each.module, each.node) for each in helpers if each.node in stuck} - opened
        if not remaining or not (texts or more):
            give_up(hopeful)
            break
        opened |= set() if texts else more
        project = project.with_texts(texts) if texts else step.project
    return project, programs


def _plan(
    step: Step, traces: list[Trace], decisions: Decisions, needs: Needs
) -> tuple[list[Program], list[Failure]]:
    programs, failures = [], []
    for trace in traces:
        try:
            extent.check(step.project, trace)
        except Declined as found:
            trace.failure = found
    queue = extent.components(step.project, traces)
    for group in queue:
        cause = next((trace.failure for trace in group if trace.failure), None)
        if isinstance(result := cause or _try(step, group, decisions, needs), Program):
            programs.append(result)
            continue
        if len(group) > 1 and not any(trace.failure for trace in group):
            for trace in group:
                alone = _try(step, [trace], decisions, needs)
                trace.failure = alone if isinstance(alone, Declined) else None
            if len(parts := extent.components(step.project, group)) > 1:
                queue += parts
                continue
        failures.append(Failure(result, step.project, group))
    return programs, failures


def _try(step: Step, group: list[Trace], decisions: Decisions, needs: Needs) -> Program | Declined:
    """Writing finds some faults too, so it is tried on a step that is thrown away."""
    try:
        program = Program(group, decisions, needs)
        _texts(step.fork(step.project), [program])
    except Declined as cause:
        return cause
    return program


def _texts(step: Step, programs: list[Program]) -> dict[Path, str]:
    for program in programs:
        write(step, program)
        units = [
            unit for trace in program.traces for unit in extent.changed_units(step.project, trace)
        ]
        step.tie(*(module for module, _ in units))
    texts = {path: spaced(text) for path, text in step.texts().items()}
    for path, text in texts.items():
        try:
            with warnings.catch_warnings(action="ignore"):  # they are about the user's own code
                compile(text, str(path), "exec", dont_inherit=True)
        except SyntaxError as error:
            module = step.project.modules[path]
            message = f"the rewrite of this file would not be valid Python ({error.msg})"
            raise Declined(module, module.tree, refusals.TANGLED, message) from error
    return texts


def _finished(step: Step, texts: dict[Path, str], before: Project) -> dict[Path, str]:
    written = step.project.with_texts(texts)
    last = step.fork(written)
    for path in texts:
        rename_tf1_words(last, written.modules[path])
    modernise_numpy(last, set(texts))
    for path in last.texts().keys() - texts.keys():
        module = step.project.modules[path]
        step.fixed(module, module.tree, "NumPy has dropped a name that this file uses")
    changed = {m.path: m.text for m in written if m.text != before.modules[m.path].text}
    return {**changed, **last.texts()}


def _key(module: Module, node: ast.AST) -> Key:
    names = (getattr(each, "name", "") for each in (node, *module.ancestors(node)))
    return module.path, ".".join(filter(None, names))
