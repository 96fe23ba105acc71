"""The state of a program while it is followed: variables, the open scopes and the current visit."""

import ast
import contextlib
import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

from tfmigrate_rl.analysis.evaluation.evaluator import Evaluator
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.rules.plain.actions import ReadsShape
from tfmigrate_rl.rules.plain.follow.effort import Effort
from tfmigrate_rl.rules.plain.follow.pairs import drop_unused_gradients
from tfmigrate_rl.rules.plain.follow.tensors import as_tensor, joined, sources_of, tensors_in
from tfmigrate_rl.rules.plain.graph import (
    Average,
    Cell,
    Eager,
    Graph,
    Label,
    Optimizer,
    Outdated,
    Rate,
    Scope,
    Session,
    Tensor,
    Variable,
    Yield,
)
from tfmigrate_rl.rules.plain.kinds import Decisions, Does
from tfmigrate_rl.rules.plain.reading import head_of, symbols_in, tensor_reads
from tfmigrate_rl.rules.plain.trace import (
    Action,
    Building,
    Call,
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
    any_holds,
    leaves,
)

_MOST_SUBSCRIPTS = 3
Change = tuple[dict[Any, Any], object, object]
"""A dict, a key, and what that held before or None."""
_Held = Variable | Optimizer | Average | Cell


class State(Evaluator[Value, Call]):
    def __init__(
        self, project: Project, main: Module, known: Decisions, seen: Decisions, effort: Effort
    ) -> None:
        """`known` is what the last pass showed, and `seen` gathers what this one does."""
        start = Call(main, main.tree)
        super().__init__(start)
        self.project, self.main, self.known, self.seen = project, main, known, seen
        self.effort, self.trace = effort, Trace()
        self.visit = Visit(start, ast.Pass(), 0, (), Text())
        self.graph = Graph()
        self.scope, self.name_scope = Scope(Text()), Text()
        self.uncounted = 0
        """How many comprehensions and callbacks are open that are followed once, for any number."""
        self.sessions: list[Session] = []
        self.all_sessions: list[Session] = []
        self.initializations = 0
        self.guards: tuple[Guard, ...] = ()
        self.dependencies: list[Visit] = []
        self.awaited = frozenset[object]()
        self.journal: list[Change] = []
        self.unbuilt: list[Visit] = []
        self.is_eager = False
        self.has_choices = False
        """Whether any value so far is one of several objects."""
        self.doubt = object()
        """Stands for the innermost block that may or may not run."""
        self.doubts = self.loops = 0
        """How many undecided branches, and how many loops that build graph, are open."""

    def refuse(self, node: ast.AST, message: str) -> Value:
        """Following goes on, since a later pass may not meet the same obstacle."""
        self.trace.failure = self.trace.failure or NotPlain(self.module, node, message)
        self.effort.obstacle = self.effort.obstacle or self.trace.failure
        return Unknown()

    def note(self, node: ast.AST, action: Action) -> None:
        """Where one visit meets a node several times, the first action counts."""
        self.visit.actions.setdefault(node, action)

    @contextlib.contextmanager
    def in_doubt(self) -> Iterator[None]:
        """Around code that may or may not run."""
        outer, self.doubt = self.doubt, object()
        self.doubts += 1
        yield
        self.doubts -= 1
        self.doubt = outer

    def may_skip_change(self, container: Sequence | Dictionary) -> bool:
        """Whether code that made the container may go on without reaching the present line."""
        return container.made_in is not self.doubt if container.made_in else bool(self.doubts)

    @property
    def may_repeat(self) -> bool:
        """Whether the current visit may pass this code any number of times."""
        return self.loops > 0 or self.frame.is_transparent

    @property
    def visits_graph_loop(self) -> bool:
        return self.visit.is_step and isinstance(self.visit.node, ast.For | ast.While)

    def is_called(self, node: ast.expr) -> bool:
        outer = self.module.parent(node)
        return isinstance(outer, ast.Call) and outer.func is node

    def is_whole_value(self, node: ast.AST) -> bool:
        """Whether it is all that the current statement evaluates, assigns or returns."""
        statement = self.visit.node
        with_value = ast.Expr | ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Return
        return isinstance(statement, with_value) and statement.value is node

    def prints_only(self) -> bool:
        """Whether the current statement is a `print` that has done nothing else so far."""
        visit = self.visit
        match visit.node:
            case ast.Expr(ast.Call(ast.Name("print"))):
                are_shapes = all(isinstance(x, ReadsShape) for x in visit.actions.values())
                return are_shapes and not visit.calls_out and not visit.callees
        return False

    # Visits

    @contextlib.contextmanager
    def visiting(self, node: ast.stmt) -> Iterator[Visit]:
        outer, visits = (self.visit, self.is_eager), self.trace.visits
        visit = self.visit = Visit(self.frame, node, len(visits), self.guards, self.scope.path)
        self.is_eager |= node in self.known.eager
        visit.turn = self.frame.turns[node]
        self.frame.turns[node] += 1
        visits.append(visit)
        self.frame.visits.append(visit)
        try:
            yield visit
        finally:
            self.visit, self.is_eager = outer
        self.finish(visit)

    def finish(self, visit: Visit) -> None:
        if visit.is_step or visit.call.is_opaque:
            is_graph_loop = visit.is_step and isinstance(visit.node, ast.For | ast.While)
            parts = [visit.node] if is_graph_loop else head_of(visit.node)
            drop_unused_gradients(visit)
            for part in (*visit.helpers, *parts):
                visit.reads |= symbols_read(visit, part)
        if not visit.is_step:
            return
        if not visit.branches:
            visit.reads |= earlier_symbols(visit)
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

    @property
    def whole_statement(self) -> Visit:
        """The one that is computed whole, with the functions that it calls."""
        return next((each.caller for each in self.stack if each.is_opaque), None) or self.visit

    def inner_update(self) -> set[object]:
        self.whole_statement.inner_updates.add(update := object())
        return {update}

    def computed(self, *inputs: Value, gives: Yield = Yield.ARRAY, draws: bool = False) -> Value:
        """The result of an op on these."""
        self.require_no_stand_ins(*inputs)
        found = [each for value in inputs for each in leaves(value)]
        tensors = [each for each in found if isinstance(each, Tensor)]
        variables = {each for each in found if isinstance(each, Variable)}
        varies = any(isinstance(each, Eager) and each.varies for each in found)
        if self.is_eager and not tensors:
            return Eager(varies=draws or varies or bool(variables), sources=sources_of(*inputs))
        if varies:
            self.refuse(self.visit.node, "a tensor is both a first value and a part of the graph")
        if not (tensors or variables or draws or gives is Yield.NOTHING):
            return Eager(varies=False)
        self.visit.does |= Does.COMPUTES | (Does.DRAWS if draws else Does.NOTHING)
        self.visit.variables |= variables
        result = joined(tensors, gives)
        result.weights |= variables
        result.acts |= Does.ASSIGNS in self.visit.does
        result.awaits = frozenset() if gives is Yield.PYTHON else result.awaits | self.awaited
        return result

    def in_graph(self, *inputs: Value, gives: Yield) -> Value:
        """The result of an op that belongs to the graph even if its inputs are constant."""
        result = self.computed(*inputs, gives=Yield.NOTHING)
        if isinstance(result, Tensor):
            result.gives = gives
        return result

    def picked(self, *candidates: Value) -> bool:
        """All the candidates of a choice get computed, which only harmless ones may be."""
        is_harmful = any(each.symbol and each.acts for each in tensors_in(*candidates))
        if is_harmful:
            self.refuse(self.visit.node, "Python picks among ops that change something")
        return is_harmful

    def require_no_stand_ins(self, *values: Value) -> None:
        if not any_holds(values, Label, Outdated, Rate):
            return
        if any_holds(values, Label):
            self.refuse(self.visit.node, "fetches that change are also used in another way")
        if any_holds(values, Outdated):
            self.refuse(self.visit.node, "a branch that runs the graph may have replaced a tensor")
        if any_holds(values, Rate):
            self.refuse(self.visit.node, "the graph reads the rate of an optimizer from a helper")

    def change(self, session: Session, variables: Iterable[Variable]) -> None:
        for variable in variables:
            self.put(session.changed, variable, True)

    def named(self, value: Value, text: str, old: Slot | None = None) -> Tensor:
        """Give a symbol to what the current statement computed. `old` is what it builds on."""
        visit, name, whole = self.visit, text.rpartition(".")[2], as_tensor(value)
        symbol = visit.writes.setdefault(text, Symbol(name, visit))
        symbol.gives = whole.gives
        if "." in text:
            symbol.aliases.append(name)
        if old and old.visit is not visit:
            self.carry(symbol, old)
        visit.does |= Does.COMPUTES
        symbol.tensor = dataclasses.replace(whole, through=whole.through | {symbol}, symbol=symbol)
        return symbol.tensor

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
        is_counter = isinstance(value, Constant) and not isinstance(value.value, str | None)
        if is_counter and self._may_change_unseen(home, name):
            value = Unknown()
        slot = Slot(value, name, home, target, self.visit)
        self.put(slots_of(home), name, slot)
        for held, path in _held(value):
            held.holders.append((slot, path))
        if target:
            self.visit.slots[target] = slot
        return slot

    def _may_change_unseen(self, home: Call | Instance, name: str) -> bool:
        """Whether code that was not followed may assign to it."""
        if isinstance(home, Instance):
            return sum(type(x.ctx) is ast.Store for _, x in self.project.attributes(name)) > 1
        return home is not self.frame

    def put(self, table: dict[Any, Any], key: object, entry: object) -> None:
        """A change that the end of a branch can take back."""
        if self.doubts:
            self.journal.append((table, key, table.get(key)))
        table[key] = entry


