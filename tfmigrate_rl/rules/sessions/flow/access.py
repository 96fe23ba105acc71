"""Reading and writing names, attributes and items."""

import ast
import re

from tfmigrate_rl.analysis.evaluation.containers import Items
from tfmigrate_rl.analysis.evaluation.methods import MethodKind, is_own_property, method_kind
from tfmigrate_rl.analysis.names import SUPPORT, Definition, External, Package, Target
from tfmigrate_rl.analysis.shared_containers import has_other_name, is_parameter
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow import containers
from tfmigrate_rl.rules.sessions.flow.feeds import evaluate_key, name_inputs
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.flow.pipelines import has_fed_iterators
from tfmigrate_rl.rules.sessions.flow.records import Frame, Slot, Store
from tfmigrate_rl.rules.sessions.flow.state import Arguments, Slots, State
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    EFFECTS,
    NONE,
    UNKNOWN,
    ClassRef,
    Closure,
    Const,
    Either,
    Imported,
    Instance,
    Kind,
    Map,
    Partial,
    Placeholder,
    Seq,
    StoredTensor,
    Tensor,
    TfObject,
    Value,
    ancestry,
    are_twins,
    bag,
    has,
    join,
    new_tensors,
    options,
    tensors,
)

SESSION_NAME = re.compile(r"_*(tf_)?sess(ion)?")
STATIC = ("shape", "dtype", "get_shape", "name")
_WEIGHT = ("kernel", "bias", "gamma", "beta", "embeddings", "recurrent_kernel")
_RATES = ("_lr", "_lr_t", "_learning_rate", "_learning_rate_tensor")
_OF_GRAPH_VARIABLES = ("initial_value", "graph", "_variable", "_snapshot")
_WEIGHTS = re.compile(r"((non_)?trainable_)?(weights|variables)")


