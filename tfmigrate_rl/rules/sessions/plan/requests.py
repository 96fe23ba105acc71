"""The distinct things that are asked of each function's graph code. Each becomes a function."""

from __future__ import annotations

import ast
import itertools
from dataclasses import dataclass, field

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.flow.records import Execution, Frame, Trace
from tfmigrate_rl.rules.sessions.flow.values import StoredTensor, tensors
from tfmigrate_rl.rules.sessions.plan.conduits import Conduit
from tfmigrate_rl.rules.sessions.plan.sheets import Ref, Shape, Sheet, Sheets
from tfmigrate_rl.rules.sessions.plan.slices import Slice, Slicer
from tfmigrate_rl.rules.sessions.syntax import position


@dataclass(eq=False)
class Handle:
    """An expression that was a tensor, through which a function can be reached."""

    frame: Frame
    node: ast.expr
    path: str
    named: StoredTensor


@dataclass(eq=False)
class Import:
    """A call of another scope's function."""

    request: Request
    handles: list[Handle]
    outputs: tuple[Ref, ...]
    args: tuple[Ref, ...]
    collector: ast.stmt | None


@dataclass(eq=False)
class Request:
    sheet: Sheet
    result: Ref | Shape
    fetches: tuple[Ref, ...]
    params: tuple[Ref, ...]
    statements: frozenset[ast.stmt]
    imports: list[Import]
    is_read: bool = False
    """Whether anything uses its result."""
    owner: Ref | None = None
    """The tensor whose name now means this function."""
    merged_into: Request | None = None
    keywords: bool = False
    """Whether a feed dict names its parameters."""

    @property
    def final(self) -> Request:
        return self.merged_into or self

    @property
    def cuts(self) -> frozenset[Ref]:
        return frozenset(ref for ref in self.params if not ref.is_input)


@dataclass
class Requests:
    sheets: Sheets
    slicer: Slicer
    traces: list[Trace]
    conduits: dict[Conduit, None] = field(default_factory=dict)
    imported: dict[Slice, Request] = field(default_factory=dict)
    _known: dict[tuple[object, ...], Request] = field(default_factory=dict)
    _reached: list[tuple[Request, list[Handle]]] = field(default_factory=list)

    def of(self, sheet: Sheet) -> list[Request]:
        return [x for x in self._known.values() if x.sheet is sheet and not x.merged_into]

    def add(
        self, part: Slice, result: Ref | Shape, handles: list[Handle], *, is_read: bool
    ) -> Request:
        frame, sheet = part.frame, self.sheets.by_node[part.frame.node]
        fetches = tuple(self.sheets.ref(frame, each) for each in part.fetches)
        params = self.sheets.refs(frame, part.params)
        statements = frozenset(execution.statement for execution in part.executions)
        imports = [self._import(frame, each) for each in part.imports]
        request = Request(sheet, result, fetches, params, statements, imports)
        known = self._known.setdefault((result, fetches, request.cuts, statements), request)
        if _outline(known) != _outline(request) or not _forwards_plainly(request):
            self.slicer.needs.decide(Decision.FORWARDING, frame.node)
            first = next(iter(part.executions)).statement
            message = "it depends on other placeholders in one call than in the next"
            raise Declined(sheet.module, first, refusals.TANGLED, message)
        known.is_read |= is_read
        self._reached.append((known, handles))
        return known

    def _import(self, frame: Frame, part: Slice) -> Import:
        theirs = tuple(self.sheets.ref(part.frame, each) for each in part.fetches)
        outputs = tuple(self.sheets.ref(frame, each) for each in part.fetches)
        handles = [
            Handle(frame, ref.node, ref.path, named)  # type: ignore[arg-type]
            for ref, named in zip(outputs, part.fetches, strict=True)
        ]
        if part.collector:
            node, named = part.collector.graph.routes[part.frame]
            handles = [Handle(frame, node, "", named)]
        result = theirs[0] if len(theirs) == 1 else Shape("flat", theirs)
        request = self.imported[part] = self.add(part, result, handles, is_read=True)
        args = self.sheets.refs(frame, part.params)
        collector = part.collector.statement if part.collector else None
        return Import(request, handles, outputs, args, collector)

    def alone(self, named: StoredTensor) -> Request:
        """The function that stands for a tensor which code other than a run takes up."""
        frame = named.execution.frame
        if not named.text:  # it only stands for the summaries or updates of its statement
            message = "other code gathers what this builds, and has no way to call it"
            raise Declined(frame.module, named.execution.statement, refusals.TANGLED, message)
        ref = self.sheets.ref(frame, named)
        owned = [x for x in self._known.values() if x.owner == ref and x.sheet.node is frame.node]
        if owned and not owned[0].cuts:
            return owned[0]
        part = self.slicer.of(frame, (named,))
        self.slicer.check([part], frozenset())
        request = self.add(part, ref, [], is_read=True)
        for other in owned:
            other.owner = None
        request.owner = ref
        return request

    def complete(self, eager: set[ast.stmt]) -> None:
        """Choose owners, and add functions for the graph code that no run asks for."""
        self._merge()
        self._choose_owners()
        for sheet in self.sheets:
            for frame in sheet.frames:
                for execution in frame.executions.values():
                    for node, value in (
                        () if execution.is_graph else execution.reads.mentions.items()
                    ):
                        for each in tensors(value):
                            is_lazy = (
                                isinstance(each, StoredTensor)
                                and each.execution.statement not in eager
                            )
                            if is_lazy and node not in execution.reads.peeks:
                                self.alone(each)  # type: ignore[arg-type]
        for conduit in self.conduits:
            self.alone(conduit.fed)
        for row in (row for sheet in self.sheets for row in sheet.rows.values()):
            for named in row.execution.writes.defines.values():
                if (Decision.SHAPED, named.target) in self.slicer.decisions:
                    self.alone(named)
        for sheet in self.sheets:
            self._add_unused(sheet)
        for request, handles in self._reached:
            for frame in request.sheet.frames if request.cuts else ():
                self._fed_imports(frame, request)
            if handles and (way := self.way_to(request.final, handles))[0] == "attached":
                self.alone(way[1].named)
        self._choose_owners()

    def _fed_imports(self, frame: Frame, request: Request) -> None:
        for execution in frame.built:
            for each in tensors(*execution.reads.mentions.values()):
                is_foreign = isinstance(each, StoredTensor) and each.execution.frame is not frame
                if is_foreign and self.sheets.ref(frame, each) in request.cuts:
                    self.alone(each)  # type: ignore[arg-type]

    def _merge(self) -> None:
        """An op that is run alone can use the function that also returns its loss."""
        for request in self._known.values():
            if not request.is_read:
                same = (
                    other
                    for other in self._known.values()
                    if other.is_read and other.sheet is request.sheet
                    if (other.statements, other.params) == (request.statements, request.params)
                    if set(request.fetches) <= set(other.fetches)
                )
                request.merged_into = next(same, None)

    def _choose_owners(self) -> None:
        live = [each for each in self._known.values() if not each.merged_into]
        owned = {(each.sheet, each.owner) for each in live}
        for request in sorted(live, key=lambda each: (len(each.fetches) > 1, len(each.cuts))):
            acting = [ref for ref in request.fetches if ref.is_void]
            candidates = request.fetches if isinstance(request.result, Ref) else acting
            if request.owner or len(candidates) != 1 or (request.sheet, candidates[0]) in owned:
                continue
            if candidates[0].statement is max(request.statements, key=position):
                request.owner = candidates[0]
                owned.add((request.sheet, request.owner))

    def _add_unused(self, sheet: Sheet) -> None:
        is_run = any(handles for request, handles in self._reached if request.sheet is sheet)
        for statement in sorted(sheet.rows, key=position, reverse=True):
            execution = sheet.rows[statement].execution
            final = [x for x in execution.writes.defines.values() if _is_public(x, execution)]
            is_needed = any(statement in each.statements for each in self.of(sheet))
            if is_needed and is_run:
                continue
            certain = [
                x for x in execution.writes.defines.values() if x.text not in execution.writes.kept
            ]
            for named in final or ([] if is_needed or len(certain) > 1 else certain):
                self.alone(named)
            if not any(statement in each.statements for each in self.of(sheet)):
                part = self.slicer.of(execution.frame, (), anchors=(execution,))
                self.add(part, Shape("flat", ()), [], is_read=False)

    def way_to(self, request: Request, handles: list[Handle]) -> tuple[str, Handle]:
        """How code that has these handles reaches the function."""
        for handle in handles:
            if request.owner == self.sheets.ref(handle.named.execution.frame, handle.named):
                return "owner", handle
        mine = [each for each in handles if each.named.execution.frame.node is request.sheet.node]
        for handle in filter(_is_of_this_pass, mine):
            home = handle.named.execution.frame
            if _sees(handle.frame, home):
                return "name", handle
            owners = [x for trace in self.traces for x in trace.values.get(handle.node, ())]
            if isinstance(handle.node, ast.Attribute) and not handle.path:
                is_global = isinstance(home.node, ast.Module)
                if (home.instance in owners and _is_built_once(request.sheet, handle.named)) or (
                    is_global and all(hasattr(x, "target") for x in owners)
                ):
                    return "member", handle
        return "attached", max(mine, key=lambda each: each.named.serial)


