"""Work out what each run asks for, and from which function."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from functools import partial

from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Ref, Structure, Uses, Way
from tfmigrate_rl.rules.sessions.flow.finishing import make_certain
from tfmigrate_rl.rules.sessions.flow.needs import Decision, Decisions
from tfmigrate_rl.rules.sessions.flow.records import Fetch, Frame, Run
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    EFFECTS,
    NONE,
    Kind,
    Map,
    Placeholder,
    Seq,
    StoredTensor,
    Tensor,
    TfObject,
    Value,
    ancestry,
    containers_in,
    has,
    is_a,
    leaves,
    options,
    tensors,
)
from tfmigrate_rl.rules.sessions.plan.cases import cases
from tfmigrate_rl.rules.sessions.plan.fed_gradients import fed_gradients
from tfmigrate_rl.rules.sessions.plan.fetch_lists import check_fetch_lists
from tfmigrate_rl.rules.sessions.plan.requests import Handle, Request, Requests
from tfmigrate_rl.rules.sessions.plan.scopes import constant_entries
from tfmigrate_rl.rules.sessions.plan.slices import Slice
from tfmigrate_rl.rules.sessions.plan.tensors import acts, items_by_path, stored_in

_Handles = dict[ast.expr, list[Handle]]
"""By the element of the fetches that they are in."""


@dataclass(eq=False)
class PlannedPiece:
    """A `description.Piece`, for one execution of its run."""

    way: Way
    elements: list[ast.expr]
    request: Request | None = None
    handles: list[Handle] = field(default_factory=list)
    part: Slice | None = None
    returned: list[ast.expr] = field(default_factory=list)
    acts: bool = False
    value: Value = NONE


@dataclass(eq=False)
class PlannedRun:
    run: Run
    pieces: list[PlannedPiece]
    targets: dict[ast.expr, ast.expr] | None

    @property
    def is_joint(self) -> bool:
        return any(each.way is Way.JOINT for each in self.pieces)


def plan_run(run: Run, requests: Requests, uses: Uses, eager: set[ast.stmt]) -> list[PlannedRun]:
    """More than one if what it fetches is one of several things."""
    slicer = requests.slicer
    if _is_joint(run, slicer.decisions) and _Case(run, requests, uses, eager).is_lazy():
        return [_Case(run, requests, uses, eager).plan_jointly()]
    check_fetch_lists(run, slicer.decisions, slicer.needs, uses)
    return [_Case(each, requests, uses, eager).plan() for each in cases(run)]


def _is_joint(run: Run, decisions: Decisions) -> bool:
    """Whether what it fetches is known only when it is executed."""
    for fetch in (each for each in run.fetches if stored_in(each.value)):
        for each in containers_in(fetch.value):
            if not each.exact or (isinstance(each, Map) and each.sometimes):
                return True
        others = (each for each in options(fetch.value) if not tensors(each))
        if any(_is_value(each) or isinstance(each, Seq | Map) for each in others):
            return True
    return (Decision.JOINT, run.call) in decisions or any(
        (Decision.REPLACED, each.target) in decisions for each in stored_in(*_keys(run))
    )


class _Case:
    def __init__(self, run: Run, requests: Requests, uses: Uses, eager: set[ast.stmt]) -> None:
        self._run, self._requests, self._uses, self._eager = run, requests, uses, eager
        self._slicer, self._scopes = requests.slicer, requests.scopes
        self._fed, self._targets = fed_tensors(run), _targets(run)
        self._fetches = {fetch.node: fetch for fetch in run.fetches}

    def is_lazy(self) -> bool:
        return any(map(self._is_lazy, self._run.fetches))

    def plan_jointly(self) -> PlannedRun:
        """Each tensor gets a function of its own, and the fetches stay as they are written."""
        run, slicer, pieces = self._run, self._slicer, []
        for fetch in run.fetches:
            self._check_joinable(fetch)
        replaced = sorted(stored_in(*self._fed), key=lambda each: each.serial)
        if undecided := {(Decision.REPLACED, x.target) for x in replaced} - slicer.decisions:
            slicer.needs.last_resorts |= undecided
            raise _declined(run, run.call, refusals.UNKNOWN_FEED, "it feeds a computed tensor")
        if acts(*replaced):
            raise _declined(run, run.call, refusals.UNKNOWN_FEED, "it feeds the result of an op")
        for stored in dict.fromkeys([*stored_in(*(x.value for x in run.fetches)), *replaced]):
            request, part = self._requests.joined(stored)
            handles = [Handle(run.frame, run.node, "", stored)]
            pieces.append(PlannedPiece(Way.JOINT, [run.node], request, handles, part))
        slicer.check_joint([each.part for each in pieces if each.part])
        self._requests.joint_fetches += [fetch.execution for fetch in run.fetches]
        return PlannedRun(run, pieces, None)

    def _check_joinable(self, fetch: Fetch) -> None:
        if fetch.execution.graph.tensors:
            raise self._hoist(fetch.node)
        for each in leaves(fetch.value):
            is_stored = isinstance(each, StoredTensor)
            if not (is_stored or each is NONE or is_a(each, Kind.VARIABLE, Kind.CONSTANT)):
                message = f"what `{ast.unparse(fetch.node)}` holds cannot be seen"
                raise _declined(self._run, fetch.node, refusals.UNKNOWN_FETCH, message)

    def plan(self) -> PlannedRun:
        run, fed, targets = self._run, self._fed, self._targets
        if unsure := _fed_sometimes(run, fed):
            self._slicer.needs.last_resorts |= {(Decision.REPLACED, x.target) for x in unsure}
            raise _declined(run, run.call, refusals.UNKNOWN_FEED, "a tensor is fed only sometimes")
        ways = {fetch.node: self._way(fetch) for fetch in run.fetches}
        elements = [run.node]
        if isinstance(run.node, ast.List | ast.Tuple) and run.node not in ways:
            elements = run.node.elts
        pieces: list[PlannedPiece] = []
        called: _Handles = {}
        for element in elements:
            inner = [self._fetches[x] for x in ast.walk(element) if x in self._fetches]
            kinds = {ways[each.node] for each in inner} or {Way.EAGER}
            if len(kinds) > 1 or (kinds - {Way.CALL, Way.EAGER} and element not in ways):
                message = "a nested list holds both tensors and variables"
                raise _declined(run, element, refusals.TANGLED, message)
            if (way := kinds.pop()) is Way.CALL:
                called[element] = [
                    x for each in inner for x in _handles(run, each.node, each.value)
                ]
            else:
                pieces += self._other(way, element, inner)
        pieces = self._calls(called, is_whole=not pieces) + pieces
        parts = [piece.part for piece in pieces if piece.part]
        self._slicer.check(parts, fed)
        self._requests.fed_gradients |= dict.fromkeys(fed_gradients(parts, fed))
        if targets is not None:
            pieces.sort(key=lambda piece: (piece.way is Way.EAGER and not piece.acts, piece.acts))
        else:
            pieces.sort(key=lambda piece: elements.index(piece.elements[0]))
            _check_order(run, pieces, elements)
        return PlannedRun(run, pieces, targets)

    def _is_lazy(self, fetch: Fetch) -> bool:
        made, mentions = fetch.execution.graph.tensors, fetch.execution.reads.mentions
        return any(
            isinstance(each, Placeholder) or each.execution.statement not in self._eager
            for each in tensors(*mentions.values(), *([] if made else [fetch.value]))
        )

    def _way(self, fetch: Fetch) -> Way:
        run, value, execution = self._run, fetch.value, fetch.execution
        made, mentions = execution.graph.tensors, execution.reads.mentions
        lazy = self._is_lazy(fetch)
        if execution.lifted_calls and made:
            raise self._hoist(fetch.node)
        if is_a(value, Kind.INITIALIZER, Kind.ACTION):
            return Way.RESET if is_a(value, Kind.INITIALIZER) else Way.ACTION
        if made and (lazy or execution.has(Activity.TRACES_BACK, Activity.MAKES_SLOTS)):
            is_pure = not has(ancestry(made), *EFFECTS, Trait.VOID) and not execution.activities
            match [*mentions.items()]:
                case [(node, StoredTensor())] if len(run.fetches) == 1 and is_pure:
                    if not isinstance(run.module.parent(node), ast.Attribute):
                        return Way.INSIDE
            raise self._hoist(fetch.node)
        if isinstance(value, Placeholder):
            self._slicer.needs.edits.identities[fetch.node] = run.module
        found = [each for each in leaves(value) if each is not NONE]
        if not lazy and all(_is_value(each) for each in found):
            return Way.EAGER
        if not all(isinstance(each, StoredTensor) for each in found):
            if lazy and all(isinstance(x, StoredTensor) or _is_value(x) for x in found):
                message = f"`{ast.unparse(fetch.node)}` holds both tensors and variables"
            else:
                message = f"what `{ast.unparse(fetch.node)}` holds cannot be seen"
            raise _declined(run, fetch.node, refusals.UNKNOWN_FETCH, message)
        return Way.CALL

    def _hoist(self, node: ast.expr) -> Declined:
        run = self._run
        self._slicer.needs.edits.hoists[node] = run.module
        return _declined(run, node, refusals.TANGLED, "this fetch needs a statement of its own")

    def _other(self, way: Way, element: ast.expr, inner: list[Fetch]) -> list[PlannedPiece]:
        if way is not Way.INSIDE:
            is_op = way is not Way.EAGER or acts(*(each.value for each in inner))
            return [
                PlannedPiece(way, [element], acts=is_op, value=inner[0].value if inner else NONE)
            ]
        node, stored = next(iter(inner[0].execution.reads.mentions.items()))
        assert isinstance(stored, StoredTensor)
        part = self._slicer.of(stored.execution.frame, (stored,), self._fed)
        handles = [Handle(self._run.frame, node, "", stored)]
        result = self._scopes.ref(part.frame, stored)
        request = self._requests.add(part, result, handles, is_read=True)
        return [PlannedPiece(way, [element], request, handles, part, acts=acts(stored))]

    def _calls(self, called: _Handles, *, is_whole: bool) -> list[PlannedPiece]:
        pieces: list[PlannedPiece] = []
        while called:
            latest = _stored(called)[-1]
            home = latest.execution.frame
            mine = {
                element: handles
                for element, handles in called.items()
                if all(self._scopes.knows(home, each.stored) for each in handles)
            }
            if latest not in _stored(mine):
                message = "a nested list holds tensors that different functions build"
                raise _declined(self._run, self._run.node, refusals.TANGLED, message)
            called = {key: value for key, value in called.items() if key not in mine}
            pieces.append(self._call(home, mine, is_whole=is_whole and not called and not pieces))
        return pieces

    def _call(self, home: Frame, mine: _Handles, *, is_whole: bool) -> PlannedPiece:
        run, targets = self._run, self._targets
        part = self._slicer.of(home, _stored(mine), self._fed)
        if not part.executions:
            raise _declined(run, run.node, refusals.UNKNOWN_FETCH, "it fetches only what it feeds")
        structures = {node: self._structure(home, node) for node in mine}
        returned = [*mine]
        if targets is not None:
            returned = [
                x for x in mine if x in targets and not self._is_dropped(structures[x], targets[x])
            ]
            returned.sort(key=lambda node: max(each.stored.serial for each in mine[node]))
        result: Ref | Structure
        if len(mine) == 1 and (targets is not None or not is_whole or run.node in mine):
            result = next(iter(structures.values()))
        else:
            parts = tuple(structures[node] for node in returned)
            result = Structure("flat", parts) if targets is not None else _like(run.node, parts)
        handles = [handle for each in mine.values() for handle in each]
        is_read = bool(returned) and not _is_discarded(run)
        request = self._requests.add(part, result, handles, is_read=is_read)
        is_op = has(ancestry(part.fetches, self._fed), *EFFECTS)
        return PlannedPiece(Way.CALL, [*mine], request, handles, part, returned, is_op)

    def _is_dropped(self, result: Ref | Structure, target: ast.expr) -> bool:
        if not (isinstance(result, Ref) and isinstance(target, ast.Name)) or self._uses.get(target):
            return False
        return result.acts and (result.is_void or target.id == "_")

    def _structure(self, home: Frame, node: ast.expr) -> Ref | Structure:
        if node in self._fetches:
            return self._value_structure(home, node, self._fetches[node].value)
        if isinstance(node, ast.Dict):
            parts = tuple(self._structure(home, each) for each in node.values)
            return Structure("dict", parts, tuple(ast.unparse(key) for key in node.keys if key))
        assert isinstance(node, ast.List | ast.Tuple)
        return _like(node, tuple(self._structure(home, each) for each in node.elts))

    def _value_structure(self, home: Frame, node: ast.expr, value: Value) -> Ref | Structure:
        run, inner = self._run, partial(self._value_structure, home, node)
        if isinstance(value, StoredTensor):
            return self._scopes.ref(home, value)
        if isinstance(value, Seq) and value.exact:
            return Structure("list", tuple(map(inner, value.items)))
        if (entries := constant_entries(value)) is not None:
            return Structure("dict", tuple(map(inner, entries.values())), tuple(entries))
        if isinstance(node, ast.IfExp):
            self._slicer.needs.edits.choices[run.call] = run.module, node
        make_certain(self._slicer.needs, home, tensors(value))
        message = f"`{ast.unparse(node)}` may be one of several things"
        raise _declined(run, node, refusals.UNKNOWN_FETCH, message)


def _keys(run: Run) -> list[Value]:
    return [key for feed in run.feeds if isinstance(feed, Map) for key, _ in feed.entries]


def fed_tensors(run: Run) -> frozenset[Tensor]:
    keys = _keys(run)
    found = [x for key in keys for x in leaves(key)]
    is_known = all(isinstance(feed, Map) or feed is NONE for feed in run.feeds)
    if not is_known or not all(isinstance(each, Placeholder | StoredTensor) for each in found):
        node = run.feed_node or run.call
        raise _declined(run, node, refusals.UNKNOWN_FEED, "not all of what is fed can be seen")
    return frozenset(tensors(*keys))


def _fed_sometimes(run: Run, fed: frozenset[Tensor]) -> set[StoredTensor]:
    inner, found = set(stored_in(*fed)), set[StoredTensor]()
    for feed in run.feeds:
        own = {each for key, _ in getattr(feed, "entries", ()) for each in options(key)}
        found |= (inner - own) | inner.intersection(getattr(feed, "sometimes", ()))
    return found


def _targets(run: Run) -> dict[ast.expr, ast.expr] | None:
    statement, elements = run.module.parent(run.call), getattr(run.node, "elts", ())
    if isinstance(statement, ast.Expr):
        return {}
    match statement:
        case ast.Assign(targets=[ast.Tuple(elts=targets) | ast.List(elts=targets)]):
            is_plain = not any(isinstance(x, ast.Starred) for x in (*targets, *elements))
            if is_plain and len(targets) == len(elements):
                return dict(zip(elements, targets, strict=True))
    return None


def _like(node: ast.expr, parts: tuple[Ref | Structure, ...]) -> Structure:
    return Structure("tuple" if isinstance(node, ast.Tuple) else "list", parts)


def _handles(run: Run, node: ast.expr, value: Value, path: str = "") -> list[Handle]:
    if isinstance(value, Seq | Map):
        items = dict(items_by_path(value))
        return [x for key, each in items.items() for x in _handles(run, node, each, path + key)]
    return [Handle(run.frame, node, path, x) for x in options(value) if isinstance(x, StoredTensor)]


def _stored(handles: _Handles) -> tuple[StoredTensor, ...]:
    """Oldest first."""
    found = {handle.stored for each in handles.values() for handle in each}
    return tuple(sorted(found, key=lambda each: each.serial))


def _is_discarded(run: Run) -> bool:
    """`[sess.run(op) for _ in range(n)]` as a statement."""
    outer = run.module.parent(run.call)
    return isinstance(outer, ast.ListComp) and isinstance(run.module.parent(outer), ast.Expr)


def _is_value(value: Value) -> bool:
    is_state = isinstance(value, TfObject) and value.kind in (Kind.VARIABLE, Kind.CONSTANT)
    return is_state or (isinstance(value, Tensor) and not isinstance(value, Placeholder))


def _check_order(run: Run, pieces: list[PlannedPiece], elements: list[ast.expr]) -> None:
    written = [*dict.fromkeys(element for piece in pieces for element in piece.elements)]
    if written != elements:
        message = "the fetches of two functions alternate; unpack the result into variables"
        raise _declined(run, run.node, refusals.TANGLED, message)
    changed: set[object] = set()
    for piece in pieces:
        executions = set(piece.part.all_executions()) if piece.part else set()
        if executions & changed:
            message = (
                "a fetch would see what the op before it did; unpack the result into variables"
            )
            raise _declined(run, run.node, refusals.TANGLED, message)
        changed |= executions if piece.acts else set()


def _declined(run: Run, node: ast.AST, refusal: Refusal, message: str) -> Declined:
    return Declined(run.module, node, refusal, message)
