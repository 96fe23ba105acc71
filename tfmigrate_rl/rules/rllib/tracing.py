"""Follows every way through a model's constructor and forward pass, without running anything.

Where a branch depends on what only run time knows, the model is traced again for each answer.
"""

import ast
import contextlib
from collections.abc import Iterator
from dataclasses import replace

from tfmigrate_rl.analysis.arguments import all_arguments
from tfmigrate_rl.analysis.evaluation.methods import MethodKind, after_own_class, method_kind
from tfmigrate_rl.analysis.names import Definition, External, Target, is_class
from tfmigrate_rl.rules.rllib import catalogue
from tfmigrate_rl.rules.rllib.catalogue import REGISTER, Catalogue, member
from tfmigrate_rl.rules.rllib.execution import Executor, Raised, TooManyWays
from tfmigrate_rl.rules.rllib.values import (
    Arguments,
    Kind,
    Registration,
    Trace,
    Value,
    constant,
    container,
)

MAX_TRACES = 4096
BUILD_HELPER = "build_layers"
_Bases = list[Target | None]


def traces(known: Catalogue, cls: Definition, uncollected: set[str]) -> list[Trace]:
    """One trace for each way through the class that does not raise.

    `uncollected` names the attributes whose layers a registered TF1 collection leaves out.
    """
    found = []
    waiting: list[list[bool]] = [[]]
    for _ in range(MAX_TRACES):
        given = waiting.pop()
        tracer = _Tracer(known, cls, uncollected, given)
        with contextlib.suppress(Raised):
            found.append(tracer.run())
        answers = list(tracer.answers.values())
        waiting += [[*answers[:index], False] for index in range(len(given), len(answers))]
        if not waiting:
            return found
    raise TooManyWays


