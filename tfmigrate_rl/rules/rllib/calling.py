"""What the calls in a model do to its weights."""

import ast
import itertools
from abc import abstractmethod

from tfmigrate_rl.analysis.evaluation.containers import VIEWS, view
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition, Target
from tfmigrate_rl.analysis.project import tf_name
from tfmigrate_rl.rules.rllib import catalogue
from tfmigrate_rl.rules.rllib.catalogue import Catalogue
from tfmigrate_rl.rules.rllib.evaluation import Expressions
from tfmigrate_rl.rules.rllib.values import (
    LISTS,
    OWNERS,
    Arguments,
    Kind,
    Value,
    constant,
    container,
)

MAX_KNOWN_TURNS = 8
_INPUT_SHAPES = frozenset({"input_shape", "batch_input_shape", "input_dim"})


class Caller(Expressions):
    def __init__(self, known: Catalogue, module: Module) -> None:
        super().__init__(known, module)
        self.phase = "__init__"
        self.table = Value(Kind.UNCERTAIN, "the project's table of layers")
        self._table_uses: set[ast.Call] = set()
        self._serial = itertools.count()

    @abstractmethod
    def enter(self, function: Value, given: Arguments) -> Value: ...

    @abstractmethod
    def call_on_model(self, node: ast.Call, given: Arguments) -> Value | None:
        """The result, if this is a call of the model or of one of its own or inherited methods."""

    def keywords_of(self, value: Value) -> tuple[dict[str, Value], bool]:
        return {"**": value}, False  # under a name that no parameter has, for what it may hold

    def evaluate_call(self, node: ast.Call) -> Value:
        module, passed = self.module, self.arguments(node)
        given = passed.all
        if result := self.call_on_model(node, passed):
            return result
        target = self.project.resolve(module, node.func)
        dotted = self.project.dotted(target)
        here = Definition(module, node)
        if catalogue.is_collection_reader(self.project, module, node):
            return Value(Kind.COLLECTION, source=here)
        if kind := self.catalogue.made_by(target):
            return self._make(kind, target, here, passed)
        if catalogue.makes_tf1_variables(tf_name(dotted)):
            return self._apply(
                self._make(Kind.LAYER, target, here, Arguments(node, named=passed.named)), given
            )
        if (helper := catalogue.support_name(dotted)) is not None:
            return self._support(helper, node, given)
        if result := self._builtin(dotted, passed):
            return result
        if isinstance(node.func, ast.Attribute) and target is None:
            callee = self.evaluate(node.func)
            owner = self.last.get(node.func.value)
            if owner and owner.kind is not Kind.SELF and callee.kind is not Kind.FUNCTION:
                return self._method(owner, node.func.attr, callee, given)
        else:
            callee = self.evaluate(node.func)
        if callee.kind is Kind.FUNCTION and self._is_worth_entering(callee, given):
            return self.enter(callee, passed)
        if callee.kind in OWNERS or callee.kind in (Kind.UNCERTAIN, Kind.HOLDER):
            return self._apply(callee, given)
        return self._unknown(callee, given, dotted)

    def build(self, value: Value) -> None:
        for part in value.within():
            if not part.built:
                part.built = True
                self._record(part)

    def _record(self, made: Value) -> None:
        built = self.trace.built
        inside = set(made.within()[1:])
        built[:] = [each for each in built if each not in inside]
        if not any(made in each.within() for each in built):
            built.append(made)
        if self.phase != "__init__":
            self.trace.late[made] = self.phase

    def _make(
        self, kind: Kind, target: Target | None, call: Definition, passed: Arguments
    ) -> Value:
        given, keywords = passed.all, passed.named
        name = tf_name(self.project.dotted(target)) or ""
        made = Value(kind, f"made{next(self._serial)}", source=call)
        if kind is Kind.PLAIN and (name.endswith("InputLayer") or _INPUT_SHAPES & keywords.keys()):
            made.label = "input"
        if kind not in OWNERS:
            return made
        is_named = "name" in keywords and keywords["name"].constant is not None
        instance = keywords["name"].label if is_named else made.label
        # The layers that it wraps, or that its outputs were computed with.
        inside = _layers_in if kind is Kind.MODEL else Value.leaves
        made.parts = [
            part for value in given for part in inside(value) if kind is not Kind.VARIABLE
        ]
        is_own = catalogue.support_name(self.project.dotted(target)) is None
        if isinstance(target, Definition) and is_own and kind is not Kind.NESTED:
            made.variable_names = self.catalogue.variable_names(target, instance)
            made.built = self.catalogue.builds_itself(target)
        elif kind is Kind.LAYER:
            made.variable_names = (instance,)
            made.built = name.startswith("keras.metrics.")
            made.label = "input" if _INPUT_SHAPES & keywords.keys() else made.label
        elif name.endswith("Sequential"):
            made.built = False
            layers = [
                each for value in given if value.kind is Kind.CONTAINER for each in value.parts
            ]
            if layers and _gives_shape(layers[0]):
                self.build(made)
            return made
        if made.built:
            self._record(made)
        return made

    def _support(self, helper: str, node: ast.Call, given: list[Value]) -> Value:
        if (kind := catalogue.from_table(helper)) is None:
            return self._unknown(Value(Kind.PLAIN, helper), given, "tensorflow")
        if node not in self._table_uses:
            self._table_uses.add(node)
            self._record(self.table)
        return Value(kind, f"made{next(self._serial)}")

    def _apply(self, layer: Value, inputs: list[Value]) -> Value:
        self.build(layer)
        upstream = self.derived("", inputs).parts
        return Value(Kind.TENSOR, f"made{next(self._serial)}", [*upstream, layer])

    def _method(self, owner: Value, name: str, callee: Value, given: list[Value]) -> Value:
        if callee.kind is Kind.WEIGHTS:
            return Value(Kind.UNCERTAIN, parts=[owner]) if given else callee
        if owner.kind is Kind.CONTAINER:
            return self._change(owner, name, given) or self.part_of(owner, f".{name}()")
        if owner.kind is Kind.WEIGHTS and name in ("append", "extend", "insert", "remove", "pop"):
            owner.kind = Kind.UNCERTAIN
        if owner.kind is Kind.MODEL and name == "add" and given:
            first = not owner.parts
            owner.parts += _layers_in(given[0])
            if owner.built or (first and _gives_shape(given[0])):
                self.build(owner)
            return constant(None)
        if name in ("get_layer", "layer") and owner.kind is not Kind.PLAIN:
            return Value(Kind.UNCERTAIN, callee.label, [owner])
        if owner.kind in OWNERS or owner.kind is Kind.UNCERTAIN:
            if name in ("build", "call", "apply", "forward", "predict", "__call__"):
                return self._apply(owner, given)
            if name.startswith(("_", "get_", "value_function", "summary")) or not callee.parts:
                return Value(Kind.TENSOR, callee.label, [owner])
            # One of its layers, or a method that is not known.
            return self._apply(callee, given)
        return self._unknown(callee, given, None)

    def _change(self, whole: Value, name: str, arguments: list[Value]) -> Value | None:
        """Apply a method of a list or dict."""
        keys = whole.keys
        match name, arguments:
            case "append", [item]:
                whole.parts.append(item)
            case "extend", [items]:
                whole.parts += self.listed(items)
            case _, [] if name in VIEWS and keys is not None:
                return container(view(name, zip(keys, whole.parts, strict=True), container))
            case "get" | "copy" | "index" | "count", _:
                return None
            case _:
                if any(any(value.leaves()) for value in (whole, *arguments)):
                    whole.kind, whole.keys = Kind.UNCERTAIN, None
                    whole.parts += arguments
                return None
        return constant(None)

    def _builtin(self, name: str | None, given: Arguments) -> Value | None:
        if given.rest or given.is_open:
            return None
        arguments, keywords = given.args, given.named
        match name, arguments:
            case "list" | "tuple", []:
                return container([])
            case "list" | "tuple", [items] if items.kind in LISTS:
                return container(self.listed(items))
            case "dict" | "collections.OrderedDict", []:
                return container(list(keywords.values()), list(map(constant, keywords)))
            case "sum", [lists, Value(kind=Kind.CONTAINER) as start]:
                parts = [part for each in self.elements(lists) for part in self.listed(each)]
                return container(start.parts + parts)
            case "len", [Value(kind=Kind.CONTAINER) as items]:
                return Value(Kind.OPAQUE, f"len({items.label})", [items])
            case "range", [Value(constant=int(count))] if count <= MAX_KNOWN_TURNS:
                return container(list(map(constant, range(count))))
            case "range", [Value(kind=Kind.OPAQUE, parts=[items])]:
                return container(list(map(constant, range(len(items.parts)))))
            case "enumerate", [items] if not keywords:
                pairs = enumerate(self.elements(items))
                return container([container([constant(index), item]) for index, item in pairs])
            case "zip", _:
                rows = zip(*map(self.elements, arguments), strict=False)
                return container([container(list(row)) for row in rows])
        return None

    def _is_worth_entering(self, function: Value, given: list[Value]) -> bool:
        if function.closure is not None or function.source is None:
            return True
        carries = any(value.kind is Kind.SELF or any(value.leaves()) for value in given)
        return carries or self.catalogue.makes_weights(function.source)

    def _unknown(self, callee: Value, given: list[Value], dotted: str | None) -> Value:
        label = f"{callee.label}({', '.join(value.label for value in given)})"
        result = self.derived(label, given)
        held = [leaf for value in given for leaf in value.leaves()]
        if tf_name(dotted) is not None:
            # `dynamic_rnn(cell, ...)` and the like call the layers that they are given.
            for layer in held:
                self.build(layer)
            return Value(Kind.TENSOR, result.label, [*result.parts, *held])
        if held and dotted not in ("len", "print", "isinstance", "str", "repr"):
            return Value(Kind.UNCERTAIN, result.label, held)
        if callee.kind is Kind.OPAQUE and given:
            self.trace.called.add(callee)
        return result


def _layers_in(value: Value) -> list[Value]:
    held = (item.parts if item.kind is Kind.TENSOR else item.leaves() for item in value.flat())
    return [layer for layers in held for layer in layers]


def _gives_shape(first: Value) -> bool:
    """Whether a Sequential that starts with this is built at once."""
    return first.kind is Kind.TENSOR or first.label == "input"
