"""Turn one scope's groups and requests into functions that call one another."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from functools import partial

from tfmigrate_rl.analysis.transitive import reachable
from tfmigrate_rl.editing.syntax import position
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import NOTHING, Group, Ref, Structure, Uses, refs_in
from tfmigrate_rl.rules.sessions.flow.needs import Decision, Needs
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import EFFECTS
from tfmigrate_rl.rules.sessions.plan.grouping import Grouper
from tfmigrate_rl.rules.sessions.plan.requests import ForeignCall, Request
from tfmigrate_rl.rules.sessions.plan.scopes import FollowedScope
from tfmigrate_rl.rules.sessions.plan.tensors import needed_by


@dataclass(eq=False)
class Outline:
    """A `description.Function` in the making."""

    place: Group
    body: Group | None
    params: tuple[Ref, ...] = ()
    calls: list[Outline | ForeignCall] = field(default_factory=list)
    result: Ref | Structure = NOTHING
    request: Request | None = None
    is_dependent: bool = False


Source = Group | ForeignCall


class Composer:
    def __init__(self, scope: FollowedScope, requests: list[Request], uses: Uses, needs: Needs):
        self._scope, self._requests, self._wanted = scope, requests, needs
        self._stages: dict[Group, Outline] = {}
        self._group_until_gradients_start_groups(uses)

    def _group_until_gradients_start_groups(self, uses: Uses) -> None:
        """What comes before a dependent group's gradients can be a function of its own."""
        starts = self._joint_training()
        for _ in range(len(self._scope.statements) + 1):  # each round adds a start
            grouper = Grouper(self._scope, self._requests, uses, starts)
            self.groups, self.askers = grouper.groups(), grouper.askers
            self._home: dict[ast.stmt | None, Group] = {
                built.node: group for group in self.groups for built in group.statements
            }
            more = {
                next(x.node for x in group.statements if x.has(Activity.TRACES_BACK))
                for group in filter(self._is_dependent, self.groups)
            }
            if more <= starts:
                return
            starts |= more

    def _joint_training(self) -> set[ast.stmt]:
        """Where training meets another update, its forward pass has to be able to come first."""
        graph, starts = self._scope.statements, set[ast.stmt]()
        for request in self._requests:
            trains = [each for each in request.statements if graph[each].has(Trait.TRAINS)]
            runs = {frozenset(x for x in self._requests if each in x.statements) for each in trains}
            if len(runs) > 1 or self._races(request):
                starts |= {
                    each for each in request.statements if graph[each].has(Activity.TRACES_BACK)
                }
        return starts

    def _races(self, request: Request) -> bool:
        """Whether it trains, and assigns something in no set order with that."""
        graph = [self._scope.statements[each] for each in request.statements]
        before = {
            x: {each.statement for each in needed_by(self._scope.example[x].graph.tensors)}
            for x in graph
            if x.has(*EFFECTS)
        }
        return any(
            train.node not in before[other] and other.node not in before[train]
            for train in before
            for other in before
            if train.has(Trait.TRAINS) and other.has(Trait.ASSIGNS)
        )

    def functions(self) -> list[Outline]:
        found = [self._for_request(request) for request in self._requests]
        found += [each for each in self._stages.values() if each not in found]
        for function in found:
            if function.is_dependent:
                self._check_dependent(function, [each for each in found if function in each.calls])
        return sorted(found, key=lambda x: (self.groups.index(x.place), x.body is None))

    # What comes from where, in one request

    def _source(self, request: Request, ref: Ref) -> Source | None:
        if ref in request.params:
            return None
        if ref.statement:
            return self._home[ref.statement]
        return next(each for each in request.imports if ref in each.outputs)

    def _needs(self, source: Source) -> list[Ref]:
        if isinstance(source, ForeignCall):
            return [*source.args]
        needs = (ref for built in source.statements for ref in built.needs)
        return [*dict.fromkeys(x for x in needs if self._home.get(x.statement) is not source)]

    def _inputs(self, request: Request, source: Source) -> list[Source]:
        found = [self._source(request, ref) for ref in self._needs(source)]
        if isinstance(source, Group):
            found += [self._home[each] for built in source.statements for each in built.gathers]
            # What it gathers may come from any other scope.
            if any(self._scope.example[built].graph.gathered for built in source.statements):
                own = [built.node for built in source.statements]
                earlier = [
                    x
                    for x in request.imports
                    if not any(self._home.get(r.statement) is source for r in x.args)
                ]
                found += [
                    x for x in earlier if x.collector in own or (x.outputs and not self._acts(x))
                ]
        return [each for each in dict.fromkeys(found) if each and each is not source]

    def _upstream(self, request: Request, source: Source) -> list[Source]:
        return reachable(self._inputs(request, source), partial(self._inputs, request))

    def _sources(self, request: Request) -> list[Source]:
        return [*request.imports, *(x for x in self.groups if request in self.askers(x))]

    def _acts(self, source: Source) -> bool:
        if isinstance(source, ForeignCall):
            return any(ref.acts for ref in source.outputs)
        return source.has(*EFFECTS)

    def _rank(self, request: Request, source: Source) -> int:
        """Reads, then assignments, then training: the order that TF1 nearly always took."""
        found = [source, *self._upstream(request, source)]
        trains = any(isinstance(each, Group) and each.has(Trait.TRAINS) for each in found)
        return 2 if trains else int(any(map(self._acts, found)))

    def _is_closed(self, group: Group) -> bool:
        """Whether it can take the feeds and call what it needs itself, in every request."""
        outlines = set()
        for request in self.askers(group):
            upstream = self._upstream(request, group)
            outside = [x for x in self._sources(request) if x is not group and x not in upstream]
            wanted = [self._source(request, ref) for ref in request.fetches]
            wanted += [each for source in outside for each in self._inputs(request, source)]
            if any(each in upstream for each in wanted):
                return False
            trains = [x for x in (group, *outside) if isinstance(x, Group) and x.has(Trait.TRAINS)]
            if upstream and group in trains and (len(trains) > 1 or self._races(request)):
                return False
            keys = frozenset(getattr(each, "request", each) for each in upstream)
            outlines.add((keys, self._feeds(request, [group, *upstream])))
        return len(outlines) == 1

    def _feeds(self, request: Request, sources: list[Source]) -> tuple[Ref, ...]:
        needed = {ref for source in sources for ref in self._needs(source)}
        return tuple(ref for ref in request.params if ref in needed)

    def _last(self, request: Request) -> Group:
        return [group for group in self.groups if request in self.askers(group)][-1]

    def _is_inlined(self, group: Group) -> bool:
        """Whether it is the body of the one function that needs it."""
        request = next(iter(self.askers(group)))
        if len(self.askers(group)) > 1 or self._last(request) is not group or self._fed(group):
            return False
        upstream = self._upstream(request, group)
        others = [x for x in self._sources(request) if x is not group]
        if any(group in self._inputs(request, each) for each in others):
            return False
        rank = self._rank(request, group)
        return all(x in upstream or self._rank(request, x) <= rank for x in others)

    def _is_dependent(self, group: Group) -> bool:
        return (
            group.has(Activity.TRACES_BACK)
            and not self._is_inlined(group)
            and not self._is_closed(group)
        )

    def _fed(self, group: Group) -> list[Ref]:
        return [ref for ref in group.defined if any(ref in each.fed for each in self._requests)]

    # Functions

    def _for_request(self, request: Request) -> Outline:
        last = self._last(request)
        if self._is_inlined(last):
            calls = self._calls(request, [x for x in self._sources(request) if x is not last])
            return Outline(last, last, request.params, calls, request.result, request)
        calls = self._calls(request, self._sources(request))
        only = calls[0] if len(calls) == 1 else None
        if isinstance(only, Outline) and only.request is None and not only.is_dependent:
            is_same = only.result == request.result or not request.is_read
            if is_same and only.params == request.params:
                only.request = request
                return only
        return Outline(last, None, request.params, calls, request.result, request)

    def _calls(self, request: Request, sources: list[Source]) -> list[Outline | ForeignCall]:
        """In an order that respects what each needs."""
        closed = [x for x in sources if isinstance(x, Group) and self._is_closed(x)]
        covered = [each for group in closed for each in self._upstream(request, group)]
        done: list[Source] = []

        def visit(source: Source) -> None:
            if source in sources and source not in done and source not in covered:
                for each in self._inputs(request, source):
                    visit(each)
                done.append(source)

        for source in sorted(sources, key=lambda each: self._rank(request, each)):
            visit(source)
        return [self._stage(each) if isinstance(each, Group) else each for each in done]

    def _stage(self, group: Group) -> Outline:
        if group not in self._stages:
            request = next(each for each in self._requests if each in self.askers(group))
            function = Outline(group, group, result=self._outputs(group))
            if self._is_closed(group):
                upstream = self._upstream(request, group)
                sources = [each for each in self._sources(request) if each in upstream]
                function.params = self._feeds(request, [group, *upstream])
                function.calls = self._calls(request, sources)
            else:
                function.params = tuple(self._needs(group))
                function.is_dependent = group.has(Activity.TRACES_BACK)
            self._stages[group] = function
        return self._stages[group]

    def _outputs(self, group: Group) -> Ref | Structure:
        wanted = {ref for other in self.groups if other is not group for ref in self._needs(other)}
        for request in self._requests:
            wanted |= {*refs_in(request.result), *request.fed}
            wanted |= {ref for each in request.imports for ref in each.args}
        found = tuple(x for x in group.defined if x in wanted)
        return found[0] if len(found) == 1 else Structure("flat", found)

    def _check_dependent(self, function: Outline, callers: list[Outline]) -> None:
        """Its Python runs when each caller is traced, and no longer where it stands."""
        group, module = function.place, self._scope.module
        first = min((self.groups.index(each.place) for each in callers), default=0)
        start, end = position(group.span[-1]), position(self.groups[first].span[-1])
        executions = (x for frame in self._scope.frames for x in frame.executions.values())
        between = [each for each in executions if start < position(each.statement) < end]
        problem = None
        if any(Activity.LISTS_SLOTS in execution.activities for execution in between):
            problem = "a Saver or a list below would miss this optimizer's variables"
            # A function of the op's own is traced here, and so makes them in time.
            makers = (each for each in group.statements if each.has(Activity.MAKES_SLOTS))
            ops = (ref.node for each in makers for ref in each.defines.values())
            self._wanted.decide(Decision.SHAPED, *ops)
        for built in group.statements if len(callers) > 1 else ():
            for node in self._scope.example[built].graph.optimizers:
                if node:
                    self._wanted.edits.hoists[node] = module
                problem = "two runs share this optimizer, which is made inside a function"
            if built.has(Activity.MAKES_VARIABLES):
                problem = "two runs share these gradients, and variables are made beside them"
        if problem:
            raise Declined(module, group.span[0], refusals.TANGLED, problem)
