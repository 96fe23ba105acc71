"""Which runs of an initializer only gave variables their first values, and which reset them."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.session_needs import lists_all_variables
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Place, Resets
from tfmigrate_rl.rules.sessions.flow.records import Execution, Restore, Run, Trace
from tfmigrate_rl.rules.sessions.flow.traits import Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    Kind,
    Placeholder,
    Tensor,
    TfObject,
    ancestry,
    has,
    tensors,
    tf_objects,
)


def resetting_runs(trace: Trace) -> set[ast.Call]:
    """Raises `Declined` where each session had a state of its own."""
    _check_iterators(trace)
    touched: dict[TfObject | None, set[Execution | TfObject]] = defaultdict(set)
    for run in trace.runs:
        executions = {
            each.execution for each in _computed(run) if not isinstance(each, Placeholder)
        }
        variables = (x for execution in executions for x in execution.graph.variables)
        touched[run.session].update(executions, variables, _fetched(run, Kind.VARIABLE))
    writes: list[Run | Restore] = []
    reads: list[Run] = []
    started: list[TfObject | None] = []
    found = set()
    for event in _in_order(trace):
        if not isinstance(event, Run):
            writes.append(event)
            continue
        session = event.session
        changed = [each.session for each in writes if not _are_alternatives(each, event)]
        rivals = [x for x in touched if x is not session and touched[x] & touched[session]]
        started += [] if session in started else [session]
        later = started[started.index(session) + 1 :]
        is_resumed = any(each in later and _is_made(each, session) for each in rivals)
        if is_resumed and any(each in changed for each in (session, *rivals)):
            message = "two sessions take turns with the same variables"
            raise Declined(event.module, event.call, refusals.SHARED_STATE, message)
        if _initializes(event):
            # A new draw shows, too, if the last one has been looked at.
            seen = [each.session for each in reads if not _are_alternatives(each, event)]
            if any(
                each in (*changed, *seen) for each in (session, *rivals, *_relisted(trace, event))
            ):
                found.add(event.call)
        elif has(_computed(event), Trait.ASSIGNS, Trait.TRAINS):
            writes.append(event)
        elif _fetched(event, Kind.VARIABLE) or has(_computed(event), Trait.READS):
            reads.append(event)
    return found


def _in_order(trace: Trace) -> list[Run | Restore]:
    """A callback is followed last, though it may have run between two initializers."""
    events = trace.events
    starts = [i for i, x in enumerate(events) if isinstance(x, Run) and _initializes(x)]
    place = min(
        (x for x in trace.hidden_calls if starts and starts[0] < x <= starts[-1]), default=0
    )
    if not place:
        return events
    session = events[max(x for x in starts if x < place)].session
    hidden = [x for x in trace.runs if x.is_made_up and x.session is session]
    return [*events[:place], *(x for x in hidden if not _initializes(x)), *events[place:]]


def _initializes(run: Run) -> bool:
    return bool(_fetched(run, Kind.INITIALIZER))


def _check_iterators(trace: Trace) -> None:
    first: dict[Tensor, Run] = {}
    for run in trace.runs:
        for batch in (each for each in _computed(run) if Trait.ADVANCES in each.traits):
            earlier = first.setdefault(batch, run)
            is_other = earlier.session is not run.session and _is_made(earlier.session, run.session)
            if is_other and (earlier.call is run.call or not _are_alternatives(earlier, run)):
                message = "each session began this one-shot iterator anew"
                raise Declined(run.module, run.call, refusals.SHARED_STATE, message)


def _relisted(trace: Trace, run: Run) -> set[TfObject]:
    """The closed sessions of its graph, whose variables a later list of them all has too."""
    earlier = trace.runs[run.graph_start : trace.listed_at.get(run.graph_start, 0)]
    sessions = {each.session for each in earlier}
    sessions -= {each.session for each in trace.runs[trace.runs.index(run) :]}
    return {each for each in sessions if each and _is_closed_by_its_block(each)}


def _is_closed_by_its_block(session: TfObject) -> bool:
    places = [module.parent(node) for module, node in session.origins]
    return bool(places) and all(isinstance(each, ast.withitem) for each in places)


def find_resets(project: Project, traces: list[Trace], resetting: set[ast.Call]) -> Resets:
    runs = (run for trace in traces for run in trace.runs if run.call in resetting)
    fetched = (each for run in runs for each in _fetched(run, Kind.INITIALIZER))
    initializers = dict.fromkeys(origin for each in fetched for origin in each.origins)
    known = _initializers(traces)
    groups: dict[Place, ast.expr] = {}
    for node, (module, group) in known.items():
        if initializers.keys() & group.origins and project.tf_call(module, node) == "group":
            if any(trace.has_metrics for trace in traces):
                message = "this resets the metrics together with the weights"
                raise Declined(module, node, refusals.MIXED_START, message)
            inner = (x for x in ast.walk(node) if isinstance(x, ast.expr) and x is not node)
            groups[module, node] = next(x for x in inner if x in known and known[x][1].origins)
    redrawn = dict.fromkeys(each for trace in traces for each in trace.redrawn if initializers)
    return Resets(tuple(initializers), groups, tuple(redrawn))


def check_listed(versions: Iterable[Project], traces: list[Trace], resets: Resets) -> None:
    """Saving and resetting take a list of all the variables."""
    unlisted = [each for trace in traces for each in trace.unlisted]
    if resets.initializers and not any(map(lists_all_variables, versions)):
        unlisted += resets.initializers
    if unlisted:
        message = "variables are saved or reset, and not all of them can be listed"
        raise Declined(*unlisted[0], refusals.SHARED_STATE, message)


def unused_initializers(traces: list[Trace], resets: Resets) -> dict[ast.expr, Module]:
    """Those that never reset anything, outside of the runs, which drop their own."""
    fetched = {node for trace in traces for run in trace.runs for node in ast.walk(run.node)}
    return {
        node: module
        for node, (module, initializer) in _initializers(traces).items()
        if node not in fetched and set(initializer.origins).isdisjoint(resets.initializers)
    }


def _initializers(traces: list[Trace]) -> dict[ast.expr, tuple[Module, TfObject]]:
    return {node: each for trace in traces for node, each in trace.initializers.items()}


def _computed(run: Run) -> set[Tensor]:
    return ancestry(tensors(*(fetch.value for fetch in run.fetches)))


def _fetched(run: Run, kind: Kind) -> list[TfObject]:
    return [each for fetch in run.fetches for each in tf_objects(fetch.value, kind)]


def _is_made(*sessions: TfObject | None) -> bool:
    return all(each and each.origins for each in sessions)


def _are_alternatives(first: Run | Restore, second: Run) -> bool:
    """As in `if resume: restore ... else: initialize`."""
    if first.module is not second.module:
        return False
    lines = [[call, *first.module.ancestors(call)] for call in (first.call, second.call)]
    fork = next(each for each in lines[0] if each in lines[1])
    if not isinstance(fork, ast.If) or any(
        isinstance(x, ast.For | ast.While) for x in first.module.ancestors(fork)
    ):
        return False
    sides = {line[line.index(fork) - 1] in fork.orelse for line in lines}
    return len(sides) == 2 and fork.test not in lines[0]
