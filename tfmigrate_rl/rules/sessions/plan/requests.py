"""The distinct things that are asked of each function's graph code. Each becomes a function."""

from __future__ import annotations

import ast
import itertools
from dataclasses import dataclass, field

from tfmigrate_rl.editing.syntax import position
from tfmigrate_rl.rules.sessions.description import NOTHING, Access, Ref, Structure
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.flow.records import Execution, Frame, Trace
from tfmigrate_rl.rules.sessions.flow.values import StoredTensor, tensors
from tfmigrate_rl.rules.sessions.plan.fed_gradients import FedGradient
from tfmigrate_rl.rules.sessions.plan.scopes import FollowedScope, Scopes
from tfmigrate_rl.rules.sessions.plan.slices import Slice, Slicer
from tfmigrate_rl.rules.sessions.plan.tensors import mentioned, stored_in, tangled_at


@dataclass(eq=False)
class Handle:
    """An expression that was a tensor, through which a function can be reached."""

    frame: Frame
    node: ast.AST
    path: str
    stored: StoredTensor


@dataclass(eq=False)
class ForeignCall:
    """A call of another scope's function."""

    request: Request
    handles: list[Handle]
    outputs: tuple[Ref, ...]
    args: tuple[Ref, ...]
    collector: ast.stmt | None


@dataclass(eq=False)
class Request:
    scope: FollowedScope
    result: Ref | Structure
    fetches: tuple[Ref, ...]
    params: tuple[Ref, ...]
    statements: frozenset[ast.stmt]
    imports: list[ForeignCall]
    is_read: bool = False
    """Whether anything uses its result."""
    owner: Ref | None = None
    """The tensor whose name now means this function."""
    merged_into: Request | None = None

    @property
    def final(self) -> Request:
        return self.merged_into or self

    @property
    def fed(self) -> frozenset[Ref]:
        """Its parameters that are no placeholders."""
        return frozenset(ref for ref in self.params if not ref.is_placeholder)


