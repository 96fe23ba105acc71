"""All that is decided about the new functions before any text is written."""

import ast
from collections import defaultdict

from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.rules.plain.building import first_calls, requests_for_shapes
from tfmigrate_rl.rules.plain.follow.program import Followed
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.plans import plan_run, share_entries
from tfmigrate_rl.rules.plain.requests import Request
from tfmigrate_rl.rules.plain.stages import Stages, step_key
from tfmigrate_rl.rules.plain.trace import Trace


class Outline:
    def __init__(self, project: Project, followed: Followed) -> None:
        self.traces, self.uncalled = followed.traces, followed.uncalled
        self.visits = [visit for trace in self.traces for visit in trace.visits]
        self.calls = [call for trace in self.traces for call in trace.calls]
        runs = (run for trace in self.traces for run in trace.runs if run.fetches is not None)
        self.plans = {run: plan_run(run) for run in runs}
        share_entries([*self.plans.values()])
        self.first_calls = [first_calls(trace, x) for trace in self.traces for x in trace.buildings]
        self.requests = [request for each in self.plans.values() for request in each.requests]
        self.requests += [request for each in self.first_calls for request in each.requests]
        self.requests += [request for each in self.traces for request in requests_for_shapes(each)]
        self.drawing = {x for trace in self.traces for x in _drawing(project, trace, self.requests)}
        """The keys of the entries that need random streams of their own."""
        self.stages = Stages(self.requests)
        self.read = {symbol for each in self.requests for symbol in each.read}
        self.awaited = {step_key(x.unit) for visit in self.stages.needed for x in visit.after}
        """The statements that others wait for."""
        self._by_key: dict[object, list[Request]] = defaultdict(list)
        self._by_symbols: dict[object, list[Request]] = defaultdict(list)
        for each in self.requests:
            self._by_key[each.key].append(each)
            self._by_symbols[tuple(each.symbols)].append(each)

    def has_rival(self, request: Request) -> bool:
        """Whether another entry gives the same results from other inputs."""
        return any(each.key != request.key for each in self._by_symbols[tuple(request.symbols)])

    def alike(self, request: Request) -> list[Request]:
        """The requests that share its entry."""
        return self._by_key[request.key]


def _drawing(project: Project, trace: Trace, requests: list[Request]) -> set[object]:
    """Under a global seed, each `tf.function` numbers its random ops afresh and draws the same."""
    called = (
        project.qualified(visit.module, node.func if isinstance(node, ast.Call) else node)
        for visit in trace.visits
        for node in visit.calls_out
    )
    if not any(name and name.endswith("set_seed") for name in called):
        return set()
    visits = {*trace.visits}
    own = (each for each in requests if not each.is_for_building and each.visit in visits)
    drawing = {(id(x.host), x.key) for x in own if any(Does.DRAWS in y.does for y in x.steps)}
    return {key for _, key in drawing} if len(drawing) > 1 else set()