class Access(State):
    def load(self, node: ast.Name) -> Value:
        if slot := self.frame_of(node.id).slots.get(node.id):
            return self.read(slot, node)
        return self.from_target(self.project.resolve(self.module, node), node)

    def from_target(self, target: Target | None, node: ast.expr) -> Value:
        match target:
            case External() | Package():
                return Imported(target)
            case Definition(module) if module.path.stem == SUPPORT:
                return Imported(External(f"{SUPPORT}.{target.name}"))
            case Definition(module, ast.FunctionDef() as function):
                return Closure(module, function)
            case Definition(_, ast.ClassDef()):
                return ClassRef(target)
            case Definition(module, ast.Name(id=name)) if module in self.followed:
                slot = self.module_frame(module).slots.get(name)
                return self.read(slot, node) if slot else UNKNOWN
        return UNKNOWN

    def evaluate_attribute(self, node: ast.Attribute) -> Value:
        return self.attribute(self.evaluate(node.value), node.attr, node)

    def attribute(self, owner: Value, name: str, node: ast.Attribute) -> Value:
        match owner:
            case Either():
                parts = (each for each in owner.options if each is not NONE)
                found = join([self.attribute(each, name, node) for each in parts])
                if node in self.execution.reads.mentions and not are_twins(options(found)):
                    self.execution.reads.mentions[node] = found
                return found
            case Imported(target):
                found = self.from_target(self.project.names.member(target, name), node)
            case Instance():
                found = self._member(owner, name, node)
            case ClassRef():
                found = self.method(owner.cls, name, owner.outer, None, node)
            case Tensor():
                return self._of_tensor(owner, name, node)
            case TfObject():
                return self._of_tf_object(owner, name, node)
            case _:
                is_weight = name in _WEIGHT or name == "weights"
                is_layer = is_weight and "layer" in ast.unparse(node).lower()
                return self._unseen_member(name, is_layer)
        if tensors(found):
            self.trace.values[node].append(owner)
        return found

    def method(
        self, cls: Definition, name: str, outer: Frame | None, on: Value | None, node: ast.AST
    ) -> Value:
        found = self.project.method(cls, name)
        if found is None or not isinstance(found.node, ast.FunctionDef):
            return self._unseen_member(name)
        function = Closure(found.module, found.node, outer)
        kind = method_kind(found.node)
        if kind is MethodKind.CLASS:
            return Partial(function, [ClassRef(cls, outer)])
        if on is None or kind is MethodKind.STATIC:
            return function
        if isinstance(on, Instance) and is_own_property(self.project, found.module, found.node):
            return self._lazy_value(on, name, function, node)
        if kind is MethodKind.PLAIN:
            return Partial(function, [on])
        getter = found.module.namespace(found.node).bindings[name][0]
        if kind is MethodKind.SETTER and isinstance(getter, ast.FunctionDef):
            function = Closure(found.module, getter, outer)
        return self.call(function, Arguments(node, [on]))

    def _lazy_value(self, owner: Instance, name: str, getter: Closure, node: ast.AST) -> Value:
        """Whichever code reads it first builds it, so it must not become a part of that code."""
        events = self.tf_events
        if self.composes:
            self.needs.decide(Decision.LIFTED, getter.node)
        value = self.call(getter, Arguments(node, [owner]))
        if tensors(value) and not self.composes:
            raise self.declined(node, refusals.TANGLED, f"`{name}` is built when it is first read")
        if self.tf_events != events:
            self.set(owner.slots, name, Slot(value, None, frozenset({getter.node})))
        return value

    def _member(self, owner: Instance, name: str, node: ast.Attribute) -> Value:
        if slot := owner.slots.get(name):
            return self.read(slot, node)
        return self.method(owner.cls, name, owner.outer, owner, node) if owner.cls else UNKNOWN

    def _of_tensor(self, tensor: Tensor, name: str, node: ast.Attribute) -> Value:
        outer = self.module.parent(node)
        if name in STATIC or (name == "op" and getattr(outer, "attr", "") in ("name", "type")):
            if self.at_level:
                self.execution.reads.peeks.add(node.value)
            elif isinstance(tensor, StoredTensor):
                self.execution.reads.peeking_builders.update(self.builders())
            return UNKNOWN
        if name in ("output_types", "output_shapes"):
            self.respell(node, "of_elements")
            return UNKNOWN
        if name == "graph":
            return TfObject(Kind.GRAPH)
        if name in _RATES and has([tensor], Trait.OPTIMIZER):
            self.respell(node, "rate")
        return self.part_of(tensor, (Trait.VOID,) if name == "op" else ())

    def _of_tf_object(self, tf_object: TfObject, name: str, node: ast.Attribute) -> Value:
        match tf_object.kind, name:
            case Kind.SESSION, "graph" | "graph_def":
                return TfObject(Kind.GRAPH)
            case Kind.CONFIG, _:
                return tf_object
            case Kind.SESSION | Kind.GRAPH, _:
                raise self.declined(node, refusals.GRAPH_API, f"`{ast.unparse(node)}` has no equal")
            case Kind.VARIABLE, "initializer":
                self.respell(node, "initializer")
                return TfObject(Kind.INITIALIZER, ((self.module, node),))
            case Kind.VARIABLE, "name" if self.composes:
                return TfObject(Kind.NAME)
            case Kind.VARIABLE, _ if name in _OF_GRAPH_VARIABLES:
                raise self.declined(node, refusals.GRAPH_API, f"`{ast.unparse(node)}` has no equal")
            case Kind.OPTIMIZER, _ if name in _RATES:
                self.respell(node, "rate")
            case Kind.VARIABLE, "op":
                self.respell(node, "op")
            case Kind.DATASET | Kind.ITERATOR, "output_types" | "output_shapes":
                self.respell(node, "of_elements")
            case Kind.ITERATOR, "initializer" if has_fed_iterators(self):
                return self.part_of(UNKNOWN, (Trait.ACTS, Trait.VOID))
            case Kind.ITERATOR, "initializer":
                return TfObject(Kind.ACTION, traits=tf_object.traits, execution=tf_object.execution)
            case Kind.LAYER, _:
                self.execution.activities.add(Activity.MAKES_VARIABLES)
                if name in ("updates", "losses", "input", "output", "inputs", "outputs"):
                    return TfObject(Kind.SYMBOL)
                if name == "layers":
                    return bag([tf_object])
                return self._unseen_member(name, is_layer=True)
            case Kind.SYMBOL, _ if name not in STATIC:
                return tf_object
        return UNKNOWN

    def _unseen_member(self, name: str, is_layer: bool = False) -> Value:
        if is_layer and name in _WEIGHT:
            return TfObject(Kind.VARIABLE)
        if _WEIGHTS.fullmatch(name) and (is_layer or name != "weights"):
            return bag([TfObject(Kind.VARIABLE)])
        return self.any_session() if SESSION_NAME.fullmatch(name) else UNKNOWN

    def any_session(self) -> TfObject:
        self.tf_events += 1
        self.session = self.session or TfObject(Kind.SESSION)
        return self.session

    def evaluate_subscript(self, node: ast.Subscript) -> Value:
        container = self.evaluate(node.value)
        is_map = any(isinstance(each, Map) for each in options(container))
        key = evaluate_key(self, node.slice, container) if is_map else self.evaluate(node.slice)
        found = containers.item(self, container, key)
        inner = getattr(container, "inner", container)
        if isinstance(inner, Seq | Map) and not (inner.exact and isinstance(key, Const)):
            self.open_subscripts.add(node)
            self.refuse_effects(new_tensors(found), "it picks among ops that are built together")
        is_single = isinstance(container, Map | Seq) and container.exact and isinstance(key, Const)
        if is_single and node.value in self.execution.reads.mentions:
            del self.execution.reads.mentions[node.value]
            self.execution.reads.mentions |= {node: found} if tensors(found) else {}
        return found

    # Writing

    def store_single(self, target: ast.expr, value: Value, *, in_place: bool = False) -> None:
        if self._keeps_name(target, value):
            name_inputs(value, target)
        if isinstance(target, ast.Name):
            self._store(self.frame_of(target.id).slots, target.id, target, value, in_place)
        elif isinstance(target, ast.Attribute):
            for owner in options(self.evaluate(target.value)):
                if isinstance(owner, Instance):
                    self._store(owner.slots, target.attr, target, value, in_place)
                elif tensors(value) and owner is not NONE:
                    message = f"`{ast.unparse(target)}` belongs to an object that is not in sight"
                    cause = self.declined(target, refusals.ESCAPES, message)
                    if isinstance(owner, Imported) and not _is_flags(owner):
                        raise cause
                    self.doubt(cause)
        elif isinstance(target, ast.Subscript):
            self._store_item(target, value)

    def _keeps_name(self, target: ast.expr, value: Value) -> bool:
        """A factory's own name for the placeholder that it returns says nothing."""
        function = self.frame.node
        if not isinstance(target, ast.Name) or not isinstance(function, ast.FunctionDef):
            return not isinstance(function, ast.expr)
        last = function.body[-1]
        returned = last.value if isinstance(last, ast.Return) else None
        return not (isinstance(value, Placeholder) and getattr(returned, "id", None) == target.id)

    def _store(
        self, slots: Slots, key: str, target: ast.expr, value: Value, in_place: bool
    ) -> None:
        before = slots.get(key)
        slot = self.slot(value, target)
        self.set(slots, key, slot)
        if self.frame is self.execution.frame:

            def write(final: Value) -> None:
                bindings = slots[key].bindings
                self.set(slots, key, Slot(final, slot.execution, bindings))

            written = Store(target, lambda: slots.get(key), write, before, in_place)
            self.execution.writes.stores.setdefault(ast.unparse(target), written)

    def _store_item(self, target: ast.Subscript, value: Value) -> None:
        container = self.evaluate(target.value)
        mention = self.execution.reads.mentions.pop(target.value, None)
        key = evaluate_key(self, target.slice, container)
        if not new_tensors(value):
            self.take_apart(container)
        elif self.at_level and not self.frame.in_atomic and _holds_ops(container):
            self._build_apart(target, value)
        if not new_tensors(value) or not self.at_level:
            containers.put(self, container, key, value)
        elif isinstance(container, Map) and isinstance(key, Const) and not self.frame.in_atomic:
            containers.put(self, container, key, value)
            self.execution.writes.stores[ast.unparse(target)] = Store(
                target,
                lambda: self.slot(containers.item(self, container, key), target),
                lambda final: containers.put(self, container, key, final),
                None,
            )
        else:
            self.execution.reads.mentions |= {target.value: mention} if mention else {}
            containers.put(self, self.own_copy(target.value, container), key, value)

    def _build_apart(self, target: ast.Subscript, value: Value) -> None:
        """A function for the whole list would start the op that this takes the place of."""
        statement = self.execution.statement
        if not any(each.parents or each.traits - {Trait.VOID} for each in tensors(value)):
            self.needs.decide(Decision.EAGER, statement)
        elif isinstance(statement, ast.Assign):
            self.needs.edits.hoists[statement.value] = self.module
        raise self.declined(target, refusals.TANGLED, "this tensor needs a name of its own")

    def delete_item(self, target: ast.Subscript) -> None:
        container = self.evaluate(target.value)
        self.take_apart(container)
        containers.take_out(container, evaluate_key(self, target.slice))

    def take_apart(self, container: Value) -> None:
        """A list or dict that Python changes cannot become one function, so its items must."""
        for stored in (each for each in options(container) if isinstance(each, StoredTensor)):
            whole = getattr(stored.execution.statement, "value", None)
            for part in whole.values if isinstance(whole, ast.Dict) else getattr(whole, "elts", ()):
                if isinstance(part, ast.Call | ast.BinOp | ast.UnaryOp):
                    self.needs.edits.hoists[part] = stored.execution.frame.module
            message = f"`{stored.text}` is changed after one statement has built all that it holds"
            raise self.execution.declined(refusals.TANGLED, message)

    def own_copy(self, node: ast.expr, container: Value) -> Value:
        """A container that gets new tensors is defined anew by the statement at work."""
        self.require_one_name(node, container)
        if isinstance(node, ast.Name | ast.Attribute) and self.at_level:
            inner = self.opened(container)
            if isinstance(inner, Either):
                inner = containers.items_of(self, inner)
            if isinstance(inner, Seq):
                inner = Seq(
                    [*inner.items], inner.exact and self.depth == inner.depth, None, self.depth
                )
            elif isinstance(inner, Map):
                inner = Map([*inner.entries], inner.exact)
            self.store_single(node, inner, in_place=True)
            return inner
        return container

    def require_one_name(self, node: ast.expr, container: Value) -> None:
        """A builder may change what the statement at work has made."""
        is_older = self.at_level or any(type(x) is not Tensor for x in tensors(container))
        if (is_older and is_parameter(self.module, node)) or (
            self.at_level and has_other_name(self.module, node)
        ):
            message = f"`{ast.unparse(node)}` is changed, and may have another name"
            raise self.declined(node, refusals.TANGLED, message)

    def scatter(self, value: Value, source: Items[Value], targets: list[ast.expr]) -> list[Value]:
        self.refuse_effects(new_tensors(*source.items), "it names ops that are built together")
        many = containers.many_inputs(Seq(source.items, source.exact))

        def part(target: ast.expr) -> Value:
            if isinstance(target, ast.Starred):
                return bag(source.items)
            return Placeholder(many.execution) if many and not many.name else join(source.items)

        return [*map(part, targets)]


def _is_flags(owner: Imported) -> bool:
    return owner.target == External(f"{SUPPORT}.lazy_flags")


def _holds_ops(container: Value) -> bool:
    return isinstance(container, Seq) and has(ancestry(tensors(container)), *EFFECTS)
