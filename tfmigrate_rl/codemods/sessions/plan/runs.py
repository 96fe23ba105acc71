"""Work out what each run asks for, and from which function."""

from __future__ import annotations

import ast
import enum
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.codemods.sessions import refusals
from tfmigrate_rl.codemods.sessions.flow.finishing import make_certain
from tfmigrate_rl.codemods.sessions.flow.records import Decisions, Fetch, Frame, Run
from tfmigrate_rl.codemods.sessions.flow.values import (
    EFFECTS,
    NONE,
    Const,
    Either,
    Input,
    Kind,
    Map,
    Named,
    Seq,
    Tensor,
    Thing,
    Value,
    ancestry,
    has,
    is_a,
    leaves,
    options,
    tensors,
)
from tfmigrate_rl.codemods.sessions.plan.grouping import Uses
from tfmigrate_rl.codemods.sessions.plan.requests import Handle, Request, Requests
from tfmigrate_rl.codemods.sessions.plan.sheets import Ref, Shape
from tfmigrate_rl.codemods.sessions.plan.slices import Slice
from tfmigrate_rl.codemods.sessions.refusals import Declined
from tfmigrate_rl.findings import Refusal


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
    def __init__(self, requests: Requests, decisions: Decisions, uses: Uses) -> None:
        self._requests, self._decisions, self._uses = requests, decisions, uses
        self._slicer, self._sheets = requests.slicer, requests.sheets
        self.eager: set[ast.stmt] = set()

    def find_eager(self, run: Run) -> None:
        """Ops that are built for one run, just before it, can simply execute."""
        values = [x for each in run.fetches for x in (each.value, *each.work.mentions.values())]
        named = tuple(x for x in tensors(*values) if type(x) is not Tensor)
        module, statement = run.module, run.module.statement(run.call)
        if not named or not all(isinstance(x, Named) and x.work.frame is run.frame for x in named):
            return
        part = self._slicer.of(run.frame, named)  # type: ignore[arg-type]
        block, own = module.block(statement), [work.statement for work in part.works]
        if (
            part.params
            or part.imports
            or isinstance(statement, ast.While)
            or not set(own) <= set(block)
        ):
            return
        stretch = block[min(map(block.index, own)) : block.index(statement) + 1]
        works = [run.frame.works.get(x) for top in stretch[:-1] for x in ast.walk(top)]  # type: ignore[call-overload]
        inside = {node for top in [*own, run.node] for node in ast.walk(top)}
        targets = [x.target for work in part.works for x in work.written.values()]
        if (
            not any(work.has_run or work.lifted_calls for work in works if work)
            and not any(work.traits & {"traces", "slots", "summaries"} for work in part.works)
            and all(isinstance(x, ast.Name) and self._uses.get(x, set()) <= inside for x in targets)
        ):
            self._slicer.check([part], frozenset())
            self.eager.update(own)

    def sites(self, run: Run) -> list[Site]:
        """More than one if what it fetches is one of several things."""
        self._unbundle(run)
        fetch = run.fetches[0] if run.fetches else None
        if (
            fetch
            and fetch.node is run.node
            and isinstance(fetch.value, Either)
            and tensors(fetch.value)
        ):
            kinds = [each for each in fetch.value.options if tensors(each)]
            return [self._site(run, [Fetch(fetch.node, each, fetch.work)]) for each in kinds]
        return [self._site(run, run.fetches)]

    def _unbundle(self, run: Run) -> None:
        """A list of fetches that has a name is written in the run, or becomes a function."""
        for fetch in run.fetches:
            literal = getattr(fetch.value, "literal", None)
            if not literal or not tensors(fetch.value) or fetch.work.made:
                continue
            module, statement = literal[0], literal[0].parent(literal[1])
            is_passed = (
                isinstance(statement, ast.Call | ast.keyword) and literal[1] is not fetch.node
            )
            if is_passed and _is_built_by(fetch.value, module.statement(literal[1])):
                self._decisions.hoists[literal[1]] = module
                raise _declined(run, fetch.node, refusals.TANGLED, "this list needs a name")
            if not isinstance(statement, ast.Assign) or not fetch.value.exact:  # type: ignore[attr-defined]
                continue
            target, count = statement.targets[0], self._decisions.count
            is_only = self._uses.get(target) == {fetch.node} and module is run.module
            if is_only and module.function(statement) is module.function(fetch.node):
                if isinstance(fetch.node, ast.Name) and _can_move_down(module, fetch.node):
                    self._decisions.substitutions[fetch.node] = module
            elif _is_built_by(fetch.value, statement) and all(
                _is_fetched(module, x) for x in self._uses.get(target, ())
            ):
                self._decisions.graph.add(statement)
            if self._decisions.count > count:
                raise _declined(run, fetch.node, refusals.TANGLED, "the list has to be taken apart")

    def _site(self, run: Run, fetches: list[Fetch]) -> Site:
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
        value, work = fetch.value, fetch.work
        mentioned = tensors(*work.mentions.values(), *([] if work.made else [value]))
        lazy = [x for x in mentioned if isinstance(x, Input) or x.work.statement not in self.eager]
        if work.lifted_calls and work.made:
            raise self._hoist(run, fetch.node)
        if is_a(value, Kind.INITIALIZER, Kind.ACTION):
            return Way.RESET if is_a(value, Kind.INITIALIZER) else Way.ACTION
        if work.made and (lazy or work.traits & {"traces", "slots"}):
            parents = [run.module.parent(node) for node in work.mentions]
            is_simple = (
                count == 1 and len(parents) == 1 and not isinstance(parents[0], ast.Attribute)
            )
            is_pure = not has(ancestry(work.made), *EFFECTS, "void") and not work.traits
            if is_simple and is_pure and isinstance(next(iter(work.mentions.values())), Named):
                return Way.INSIDE
            raise self._hoist(run, fetch.node)
        found = [each for each in leaves(value) if each is not NONE]
        if not lazy and all(_is_value(each) for each in found):
            return Way.EAGER
        if not all(isinstance(each, Named) for each in found):
            if lazy and all(isinstance(x, Named) or _is_value(x) for x in found):
                message = f"`{ast.unparse(fetch.node)}` holds both tensors and variables"
            else:
                message = f"what `{ast.unparse(fetch.node)}` holds cannot be seen"
            raise _declined(run, fetch.node, refusals.UNKNOWN_FETCH, message)
        if (
            isinstance(value, Seq)
            and not value.exact
            and all(isinstance(x, Named) for x in value.items)
        ):
            return Way.EACH
        return Way.CALL

    def _hoist(self, run: Run, node: ast.expr) -> Declined:
        self._decisions.hoists[node] = run.module
        return _declined(run, node, refusals.TANGLED, "this fetch needs a statement of its own")

    def _other(
        self, run: Run, way: Way, element: ast.expr, inner: list[Fetch], fed: frozenset[Tensor]
    ) -> list[Piece]:
        value = inner[0].value if inner else NONE
        acts = has(ancestry(tensors(*(each.value for each in inner))), *EFFECTS)
        if way not in (Way.EACH, Way.INSIDE):
            return [Piece(way, [element], acts=acts or way is not Way.EAGER, value=value)]
        node, source = (
            next(iter(inner[0].work.mentions.items())) if way is Way.INSIDE else (element, value)
        )
        pieces = []
        for named in tensors(source):
            assert isinstance(named, Named)
            part, handles = (
                self._slicer.of(named.work.frame, (named,), fed),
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
            home = latest.work.frame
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
        if not part.works:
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
        if isinstance(value, Named):
            return self._sheets.ref(home, value)
        if isinstance(value, Seq) and value.exact:
            return Shape("list", tuple(self._value_shape(run, home, node, x) for x in value.items))
        if isinstance(value, Map) and all(isinstance(key, Const) for key, _ in value.entries):
            parts = tuple(self._value_shape(run, home, node, x) for _, x in value.entries)
            return Shape("dict", parts, tuple(repr(key.value) for key, _ in value.entries))  # type: ignore[attr-defined]
        make_certain(self._decisions, home, tensors(value))
        raise _declined(
            run, node, refusals.UNKNOWN_FETCH, f"`{ast.unparse(node)}` may be one of several things"
        )


def fed_tensors(run: Run) -> frozenset[Tensor]:
    keys = [key for feed in run.feeds if isinstance(feed, Map) for key, _ in feed.entries]
    found = [x for key in keys for x in leaves(key)]
    is_known = all(isinstance(feed, Map) or feed is NONE for feed in run.feeds)
    if not is_known or not all(isinstance(each, Input | Named) for each in found):
        node = run.feed_node or run.call
        raise _declined(run, node, refusals.UNKNOWN_FEED, "not all of what is fed can be seen")
    fed = frozenset(tensors(*keys))
    cuts = {each for each in fed if isinstance(each, Named)}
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
        return [Handle(run.frame, node, path, x) for x in options(value) if isinstance(x, Named)]
    return [x for key, each in items.items() for x in _handles(run, node, each, f"{path}[{key}]")]


def _is_discarded(run: Run) -> bool:
    """`[sess.run(op) for _ in range(n)]` as a statement."""
    outer = run.module.parent(run.call)
    return isinstance(outer, ast.ListComp) and isinstance(run.module.parent(outer), ast.Expr)


def _can_move_down(module: Module, use: ast.Name) -> bool:
    """Whether the list that it names would hold the same if it were written here."""
    literal = module.value(use)
    parts = [*ast.walk(literal)] if literal else []
    names = [each for each in parts if isinstance(each, ast.Name)]
    is_plain = bool(parts) and not any(isinstance(each, ast.Call) for each in parts)
    return is_plain and all(
        x.lineno >= getattr(b, "lineno", 0) for x in names for b in module.bindings(x)
    )


def _is_built_by(value: Value, statement: ast.stmt) -> bool:
    """Whether all of its tensors come from the function that this statement is in."""
    return all(isinstance(x, Named) and statement in x.work.frame.works for x in leaves(value))


def _is_value(value: Value) -> bool:
    is_state = isinstance(value, Thing) and value.kind in (Kind.VARIABLE, Kind.CONSTANT)
    return is_state or (isinstance(value, Tensor) and not isinstance(value, Input))


def _is_fetched(module: Module, node: ast.AST) -> bool:
    parent = module.parent(node)
    return not isinstance(parent, ast.Subscript | ast.Attribute | ast.Assign | ast.For)


def _check_order(run: Run, pieces: list[Piece], elements: list[ast.expr]) -> None:
    written = [*dict.fromkeys(element for piece in pieces for element in piece.elements)]
    if written != elements:
        message = "the fetches of two functions alternate; unpack the result into variables"
        raise _declined(run, run.node, refusals.TANGLED, message)
    changed: set[object] = set()
    for piece in pieces:
        works = set(piece.part.all_works()) if piece.part else set()
        if works & changed:
            message = (
                "a fetch would see what the op before it did; unpack the result into variables"
            )
            raise _declined(run, run.node, refusals.TANGLED, message)
        changed |= works if piece.acts else set()


def _declined(run: Run, node: ast.AST, refusal: Refusal, message: str) -> Declined:
    return Declined(run.module, node, refusal, message)
