"""Assign to variables, attributes and items, which is how tensors get their names."""

import ast

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.shared_containers import has_other_name, is_parameter
from tfmigrate_rl.editing.syntax import position
from tfmigrate_rl.rules.plain.follow.names import Names
from tfmigrate_rl.rules.plain.follow.state import slots_of
from tfmigrate_rl.rules.plain.follow.tensors import has_unnamed
from tfmigrate_rl.rules.plain.graph import Eager, Erased, Label, Tensor, Variable
from tfmigrate_rl.rules.plain.kinds import Does, Kind
from tfmigrate_rl.rules.plain.trace import Call, Slot, Symbol
from tfmigrate_rl.rules.plain.values import Instance, Sequence, Unknown, Value, holds, options_of


class Stores(Names):
    def store_single(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name():
                self._store_named(self.frame_of(target.id), target.id, target, value)
            case ast.Attribute() if isinstance(value, Tensor) and self._is_as_good_as_local(target):
                self._store_named(self.frame, self.module.unparsed(target), target, value)
            case ast.Attribute():
                self._store_attribute(target, value)
            case ast.Subscript():
                whole, key = self.evaluate(target.value), self.key(target.slice)
                if not self.extends(target.value, whole, value):
                    self.require_own_state(target.value)
                    self.put_item(whole, key, value)
                elif not isinstance(self.visit.node, ast.For):
                    self.picked(whole)
        self.visit.values.setdefault(target, value)

    def key(self, node: ast.expr) -> Value:
        """A constant that is used as a key is fed, so it has to be a part of the graph."""
        value = self.evaluate(node)
        slot = self.visit.slots.get(node)
        if isinstance(value, Eager) and slot and slot.visit:
            self.seen.computed.add(slot.visit.node)
        elif isinstance(value, Variable) and value.dtype and self.is_feed_key(node):
            self.seen.computed.add(value.made_by.node)
        return value

    def is_feed_key(self, node: ast.expr) -> bool:
        outer = self.module.parent(self.module.parent(node) or node)
        if isinstance(outer, ast.keyword):
            return outer.arg == "feed_dict"
        return isinstance(outer, ast.Call) and getattr(outer.func, "attr", "") == "run"

    def _is_as_good_as_local(self, target: ast.Attribute) -> bool:
        """A builder may park a tensor in an attribute that no other code names."""
        function = self.frame.node
        if not _returns_value(function):
            return False
        if target.attr in self.module.namespace_of(function).bindings:
            return False
        return all(
            module.function(use) is function and isinstance(use.value, ast.Name)
            for module, use in self.project.attributes(target.attr)
        )

    def _is_read_apart(self, target: ast.Attribute) -> bool:
        """Whether other code, or an earlier line of this function's next call, may read it."""
        return isinstance(self.module.parent(target), ast.AugAssign) or any(
            module.function(use) is not self.frame.node or position(use) < position(target)
            for module, use in self.project.attributes(target.attr)
            # What a flag for `reuse` decided is in the layers.
            if isinstance(use.ctx, ast.Load) and getattr(module.parent(use), "arg", "") != "reuse"
        )

    def _store_attribute(self, target: ast.Attribute, value: Value) -> None:
        if self.frame.is_opaque and not holds(value, Tensor) and self._is_read_apart(target):
            self.refuse(target, f"graph code changes `{ast.unparse(target)}`, which outlives it")
        for owner in options_of(self.evaluate(target.value)):
            self.trace.attribute_stores.append((self.visit, owner, target.attr))
            if isinstance(owner, Instance):
                self._store_named(owner, target.attr, target, value)
            elif holds(value, Erased, Label, Variable) and not is_config(owner):
                self.refuse(target, "a part of the graph is put where it cannot be followed")

    def _store_named(
        self, home: Call | Instance, name: str, target: ast.expr, value: Value
    ) -> None:
        is_transient = isinstance(home, Call) and home.is_transparent
        if not is_transient and self._gets_symbol(value):
            tensor = self.named(value, self.module.unparsed(target), self._carried(home, name))
            if not self.loops or holds(value, Tensor):
                value = tensor
        elif not is_transient and isinstance(value, Tensor) and value.symbol:
            self._alias(value.symbol, name, is_attribute=isinstance(home, Instance))
        if home is not self.frame and holds(value, Tensor):
            self.visit.does |= Does.STORES
        self.bind(home, name, target, value)
        self.visit.values.setdefault(target, value)

    def _carried(self, home: Call | Instance, name: str) -> Slot | None:
        """The old binding, if the statement builds on it."""
        old = slots_of(home).get(name)
        accumulates = isinstance(self.visit.node, ast.AugAssign | ast.For | ast.While)
        return old if accumulates and old in self.visit.slots.values() else None

    def _gets_symbol(self, value: Value) -> bool:
        visit = self.visit
        if holds(value, Label) and not holds(value, Tensor):
            return False
        if visit.node in self.known.computed or has_unnamed(value):
            return True
        if not visit.is_step:
            return False
        if holds(value, Tensor):
            return True
        if self.visits_graph_loop:
            return Does.CREATES not in self.known.loops.get(visit.node, Does.NOTHING)
        # What a part returns besides tensors is known when it is made.
        return not any(call.part for calls in visit.callees.values() for call in calls)

    def _alias(self, symbol: Symbol, name: str, *, is_attribute: bool) -> None:
        symbol.name = symbol.name or name
        if is_attribute or symbol.visit is None or symbol.visit.call is not self.frame:
            symbol.aliases.append(name)

    def extends(self, place: ast.expr, whole: Value, added: Value) -> bool:
        """Whether a list or dict gains tensors here, which makes this statement build graph."""
        is_collecting = self.visits_graph_loop and holds(added, Tensor)
        if not (has_unnamed(added) or isinstance(whole, Tensor) or is_collecting):
            return False
        slot = self.visit.slots.get(place)
        if slot is None or not isinstance(place, ast.Name | ast.Attribute):
            self.refuse(place, "tensors are added to a list inside another")
            return True
        self._require_one_name(place)
        grown = Sequence([whole, added], is_exact=False)
        value = grown if slot.is_transient else self.named(grown, ast.unparse(place), slot)
        self.bind(slot.home, slot.name, None, value)
        if slot.home is not self.frame:
            self.visit.does |= Does.STORES
        return True

    def _require_one_name(self, place: ast.expr) -> None:
        """The body of a network or of a pure function stays as it is, and so may do as it likes."""
        caller = self.frame.caller
        if is_parameter(self.module, place):
            is_shared = not (self.frame.is_opaque and caller and caller.call.is_opaque)
        else:
            is_shared = not self.frame.is_opaque and has_other_name(self.module, place)
        if is_shared:
            self.refuse(place, f"`{ast.unparse(place)}` is changed, and may have another name")

    def require_own_state(self, place: ast.expr) -> None:
        """A function that stays as it is runs again in each trace, and not once for each call."""
        home = self.frame_of(place.id) if isinstance(place, ast.Name) else None
        is_global = home is not None and home is self.trace.modules.get(self.module)
        is_lasting = isinstance(place, ast.Attribute) or is_parameter(self.module, place)
        if (is_global and self.frame.is_opaque) or (is_lasting and self.frame.kind is Kind.PURE):
            self.refuse(place, f"graph code changes `{ast.unparse(place)}`, which outlives it")

    def augment(self, node: ast.AugAssign, old: Value, added: Value) -> None:
        if isinstance(old, Sequence) and isinstance(node.op, ast.Add):
            if not self.extends(node.target, old, added):
                self.container_method(old, "extend", Arguments(node, [added]))
        elif isinstance(old, Variable):
            self.refuse(node, "`+=` on a variable gives a tensor in TF1, and fails in TF2")
        elif isinstance(old, Instance) and holds(added, Tensor, Variable):
            self.refuse(node, "an object's own operator is given a part of the graph")
        else:
            if isinstance(old, Tensor) and isinstance(node.value, ast.List | ast.ListComp):
                self._require_one_name(node.target)
            if isinstance(old, Unknown):  # an array changes in place
                self.trace.mutations.append((self.visit, old, Unknown()))
            self.store(node.target, self.operate(old, added, node.op))


def is_config(value: Value) -> bool:
    """Whether it is a session's settings or the like, of which nothing needs to be known."""
    return type(value) is Erased


def _returns_value(function: ast.AST) -> bool:
    if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
        return False
    return any(isinstance(each, ast.Return) and each.value for each in function.body)