def _sees(frame: Frame | None, home: Frame) -> bool:
    if frame and isinstance(home.node, ast.Module):
        return frame.module is home.module
    while frame and frame is not home:
        frame = frame.outer
    return frame is home


def _is_of_this_pass(handle: Handle) -> bool:
    """After a loop, the name of a function that it defines means the last one."""
    execution = handle.named.execution
    outer = itertools.takewhile(
        lambda node: node is not execution.frame.node,
        execution.frame.module.ancestors(execution.statement),
    )
    loops = {each for each in outer if isinstance(each, ast.For | ast.While)}
    return loops <= {*handle.frame.module.ancestors(handle.node)}


def _is_built_once(sheet: Sheet, named: StoredTensor) -> bool:
    """For its object. A second call of the method would replace the members that it adds."""
    home, taken = (
        named.execution.frame,
        {k: x for k, x in named.execution.nesting.sides if k.is_exclusive},
    )
    others = (x for x in sheet.frames if x is not home and x.instance is home.instance)
    return getattr(home.instance, "passes", ()) == named.execution.nesting.passes and all(
        any(taken.get(fork, side) != side for fork, side in execution.nesting.sides)
        for frame in others
        for execution in frame.built
    )


def _is_public(named: StoredTensor, execution: Execution) -> bool:
    """Whether it is what an object's users find under a public attribute."""
    target, instance = named.target, execution.frame.instance
    if not isinstance(target, ast.Attribute) or instance is None or target.attr.startswith("_"):
        return False
    slot = instance.slots.get(target.attr)
    return slot is not None and named in tensors(slot.value)


def _forwards_plainly(request: Request) -> bool:
    """Placeholders that it cannot name must be those of one function, and all of those."""
    rest = [ref for ref in request.params if ref.is_rest]
    takers = [each.args for each in request.imports if any(ref.is_rest for ref in each.args)]
    return not rest or (len(rest) == 1 and takers == [(rest[0],)])


def _outline(request: Request) -> object:
    return request.params, [(each.outputs, each.args) for each in request.imports]