def slots_of(home: Call | Instance) -> dict[str, Slot]:
    return home.attributes if isinstance(home, Instance) else home.slots


def symbols_read(visit: Visit, node: ast.AST) -> dict[Symbol, None]:
    """The named tensors that this part of its statement uses."""
    values = (visit.values[each] for each in tensor_reads(visit, node))
    return dict.fromkeys(symbol for value in values for symbol in symbols_in(value))


def earlier_symbols(visit: Visit) -> dict[Symbol, None]:
    """The old values that its results may keep or extend."""
    return dict.fromkeys(old for symbol in visit.writes.values() for old in symbol.earlier)


def _held(value: Value, path: str = "") -> Iterator[tuple[_Held, str]]:
    """The objects in it that live on in TF2, each with the subscripts that lead to it."""
    may_descend = path.count("[") < _MOST_SUBSCRIPTS
    if isinstance(value, _Held):
        yield value, path
    elif isinstance(value, Either):
        yield from ((each, path) for each in value.options if isinstance(each, Optimizer))
    elif isinstance(value, Sequence) and value.is_exact and may_descend:
        for index, item in enumerate(value.items):
            yield from _held(item, f"{path}[{index}]")
    elif isinstance(value, Dictionary) and may_descend:
        for key, item in value.entries.items():
            if isinstance(key, Constant):
                yield from _held(item, f"{path}[{key.value!r}]")
