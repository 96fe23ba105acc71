"""Steps through the functions and statements of a model, over `Value`s."""

import ast
import itertools
from dataclasses import replace

from tfmigrate_rl.analysis.arguments import defaults
from tfmigrate_rl.analysis.evaluation.containers import Items
from tfmigrate_rl.analysis.module import Function, Module
from tfmigrate_rl.rules.rllib import catalogue
from tfmigrate_rl.rules.rllib.calling import Caller
from tfmigrate_rl.rules.rllib.catalogue import Catalogue
from tfmigrate_rl.rules.rllib.evaluation import TURNS, class_variable
from tfmigrate_rl.rules.rllib.values import (
    Arguments,
    Binding,
    Frame,
    Kind,
    Value,
    constant,
)

MAX_DEPTH = 12
OWN_TABLE = "layer_table"
_CACHES = ("functools.cache", "functools.lru_cache")


class TooManyWays(Exception):
    pass


class Raised(Exception):
    pass


class Executor(Caller):
    def __init__(self, known: Catalogue, module: Module) -> None:
        super().__init__(known, module)
        self._model = Value(Kind.SELF, "self")
        self._clock = itertools.count()
        self._depth = 0
        self._jump: ast.Break | ast.Continue | None = None
        """What has ended the pass of the innermost loop."""
        self._cached: dict[tuple[object, ...], Value] = {}

    def _set(self, name: str, value: Value) -> None:
        self.trace.first_set.setdefault(name, next(self._clock))
        self.trace.attributes[name] = value

    def _binding(self, node: ast.AST, expression: str, value: Value) -> Binding:
        time, statement = next(self._clock), self.module.statement(node)
        return Binding(time, self.module, statement, expression, value, self.frame.self_name)

    def enter(self, function: Value, given: Arguments) -> Value:
        assert function.source is not None
        module, node = function.source.module, function.source.node
        assert isinstance(node, ast.FunctionDef | ast.Lambda)
        if self._depth == MAX_DEPTH:
            raise TooManyWays
        decorators = (getattr(each, "func", each) for each in getattr(node, "decorator_list", ()))
        names = [self.project.qualified(module, each) for each in decorators]
        helpers = set(map(catalogue.support_name, names))
        key = (node, *(value.label for value in given.all if "built_once" not in helpers))
        if key in self._cached and ("built_once" in helpers or set(_CACHES) & set(names)):
            return self._cached[key]
        self.trace.entered.add(node)
        if self.phase != "__init__":
            self.trace.forward_functions.add(function.source)
        frame = self._frame(module, node, function.closure, given)
        self._depth += 1
        outer_table = self.table
        if "with_own_table" in helpers:
            if OWN_TABLE not in self.trace.attributes:
                self._set(OWN_TABLE, Value(Kind.MODEL, OWN_TABLE))
            self.table = self.trace.attributes[OWN_TABLE]
        with self.inside(frame):
            results = self.run_body(node)
        self._depth -= 1
        self.table = outer_table
        self._cached[key] = results[0] if results else constant(None)
        return self._cached[key]

    def _frame(
        self, module: Module, node: Function, outer: Frame | None, given: Arguments
    ) -> Frame:
        if not self._depth:  # RLlib may pass anything to the methods that it calls
            given = replace(given, rest=Value(Kind.OPAQUE), is_open=True)

        def omitted(parameter: ast.arg) -> Value:
            default = defaults(node.args).get(parameter.arg)
            if default is None or given.rest or given.is_open:
                return self.part_of(given.rest or Value(Kind.OPAQUE), parameter.arg)
            with self.inside(outer or self.module_frame(module)):
                return self.evaluate(default)

        values = self.parameters(node, given, omitted)
        return Frame(module, node, outer, {each.arg: value for each, value in values.items()})

    def keyword_dict(self, parameter: ast.arg, named: dict[str, Value], *, exact: bool) -> Value:
        return Value(Kind.OPAQUE, parameter.arg)

    def assign(self, target: ast.expr, value: Value) -> None:
        self.store(target, value)
        for name in ast.walk(target):
            is_set = isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)
            if is_set and (held := self.frame.slots.get(text := ast.unparse(name))):
                self.trace.bindings.append(self._binding(target, text, held))

    def scatter(self, value: Value, source: Items[Value], targets: list[ast.expr]) -> list[Value]:
        return [self.part_of(value, f"[{index}]") for index in range(len(targets))]

    def store_single(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name():
                self.frame_of(target.id).slots[target.id] = value
            case ast.Attribute():
                owner = self.evaluate(target.value)
                if owner is self._model:
                    self._set(target.attr, value)
                elif variable := class_variable(owner.source, target.attr):
                    self.globals[variable] = value
            case ast.Subscript():
                whole, key = self.evaluate(target.value), self.evaluate(target.slice)
                if whole.keys is not None and all(key.label != old.label for old in whole.keys):
                    whole.keys.append(key)
                    whole.parts.append(value)
                elif any(value.leaves()):
                    whole.kind, whole.keys = Kind.UNCERTAIN, None
                    whole.parts.append(value)

    def augment(self, node: ast.AugAssign, old: Value, added: Value) -> None:
        if old.kind is Kind.CONTAINER and isinstance(node.op, ast.Add):
            old.parts += self.listed(added)
        else:
            self.store(node.target, self.operate(old, added, node.op))

    def execute_if(self, node: ast.If) -> bool:
        only_raises = isinstance(node.body[0], ast.Raise)
        return self.block(node.body if not only_raises and self.is_true(node.test) else node.orelse)

    def execute_loop(self, node: ast.For | ast.While) -> bool:
        if isinstance(node, ast.For):
            elements = self.elements(self.evaluate(node.iter))
        else:
            elements = [constant(None)] * TURNS
        for element in elements:
            if isinstance(node, ast.For):
                self.store(node.target, element)
            if not self.block(node.body):
                jump, self._jump = self._jump, None
                if not isinstance(jump, ast.Continue):
                    return isinstance(jump, ast.Break)
        return self.block(node.orelse)

    def execute_with(self, node: ast.With) -> bool:
        for item in node.items:
            entered = self.derived("with", [self.evaluate(item.context_expr)])
            if item.optional_vars:
                self.store(item.optional_vars, entered)
        return self.block(node.body)

    def execute_try(self, node: ast.Try) -> bool:
        ways = [node.body + node.orelse, *(each.body for each in node.handlers)]
        return self.block(self._one_of(node, ways) + node.finalbody)

    def execute_other(self, node: ast.stmt) -> bool:
        match node:
            case ast.Match():
                return self.block(self._one_of(node, [case.body for case in node.cases]))
            case ast.FunctionDef():
                self.frame.slots[node.name] = self.closure(node)
            case ast.Break() | ast.Continue():
                self._jump = node
            case ast.Raise() if self.phase == "__init__":
                raise Raised
        # A later `raise` is an abstract `forward`, or no value head: the constructor still counts.
        return not isinstance(node, ast.Break | ast.Continue | ast.Raise)

    def _one_of(self, node: ast.stmt, ways: list[list[ast.stmt]]) -> list[ast.stmt]:
        taken = (way for n, way in enumerate(ways[:-1]) if self.decide(f"{id(node)}:{n}"))
        return next(taken, ways[-1])
