"""Turn one scope's groups and requests into functions that call one another."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.needs import Decision, Needs
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import EFFECTS, ancestry
from tfmigrate_rl.rules.sessions.plan.grouping import Group, Grouper, Uses
from tfmigrate_rl.rules.sessions.plan.requests import Import, Request
from tfmigrate_rl.rules.sessions.plan.sheets import Ref, Shape, Sheet, refs_in
from tfmigrate_rl.rules.sessions.syntax import position

NOTHING = Shape("flat", ())


@dataclass(eq=False)
class Function:
    after: Group
    """The group in whose place, or after which, it is defined."""
    body: Group | None
    params: tuple[Ref, ...] = ()
    calls: list[Function | Import] = field(default_factory=list)
    """What it calls before its own statements, in order."""
    result: Ref | Shape = NOTHING
    request: Request | None = None
    is_plain: bool = False
    """It is not traced on its own, as it takes gradients through what its caller computes."""
    name: str = ""
    exports: dict[str, None] = field(default_factory=dict)
    """The attributes and other places in which it is kept."""
    attachments: dict[str, None] = field(default_factory=dict)
    """Statements that make one function an attribute of another, which is passed around."""

    @property
    def args(self) -> tuple[Ref, ...]:
        return self.params

    @property
    def outputs(self) -> tuple[Ref, ...]:
        return tuple(refs_in(self.result))


Source = Group | Import


class Composer:
    def __init__(self, sheet: Sheet, requests: list[Request], uses: Uses, needs: Needs):
        self._sheet, self._requests, self._wanted = sheet, requests, needs
        self._stages: dict[Group, Function] = {}
        cuts = self._joint_training()
        while True:
            self.groups = Grouper(sheet, requests, uses, cuts).groups()
            self._home: dict[ast.stmt | None, Group] = {
                row.statement: group for group in self.groups for row in group.rows
            }
            plain = [group for group in self.groups if self._is_plain(group)]
            more = {
                next(r for r in x.rows if r.has(Activity.TRACES_BACK)).statement for x in plain
            } - cuts
            if not more:
                break
            cuts |= more

    def _joint_training(self) -> set[ast.stmt]:
        """Where training meets another update, its forward pass has to be able to come first."""
        rows, cuts = self._sheet.rows, set[ast.stmt]()
        for request in self._requests:
            trains = [each for each in request.statements if rows[each].has(Trait.TRAINS)]
            runs = {frozenset(x for x in self._requests if each in x.statements) for each in trains}
            if len(runs) > 1 or self._races(request):
                cuts |= {
                    each for each in request.statements if rows[each].has(Activity.TRACES_BACK)
                }
        return cuts

    def _races(self, request: Request) -> bool:
        """Whether it trains, and assigns something in no set order with that."""
        rows = [self._sheet.rows[each] for each in request.statements]
        before = {
            x: {t.execution.statement for t in ancestry(x.execution.graph.tensors)}
            for x in rows
            if x.has(*EFFECTS)
        }
        return any(
            train.statement not in before[other] and other.statement not in before[train]
            for train in before
            for other in before
            if train.has(Trait.TRAINS) and other.has(Trait.ASSIGNS)
        )

    def functions(self) -> list[Function]:
        found = [self._for_request(request) for request in self._requests]
        found += [each for each in self._stages.values() if each not in found]
        for function in found:
            if function.is_plain:
                self._check_plain(function, [each for each in found if function in each.calls])
        return sorted(found, key=lambda x: (self.groups.index(x.after), x.body is None))

    # What comes from where, in one request

    def _source(self, request: Request, ref: Ref) -> Source | None:
        if ref in request.params:
            return None
        if ref.statement:
            return self._home[ref.statement]
        return next(each for each in request.imports if ref in each.outputs)

    def _needs(self, source: Source) -> list[Ref]:
        if isinstance(source, Import):
            return [*source.args]
        needs = (ref for row in source.rows for ref in row.needs)
        return [*dict.fromkeys(x for x in needs if self._home.get(x.statement) is not source)]

    def _inputs(self, request: Request, source: Source) -> list[Source]:
        found = [self._source(request, ref) for ref in self._needs(source)]
        if isinstance(source, Group):
            found += [self._home[each] for row in source.rows for each in row.collects]
            # What it gathers may come from any other scope.
            if any(row.execution.graph.gathered for row in source.rows):
                own = [row.statement for row in source.rows]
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
        found = self._inputs(request, source)
        for each in found:
            found += [x for x in self._inputs(request, each) if x not in found]
        return found

    def _sources(self, request: Request) -> list[Source]:
        return [*request.imports, *(x for x in self.groups if request in x.signature)]

    def _acts(self, source: Source) -> bool:
        if isinstance(source, Import):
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
        for request in group.signature:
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
        return [group for group in self.groups if request in group.signature][-1]

    def _is_inlined(self, group: Group) -> bool:
        """Whether it is the body of the one function that needs it."""
        request = next(iter(group.signature))
        if len(group.signature) > 1 or self._last(request) is not group or self._fed(group):
            return False
        upstream = self._upstream(request, group)
        others = [x for x in self._sources(request) if x is not group]
        if any(group in self._inputs(request, each) for each in others):
            return False
        rank = self._rank(request, group)
        return all(x in upstream or self._rank(request, x) <= rank for x in others)

    def _is_plain(self, group: Group) -> bool:
        return (
            group.has(Activity.TRACES_BACK)
            and not self._is_inlined(group)
            and not self._is_closed(group)
        )

    def _fed(self, group: Group) -> list[Ref]:
        cuts = {ref for request in self._requests for ref in request.cuts}
        return [ref for row in group.rows for ref in row.defines.values() if ref in cuts]

    # Functions

    def _for_request(self, request: Request) -> Function:
        last = self._last(request)
        if self._is_inlined(last):
            calls = self._calls(request, [x for x in self._sources(request) if x is not last])
            return Function(last, last, request.params, calls, request.result, request)
        calls = self._calls(request, self._sources(request))
        only = calls[0] if len(calls) == 1 else None
        if isinstance(only, Function) and only.request is None and not only.is_plain:
            is_same = only.result == request.result or not request.is_read
            if is_same and only.params == request.params:
                only.request = request
                return only
        return Function(last, None, request.params, calls, request.result, request)

    def _calls(self, request: Request, sources: list[Source]) -> list[Function | Import]:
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

    def _stage(self, group: Group) -> Function:
        if group not in self._stages:
            request = next(each for each in self._requests if each in group.signature)
            function = Function(group, group, result=self._outputs(group))
            if self._is_closed(group):
                upstream = self._upstream(request, group)
                sources = [each for each in self._sources(request) if each in upstream]
                function.params = self._feeds(request, [group, *upstream])
                function.calls = self._calls(request, sources)
            else:
                function.params, function.is_plain = (
                    tuple(self._needs(group)),
                    group.has(Activity.TRACES_BACK),
                )
            self._stages[group] = function
        return self._stages[group]

    def _outputs(self, group: Group) -> Ref | Shape:
        wanted = {ref for other in self.groups if other is not group for ref in self._needs(other)}
        for request in self._requests:
            wanted |= {*refs_in(request.result), *request.cuts}
            wanted |= {ref for each in request.imports for ref in each.args}
        found = tuple(x for row in group.rows for x in row.defines.values() if x in wanted)
        return found[0] if len(found) == 1 else Shape("flat", found)

    def _check_plain(self, function: Function, callers: list[Function]) -> None:
        """Its Python runs when each caller is traced, and no longer where it stands."""
        group, module = function.after, self._sheet.module
        first = min((self.groups.index(each.after) for each in callers), default=0)
        start, end = position(group.span[-1]), position(self.groups[first].span[-1])
        between = [
            w
            for f in self._sheet.frames
            for s, w in f.executions.items()
            if start < position(s) < end
        ]
        problem = None
        if any(Activity.LISTS_SLOTS in execution.activities for execution in between):
            problem = "a Saver or a list below would miss this optimizer's variables"
            # A function of the op's own is traced here, and so makes them in time.
            ops = (
                x
                for row in group.rows
                if row.has(Activity.MAKES_SLOTS)
                for x in row.execution.writes.defines.values()
            )
            self._wanted.decide(Decision.SHAPED, *(each.target for each in ops))
        for row in group.rows if len(callers) > 1 else ():
            for node in row.execution.graph.optimizers:
                if node:
                    self._wanted.edits.hoists[node] = module
                problem = "two runs share this optimizer, which is made inside a function"
            if row.has(Activity.MAKES_VARIABLES):
                problem = "two runs share these gradients, and variables are made beside them"
        if problem:
            raise Declined(module, group.span[0], refusals.TANGLED, problem)
