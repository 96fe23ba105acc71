"""Loops that build graph, which move into a function whole, and loops that stay."""

import ast
from abc import abstractmethod
from collections import Counter
from dataclasses import replace

from tfmigrate_rl.analysis.lost_ops import lost_op
from tfmigrate_rl.rules.plain.follow.branches import Branches
from tfmigrate_rl.rules.plain.follow.state import earlier_symbols
from tfmigrate_rl.rules.plain.graph import Label, Layer, Outdated, Part, Tensor, Variable
from tfmigrate_rl.rules.plain.kinds import Does, Kind
from tfmigrate_rl.rules.plain.trace import Slot, Visit
from tfmigrate_rl.rules.plain.values import (
    Constant,
    Dictionary,
    Instance,
    Sequence,
    Text,
    Unknown,
    Value,
    any_holds,
    holds,
    leaves,
)

_STAYS = Does.RUNS | Does.DECLARES | Does.DELEGATES


class Loops(Branches):
    @abstractmethod
    def runs_each(self, loop: ast.For) -> bool:
        """Follow `for op in ops: sess.run(op)` as one run, if that is what it is."""

    @abstractmethod
    def growth(self) -> object:
        """Changes whenever the graph gains something, or its variables are initialized."""

    def execute_loop(self, node: ast.For | ast.While) -> bool:
        if self.visit.node is not node:
            self._turns(node)
        elif not (isinstance(node, ast.For) and self.runs_each(node)):
            self._own_loop(node)
        return True

    def _own_loop(self, node: ast.For | ast.While) -> None:
        """One that has a visit of its own."""
        first, does = len(self.trace.visits), self.known.loops.get(node, Does.NOTHING)
        if Does.COMPUTES in does and not does & _STAYS and self.frame.kind is not Kind.PURE:
            self._graph_loop(node)
        else:
            self._host_loop(node)
        for each in self.trace.visits[first - 1 :]:
            if each.call is self.frame:
                self.seen.loops[node] = self.seen.loops.get(node, Does.NOTHING) | each.does

    def _graph_loop(self, node: ast.For | ast.While) -> None:
        visit, variables, layers = self.visit, len(self.graph.variables), len(self.graph.layers)
        visit.does |= Does.COMPUTES
        if node.orelse:
            self.refuse(node, "a loop that builds graph has an `else`")
        self.loops += 1
        first = len(self.trace.visits) - 1
        if not self._turns(node) and len(self.graph.variables) > variables:
            self._turns(node, are_others=True)  # let one turn meet what another has left
        self.loops -= 1
        # A later turn that finds them by name has the same ones.
        shared = {each for later in self.trace.visits[first:] for each in later.finds}
        for variable in self.graph.variables[variables:]:
            variable.is_repeated |= variable.cell is None and variable not in shared
            if variable in shared and not (variable.layer or variable.part or variable.cell):
                self.refuse(node, "the turns of a loop share a variable by its name")
        for layer in self.graph.layers[layers:]:
            layer.is_repeated = shared.isdisjoint(layer.variables)
        for part in (x.part for calls in visit.callees.values() for x in calls if x.part):
            part.is_repeated &= shared.isdisjoint(part.variables)
        self._require_alike_turns(node, shared)
        if Does.ASSIGNS in visit.does and (lost := lost_op(self.project, self.module, node)):
            self.refuse(lost, "a loop may keep only some of the ops that it builds")
        visit.reads |= earlier_symbols(visit)
        for name, symbol in visit.writes.items():
            slot = self.frame.slots.get(name)
            if slot and symbol.tensor and not holds(slot.value, Tensor):
                self.bind(self.frame, name, None, symbol.tensor)  # only the new function has it now

    def _require_alike_turns(self, loop: ast.For | ast.While, shared: set[Variable]) -> None:
        """A call has either one object for all turns, or one for each."""
        visit = self.visit
        parts = {x.part: None for calls in visit.callees.values() for x in calls if x.part}
        made: list[Layer | Part] = [*visit.layers, *parts]
        counts = Counter(each.node for each in made)
        if any(counts[x.node] > 1 and not shared.isdisjoint(x.variables) for x in made):
            self.refuse(loop, "some turns of a loop share their layers")

    def _turns(self, node: ast.For | ast.While, *, are_others: bool = False) -> bool:
        """Whether those were all."""
        if isinstance(node, ast.While):
            self.refuse(node, "a `while` loop builds graph")
            return True
        source = self.items_of(self.evaluate(node.iter))
        with self.in_doubt():
            for item in source.items or [Unknown()]:
                self.store(node.target, _another(item) if are_others else item)
                self.block(node.body)
        return source.exact

    def _host_loop(self, node: ast.For | ast.While) -> None:
        self._forget_counters(node)
        over = self.evaluate(node.iter) if isinstance(node, ast.For) else Unknown()
        source = self.items_of(over)
        with self.in_doubt():
            if any(not isinstance(each, Constant | Unknown) for each in leaves(over)):
                for item in source.items:
                    self._host_turn(node, item, is_repeated=not source.exact)
            else:
                self._open_turns(node)
        self.block(node.orelse)

    def _open_turns(self, node: ast.For | ast.While) -> None:
        before, counts = self.growth(), self._counts(node)
        first, mutations = len(self.trace.visits), len(self.trace.mutations)
        mark = len(self.journal)
        self._host_turn(node, Unknown(is_index=counts), is_repeated=True)
        if self.growth() != before or self._changes_what_it_ran(first, mutations):
            # Let one turn meet what another has left.
            self._host_turn(node, Unknown(is_index=counts), is_repeated=True)
        self._forget_replaced(node, first, mark)

    def _changes_what_it_ran(self, first: int, mutations: int) -> bool:
        """Whether the turn from visit `first` on has changed a list or dict that a run had read."""
        runs = [each for each in self.trace.visits[first:] if Does.RUNS in each.does]
        return any(
            run.number < visit.number and any(whole is each for each in run.values.values())
            for visit, whole, _ in self.trace.mutations[mutations:]
            if isinstance(whole, Sequence | Dictionary)
            for run in runs
        )

    def _forget_replaced(self, loop: ast.For | ast.While, first: int, mark: int) -> None:
        """How often a loop turns is not known, and so neither is what it leaves in a variable."""
        visits, before = self.trace.visits[first:], dict[tuple[int, object], object]()
        if not any(Does.RUNS in each.does for each in visits) and self._makes_graph(visits):
            return
        for table, key, old in self.journal[mark:]:
            if before.setdefault((id(table), key), old) is not old or not isinstance(old, Slot):
                continue
            is_older = old.visit is None or old.visit.number < first
            new = table.get(key)
            if is_older and new and new.value is not old.value and _is_of_graph(old.value):
                if old.visit and any(old in each.slots.values() for each in visits):
                    self.refuse(loop, f"a later turn has another `{old.name}`")
                elif isinstance(old.value, Tensor) and isinstance(new.value, Tensor):
                    self.put(table, key, replace(new, value=Outdated()))

    def _makes_graph(self, visits: list[Visit]) -> bool:
        return any(each.does & (Does.COMPUTES | Does.CREATES | Does.DECLARES) for each in visits)

    def _counts(self, node: ast.For | ast.While) -> bool:
        source = node.iter if isinstance(node, ast.For) else None
        return (
            isinstance(source, ast.Call)
            and self.project.qualified(self.module, source.func) == "range"
        )

    def _host_turn(self, node: ast.For | ast.While, item: Value, *, is_repeated: bool) -> None:
        if isinstance(node, ast.For):
            self.store(node.target, item)
        else:
            self.evaluate(node.test)
        before = len(self.graph.variables)
        self.block(node.body)
        for variable in self.graph.variables[before:]:
            variable.is_repeated |= is_repeated

    def _forget_counters(self, loop: ast.For | ast.While) -> None:
        for node in ast.walk(loop):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                home = self.frame_of(node.id)
                slot = home.slots.get(node.id)
                if slot and isinstance(slot.value, Constant | Text):
                    unknown = Slot(Unknown(), node.id, home, None, slot.visit, (slot,))
                    self.put(home.slots, node.id, unknown)


def _is_of_graph(value: Value) -> bool:
    attributes = value.attributes.values() if isinstance(value, Instance) else ()
    return any_holds([value, *(each.value for each in attributes)], Tensor, Variable, Label)


def _another(item: Value) -> Value:
    """The item of some other turn, which need not have the same names and numbers."""
    if isinstance(item, Sequence) and item.is_exact:
        return Sequence([*map(_another, item.items)], is_tuple=item.is_tuple)
    return Unknown() if isinstance(item, Constant | Text | Unknown) else item
