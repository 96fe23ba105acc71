"""The state of a program while it is followed: variables, the open scopes and the current visit."""

import ast
import contextlib
import dataclasses
import functools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from tfmigrate_rl.analysis.evaluation.evaluator import Evaluator
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.rules.plain.graph import (
    Average,
    Cell,
    Eager,
    Graph,
    Optimizer,
    Scope,
    Session,
    Tensor,
    Variable,
    Yield,
)
from tfmigrate_rl.rules.plain.reading import head_of, symbols_in, tensor_reads
from tfmigrate_rl.rules.plain.trace import (
    Building,
    Call,
    Decisions,
    Does,
    Guard,
    NotPlain,
    Slot,
    Symbol,
    Trace,
    Visit,
)
from tfmigrate_rl.rules.plain.values import (
    Constant,
    Dictionary,
    Either,
    Instance,
    Sequence,
    Text,
    Unknown,
    Value,
    holds,
    leaves,
)

MOST_VISITS = 30_000
Change = tuple[dict[Any, Any], object, object]
"""A dict, a key, and what that held before or None."""


class State(Evaluator[Value, Call]):
    def __init__(self, project: Project, main: Module, known: Decisions, seen: Decisions) -> None:
        """`known` is what the last pass showed, and `seen` gathers what this one does."""
        start = Call(main, main.tree)
        super().__init__(start)
        self.project, self.main, self.known, self.seen = project, main, known, seen
        self.trace = Trace()
        self.visit = Visit(start, ast.Pass(), 0, (), Text())
        self.graph = Graph()
        self.scope, self.name_scope = Scope(Text()), Text()
        self.sessions: list[Session] = []
        self.all_sessions: list[Session] = []
        self.guards: tuple[Guard, ...] = ()
        self.dependencies: list[Visit] = []
        self.journal: list[Change] = []
        self.unbuilt: list[Visit] = []
        self.is_eager = False
        self.doubts = self.loops = 0
        """How many undecided branches, and how many loops that build graph, are open."""

    def refuse(self, node: ast.AST, message: str) -> Value:
        """Following goes on, since a later pass may not meet the same obstacle."""
        self.trace.failure = self.trace.failure or NotPlain(self.module, node, message)
        return Unknown()

    @functools.cached_property
    def _attribute_stores(self) -> Counter[str]:
        nodes = (node for module in self.project for node in module.nodes(ast.Attribute))
        return Counter(node.attr for node in nodes if isinstance(node.ctx, ast.Store))

    # Visits

    @contextlib.contextmanager
    def visiting(self, node: ast.stmt) -> Iterator[Visit]:
        outer, visits = (self.visit, self.is_eager), self.trace.visits
        if len(visits) > MOST_VISITS:
            raise NotPlain(self.module, node, "the program is too long to follow")
        visit = self.visit = Visit(self.frame, node, len(visits), self.guards, self.scope.path)
        self.is_eager |= node in self.known.eager
        visits.append(visit)
        self.frame.visits.append(visit)
        try:
            yield visit
        finally:
            self.visit, self.is_eager = outer
        self.finish(visit)

    def finish(self, visit: Visit) -> None:
        is_loop = isinstance(visit.node, ast.For | ast.While)
        if visit.is_step or visit.call.is_opaque:
            parts = [visit.node] if is_loop and visit.is_step else head_of(visit.node)
            for node in (x for part in (*visit.helpers, *parts) for x in tensor_reads(visit, part)):
                visit.reads |= dict.fromkeys(symbols_in(visit.values[node]))
        if visit.is_step and not visit.branches:
            visit.reads |= dict.fromkeys(x for each in visit.writes.values() for x in each.earlier)
        if visit.is_step:
            visit.after += self.dependencies
            if visit.unbuilt and not any(call.is_opaque for call in self.stack):
                self.unbuilt.append(visit)
                if visit.builds_at_once:
                    self.build_by(visit, is_before=False)

    def build_by(self, anchor: Visit, *, is_before: bool, since: int = 0) -> None:
        """The layers that were called from visit `since` on need their weights here."""
        inside = [each for each in self.stack if each.is_opaque or each.part]
        if is_before and inside and inside[0].caller:
            own = [each for each in self.unbuilt if each.number > inside[0].caller.number]
            if len(own) < len(self.unbuilt):
                others = [each for each in self.unbuilt if each not in own]
                self.trace.buildings.append(Building(others, inside[0].caller, True))
                self.unbuilt = own
        due = [each for each in self.unbuilt if each.number >= since]
        if due:
            self.unbuilt = [each for each in self.unbuilt if each not in due]
            self.trace.buildings.append(Building(due, anchor, is_before))

    # Tensors

    def computed(self, *inputs: Value, gives: Yield = Yield.ARRAY, draws: bool = False) -> Value:
        """The result of an op on these."""
        found = [each for value in inputs for each in leaves(value)]
        tensors = [each for each in found if isinstance(each, Tensor)]
        variables = {each for each in found if isinstance(each, Variable)}
        varies = any(isinstance(each, Eager) and each.varies for each in found)
        if self.is_eager and not tensors:
            return Eager(varies=draws or varies or bool(variables))
        if varies:
            self.refuse(self.visit.node, "a tensor is both a first value and a part of the graph")
        if not (tensors or variables or draws or gives is Yield.NOTHING):
            return Eager(varies=False)
        self.visit.does |= Does.COMPUTES | (Does.DRAWS if draws else Does.NOTHING)
        self.visit.variables |= variables
        weights = frozenset(variables).union(*(each.weights for each in tensors))
        through = frozenset[Symbol]().union(*(each.through for each in tensors))
        acts = Does.ASSIGNS in self.visit.does or any(each.acts for each in tensors)
        return Tensor(gives, weights, through, acts=acts)

    def touch(self, tensor: Tensor) -> None:
        """It is used in a way that an array, as an eager caller would pass it, does not suit."""
        symbol = tensor.symbol
        while symbol and symbol.origin:
            symbol = symbol.origin
        if symbol:
            symbol.is_touched = True

    def picked(self, *candidates: Value) -> None:
        """All the candidates of a choice get computed, which only harmless ones may be."""
        if any(isinstance(x, Tensor) and x.symbol and x.acts for y in candidates for x in leaves(y)):
            self.refuse(self.visit.node, "Python picks among ops that change something")

    def change(self, session: Session, variables: Iterable[Variable]) -> None:
        for variable in variables:
            self.put(session.changed, variable, True)

    def named(self, value: Value, text: str, old: Slot | None = None) -> Tensor:
        """Give a symbol to what the current statement computed. `old` is what it builds on."""
        visit, name = self.visit, text.rpartition(".")[2]
        tensors = [each for each in leaves(value) if isinstance(each, Tensor)]
        whole = value if isinstance(value, Tensor) else self._bundled(value, tensors)
        symbol = visit.writes.setdefault(text, Symbol(name, visit))
        symbol.gives = whole.gives
        if "." in text:
            symbol.aliases.append(name)
        if old and old.visit is not visit:
            self.carry(symbol, old)
        visit.does |= Does.COMPUTES
        through = whole.through | {symbol}
        symbol.tensor = dataclasses.replace(whole, through=through, symbol=symbol)
        return symbol.tensor

    def _bundled(self, value: Value, tensors: list[Tensor]) -> Tensor:
        weights = frozenset(each for each in leaves(value) if isinstance(each, Variable))
        weights = weights.union(*(each.weights for each in tensors))
        through = frozenset[Symbol]().union(*(each.through for each in tensors))
        items = value.items if isinstance(value, Sequence) and value.is_exact else None
        is_python = not tensors and not holds(value, Eager)
        gives = Yield.PYTHON if is_python else Yield.STRUCTURE
        gives = Yield.ARRAY if isinstance(value, Eager) else gives
        return Tensor(gives, weights, through, None, items, acts=any(x.acts for x in tensors))

    def carry(self, symbol: Symbol, old: Slot) -> None:
        """The new value may keep or extend the old, so the old must belong to the graph too."""
        before = old.value.symbol if isinstance(old.value, Tensor) else None
        if before and (before.name == symbol.name or before.placeholder or not before.visit):
            symbol.earlier += () if before in symbol.earlier else (before,)
        elif old.visit and isinstance(old.visit.node, ast.Assign) and not old.merges:
            self.seen.computed.add(old.visit.node)
        elif not self.frame.is_opaque:
            self.refuse(self.visit.node, f"`{old.name}` is a tensor at some times only")

    # Variables and attributes

    def bind(self, home: Call | Instance, name: str, target: ast.AST | None, value: Value) -> Slot:
        is_attribute = isinstance(home, Instance)
        if isinstance(value, Constant) and not isinstance(value.value, str | None):
            is_shared = home is not self.frame and not is_attribute
            if is_shared or (is_attribute and self._attribute_stores[name] > 1):
                value = Unknown()  # a counter or flag, which code that was not followed may change
        slot = Slot(value, name, home, target, self.visit)
        self.put(home.attributes if isinstance(home, Instance) else home.slots, name, slot)
        for held, path in _held(value):
            held.holders.append((slot, path))
        if target:
            self.visit.slots[target] = slot
        return slot

    def put(self, table: dict[Any, Any], key: object, entry: object) -> None:
        """A change that the end of a branch can take back."""
        if self.doubts:
            self.journal.append((table, key, table.get(key)))
        table[key] = entry


def _held(value: Value, path: str = "") -> Iterator[tuple[Variable | Optimizer | Average | Cell, str]]:
    if isinstance(value, Variable | Optimizer | Average | Cell):
        yield value, path
    elif isinstance(value, Either):
        yield from (pair for each in value.options if isinstance(each, Optimizer) for pair in _held(each, path))
    elif isinstance(value, Sequence) and value.is_exact and path.count("[") < 3:
        for index, item in enumerate(value.items):
            yield from _held(item, f"{path}[{index}]")
    elif isinstance(value, Dictionary) and path.count("[") < 3:
        for key, item in value.entries.items():
            if isinstance(key, Constant):
                yield from _held(item, f"{path}[{key.value!r}]")