@dataclass
class Requests:
    scopes: Scopes
    slicer: Slicer
    traces: list[Trace]
    fed_gradients: dict[FedGradient, None] = field(default_factory=dict)
    imported: dict[Slice, Request] = field(default_factory=dict)
    joint_fetches: list[Execution] = field(default_factory=list)
    """The expressions of joint runs, which pass functions as plain Python does."""
    _known: dict[tuple[object, ...], Request] = field(default_factory=dict)
    _reached: list[tuple[Request, list[Handle]]] = field(default_factory=list)

    def of(self, scope: FollowedScope) -> list[Request]:
        return [x for x in self._known.values() if x.scope is scope and not x.merged_into]

    def add(
        self, part: Slice, result: Ref | Structure, handles: list[Handle], *, is_read: bool
    ) -> Request:
        frame, scope = part.frame, self.scopes.by_node[part.frame.node]
        fetches = tuple(self.scopes.ref(frame, each) for each in part.fetches)
        params = self.scopes.refs(frame, part.params)
        statements = frozenset(execution.statement for execution in part.executions)
        imports = [self._import(frame, each) for each in part.imports]
        request = Request(scope, result, fetches, params, statements, imports)
        known = self._known.setdefault((result, fetches, request.fed, statements), request)
        if _outline(known) != _outline(request) or not _forwards_plainly(request):
            self.slicer.needs.decide(Decision.FORWARDING, frame.node)
            message = "it depends on other placeholders in one call than in the next"
            raise tangled_at(next(iter(part.executions)), message)
        known.is_read |= is_read
        self._reached.append((known, handles))
        return known

    def _import(self, frame: Frame, part: Slice) -> ForeignCall:
        theirs = tuple(self.scopes.ref(part.frame, each) for each in part.fetches)
        outputs = tuple(self.scopes.ref(frame, each) for each in part.fetches)
        handles = [
            Handle(frame, ref.node, ref.path, stored)
            for ref, stored in zip(outputs, part.fetches, strict=True)
        ]
        if part.collector:
            node, stored = part.collector.graph.routes[part.frame]
            handles = [Handle(frame, node, "", stored)]
        result = theirs[0] if len(theirs) == 1 else Structure("flat", theirs)
        request = self.imported[part] = self.add(part, result, handles, is_read=True)
        args = self.scopes.refs(frame, part.params)
        collector = part.collector.statement if part.collector else None
        return ForeignCall(request, handles, outputs, args, collector)

    def alone(self, stored: StoredTensor) -> Request:
        """The function that stands for a tensor which code other than a run takes up."""
        frame = stored.execution.frame
        if not stored.text:  # it only stands for the summaries or updates of its statement
            message = "other code gathers what this builds, and has no way to call it"
            raise tangled_at(stored.execution, message)
        ref = self.scopes.ref(frame, stored)
        owned = [x for x in self._known.values() if x.owner == ref and x.scope.node is frame.node]
        if owned and not owned[0].fed:
            return owned[0]
        part = self.slicer.of(frame, (stored,))
        self.slicer.check([part], frozenset())
        request = self.add(part, ref, [], is_read=True)
        for other in owned:
            other.owner = None
        request.owner = ref
        return request

    def joined(self, stored: StoredTensor) -> tuple[Request, Slice]:
        """Its function may be known from another object, which reached other placeholders."""
        request, part = self.alone(stored), self.slicer.of(stored.execution.frame, (stored,))
        if request.result == self.scopes.ref(part.frame, stored):
            self.add(part, request.result, [], is_read=True)
        return request, part

    def complete(self, eager: set[ast.stmt]) -> None:
        """Choose owners, and add functions for the graph code that no run asks for."""
        self._merge()
        self._choose_owners()
        for reads in (each.reads for each in self.scopes.executions() if not each.is_graph):
            passed = (value for node, value in reads.mentions.items() if node not in reads.peeks)
            for each in stored_in(*passed):
                if each.execution.statement not in eager:
                    self.alone(each)
        for fed_gradient in self.fed_gradients:
            self.alone(fed_gradient.fed)
        for execution in (each for scope in self.scopes for each in scope.example.values()):
            for stored in execution.writes.defines.values():
                if (Decision.SHAPED, stored.target) in self.slicer.decisions:
                    self.alone(stored)
        for scope in self.scopes:
            self._add_unused(scope)
        for request, handles in self._reached:
            for frame in request.scope.frames if request.fed else ():
                self._fed_imports(frame, request)
            if handles and (way := self.way_to(request.final, handles))[0] is Access.ATTACHED:
                self.alone(way[1].stored)
        self._choose_owners()

    def _fed_imports(self, frame: Frame, request: Request) -> None:
        for each in mentioned(*frame.built):
            if each.execution.frame is not frame and self.scopes.ref(frame, each) in request.fed:
                self.alone(each)

    def _merge(self) -> None:
        """An op that is run alone can use the function that also returns its loss."""
        for request in self._known.values():
            if not request.is_read:
                same = (
                    other
                    for other in self._known.values()
                    if other.is_read and other.scope is request.scope
                    if (other.statements, other.params) == (request.statements, request.params)
                    if set(request.fetches) <= set(other.fetches)
                )
                request.merged_into = next(same, None)

    def _choose_owners(self) -> None:
        live = [each for each in self._known.values() if not each.merged_into]
        owned = {(each.scope, each.owner) for each in live}
        for request in sorted(live, key=lambda each: (len(each.fetches) > 1, len(each.fed))):
            acting = [ref for ref in request.fetches if ref.is_void]
            candidates = request.fetches if isinstance(request.result, Ref) else acting
            if request.owner or len(candidates) != 1 or (request.scope, candidates[0]) in owned:
                continue
            if candidates[0].statement is max(request.statements, key=position):
                request.owner = candidates[0]
                owned.add((request.scope, request.owner))

    def _add_unused(self, scope: FollowedScope) -> None:
        is_run = any(handles for request, handles in self._reached if request.scope is scope)
        for statement in sorted(scope.statements, key=position, reverse=True):
            execution = scope.example[scope.statements[statement]]
            final = [x for x in execution.writes.defines.values() if _is_public(x, execution)]
            is_needed = any(statement in each.statements for each in self.of(scope))
            if is_needed and is_run:
                continue
            certain = [
                x for x in execution.writes.defines.values() if x.text not in execution.writes.kept
            ]
            for stored in final or ([] if is_needed or len(certain) > 1 else certain):
                self.alone(stored)
            if not any(statement in each.statements for each in self.of(scope)):
                part = self.slicer.of(execution.frame, (), anchors=(execution,))
                self.add(part, NOTHING, [], is_read=False)

    def way_to(self, request: Request, handles: list[Handle]) -> tuple[Access, Handle]:
        """How code that has these handles reaches the function."""
        for handle in handles:
            if request.owner == self.scopes.ref(handle.stored.execution.frame, handle.stored):
                return Access.OWNER, handle
        mine = [each for each in handles if each.stored.execution.frame.node is request.scope.node]
        for handle in filter(_is_of_this_pass, mine):
            home = handle.stored.execution.frame
            if _sees(handle.frame, home):
                return Access.NAME, handle
            owners = [x for trace in self.traces for x in trace.values.get(handle.node, ())]
            if isinstance(handle.node, ast.Attribute) and not handle.path:
                is_global = isinstance(home.node, ast.Module)
                if (home.instance in owners and _is_built_once(request.scope, handle.stored)) or (
                    is_global and all(hasattr(x, "target") for x in owners)
                ):
                    return Access.MEMBER, handle
        return Access.ATTACHED, max(mine, key=lambda each: each.stored.serial)


