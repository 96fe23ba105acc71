"""Follow both sides of an `if`, and join what they leave."""

import ast
import contextlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tfmigrate_rl.analysis.evaluation.errors import may_be_cut_short
from tfmigrate_rl.analysis.main_guard import is_main_guard
from tfmigrate_rl.rules.plain.follow.expressions import Expressions
from tfmigrate_rl.rules.plain.follow.state import earlier_symbols
from tfmigrate_rl.rules.plain.follow.tensors import common_yield, joined
from tfmigrate_rl.rules.plain.graph import Graph, Outdated, Session, Tensor, Yield
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.reading import is_feed
from tfmigrate_rl.rules.plain.trace import Building, Guard, Slot, Symbol, Visit
from tfmigrate_rl.rules.plain.values import NONE, Constant, Dictionary, Text, Value, truth

_Outcome = dict[tuple[int, object], tuple[dict[Any, Any], object]]
"""What a branch left under each key that it changed."""


class Branches(Expressions):
    def execute_if(self, node: ast.If) -> bool:
        known = truth(self.evaluate(node.test))
        if node in self.known.open_branches:
            known = None
        elif is_main_guard(node) and self.module is not self.main:
            known = False
        self.trace.branches.setdefault(node, set()).add(known)
        if known is None:
            return self._both_ways(node)
        return self.block(node.body if known else node.orelse)

    def _both_ways(self, node: ast.If) -> bool:
        test, first = self.visit, len(self.trace.visits)
        outcomes: list[_Outcome] = []
        ends: list[tuple[Visit, list[Visit]]] = []
        graph, sizes = self.graph, [*map(len, self.graph.lists)]
        numbered = len(graph.numbered)
        taken: list[Counter[Text]] = []
        for is_true in (True, False):
            start = len(self.trace.visits)
            with _hiding(graph, sizes):
                outcome = self._branch(node, Guard(test, is_true))
            taken.append(Counter(graph.numbered[numbered:]))
            numbered = len(graph.numbered)
            if outcome is not None:
                outcomes.append(outcome)
            steps = [x for x in self.trace.visits[start:] if x.call is self.frame and x.is_step]
            if steps:
                ends.append((steps[-1], [x for x in self.unbuilt if x.number >= start]))
        self._join(test, outcomes)
        if len(outcomes) == 2:
            graph.miscounted.update((taken[0] - taken[1]) + (taken[1] - taken[0]))
        if len(outcomes) == 1:  # what follows is skipped by the side that left
            self.doubt = object()
        if isinstance(test.node, ast.If):
            self._fuse(test, first)
            for last, unbuilt in ends:
                self._build_in_branch(test, last, unbuilt)
        return bool(outcomes)

    def _branch(self, node: ast.If, guard: Guard) -> _Outcome | None:
        """Follow one side and take its changes back. None if control does not reach its end."""
        graph, guards, mark = self.graph, self.guards, len(self.journal)
        before, numbering = len(graph.variables), (graph.opened.copy(), graph.names.copy())
        objects, calls = len(self.trace.instances), len(self.trace.calls)
        self.guards = (*guards, guard)
        with self.in_doubt():
            goes_on = self.block(node.body if guard.is_true else node.orelse)
        self.guards = guards
        for variable in graph.variables[before:]:
            variable.is_optional = True
        if guard.is_true and node.orelse:  # the other side numbers its names from the same start
            graph.opened, graph.names = numbering
        outcome = self.take_back(mark)
        if goes_on:
            return outcome
        # What it has made lives on, since it may have returned that.
        tables = {id(each.attributes) for each in self.trace.instances[objects:]}
        tables |= {id(each.slots) for each in self.trace.calls[calls:]}
        for (identity, key), (table, entry) in outcome.items():
            if identity in tables:
                self.put(table, key, entry)
        return None

    def take_back(self, mark: int) -> _Outcome:
        """Undo the changes from that place of the journal on."""
        outcome: _Outcome = {}
        while len(self.journal) > mark:
            table, key, old = self.journal.pop()
            outcome.setdefault((id(table), key), (table, table[key]))
            if old is None:
                del table[key]
            else:
                table[key] = old
        return dict(reversed(outcome.items()))

    @contextlib.contextmanager
    def attempting(self, node: ast.Try | ast.With) -> Iterator[None]:
        """After an error in the block, a variable that it binds anew may have its old value."""
        if not may_be_cut_short(node):
            yield
            return
        mark = len(self.journal)
        with self.in_doubt():
            yield
        changes = reversed(self.journal[mark:])
        self.join_handler({(id(table), key): (table, old) for table, key, old in changes})

    def join_handler(self, outcome: _Outcome) -> None:
        """Where an `except` binds a variable anew, and the graph may hang on which value it has."""
        rebound: _Outcome = {
            (identity, key): (table, entry)
            for (identity, key), (table, entry) in outcome.items()
            if isinstance(entry, Slot) and key in table
            if any(isinstance(x.value, Constant | Text | Tensor) for x in (entry, table[key]))
        }
        self._join(self.visit, [{}, rebound])

    def _join(self, test: Visit, outcomes: list[_Outcome]) -> None:
        tables = {place: table for each in outcomes for place, (table, _) in each.items()}
        for place, table in tables.items():
            key = place[1]
            entries = [each[place][1] if place in each else table.get(key) for each in outcomes]
            slots = [*dict.fromkeys(each for each in entries if isinstance(each, Slot))]
            if len(slots) < 2:
                self.put(table, key, next(each for each in entries if each is not None))
            else:
                value, first = self._met(test, slots), slots[0]
                self.put(table, key, Slot(value, first.name, first.home, None, test, tuple(slots)))

    def _met(self, test: Visit, slots: list[Slot]) -> Value:
        """The value of a variable that has one of these bindings."""
        values = [*dict.fromkeys(each.value for each in slots)]
        if sessions := [each for each in values if isinstance(each, Session)]:
            return next((each for each in self.all_sessions if each in sessions), sessions[0])
        dicts = [each for each in values if isinstance(each, Dictionary)]
        if len(dicts) == len(values) and any(map(is_feed, dicts)):
            return _any_feed(dicts)
        tensors = [each for each in values if isinstance(each, Tensor)]
        if not tensors:
            return self.any_of(values)
        if sum(each != NONE for each in values) == 1 or self.visits_graph_loop:
            return tensors[0]
        if all(map(_is_of_a_turn, tensors)):
            return Outdated()
        if any(Does.RUNS in each.does for each in self.trace.visits[test.number + 1 :]):
            return Outdated()
        if not isinstance(test.node, ast.If):
            return self.refuse(test.node, f"`{slots[0].name}` is one tensor or another")
        return self._choice(test, slots, tensors)

    def _choice(self, test: Visit, slots: list[Slot], tensors: list[Tensor]) -> Tensor:
        """The tensor that is one of these, by the test."""
        name, chosen = slots[0].name, joined(tensors, common_yield(tensors))
        if name in test.writes:
            self.refuse(test.node, f"a test chooses two tensors that are called `{name}`")
        symbol = test.writes[name] = Symbol(name, test, chosen.gives, tensor=chosen)
        if slots[0].home is not self.frame:
            symbol.aliases.append(name)
        for slot in slots:
            self._add_candidate(test, symbol, slot)
        test.does |= Does.COMPUTES
        chosen.symbol = symbol
        chosen.through |= {symbol}
        if len({len(each.items or ()) for each in tensors}) == 1:
            chosen.items = tensors[0].items
        return chosen

    def _add_candidate(self, test: Visit, symbol: Symbol, slot: Slot) -> None:
        own = slot.value.symbol if isinstance(slot.value, Tensor) else None
        if own and own.visit and own.visit.number < test.number and symbol.tensor:
            symbol.tensor.is_picked |= self.picked(slot.value)
        if own and _only_renames(test, slot, own, symbol.name):
            if slot.visit and not (symbol.tensor and symbol.tensor.is_picked):
                self.seen.computed.add(slot.visit.node)  # the next pass gives it its own symbol
            return
        self.carry(symbol, slot)

    def _fuse(self, test: Visit, first: int) -> None:
        """The statements that compute a chosen tensor move together with their test."""
        candidates = earlier_symbols(test)
        test.reads |= candidates
        queue = [each.visit for each in candidates if each.visit]
        for step in queue:
            if step.number < first or not step.is_step or step.inside:
                continue
            if step.call is not test.call:
                self.refuse(test.node, "a test chooses between tensors that other functions make")
            step.inside = test
            test.branches.append(step)
            test.reads |= step.reads
            test.after += step.after
            test.variables |= step.variables
            test.does |= step.does
            queue += [each.unit for each in step.needs()]
        test.reads = {x: None for x in test.reads if not (x.visit and x.visit.unit is test)}
        test.after = [each for each in test.after if each.unit is not test]

    def _build_in_branch(self, test: Visit, last: Visit, unbuilt: list[Visit]) -> None:
        """The layers that do not move with the test get their weights before their branch ends."""
        test.unbuilt |= any(each.inside for each in unbuilt)
        self.unbuilt = [each for each in self.unbuilt if not each.inside]
        if apart := [each for each in unbuilt if not each.inside]:
            self.unbuilt = [each for each in self.unbuilt if each not in apart]
            self.trace.buildings.append(Building(apart, last, is_before=False))


