"""Work out what each run asks for, and from which function."""

from __future__ import annotations

import ast
import enum
from dataclasses import dataclass, field

from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.finishing import make_certain
from tfmigrate_rl.rules.sessions.flow.needs import Needs
from tfmigrate_rl.rules.sessions.flow.records import Fetch, Frame, Run
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    EFFECTS,
    NONE,
    Const,
    Kind,
    Map,
    Placeholder,
    Seq,
    StoredTensor,
    Tensor,
    TfObject,
    Value,
    ancestry,
    has,
    is_a,
    leaves,
    options,
    tensors,
)
from tfmigrate_rl.rules.sessions.plan.bundles import unbundle
from tfmigrate_rl.rules.sessions.plan.cases import cases
from tfmigrate_rl.rules.sessions.plan.conduits import conduits
from tfmigrate_rl.rules.sessions.plan.grouping import Uses
from tfmigrate_rl.rules.sessions.plan.requests import Handle, Request, Requests
from tfmigrate_rl.rules.sessions.plan.sheets import Ref, Shape
from tfmigrate_rl.rules.sessions.plan.slices import Slice


class Way(enum.Enum):
    CALL = "a call of a traced function"
    EACH = "a call of each function in a list"
    INSIDE = "an expression around one such call"
    EAGER = "an expression that is computed where it stands"
    RESET = "an initializer"
    ACTION = "a plain function"


@dataclass(eq=False)
class Piece:
    """Some of the elements of a run's fetches, which one expression gives."""

    way: Way
    elements: list[ast.expr]
    request: Request | None = None
    handles: list[Handle] = field(default_factory=list)
    part: Slice | None = None
    returned: list[ast.expr] = field(default_factory=list)
    """The elements that a flat result holds, in its order."""
    acts: bool = False
    value: Value = NONE


@dataclass(eq=False)
class Site:
    run: Run
    pieces: list[Piece]
    targets: dict[ast.expr, ast.expr] | None
    """Where each element goes, if a statement unpacks or drops them all."""


