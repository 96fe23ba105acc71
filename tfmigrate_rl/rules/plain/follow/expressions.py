"""Names, attributes and the other expressions that are no calls."""

import ast
import operator
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.evaluation.methods import MethodKind, method_kind
from tfmigrate_rl.analysis.module import Comprehension, Module
from tfmigrate_rl.analysis.names import Definition, External, Package
from tfmigrate_rl.analysis.project import tf_name
from tfmigrate_rl.rules.plain.follow.containers import Containers, as_text, simplest
from tfmigrate_rl.rules.plain.graph import Eager, Erased, Key, Session, Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.reading import is_erased, is_inner, symbols_in
from tfmigrate_rl.rules.plain.trace import Call, Does, FindsVariables, ReadsEntry, ReadsName, Slot, Symbol
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Class,
    Closure,
    Constant,
    Dictionary,
    Either,
    Imported,
    Instance,
    Library,
    Member,
    Record,
    Sequence,
    Text,
    Unknown,
    Value,
    holds,
    leaves,
    truth,
)

_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
}
_KEYS = {"GLOBAL_VARIABLES": "variables", "VARIABLES": "variables"}


class Expressions(Containers):
    @abstractmethod
    def call(self, callee: Value, given: Arguments[Value]) -> Value: ...

    @abstractmethod
    def graph_attribute(self, owner: Value, node: ast.Attribute) -> Value | None:
        """For a tensor, a variable or another of TF1's objects."""

    def evaluate(self, node: ast.expr) -> Value:
        value = super().evaluate(node)
        self.visit.values.setdefault(node, value)
        slot = self.visit.slots.get(node) if isinstance(node, ast.Attribute) else None
        if slot and symbols_in(value) and is_inner(self.visit, node):
            self.refuse(node, "one statement takes tensors from several objects in turn")
        return value

    def _library(self, node: ast.expr) -> Value | None:
        target = self.project.resolve(self.module, node)
        if not isinstance(target, External) or target.dotted.startswith("None"):
            return None
        owner, _, name = (tf_name(target.dotted) or "").partition(".")
        if owner == "GraphKeys" and name:
            return Key(_KEYS.get(name, name.lower()))
        return Library(target.dotted)

    def load(self, node: ast.Name) -> Value:
        if node.id == "__name__":
            return Constant("__main__" if self.module is self.main else "")
        slot = self.frame_of(node.id).slots.get(node.id)
        if slot is None:
            return self._library(node) or self._starred(node)
        if isinstance(slot.value, Unknown) and (found := self._library(node)):
            return found
        return self._read(node, slot)

    def _starred(self, node: ast.Name) -> Value:
        target = self.project.resolve(self.module, node)
        if isinstance(target, Definition) and target.module is not self.module:
            slot = self.module_frame(target.module).slots.get(node.id)
            return self._read(node, slot) if slot else Unknown()
        return Unknown()

    def _read(self, node: ast.expr, slot: Slot) -> Value:
        self.visit.slots.setdefault(node, slot)
        is_own = slot.home is self.visit.call or (isinstance(slot.home, Call) and slot.home.is_transparent)
        if not is_own and holds(slot.value, Tensor):
            self.visit.does |= Does.CAPTURES
        return slot.value

    def evaluate_attribute(self, node: ast.Attribute) -> Value:
        if (found := self._library(node)) is not None:
            return found
        if slot := self.frame.slots.get(ast.unparse(node)):
            return self._read(node, slot)
        return self.attribute(self.evaluate(node.value), node)

    def _is_as_good_as_local(self, target: ast.Attribute, value: Value) -> bool:
        """A builder may park a tensor in an attribute that no other code names."""
        function = self.frame.node
        is_builder = any(isinstance(x, ast.Return) and x.value for x in getattr(function, "body", ()))
        uses = ((module, x) for module in self.project for x in module.nodes(ast.Attribute) if x.attr == target.attr)
        is_free = target.attr not in self.module.namespace_of(function).bindings
        return is_builder and is_free and isinstance(value, Tensor) and all(module.function(x) is function and isinstance(x.value, ast.Name) for module, x in uses)

    def attribute(self, owner: Value, node: ast.Attribute) -> Value:
        name = node.attr
        match owner:
            case Either():
                options = [each for each in owner.options if each != NONE]
                return self.any_of([self.attribute(each, node) for each in options])
            case Instance() if name in owner.attributes:
                return self._read(node, owner.attributes[name])
            case Instance() | Class():
                return self._class_member(owner, node)
            case Record():
                return self.refuse(node, "the dict that holds a model is used as a whole")
            case Library():
                return Library(f"{owner.dotted}.{name}")
            case Imported():
                return self._module_member(owner, node)
        return self.graph_attribute(owner, node) or (
            owner.member(name) if isinstance(owner, Unknown) and not self._is_called(node) else Member(owner, name)
        )

    def _is_called(self, node: ast.expr) -> bool:
        return getattr(self.module.parent(node), "func", None) is node

    def _class_member(self, owner: Instance | Class, node: ast.Attribute) -> Value:
        cls = owner.cls if isinstance(owner, Instance) else owner.definition
        method = self.project.method(cls, node.attr)
        if method is None or not isinstance(method.node, ast.FunctionDef):
            is_session = node.attr.strip("_") in ("sess", "session")
            return Session() if is_session else Member(Unknown(), node.attr) if self._is_called(node) else Unknown()
        kind = method_kind(method.node)
        receiver = {MethodKind.STATIC: None, MethodKind.CLASS: Class(cls)}.get(
            kind, owner if isinstance(owner, Instance) else None
        )
        found = Closure(method.module, method.node, None, receiver)
        return self.call(found, Arguments(node)) if kind is MethodKind.PROPERTY else found

    def _module_member(self, owner: Imported, node: ast.Attribute) -> Value:
        slot = self.module_frame(owner.module).slots.get(node.attr) if owner.module else None
        if slot:
            return self._read(node, slot)
        target = self.project.resolve(self.module, node)
        return self.imported(target) if isinstance(target, Package) else Unknown()

    def imported(self, package: Package) -> Value:
        path = self.project.imports.file(package.location)
        module: Module | None = self.project.modules.get(path) if path else None
        if module:
            self.module_frame(module)
        return Imported(package.location, module)

    def evaluate_subscript(self, node: ast.Subscript) -> Value:
        whole, key = self.evaluate(node.value), self.evaluate(node.slice)
        if isinstance(whole, Record):
            return self._entry(node, whole, key)
        found = self.item(whole, key, node.slice)
        listing = self.visit.actions.get(node.value)
        if isinstance(listing, FindsVariables) and isinstance(found, Sequence) and found.is_exact and found.items:
            chosen = [each for each in found.items if isinstance(each, Variable)]
            self.visit.actions.setdefault(node, FindsVariables(chosen, trainable_only=listing.trainable_only))
        return found

    def _entry(self, node: ast.Subscript, record: Record, key: Value) -> Value:
        value = record.entries.get(key) or self.refuse(node, "it cannot be told which part of a model is meant")
        if not is_erased(value):
            self.visit.actions.setdefault(node, ReadsEntry(record.call, value))
        return value

    def evaluate_other(self, node: ast.expr) -> Value:
        match node:
            case ast.Lambda():
                return Closure(self.module, node, self.frame)
            case ast.Dict():
                return self._dictionary(node)
            case ast.JoinedStr():
                parts = [self.evaluate(getattr(x, "value", x) if type(x) is ast.FormattedValue else x) for x in node.values]
                is_plain = not any(getattr(x, "format_spec", None) for x in node.values)
                return simplest(sum(map(as_text, parts), Text())) if is_plain else Unknown()
            case ast.Compare():
                return self._compared(node, self.operands(node))
            case ast.IfExp():
                self.evaluate(node.test)
                return self._chosen([node.body, node.orelse])
            case ast.BoolOp():
                return self._chosen(node.values)
            case ast.UnaryOp(ast.Not()):
                known = truth(self.evaluate(node.operand))
                return Unknown() if known is None else Constant(not known)
            case ast.Yield() | ast.YieldFrom() | ast.Await():
                if holds(Sequence(self.operands(node)), Erased, Variable):
                    self.refuse(node, "a generator hands out a part of the graph")
                return Unknown()
        parts = Sequence(self.operands(node))
        return self.computed(parts) if holds(parts, Tensor, Variable, Eager) else Unknown()

    def _dictionary(self, node: ast.Dict) -> Value:
        made, doubts, self.doubts = Dictionary({}), self.doubts, 0
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self.merge_into(made, self.evaluate(value))
            else:
                self.put_item(made, self.key(key), self.evaluate(value))
        self.doubts = doubts
        return made

    def key(self, node: ast.expr) -> Value:
        """A constant that is used as a key is fed, so it has to be a part of the graph."""
        value = self.evaluate(node)
        slot = self.visit.slots.get(node)
        if isinstance(value, Eager) and slot and slot.visit:
            self.seen.computed.add(slot.visit.node)
        return value

    def _chosen(self, nodes: list[ast.expr]) -> Value:
        self.doubts += 1
        before = len(self.graph.variables)
        options = [self.evaluate(each) for each in nodes]
        self.doubts -= 1
        if len(self.graph.variables) > before:
            self.refuse(nodes[0], "one side of a conditional expression makes variables")
        if sessions := [each for each in options if isinstance(each, Session)]:
            return sessions[0]
        if holds(Sequence(options), Tensor) and not any(isinstance(x, Dictionary) for x in options):
            self.picked(*options)
            kinds = {each.gives for each in options if isinstance(each, Tensor)}
            return self.computed(*options, gives=kinds.pop() if len(kinds) == 1 else Yield.STRUCTURE)
        return self.any_of(options)

    def _compared(self, node: ast.Compare, operands: list[Value]) -> Value:
        left, right, kind = operands[0], operands[-1], type(node.ops[0])
        tensors = [x for x in leaves(Sequence(operands)) if isinstance(x, Tensor | Variable | Eager)]
        if kind in (ast.Is, ast.IsNot) and tensors:
            is_inner_value = self.visit.is_step or self.frame.is_opaque
            return Unknown() if is_inner_value or not holds(left, Tensor) else Constant(kind is ast.IsNot)
        if kind in (ast.In, ast.NotIn) and isinstance(left, Variable) and isinstance(right, Sequence) and right.is_exact:
            self.visit.actions[node] = ReadsName()  # TF2 would compare their values
            return Constant((left in right.items) is (kind is ast.In))
        if any(getattr(each, "gives", None) is not Yield.PYTHON for each in tensors):
            if kind in (ast.Eq, ast.NotEq, ast.In, ast.NotIn):
                return self.refuse(node, "`==` and `in` compare tensors by identity in TF1 only")
            return self.computed(*operands)
        if tensors:
            return self.computed(*operands, gives=Yield.PYTHON)
        if len(operands) == 2 and isinstance(left, Constant) and isinstance(right, Constant):
            if kind in _COMPARISONS:
                return Constant(_COMPARISONS[kind](left.value, right.value))
            if kind in (ast.In, ast.NotIn) and {type(left.value), type(right.value)} == {str}:
                return Constant((str(left.value) in str(right.value)) is (kind is ast.In))
        if kind in _COMPARISONS and len(operands) == 2 and _surely_differ(left, right):
            return Constant(kind in (ast.NotEq, ast.IsNot))
        return Unknown()

    def evaluate_comprehension(self, node: Comprehension) -> Value:
        found = Dictionary({}) if isinstance(node, ast.DictComp) else Sequence([])

        def emit() -> None:
            if isinstance(node, ast.DictComp):
                self.put_item(found, self.evaluate(node.key), self.evaluate(node.value))
            elif isinstance(found, Sequence):
                found.items.append(self.evaluate(node.elt))

        over, before = self.evaluate(node.generators[0].iter), len(self.graph.variables)
        frame = Call(self.module, node, self.frame, is_transparent=True)
        found.is_exact &= self.generate(node, frame, over, emit)
        made = self.graph.variables[before:]
        if any(each.layer or each.part is not self.visit.call.part for each in made):
            self.refuse(node, "a comprehension makes layers")
        for variable in made:
            variable.is_repeated |= not found.is_exact
        if isinstance(found, Sequence) and found.items and found.items[0] in [x.tensor for x in self.visit.placeholders]:
            return found.items[0]  # one symbol stands for the whole list
        if isinstance(found, Sequence) and any(isinstance(self.visit.actions.get(x), ReadsName) for y in node.generators for x in ast.walk(y)):
            self._replace_filter(node, found)
        return found

    def _replace_filter(self, node: Comprehension, found: Sequence) -> None:
        """Variables lose their TF1 names, so a choice by name is made now."""
        chosen = [each for each in found.items if isinstance(each, Variable)]
        if found.is_exact and chosen and len(chosen) == len(found.items):
            for inner in ast.walk(node):
                self.visit.actions.pop(inner, None)
            trainable = all(each.is_trainable for each in chosen)
            self.visit.actions[node] = FindsVariables(chosen, trainable_only=trainable)

    def iterate(self, loop: ast.comprehension, over: Value, body: Callable[[], bool]) -> bool:
        source, is_exact = self.items_of(over), True
        for item in source.items:
            self.store(loop.target, item)
            tests = [truth(self.evaluate(test)) for test in loop.ifs]
            if False not in tests:
                is_exact &= body() and (None not in tests or self._keeps_gradients(loop))
        return is_exact and source.exact

    def _keeps_gradients(self, loop: ast.comprehension) -> bool:
        """`if grad is not None` only drops what an optimizer would pass over."""
        return all(ast.unparse(test).endswith(" is not None") for test in loop.ifs) and (
            self.visit.is_step
        )

    def store_single(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name():
                home = self.frame_of(target.id)
                self._store_named(home, target.id, target, value)
            case ast.Attribute() if self._is_as_good_as_local(target, value):
                self._store_named(self.frame, ast.unparse(target), target, value)
            case ast.Attribute():
                owners = self.evaluate(target.value)
                for owner in getattr(owners, "options", [owners]):
                    if isinstance(owner, Instance):
                        self._store_named(owner, target.attr, target, value)
                    elif holds(value, Erased, Variable) and not self._is_config(owner):
                        self.refuse(target, "a part of the graph is put where it cannot be followed")
            case ast.Subscript():
                whole, key = self.evaluate(target.value), self.key(target.slice)
                if not self.extends(target.value, whole, value):
                    self.put_item(whole, key, value)
                elif not isinstance(self.visit.node, ast.For):
                    self.picked(whole)
        self.visit.values.setdefault(target, value)

    def _is_config(self, owner: Value) -> bool:
        return type(owner) is Erased

    def _store_named(self, home: Call | Instance, name: str, target: ast.expr, value: Value) -> None:
        visit, text = self.visit, ast.unparse(target)
        old = (home.attributes if isinstance(home, Instance) else home.slots).get(name)
        if isinstance(home, Call) and home.is_transparent:
            pass
        elif self._gets_symbol(value):
            is_carried = isinstance(visit.node, ast.AugAssign | ast.For | ast.While)
            was_read = old is not None and any(each is old for each in visit.slots.values())
            named = self.named(value, text, old if is_carried and was_read else None)
            value = value if self.loops and not holds(value, Tensor) else named
        else:
            for symbol in symbols_in(value):
                self._alias(symbol, name, value, is_attribute=isinstance(home, Instance))
        if home is not self.frame and holds(value, Tensor):
            visit.does |= Does.STORES
        self.bind(home, name, target, value)
        visit.values.setdefault(target, value)

    def _gets_symbol(self, value: Value) -> bool:
        visit = self.visit
        if visit.node in self.known.computed or any(
            isinstance(each, Tensor) and each.symbol is None for each in leaves(value)
        ):
            return True
        if isinstance(visit.node, ast.For | ast.While):
            return visit.is_step and (holds(value, Tensor) or Does.CREATES not in self.known.loops.get(visit.node, Does.NOTHING))
        gives_statics = any(call.part for calls in visit.callees.values() for call in calls)
        return visit.is_step and (holds(value, Tensor) or not gives_statics)

    def _alias(self, symbol: Symbol, name: str, value: Value, *, is_attribute: bool) -> None:
        if isinstance(value, Tensor):
            symbol.name = symbol.name or name
            symbol.aliases += [name] if is_attribute or self.frame is not getattr(symbol.visit, "call", None) else []

    def extends(self, place: ast.expr, whole: Value, added: Value) -> bool:
        """Whether a list or dict gains tensors here, which makes this statement build graph."""
        is_fresh = any(isinstance(x, Tensor) and x.symbol is None for x in leaves(added))
        in_loop = self.visit.is_step and isinstance(self.visit.node, ast.For | ast.While)
        if not (is_fresh or isinstance(whole, Tensor) or (in_loop and holds(added, Tensor))):
            return False
        slot = self.visit.slots.get(place)
        if slot is None or not isinstance(place, ast.Name | ast.Attribute):
            self.refuse(place, "tensors are added to a list inside another")
        else:
            grown = Sequence([whole, added], is_exact=False)
            is_local = isinstance(slot.home, Call) and slot.home.is_transparent
            value = grown if is_local else self.named(grown, ast.unparse(place), slot)
            self.bind(slot.home, slot.name, None, value)
            self.visit.does |= Does.STORES if slot.home is not self.frame else Does.NOTHING
        return True

    def augment(self, node: ast.AugAssign, old: Value, added: Value) -> None:
        if isinstance(old, Sequence) and isinstance(node.op, ast.Add):
            if not self.extends(node.target, old, added):
                self.container_method(old, "extend", Arguments(node, [added]))
        elif isinstance(old, Variable):
            self.refuse(node, "`+=` on a variable gives a tensor in TF1, and fails in TF2")
        else:
            self.trace.mutations += [(self.visit, old, Unknown())] * isinstance(old, Unknown)
            self.store(node.target, self.operate(old, added, node.op))


def _surely_differ(left: Value, right: Value) -> bool:
    for one, other in ((left, right), (right, left)):
        if one == NONE and isinstance(other, Instance | Sequence | Dictionary | Closure | Library | Text):
            return True
        if isinstance(one, Text) and isinstance(other, Constant) and isinstance(other.value, str):
            head = "".join(x for x in one.parts[:1] if isinstance(x, str))
            return bool(head) and not other.value.startswith(head)
    return False