@contextlib.contextmanager
def _hiding(graph: Graph, sizes: list[int]) -> Iterator[None]:
    """One side of a test does not find in the graph what the other has put there."""
    hidden = [each[size:] for each, size in zip(graph.lists, sizes, strict=True)]
    for each, size in zip(graph.lists, sizes, strict=True):
        del each[size:]
    yield
    for each, size, items in zip(graph.lists, sizes, hidden, strict=True):
        each[size:size] = items


def _is_of_a_turn(tensor: Tensor) -> bool:
    """Whether it is a counter or the like, which a loop that builds graph has left behind."""
    visit = tensor.symbol.visit if tensor.symbol else None
    return tensor.gives is Yield.PYTHON and visit is not None and isinstance(visit.node, ast.For)


def _only_renames(test: Visit, slot: Slot, own: Symbol, name: str) -> bool:
    """Whether a branch binds the variable to a tensor that another statement has named."""
    if own.visit and own.visit.number > test.number and own.name != name:
        return True
    is_in_branch = slot.visit is not None and slot.visit.number > test.number
    return is_in_branch and own.visit is not slot.visit and not slot.merges


def _any_feed(feeds: list[Dictionary]) -> Dictionary:
    entries = {key: value for each in feeds for key, value in each.entries.items()}
    optional = {key for key in entries for x in feeds if key in x.optional or key not in x.entries}
    return Dictionary(entries, all(each.is_exact for each in feeds), optional)
