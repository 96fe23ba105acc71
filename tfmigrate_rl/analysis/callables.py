"""Which functions, classes and instances an expression may hold. It errs towards too many."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from tfmigrate_rl.analysis.module import Function, Module
from tfmigrate_rl.analysis.names import Definition, External
from tfmigrate_rl.analysis.programs import Programs
from tfmigrate_rl.analysis.project import Project

_ACTIVATION = re.compile(r"(^|_)(act|activ\w*|nonlin\w*|non_lin\w*)(_|$)", re.IGNORECASE)
_PASSES_FUNCTION_ON = ("functools.partial", "functools.wraps", "staticmethod", "classmethod")
_LOOKS_UP = ("getattr", "next", "eval", "get", "pop")
_CALLED_BY_BASE = ("__call__", "call", "build", "forward")
_PLAIN_DECORATORS = ("staticmethod", "classmethod", "property", "override", "abstractmethod")


@dataclass(frozen=True)
class _Instance:
    cls: Definition


@dataclass(frozen=True)
class Unknown:
    from_outside: bool
    """A parameter, through which the project's users may pass any of its public functions."""


_Value = Definition | _Instance | Unknown


class Callables:
    def __init__(self, project: Project, programs: Programs) -> None:
        self._project, self._programs = project, programs
        self._values: dict[ast.AST, frozenset[_Value]] = {}
        self._open: set[ast.AST] = set()
        self._stores: dict[object, tuple[set[_Value], list[tuple[Module, ast.expr]]]] = {}
        self._bodies = cache(self._find_bodies)

    def held_by(self, module: Module, node: ast.expr) -> frozenset[_Value]:
        if node not in self._values:
            self._values[node] = frozenset()  # a cycle adds nothing
            self._open.add(node)
            self._values[node] = frozenset(self._find(module, node))
            self._open.remove(node)
        return self._values[node]

    def bodies(self, *values: _Value) -> list[Definition]:
        """The function bodies that calling these runs."""
        return [body for value in values for body in self._bodies(value)]

    @cached_property
    def escaping(self) -> dict[Definition, None]:
        """Functions and classes that are stored or passed on, so that any call may reach them."""
        project, found = self._project, dict[Definition, None]()
        for module in project:
            found |= dict.fromkeys(Definition(module, node) for node in module.nodes(ast.Lambda))
            for function in module.nodes(ast.FunctionDef):
                if any(self._decorators(function)):
                    found[Definition(module, function)] = None
            for node in module.nodes(ast.Name) + module.nodes(ast.Attribute):
                if isinstance(node.ctx, ast.Load) and _is_passed_on(module, node):
                    found |= dict.fromkeys(self._named(module, node))
        return found

    @cached_property
    def properties(self) -> dict[str, list[Definition]]:
        return {
            name: properties
            for name, methods in self._methods.items()
            if (properties := [each for each in methods if each.node in self._property_nodes])
        }

    def passes_on(self, module: Module, call: ast.Call) -> bool:
        target = self._project.resolve(module, call.func)
        name = target.dotted if isinstance(target, External) else ""
        return name in _PASSES_FUNCTION_ON or name.endswith(
            (".make_template", "tensorflow.function")
        )

    def _find_bodies(self, value: _Value) -> list[Definition]:
        project = self._project
        if isinstance(value, Unknown):
            return []
        if isinstance(value, _Instance):
            return [m for name in _CALLED_BY_BASE if (m := project.method(value.cls, name))]
        if isinstance(value.node, ast.ClassDef):
            return [method] if (method := project.method(value, "__init__")) else []
        wrappers = [
            Definition(decorator.module, inner)
            for node in self._decorators(value.node)
            if isinstance(decorator := project.resolve(value.module, node), Definition)
            for inner in ast.walk(decorator.node)
            if isinstance(inner, Function) and inner is not decorator.node
        ]
        return [value, *wrappers]

    def _decorators(self, function: ast.AST) -> Iterator[ast.expr]:
        for decorator in getattr(function, "decorator_list", ()):
            node = decorator.func if isinstance(decorator, ast.Call) else decorator
            if not ast.unparse(node).endswith(_PLAIN_DECORATORS):
                yield node

    def _find(self, module: Module, node: ast.expr) -> Iterator[_Value]:
        match node:
            case ast.Lambda():
                yield Definition(module, node)
            case ast.IfExp():
                yield from self.held_by(module, node.body) | self.held_by(module, node.orelse)
            case ast.BoolOp():
                for value in node.values:
                    yield from self.held_by(module, value)
            case ast.Subscript():
                yield Unknown(from_outside=False)
            case ast.Call():
                yield from self._result(module, node)
            case ast.Name() | ast.Attribute():
                target = self._project.resolve(module, node)
                if isinstance(target, Definition):
                    yield from self._bound(target.module, target.node)
                elif target is None and isinstance(node, ast.Name):
                    for binding in module.bindings(node):
                        yield from self._bound(module, binding)
                elif target is None and isinstance(node, ast.Attribute):
                    yield from self._attribute(module, node)

    def _bound(self, module: Module, binding: ast.AST) -> Iterator[_Value]:
        if isinstance(binding, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield Definition(module, binding)
        elif isinstance(binding, ast.arg):
            if cls := self._own_class(module, binding):
                yield cls if binding.arg == "cls" else _Instance(cls)
            else:
                yield Unknown(from_outside=not _ACTIVATION.search(binding.arg))
        elif value := module.assigned(binding):
            yield from self.held_by(module, value)
        elif not isinstance(binding, ast.alias):
            yield Unknown(from_outside=False)

    def _attribute(self, module: Module, node: ast.Attribute) -> Iterator[_Value]:
        yield from (m for m in self._named(module, node) if m.node not in self._property_nodes)
        if node.attr in self._attribute_values:
            yield from self._stored(module, node.attr)

    def _stored(self, module: Module, attribute: str) -> set[_Value]:
        """All that an attribute of this name is given, in the files that `module` can meet."""
        scripts, can_meet = self._programs.scripts, self._programs.meeting(module)
        # All files but scripts meet one another, so they share that part of the answer.
        key = attribute, module if module in scripts else None
        known, rest = self._stores.get(key) or (set(), self._attribute_values[attribute])
        found, unsettled = set(known), []
        shared = set(known) if rest else known
        for home, value in rest:
            values = self.held_by(home, value) if can_meet(home) else frozenset()
            found |= values
            if value in self._open or (home in scripts and module not in scripts):
                unsettled.append((home, value))
            else:
                shared |= values
        self._stores[key] = shared, unsettled
        return found

    def _named(self, module: Module, node: ast.Name | ast.Attribute) -> list[Definition]:
        """The functions, methods or classes that a name or attribute spells directly."""
        project = self._project
        target = project.resolve(module, node)
        if isinstance(target, Definition):
            return [] if isinstance(target.node, ast.Name) else [target]
        if target is not None:
            return []
        if isinstance(node, ast.Name):
            bound = module.bindings(node)
            return [Definition(module, b) for b in bound if isinstance(b, ast.FunctionDef)]
        methods = self._methods.get(node.attr, [])
        if not methods:
            return []
        receiver = node.value
        if isinstance(receiver, ast.Call) and project.qualified(module, receiver.func) == "super":
            outer = next((n for n in module.ancestors(node) if isinstance(n, ast.ClassDef)), None)
            classes = project.lineage(Definition(module, outer))[1:] if outer else []
        else:
            values = self.held_by(module, receiver)
            if not values or any(isinstance(value, Unknown) for value in values):
                return [] if node.attr == "__init__" else methods
            classes = [value for value in values if isinstance(value, Definition)]
            for value in values:
                if isinstance(value, _Instance):
                    classes += [value.cls, *project.subclasses(value.cls)]
        found = (project.method(c, node.attr) for c in classes if isinstance(c, Definition))
        return [method for method in found if method]

    def _result(self, module: Module, call: ast.Call) -> Iterator[_Value]:
        if self.passes_on(module, call):
            for argument in call.args[:2]:
                yield from self.held_by(module, argument)
            return
        callees = self.held_by(module, call.func)
        if not callees and getattr(call.func, "attr", getattr(call.func, "id", "")) in _LOOKS_UP:
            yield Unknown(from_outside=False)
        for callee in callees:
            if not isinstance(callee, Definition):
                yield Unknown(from_outside=False)
            elif isinstance(callee.node, ast.ClassDef):
                yield _Instance(callee)
            else:
                for value in self._returned.get(callee.node, ()):
                    yield from self.held_by(callee.module, value)

    def _own_class(self, module: Module, parameter: ast.arg) -> Definition | None:
        arguments = module.parent(parameter)
        cls = module.method_class(module.parent(arguments)) if arguments else None
        return Definition(module, cls) if cls and parameter.arg in ("self", "cls") else None

    @cached_property
    def _methods(self) -> dict[str, list[Definition]]:
        found = defaultdict(list)
        for module in self._project:
            for node in module.nodes(ast.FunctionDef):
                if module.method_class(node):
                    found[node.name].append(Definition(module, node))
        return found

    @cached_property
    def _property_nodes(self) -> set[ast.AST]:
        plain = (x for m in self._project for x in m.nodes(ast.FunctionDef) if _is_property(x))
        waiting = (x for m in self._project for x in m.nodes(ast.AsyncFunctionDef))
        return {*plain, *filter(_is_property, waiting)}

    @cached_property
    def _attribute_values(self) -> dict[str, list[tuple[Module, ast.expr]]]:
        found = defaultdict(list)
        for module in self._project:
            for node in module.nodes(ast.Attribute):
                if isinstance(node.ctx, ast.Store) and (value := module.assigned(node)):
                    found[node.attr].append((module, value))
            for cls in module.nodes(ast.ClassDef):
                for name, bindings in module.namespace_of(cls).bindings.items():
                    found[name] += [(module, v) for b in bindings if (v := module.assigned(b))]
        return found

    @cached_property
    def _returned(self) -> dict[ast.AST | None, list[ast.expr]]:
        found: dict[ast.AST | None, list[ast.expr]] = defaultdict(list)
        for module in self._project:
            for node in module.nodes(ast.Return):
                if node.value is not None:
                    found[module.function(node)].append(node.value)
            for function in module.nodes(ast.Lambda):
                found[function].append(function.body)
        return found


def _is_passed_on(module: Module, node: ast.expr) -> bool:
    parent = module.parent(node)
    if isinstance(parent, ast.Call):
        inspects = isinstance(parent.func, ast.Name) and parent.func.id in ("super", "isinstance")
        return parent.func is not node and not inspects
    return not isinstance(parent, ast.Attribute | ast.ClassDef | ast.FunctionDef | ast.Compare)


def _is_property(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    decorators = map(ast.unparse, function.decorator_list)
    return len(function.args.args) == 1 and any(re.search("property|scope", x) for x in decorators)