class Runs:
    def __init__(self, requests: Requests, needs: Needs, uses: Uses, eager: set[ast.stmt]) -> None:
        self._requests, self._needs, self._uses = requests, needs, uses
        self._slicer, self._sheets = requests.slicer, requests.sheets
        self._eager = eager

    def sites(self, run: Run) -> list[Site]:
        """More than one if what it fetches is one of several things."""
        unbundle(run, self._slicer.decisions, self._needs, self._uses)
        return [*map(self._site, cases(run))]

    def _site(self, run: Run) -> Site:
        fetches = run.fetches
        fed = fed_tensors(run)
        targets = self._targets(run)
        ways = {fetch.node: self._way(run, fetch, len(fetches)) for fetch in fetches}
        is_literal = isinstance(run.node, ast.List | ast.Tuple) and run.node not in ways
        elements: list[ast.expr] = run.node.elts if is_literal else [run.node]  # type: ignore[attr-defined]
        by_node = {fetch.node: fetch for fetch in fetches}
        pieces: list[Piece] = []
        called: dict[ast.expr, list[Handle]] = {}
        for element in elements:
            inner = [by_node[x] for x in ast.walk(element) if x in by_node]
            kinds = {ways[each.node] for each in inner} or {Way.EAGER}
            if len(kinds) > 1 or (kinds - {Way.CALL, Way.EAGER} and element not in ways):
                message = "a nested list holds both tensors and variables"
                raise _declined(run, element, refusals.TANGLED, message)
            if (way := kinds.pop()) is Way.CALL:
                called[element] = [
                    x for each in inner for x in _handles(run, each.node, each.value)
                ]
            else:
                pieces += self._other(run, way, element, inner, fed)
        pieces = self._calls(run, called, by_node, fed, targets, not pieces) + pieces
        parts = [piece.part for piece in pieces if piece.part]
        self._slicer.check(parts, fed)
        self._requests.conduits |= dict.fromkeys(conduits(parts, fed))
        if targets is not None:
            pieces.sort(key=lambda piece: (piece.way is Way.EAGER and not piece.acts, piece.acts))
        else:
            pieces.sort(key=lambda piece: elements.index(piece.elements[0]))
            _check_order(run, pieces, elements)
        return Site(run, pieces, targets)

    def _targets(self, run: Run) -> dict[ast.expr, ast.expr] | None:
        statement, elements = run.module.parent(run.call), getattr(run.node, "elts", ())
        if isinstance(statement, ast.Expr):
            return {}
        match statement:
            case ast.Assign(targets=[ast.Tuple(elts=targets) | ast.List(elts=targets)]):
                is_plain = not any(isinstance(x, ast.Starred) for x in (*targets, *elements))
                if is_plain and len(targets) == len(elements):
                    return dict(zip(elements, targets, strict=True))
        return None

    def _way(self, run: Run, fetch: Fetch, count: int) -> Way:
        value, execution = fetch.value, fetch.execution
        mentioned = tensors(
            *execution.reads.mentions.values(), *([] if execution.graph.tensors else [value])
        )
        lazy = [
            x
            for x in mentioned
            if isinstance(x, Placeholder) or x.execution.statement not in self._eager
        ]
        if execution.lifted_calls and execution.graph.tensors:
            raise self._hoist(run, fetch.node)
        if is_a(value, Kind.INITIALIZER, Kind.ACTION):
            return Way.RESET if is_a(value, Kind.INITIALIZER) else Way.ACTION
        if execution.graph.tensors and (
            lazy or execution.activities & {Activity.TRACES_BACK, Activity.MAKES_SLOTS}
        ):
            parents = [run.module.parent(node) for node in execution.reads.mentions]
            is_simple = (
                count == 1 and len(parents) == 1 and not isinstance(parents[0], ast.Attribute)
            )
            is_pure = (
                not has(ancestry(execution.graph.tensors), *EFFECTS, Trait.VOID)
                and not execution.activities
            )
            if (
                is_simple
                and is_pure
                and isinstance(next(iter(execution.reads.mentions.values())), StoredTensor)
            ):
                return Way.INSIDE
            raise self._hoist(run, fetch.node)
        found = [each for each in leaves(value) if each is not NONE]
        if not lazy and all(_is_value(each) for each in found):
            return Way.EAGER
        if not all(isinstance(each, StoredTensor) for each in found):
            if lazy and all(isinstance(x, StoredTensor) or _is_value(x) for x in found):
                message = f"`{ast.unparse(fetch.node)}` holds both tensors and variables"
            else:
                message = f"what `{ast.unparse(fetch.node)}` holds cannot be seen"
            raise _declined(run, fetch.node, refusals.UNKNOWN_FETCH, message)
        if (
            isinstance(value, Seq)
            and not value.exact
            and all(isinstance(x, StoredTensor) for x in value.items)
        ):
            return Way.EACH
        return Way.CALL

    def _hoist(self, run: Run, node: ast.expr) -> Declined:
        self._needs.edits.hoists[node] = run.module
        return _declined(run, node, refusals.TANGLED, "this fetch needs a statement of its own")

    def _other(
        self, run: Run, way: Way, element: ast.expr, inner: list[Fetch], fed: frozenset[Tensor]
    ) -> list[Piece]:
        value = inner[0].value if inner else NONE
        acts = has(ancestry(tensors(*(each.value for each in inner))), *EFFECTS)
        if way not in (Way.EACH, Way.INSIDE):
            return [Piece(way, [element], acts=acts or way is not Way.EAGER, value=value)]
        node, source = (
            next(iter(inner[0].execution.reads.mentions.items()))
            if way is Way.INSIDE
            else (element, value)
        )
        pieces = []
        for named in tensors(source):
            assert isinstance(named, StoredTensor)
            part, handles = (
                self._slicer.of(named.execution.frame, (named,), fed),
                [Handle(run.frame, node, "", named)],
            )
            request = self._requests.add(
                part, self._sheets.ref(part.frame, named), handles, is_read=True
            )
            pieces.append(
                Piece(way, [element], request, handles, part, acts=has(ancestry([named]), *EFFECTS))
            )
        return pieces

    def _calls(
        self,
        run: Run,
        called: dict[ast.expr, list[Handle]],
        fetches: dict[ast.expr, Fetch],
        fed: frozenset[Tensor],
        targets: dict[ast.expr, ast.expr] | None,
        is_whole: bool,
    ) -> list[Piece]:
        pieces: list[Piece] = []
        while called:
            latest = max(
                (x.named for each in called.values() for x in each), key=lambda x: x.serial
            )
            home = latest.execution.frame
            mine = {
                k: v for k, v in called.items() if all(self._sheets.knows(home, x.named) for x in v)
            }
            if not any(x.named is latest for each in mine.values() for x in each):
                message = "a nested list holds tensors that different functions build"
                raise _declined(run, run.node, refusals.TANGLED, message)
            called = {key: value for key, value in called.items() if key not in mine}
            is_whole = is_whole and not called and not pieces
            pieces.append(self._call(run, home, mine, fetches, fed, targets, is_whole))
        return pieces

    def _call(
        self,
        run: Run,
        home: Frame,
        mine: dict[ast.expr, list[Handle]],
        fetches: dict[ast.expr, Fetch],
        fed: frozenset[Tensor],
        targets: dict[ast.expr, ast.expr] | None,
        is_whole: bool,
    ) -> Piece:
        handles = [handle for each in mine.values() for handle in each]
        named = tuple(sorted({each.named for each in handles}, key=lambda each: each.serial))
        part = self._slicer.of(home, named, fed)
        if not part.executions:
            raise _declined(run, run.node, refusals.UNKNOWN_FETCH, "it fetches only what it feeds")
        shapes = {node: self._shape(run, home, node, fetches) for node in mine}
        returned = [*mine]
        if targets is not None:
            returned = [
                x for x in mine if x in targets and not self._is_dropped(shapes[x], targets[x])
            ]
            returned.sort(key=lambda node: max(each.named.serial for each in mine[node]))
        result: Ref | Shape
        if len(mine) == 1 and (targets is not None or not is_whole or run.node in mine):
            result = next(iter(shapes.values()))
        else:
            kind = "flat" if targets is not None else type(run.node).__name__.lower()
            result = Shape(kind, tuple(shapes[node] for node in returned))
        request = self._requests.add(
            part, result, handles, is_read=bool(returned) and not _is_discarded(run)
        )
        acts = has(ancestry(named, fed), *EFFECTS)
        return Piece(Way.CALL, [*mine], request, handles, part, returned, acts)

    def _is_dropped(self, shape: Ref | Shape, target: ast.expr) -> bool:
        if not isinstance(shape, Ref) or not isinstance(target, ast.Name) or self._uses.get(target):
            return False
        return shape.acts and (shape.is_void or target.id == "_")

    def _shape(
        self, run: Run, home: Frame, node: ast.expr, fetches: dict[ast.expr, Fetch]
    ) -> Ref | Shape:
        if node in fetches:
            return self._value_shape(run, home, node, fetches[node].value)
        if isinstance(node, ast.Dict):
            parts = tuple(self._shape(run, home, each, fetches) for each in node.values)
            return Shape("dict", parts, tuple(ast.unparse(key) for key in node.keys if key))
        parts = tuple(self._shape(run, home, each, fetches) for each in node.elts)  # type: ignore[attr-defined]
        return Shape("tuple" if isinstance(node, ast.Tuple) else "list", parts)

    def _value_shape(self, run: Run, home: Frame, node: ast.expr, value: Value) -> Ref | Shape:
        if isinstance(value, StoredTensor):
            return self._sheets.ref(home, value)
        if isinstance(value, Seq) and value.exact:
            return Shape("list", tuple(self._value_shape(run, home, node, x) for x in value.items))
        if isinstance(value, Map) and all(isinstance(key, Const) for key, _ in value.entries):
            parts = tuple(self._value_shape(run, home, node, x) for _, x in value.entries)
            return Shape("dict", parts, tuple(repr(key.value) for key, _ in value.entries))  # type: ignore[attr-defined]
        if isinstance(node, ast.IfExp):
            self._needs.edits.choices[run.call] = run.module, node
        make_certain(self._needs, home, tensors(value))
        raise _declined(
            run, node, refusals.UNKNOWN_FETCH, f"`{ast.unparse(node)}` may be one of several things"
        )