class _Tracer(Executor):
    def __init__(
        self, known: Catalogue, cls: Definition, uncollected: set[str], given: list[bool]
    ) -> None:
        super().__init__(known, cls.module)
        self._uncollected = uncollected
        self.answers: dict[str, bool] = {}
        self._given = given
        self._bases = catalogue.linearized(self.project, cls)
        self._classes = list(filter(is_class, self._bases))
        self._unset: dict[str, Value] = {}

    def run(self) -> Trace:
        self._invoke("__init__", self._bases)
        self._pass()
        # A second pass must find all its weights made.
        first, self.trace.late = self.trace.late, {}
        registrations = list(self.trace.registrations)
        self._pass()
        self.trace.remade = [made.source for made in self.trace.late if made.source]
        self.trace.registers_in_every_pass = len(self.trace.registrations) > len(registrations)
        self.trace.late, self.trace.registrations = first, registrations
        return self.trace

    def _pass(self) -> None:
        for method in ("forward", "value_function"):
            self.phase = method
            self._invoke(method, self._bases)

    def decide(self, question: str) -> bool:
        if question not in self.answers:
            index = len(self.answers)
            self.answers[question] = self._given[index] if index < len(self._given) else True
        return self.answers[question]

    def own_attribute(self, name: str) -> Value:
        if name in self.trace.attributes:
            return self.trace.attributes[name]
        for cls in self._classes:
            if node := member(cls, name):
                value = self.named(Definition(cls.module, node), f"self.{name}")
                if method_kind(node) is MethodKind.PROPERTY:
                    return self.enter(value, Arguments(node, [self._model]))
                start = cls.module.assigned(node)
                is_state = isinstance(start, ast.Constant) and _is_stored(cls, name)
                return self.evaluate(start) if start and is_state else value
        return self._unset.setdefault(name, Value(Kind.OPAQUE, f"self.{name}"))

    def call_on_model(self, node: ast.Call, given: Arguments) -> Value | None:
        on_model, others = given.args[:1] == [self._model], given.args[1:]
        match node.func:
            case ast.Name("getattr" | "setattr" | "hasattr" as how) if on_model and others:
                return self._reflect(how, *others)
            case ast.Name(name) if self.local(name) is self._model:
                return self._invoke("forward", self._bases, given)
            case ast.Name(name) if name.startswith(BUILD_HELPER) and on_model:
                return self._invoke("forward", self._bases)
            case ast.Attribute(ast.Call(ast.Name("super")), name):
                later = after_own_class(self.module, node, self._bases)
                return self._inherited(node, name, later, given)
            case ast.Attribute(ast.Name(receiver), name) if self.local(receiver) is self._model:
                if name == REGISTER:
                    return self._register(node, given.all)
                if name not in self.trace.attributes and self._method_of(name, self._bases):
                    return self._invoke(name, self._bases, given)
            case ast.Attribute(receiver, name) if on_model:
                base = self.project.resolve(self.module, receiver)
                if base is not None and base in self._bases:
                    later = self._bases[self._bases.index(base) :]
                    return self._inherited(node, name, later, replace(given, args=others))
        return None

    def _reflect(self, how: str, key: Value, *rest: Value) -> Value:
        name = key.constant if isinstance(key.constant, str) else key.label
        if how == "setattr" and rest:
            self._set(name, rest[0])
            if name != key.constant:
                self.trace.computed_names.add(name)
        known = name in self.trace.attributes
        if how == "hasattr":
            in_class = any(member(cls, name) for cls in self._classes)
            return constant(known or in_class or name == REGISTER)
        if not known and name != key.constant and self.trace.computed_names:
            computed = [self.trace.attributes[each] for each in sorted(self.trace.computed_names)]
            return self.part_of(container(computed), name)
        return rest[0] if rest and not known else self.own_attribute(name)

    def _inherited(self, node: ast.Call, name: str, bases: _Bases, given: Arguments) -> Value:
        if name == REGISTER:
            return self._register(node, given.all)
        result = self._invoke(name, bases, given)
        if name == "__init__":
            self.trace.base_calls.append(self._binding(node, "", result))
        return result

    def _method_of(self, name: str, bases: _Bases) -> Target | None:
        """The project's method of that name, or the RLlib class that is first to have one."""
        for base in bases:
            if isinstance(base, External) and catalogue.is_rllib(base.dotted):
                if name in ("__init__", "forward", "value_function"):
                    return base
            elif is_class(base) and isinstance(node := member(base, name), ast.FunctionDef):
                return Definition(base.module, node)
        return None

    def _invoke(self, name: str, bases: _Bases, given: Arguments | None = None) -> Value:
        method = self._method_of(name, bases)
        if isinstance(method, Definition):
            given = given or Arguments(method.node)
            if method_kind(method.node) is not MethodKind.STATIC:
                given = replace(given, args=[self._model, *given.args])
            return self.enter(Value(Kind.FUNCTION, source=method), given)
        if isinstance(method, External) and name == "__init__":
            last = method.dotted.rpartition(".")[2]
            for attribute in catalogue.BUILT_IN_ATTRIBUTES.get(last, ()):
                self._set(attribute, Value(Kind.MODEL, f"self.{attribute}"))
                self.trace.inherited.add(attribute)
                self.trace.registrations.append(Registration(None, [self.own_attribute(attribute)]))
        elif name == "forward":
            return self._invoke("forward_rnn", self._bases)
        return Value(Kind.TENSOR, name)

    def _register(self, node: ast.Call, given: list[Value]) -> Value:
        argument = container(given)
        entries: list[Value] = []
        for leaf in argument.leaves():
            entries += self._collected() if leaf.kind is Kind.COLLECTION else [leaf]
        pieces = argument.within()
        if any(piece.kind in (Kind.OPAQUE, Kind.TENSOR) for piece in argument.flat()):
            entries.append(Value(Kind.UNCERTAIN))
        mentioned = tuple(
            self._binding(node, ast.unparse(part), self.last[part])
            for part in _outer_parts(node)
            if part in self.last and self.last[part].kind is not Kind.WEIGHTS
        )
        registration = Registration(
            Definition(self.module, node),
            entries,
            self.frame.self_name,
            mentioned,
            unbuilt=any(not entry.built for entry in entries),
            trainable_only=any(piece.trainable_only for piece in pieces),
            from_collection=any(piece.kind is Kind.COLLECTION for piece in pieces),
        )
        self.trace.registrations.append(registration)
        self.trace.entered.add(node)
        return constant(None)

    def _collected(self) -> list[Value]:
        left_out = [self.trace.attributes.get(name) for name in self._uncollected]
        return [value for value in self.trace.built if value not in left_out]


def _outer_parts(call: ast.Call) -> Iterator[ast.expr]:
    """The names, attributes and plain calls in the arguments that mean the same before the call."""
    queue: list[ast.AST] = [*all_arguments(call)]
    for node in queue:
        if isinstance(node, ast.Name | ast.Attribute | ast.Call):
            yield node
        if isinstance(node, ast.ListComp | ast.GeneratorExp):
            queue.append(node.generators[0].iter)
        else:
            queue += ast.iter_child_nodes(node)


def _is_stored(cls: Definition, name: str) -> bool:
    return any(
        isinstance(node, ast.Attribute) and node.attr == name and isinstance(node.ctx, ast.Store)
        for node in ast.walk(cls.node)
    )
