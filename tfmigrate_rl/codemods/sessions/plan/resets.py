"""Which runs of an initializer only gave variables their first values, and which reset them."""

import ast
from collections import defaultdict

from tfmigrate_rl.codemods.sessions import refusals
from tfmigrate_rl.codemods.sessions.flow.records import Run, Trace, Work
from tfmigrate_rl.codemods.sessions.flow.values import (
    Input,
    Kind,
    Tensor,
    Thing,
    ancestry,
    has,
    tensors,
    things,
)
from tfmigrate_rl.codemods.sessions.refusals import Declined


def resetting_runs(trace: Trace) -> set[ast.Call]:
    touched: dict[Thing | None, set[Work | Thing]] = defaultdict(set)
    for run in trace.runs:
        works = {each.work for each in _computed(run) if not isinstance(each, Input)}
        touched[run.session] |= {*works, *(x for work in works for x in work.variables)}
    changed: list[Thing | None] = []
    started: list[Thing | None] = []
    found = set()
    for event in trace.events:
        if not isinstance(event, Run):
            changed.append(event)
            continue
        session = event.session
        rivals = [x for x in touched if x is not session and touched[x] & touched[session]]
        started += [] if session in started else [session]
        later = started[started.index(session) + 1 :]
        is_resumed = any(each in later and _is_made(each, session) for each in rivals)
        if is_resumed and any(each in changed for each in (session, *rivals)):
            message = "two sessions take turns with the same variables"
            raise Declined(event.module, event.call, refusals.SHARED_STATE, message)
        if any(things(fetch.value, Kind.INITIALIZER) for fetch in event.fetches):
            if any(each in changed for each in (session, *rivals)):
                found.add(event.call)
        elif has(_computed(event), "assigns", "trains"):
            changed.append(session)
    return found


def _computed(run: Run) -> set[Tensor]:
    return ancestry(tensors(*(fetch.value for fetch in run.fetches)))


def _is_made(*sessions: Thing | None) -> bool:
    return all(each and each.origins for each in sessions)