def fed_tensors(run: Run) -> frozenset[Tensor]:
    keys = [key for feed in run.feeds if isinstance(feed, Map) for key, _ in feed.entries]
    found = [x for key in keys for x in leaves(key)]
    is_known = all(isinstance(feed, Map) or feed is NONE for feed in run.feeds)
    if not is_known or not all(isinstance(each, Placeholder | StoredTensor) for each in found):
        node = run.feed_node or run.call
        raise _declined(run, node, refusals.UNKNOWN_FEED, "not all of what is fed can be seen")
    fed = frozenset(tensors(*keys))
    cuts = {each for each in fed if isinstance(each, StoredTensor)}
    for feed in run.feeds if cuts else ():
        own = {each for key, _ in getattr(feed, "entries", ()) for each in options(key)}
        if not cuts <= own or any(key in cuts for key in getattr(feed, "sometimes", ())):
            raise _declined(run, run.call, refusals.UNKNOWN_FEED, "a tensor is fed only sometimes")
    return fed


def _handles(run: Run, node: ast.expr, value: Value, path: str = "") -> list[Handle]:
    if isinstance(value, Seq):
        items = {str(index): each for index, each in enumerate(value.items)}
    elif isinstance(value, Map):
        items = {repr(getattr(key, "value", None)): each for key, each in value.entries}
    else:
        return [
            Handle(run.frame, node, path, x) for x in options(value) if isinstance(x, StoredTensor)
        ]
    return [x for key, each in items.items() for x in _handles(run, node, each, f"{path}[{key}]")]


def _is_discarded(run: Run) -> bool:
    """`[sess.run(op) for _ in range(n)]` as a statement."""
    outer = run.module.parent(run.call)
    return isinstance(outer, ast.ListComp) and isinstance(run.module.parent(outer), ast.Expr)


def _is_value(value: Value) -> bool:
    is_state = isinstance(value, TfObject) and value.kind in (Kind.VARIABLE, Kind.CONSTANT)
    return is_state or (isinstance(value, Tensor) and not isinstance(value, Placeholder))


def _check_order(run: Run, pieces: list[Piece], elements: list[ast.expr]) -> None:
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
