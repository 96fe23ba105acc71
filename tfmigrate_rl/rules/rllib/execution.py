"""Steps through the functions and statements of a model, over `Value`s."""

import ast
import itertools

from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.rules.rllib import catalogue
from tfmigrate_rl.rules.rllib.calling import Caller, Keywords
from tfmigrate_rl.rules.rllib.catalogue import Catalogue
from tfmigrate_rl.rules.rllib.evaluation import TURNS
from tfmigrate_rl.rules.rllib.values import Binding, Frame, Kind, Value, constant, container

MAX_DEPTH = 12
OWN_TABLE = "layer_table"
_CACHES = ("functools.cache", "functools.lru_cache")


class TooManyWays(Exception):
    pass


class Raised(Exception):
    pass


class _Jump(Exception):
    def __init__(self, statement: ast.stmt, value: Value) -> None:
        self.statement, self.value = statement, value


class Executor(Caller):
    def __init__(self, known: Catalogue) -> None:
        super().__init__(known)
        self._model = Value(Kind.SELF, "self")
        self._clock = itertools.count()
        self._depth = 0
        self._cached: dict[tuple[object, ...], Value] = {}

    def _set(self, name: str, value: Value) -> None:
        self.trace.first_set.setdefault(name, next(self._clock))
        self.trace.attributes[name] = value

    def _binding(self, frame: Frame, node: ast.AST, expression: str, value: Value) -> Binding:
        statement = frame.module.statement(node)
        time = next(self._clock)
        return Binding(time, frame.module, statement, expression, value, frame.self_name)

    def enter(self, function: Value, arguments: list[Value], keywords: Keywords) -> Value:
        assert function.source is not None
        module, node = function.source.module, function.source.node
        assert isinstance(node, ast.FunctionDef | ast.Lambda)
        if self._depth == MAX_DEPTH:
            raise TooManyWays
        decorators = (getattr(each, "func", each) for each in getattr(node, "decorator_list", ()))
        names = [self.project.qualified(module, each) for each in decorators]
        helpers = set(map(catalogue.support_name, names))
        given = () if "built_once" in helpers else (*arguments, *keywords.values())
        key = (node, *(value.label for value in given))
        if key in self._cached and ("built_once" in helpers or set(_CACHES) & set(names)):
            return self._cached[key]
        self.trace.entered.add(node)
        if self.phase != "__init__":
            self.trace.forward_functions.add(function.source)
        frame = Frame(module, node, outer=function.closure)
        self._bind_parameters(frame, node.args, arguments, keywords)
        self._depth += 1
        outer_table = self.table
        if "with_own_table" in helpers:
            if OWN_TABLE not in self.trace.attributes:
                self._set(OWN_TABLE, Value(Kind.MODEL, OWN_TABLE))
            self.table = self.trace.attributes[OWN_TABLE]
        try:
            if isinstance(node, ast.Lambda):
                return self.value(frame, node.body)
            self._block(frame, node.body)
            result = constant(None)
        except _Jump as jump:
            result = jump.value
        finally:
            self._depth -= 1
            self.table = outer_table
        self._cached[key] = result
        return result

    def _bind_parameters(
        self, frame: Frame, given: ast.arguments, arguments: list[Value], keywords: Keywords
    ) -> None:
        positional = [*given.posonlyargs, *given.args]
        defaults = dict(zip(positional[::-1], given.defaults[::-1], strict=False))
        defaults |= {p: d for p, d in zip(given.kwonlyargs, given.kw_defaults, strict=True) if d}
        # RLlib may pass anything to the methods that it calls, and so may `**kwargs`.
        uses_defaults = self._depth > 0 and "**" not in keywords
        passed = dict(zip(positional, arguments, strict=False))
        for parameter in (*positional, *given.kwonlyargs, given.kwarg):
            if parameter is not None:
                value = passed.get(parameter) or keywords.get(parameter.arg)
                if value is None and uses_defaults and parameter in defaults:
                    value = self.value(frame.outer or Frame(frame.module), defaults[parameter])
                frame.names[parameter.arg] = value or Value(Kind.OPAQUE, parameter.arg)
        if given.vararg:
            rest = container(arguments[len(positional) :])
            frame.names[given.vararg.arg] = rest if self._depth else Value(Kind.OPAQUE, "args")

    def assign(self, frame: Frame, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name():
                declared = frame.module.namespace(target).declared.get(target.id)
                outer = frame.outer if isinstance(declared, ast.Nonlocal) else None
                (outer or frame).names[target.id] = value
            case ast.Attribute():
                owner = self.value(frame, target.value)
                if owner is self._model:
                    self._set(target.attr, value)
                elif owner.source and (node := _class_variable(owner.source, target.attr)):
                    self.globals[Definition(owner.source.module, node)] = value
            case ast.Tuple() | ast.List():
                exact = value.kind is Kind.CONTAINER and len(value.parts) == len(target.elts)
                for index, inner in enumerate(target.elts):
                    part = value.parts[index] if exact else self.part_of(value, f"[{index}]")
                    self.assign(frame, inner, part)
            case ast.Starred():
                self.assign(frame, target.value, value)
            case ast.Subscript():
                whole, key = self.value(frame, target.value), self.value(frame, target.slice)
                if whole.keys is not None and all(key.label != old.label for old in whole.keys):
                    whole.keys.append(key)
                    whole.parts.append(value)
                elif any(value.leaves()):
                    whole.kind, whole.keys = Kind.UNCERTAIN, None
                    whole.parts.append(value)

    def _block(self, frame: Frame, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._statement(frame, statement)

    def _statement(self, frame: Frame, node: ast.stmt) -> None:
        match node:
            case ast.Expr():
                self.value(frame, node.value)
            case ast.Assign() | ast.AnnAssign() if node.value is not None:
                value = self.value(frame, node.value)
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self.assign(frame, target, value)
                    parts = [target] if isinstance(target, ast.Name | ast.Attribute) else None
                    for name in (n for n in parts or ast.walk(target) if isinstance(n, ast.Name)):
                        if isinstance(name.ctx, ast.Store) and name.id in frame.names:
                            bound = self._binding(frame, node, name.id, frame.names[name.id])
                            self.trace.bindings.append(bound)
            case ast.AugAssign():
                old = self.value(frame, node.target)
                if old.kind is Kind.CONTAINER and isinstance(node.op, ast.Add):
                    old.parts += self.listed(self.value(frame, node.value))
                else:
                    self.assign(frame, node.target, self.combined(old, node.op, frame, node.value))
            case ast.If():
                only_raises = isinstance(node.body[0], ast.Raise)
                taken = not only_raises and self.is_true(frame, node.test)
                self._block(frame, node.body if taken else node.orelse)
            case ast.For() | ast.While():
                self._loop(frame, node)
            case ast.With():
                for item in node.items:
                    entered = self.derived("with", [self.value(frame, item.context_expr)])
                    if item.optional_vars:
                        self.assign(frame, item.optional_vars, entered)
                self._block(frame, node.body)
            case ast.Try():
                ways = [node.body + node.orelse, *(each.body for each in node.handlers)]
                self._block(frame, self._one_of(node, ways) + node.finalbody)
            case ast.Match():
                self._block(frame, self._one_of(node, [case.body for case in node.cases]))
            case ast.FunctionDef():
                source = Definition(frame.module, node)
                frame.names[node.name] = Value(Kind.FUNCTION, source=source, closure=frame)
            case ast.Return():
                raise _Jump(node, self.value(frame, node.value) if node.value else constant(None))
            case ast.Break() | ast.Continue():
                raise _Jump(node, constant(None))
            case ast.Raise() if self.phase == "__init__":
                raise Raised
            case ast.Raise():
                # An abstract `forward`, or no value head: the constructor still counts.
                raise _Jump(node, constant(None))

    def _one_of(self, node: ast.stmt, ways: list[list[ast.stmt]]) -> list[ast.stmt]:
        taken = (way for n, way in enumerate(ways[:-1]) if self.decide(f"{id(node)}:{n}"))
        return next(taken, ways[-1])

    def _loop(self, frame: Frame, node: ast.For | ast.While) -> None:
        if isinstance(node, ast.For):
            elements = self.elements(self.value(frame, node.iter))
        else:
            elements = [constant(None)] * TURNS
        for element in elements:
            if isinstance(node, ast.For):
                self.assign(frame, node.target, element)
            try:
                self._block(frame, node.body)
            except _Jump as jump:
                if isinstance(jump.statement, ast.Break):
                    return
                if not isinstance(jump.statement, ast.Continue):
                    raise
        self._block(frame, node.orelse)


def _class_variable(cls: Definition, name: str) -> ast.AST | None:
    return catalogue.member(cls, name) if isinstance(cls.node, ast.ClassDef) else None