def _sees(frame: Frame | None, home: Frame) -> bool:
    if frame and isinstance(home.node, ast.Module):
        return frame.module is home.module
    while frame and frame is not home:
        frame = frame.outer
    return frame is home


def _is_of_this_pass(handle: Handle) -> bool:
    """After a loop, the name of a function that it defines means the last one."""
    execution = handle.stored.execution
    outer = itertools.takewhile(
        lambda node: node is not execution.frame.node,
        execution.frame.module.ancestors(execution.statement),
    )
    loops = {each for each in outer if isinstance(each, ast.For | ast.While)}
    return loops <= {*handle.frame.module.ancestors(handle.node)}


def _is_built_once(scope: FollowedScope, stored: StoredTensor) -> bool:
    """For its object. A second call of the method would replace the members that it adds."""
    home = stored.execution.frame
    taken = {fork: side for fork, side in stored.execution.nesting.sides if fork.is_exclusive}
    others = (x for x in scope.frames if x is not home and x.instance is home.instance)
    return getattr(home.instance, "passes", ()) == stored.execution.nesting.passes and all(
        any(taken.get(fork, side) != side for fork, side in execution.nesting.sides)
        for frame in others
        for execution in frame.built
    )


def _is_public(stored: StoredTensor, execution: Execution) -> bool:
    """Whether it is what an object's users find under a public attribute."""
    target, instance = stored.target, execution.frame.instance
    if not isinstance(target, ast.Attribute) or instance is None or target.attr.startswith("_"):
        return False
    slot = instance.slots.get(target.attr)
    return slot is not None and stored in tensors(slot.value)


def _forwards_plainly(request: Request) -> bool:
    """Placeholders that it cannot name must be those of one function, and all of those."""
    rest = [ref for ref in request.params if ref.is_rest]
    takers = [each.args for each in request.imports if any(ref.is_rest for ref in each.args)]
    return not rest or (len(rest) == 1 and takers == [(rest[0],)])


def _outline(request: Request) -> object:
    return request.params, [(each.outputs, each.args) for each in request.imports]
