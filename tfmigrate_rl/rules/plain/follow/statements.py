"""Statements: both sides of each branch, loops, blocks and definitions."""

import ast
import contextlib
from abc import abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from tfmigrate_rl.analysis.main_guard import is_main_guard
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition, External, Package
from tfmigrate_rl.rules.plain.follow.expressions import Expressions
from tfmigrate_rl.rules.plain.graph import Session, Tensor, Yield
from tfmigrate_rl.rules.plain.reading import is_feed
from tfmigrate_rl.rules.plain.trace import Call, Does, Guard, Kind, Slot, Symbol, Visit
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Class,
    Closure,
    Constant,
    Dictionary,
    Library,
    Sequence,
    Text,
    Unknown,
    Value,
    holds,
    leaves,
    truth,
)

_Outcome = dict[tuple[int, object], tuple[dict[Any, Any], object]]
"""What a branch left under each key that it changed."""
_STAYS = Does.RUNS | Does.DECLARES | Does.DELEGATES


class Statements(Expressions):
    @abstractmethod
    def entered(self, item: ast.withitem) -> AbstractContextManager[Value]: ...

    def module_frame(self, module: Module) -> Call:
        if module not in self.trace.modules:
            frame = self.trace.modules[module] = Call(module, module.tree)
            self.trace.calls.append(frame)
            with self.inside(frame):
                self.block(module.tree.body)
                self.leave(frame)
        return self.trace.modules[module]

    def leave(self, frame: Call) -> None:
        """Its layers get their weights before it ends."""
        own = [each for each in self.unbuilt if each.call is frame]
        if own:
            last = max((each for each in frame.visits if each.is_step), key=lambda x: x.number)
            self.build_by(last.unit, is_before=False, since=own[0].number)

    def execute(self, node: ast.stmt) -> bool:
        visit = self.visit
        in_loop = visit.call is self.frame and visit.is_step and isinstance(visit.node, ast.For | ast.While)
        if self.frame.is_transparent or (in_loop and self.loops):
            goes_on = super().execute(node)
            if any(holds(visit.values.get(each), Tensor) for each in ast.walk(node)):
                visit.graph_statements.add(node)
            return goes_on
        with self.visiting(node):
            if isinstance(node, ast.Return) and node.value:
                return self._return(node.value)
            return super().execute(node)

    def _return(self, node: ast.expr) -> bool:
        value = self.evaluate(node)
        if holds(value, Tensor) and not is_feed(value):
            self.visit.does |= Does.RETURNS_TENSORS
        names = (x for x in (*getattr(node, "elts", ()), *getattr(node, "values", ())) if x in self.visit.slots)
        self.frame.returned += [(self.visit.values[x], self.visit.slots[x]) for x in names]
        if self.visit.is_step and not self.frame.is_opaque:
            value = self._name_results(node)
        self.frame.results.append(value)
        return False

    def _name_results(self, node: ast.expr) -> Value:
        """What a `return` computes gets its name from the caller."""
        value = self.visit.values[node]
        if isinstance(node, ast.Tuple):
            return Sequence([*map(self._name_results, node.elts)], is_tuple=True)
        if isinstance(node, ast.Dict) and isinstance(value, Dictionary) and all(node.keys):
            pairs = zip(node.keys, node.values, strict=True)
            return Dictionary({self.visit.values[k]: self._name_results(v) for k, v in pairs if k})
        if any(isinstance(each, Tensor) and each.symbol is None for each in leaves(value)):
            value = self.named(value, f"#{node.lineno}:{node.col_offset}")
            assert value.symbol
            value.symbol.name = ""
        return value

    # Branches

    def execute_if(self, node: ast.If) -> bool:
        known = truth(self.evaluate(node.test))
        if is_main_guard(node) and self.module is not self.main:
            known = False
        known = None if node in self.known.open_branches else known
        self.trace.branches.setdefault(node, set()).add(known)
        if known is not None:
            return self.block(node.body if known else node.orelse)
        return self._either(self.visit, [(True, node.body), (False, node.orelse)])

    def _either(self, test: Visit, blocks: list[tuple[bool, list[ast.stmt]]]) -> bool:
        outcomes: list[_Outcome] = []
        guards, first = self.guards, len(self.trace.visits)
        ends: list[tuple[Visit, list[Visit]]] = []
        for is_true, block in blocks:
            mark, variables, start = len(self.journal), len(self.graph.variables), len(self.trace.visits)
            graph, numbering = self.graph, (self.graph.opened.copy(), self.graph.names.copy())
            self.guards, self.doubts = (*guards, Guard(test, is_true)), self.doubts + 1
            goes_on = self.block(block)
            self.guards, self.doubts = guards, self.doubts - 1
            for variable in graph.variables[variables:]:
                variable.is_optional = True
            if is_true and blocks[1][1]:
                graph.opened, graph.names = numbering
            outcome = self._taken_back(mark)
            outcomes += [outcome] if goes_on else []
            own = [each for each in self.trace.visits[start:] if each.call is self.frame and each.is_step]
            ends += [(own[-1], [x for x in self.unbuilt if x.number >= start])] if own else []
        for place in dict.fromkeys(key for outcome in outcomes for key in outcome):
            table = next(outcome[place][0] for outcome in outcomes if place in outcome)
            entries = [x[place][1] if place in x else table.get(place[1]) for x in outcomes]
            self.put(table, place[1], self._met(test, [x for x in entries if x is not None]))
        self._fuse(test, first, ends)
        return bool(outcomes)

    def _taken_back(self, mark: int) -> _Outcome:
        outcome: _Outcome = {}
        while len(self.journal) > mark:
            table, key, old = self.journal.pop()
            outcome.setdefault((id(table), key), (table, table[key]))
            if old is None:
                del table[key]
            else:
                table[key] = old
        return dict(reversed(outcome.items()))

    def _met(self, test: Visit, entries: list[Any]) -> object:
        slots = [*dict.fromkeys(each for each in entries if isinstance(each, Slot))]
        if len(slots) < 2:
            return entries[0]
        values = [*dict.fromkeys(each.value for each in slots)]
        tensors = [each for each in values if isinstance(each, Tensor)]
        if any(isinstance(each, Session) for each in values):
            sessions = [each for each in values if isinstance(each, Session)]
            value: Value = next((x for x in self.all_sessions if x in sessions), sessions[0])
        elif all(isinstance(each, Dictionary) for each in values) and any(map(is_feed, values)):
            value = _any_feed([each for each in values if isinstance(each, Dictionary)])
        elif tensors and len([each for each in values if each != NONE]) > 1:
            value = self._choice(test, slots, tensors)
        else:
            value = tensors[0] if tensors else self.any_of(values)
        return Slot(value, slots[0].name, slots[0].home, None, test, tuple(slots))

    def _choice(self, test: Visit, slots: list[Slot], tensors: list[Tensor]) -> Value:
        """The tensor that is one of these, by the test."""
        kinds = {each.gives for each in tensors}
        gives = kinds.pop() if len(kinds) == 1 else Yield.STRUCTURE
        if isinstance(test.node, ast.For | ast.While) and test.is_step:
            return tensors[0]
        if not isinstance(test.node, ast.If):
            return self.refuse(test.node, f"`{slots[0].name}` is one tensor or another")
        symbol = test.writes[slots[0].name] = Symbol(slots[0].name, test, gives)
        symbol.aliases += [symbol.name] * (slots[0].home is not self.frame)
        for slot in slots:
            own = slot.value.symbol if isinstance(slot.value, Tensor) else None
            if own and own.visit and own.visit.number > test.number and own.name != symbol.name:
                self.seen.computed.update([slot.visit.node] if slot.visit else [])
            elif slot.visit and slot.visit.number > test.number and own and own.visit is not slot.visit and not slot.merges:
                self.seen.computed.add(slot.visit.node)
            else:
                self.picked(*[slot.value] * bool(own and own.visit and own.visit.number < test.number))
                self.carry(symbol, slot)
        test.does |= Does.COMPUTES
        weights = frozenset().union(*(each.weights for each in tensors))
        through = frozenset({symbol}).union(*(each.through for each in tensors))
        items = tensors[0].items if len({len(each.items or ()) for each in tensors}) == 1 else None
        symbol.tensor = Tensor(gives, weights, through, symbol, items, acts=any(x.acts for x in tensors))
        return symbol.tensor

    def _fuse(self, test: Visit, first: int, ends: list[tuple[Visit, list[Visit]]]) -> None:
        """The statements that compute a chosen tensor move together with their test."""
        if not isinstance(test.node, ast.If):
            return
        queue = [x.visit for symbol in test.writes.values() for x in symbol.earlier if x.visit]
        test.reads |= dict.fromkeys(x for symbol in test.writes.values() for x in symbol.earlier)
        for step in queue:
            if step.number >= first and step.is_step and step.inside is None:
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
        for last, unbuilt in ends:
            test.unbuilt |= any(each.inside for each in unbuilt)
            self.unbuilt = [each for each in self.unbuilt if not each.inside]
            if apart := [each for each in unbuilt if not each.inside]:
                self.unbuilt, later = apart, [x for x in self.unbuilt if x not in apart]
                self.build_by(last, is_before=False)
                self.unbuilt = later

    # Loops

    def execute_loop(self, node: ast.For | ast.While) -> bool:
        visit, does = self.visit, self.known.loops.get(node, Does.NOTHING)
        if visit.node is not node:
            return self._passes(node)
        if isinstance(node, ast.For) and self.runs_each(node):
            return True
        first = len(self.trace.visits)
        if Does.COMPUTES in does and not does & _STAYS and self.frame.kind is not Kind.PURE:
            self._graph_loop(node)
        else:
            self._host_loop(node)
        own = (each for each in self.trace.visits[first - 1 :] if each.call is self.frame)
        for each in own:
            self.seen.loops[node] = self.seen.loops.get(node, Does.NOTHING) | each.does
        return True

    @abstractmethod
    def runs_each(self, loop: ast.For) -> bool:
        """Follow `for op in ops: sess.run(op)` as one run, if that is what it is."""

    def _graph_loop(self, node: ast.For | ast.While) -> None:
        visit, variables, layers = self.visit, len(self.graph.variables), len(self.graph.layers)
        visit.does |= Does.COMPUTES
        self.loops += 1
        self._passes(node)
        self.loops -= 1
        for made in (*self.graph.variables[variables:], *self.graph.layers[layers:]):
            made.is_repeated |= not getattr(made, "cell", None)
        for name, symbol in visit.writes.items():
            visit.reads |= dict.fromkeys(symbol.earlier)
            slot = self.frame.slots.get(name)
            if slot and symbol.tensor and not holds(slot.value, Tensor):
                self.bind(self.frame, name, None, symbol.tensor)  # only the new function has it now

    def _passes(self, node: ast.For | ast.While) -> bool:
        if isinstance(node, ast.While):
            return bool(self.refuse(node, "a `while` loop builds graph"))
        source = self.items_of(self.evaluate(node.iter))
        self.doubts += 1
        for item in source.items or [Unknown()]:
            self.store(node.target, item)
            self.block(node.body)
        self.doubts -= 1
        return True

    def _host_loop(self, node: ast.For | ast.While) -> None:
        """Twice if it adds to the graph, so that one turn meets what another has left."""
        self._forget_counters(node)
        over = self.evaluate(node.iter) if isinstance(node, ast.For) else Unknown()
        source = self.items_of(over)
        is_telling = any(not isinstance(x, Constant | Unknown) for x in leaves(over))
        self.doubts += 1
        for turn in range(len(source.items) if is_telling else 2):
            before = self.growth()
            if isinstance(node, ast.For):
                self.store(node.target, source.items[turn] if is_telling else Unknown())
            else:
                self.evaluate(node.test)
            variables = len(self.graph.variables)
            self.block(node.body)
            if not (is_telling and source.exact):
                for variable in self.graph.variables[variables:]:
                    variable.is_repeated = True
            if not is_telling and self.growth() == before:
                break
        self.doubts -= 1
        self.block(node.orelse)

    @abstractmethod
    def growth(self) -> object:
        """Changes whenever the graph gains something, or its variables are initialized."""

    def _forget_counters(self, loop: ast.For | ast.While) -> None:
        for node in ast.walk(loop):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                home = self.frame_of(node.id)
                slot = home.slots.get(node.id)
                if slot and isinstance(slot.value, Constant | Text):
                    unknown = Slot(Unknown(), node.id, home, None, slot.visit, (slot,))
                    self.put(home.slots, node.id, unknown)

    # The rest

    def execute_with(self, node: ast.With) -> bool:
        with contextlib.ExitStack() as stack:
            for item in node.items:
                value = stack.enter_context(self.entered(item))
                if item.optional_vars:
                    self.store(item.optional_vars, value)
            return self.block(node.body)

    def execute_try(self, node: ast.Try) -> bool:
        goes_on = self.block(node.body) and self.block(node.orelse)
        for handler in node.handlers:
            if handler.name:
                self.bind(self.frame, handler.name, None, Unknown())
            mark, self.doubts = len(self.journal), self.doubts + 1
            recovers = self.block(handler.body)
            self.doubts -= 1
            if goes_on:
                self._taken_back(mark)
            goes_on |= recovers
        return self.block(node.finalbody) and goes_on

    def execute_other(self, node: ast.stmt) -> bool:
        match node:
            case ast.FunctionDef():
                closure = Closure(self.module, node, self.frame)
                self.bind(self.frame_of(node.name), node.name, None, closure)
            case ast.ClassDef():
                cls = Class(Definition(self.module, node))
                self.bind(self.frame_of(node.name), node.name, None, cls)
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.Delete():
                for target in node.targets:
                    self._delete(target)
            case ast.Raise():
                self.operands(node)
                return False
            case ast.Assert():
                self.operands(node)
            case ast.Match() | ast.AsyncFor() | ast.AsyncWith() | ast.TryStar():
                self.refuse(node, "this kind of statement is not followed")
        return True

    def _delete(self, target: ast.expr) -> None:
        if isinstance(target, ast.Subscript):
            whole, key = self.evaluate(target.value), self.evaluate(target.slice)
            if isinstance(whole, Dictionary):
                whole.optional.add(key)
            else:
                self.put_item(whole, key, Unknown())
        else:
            self.evaluate(target)

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        imports = self.project.imports
        if isinstance(node, ast.ImportFrom):
            location = imports.locate(self.module.path, node.module, node.level)
            source = getattr(self.imported(Package(location)), "module", None) if location else None
        else:
            source = None
        for alias in node.names:
            name, target = alias.asname or alias.name.partition(".")[0], self.project.resolve(self.module, alias)
            slot = self.module_frame(source).slots.get(alias.name) if source else None
            if slot:
                value = slot.value
                if holds(value, Tensor, Session):
                    self.refuse(node, "a part of the graph is imported by name")
            elif isinstance(target, Package):
                value = self.imported(target)
            else:
                value = Library(target.dotted) if isinstance(target, External) else Unknown()
            self.bind(self.frame_of(name), name, None, value)


def _any_feed(feeds: list[Dictionary]) -> Dictionary:
    entries = {key: value for each in feeds for key, value in each.entries.items()}
    optional = {key for key in entries for x in feeds if key in x.optional or key not in x.entries}
    return Dictionary(entries, all(each.is_exact for each in feeds), optional)
