"""Which of the project's functions a call may run. It errs on the side of too many."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from tfmigrate_rl.analysis.module import Function, Module
from tfmigrate_rl.analysis.names import Definition, External
from tfmigrate_rl.analysis.programs import Programs, is_test
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import Role, entry

_ACTIVATION = re.compile(r"(^|_)(act|activ\w*|nonlin\w*|non_lin\w*)(_|$)", re.IGNORECASE)
_PASSES_FUNCTION_ON = ("functools.partial", "functools.wraps", "staticmethod", "classmethod")
_LOOKS_UP = ("getattr", "next", "eval", "get", "pop")
_CALLED_BY_BASE = ("__call__", "call", "build", "forward")
_PLAIN_DECORATORS = ("staticmethod", "classmethod", "property", "override", "abstractmethod")


@dataclass(frozen=True)
class Call:
    module: Module
    node: ast.expr
    """A call, or the read of a property."""
    certain: bool
    """Whether it is known to be a call of this very function."""

    @cached_property
    def caller(self) -> ast.AST:
        return self.module.function(self.node) or self.module.tree


@dataclass(frozen=True)
class _Instance:
    cls: Definition


@dataclass(frozen=True)
class _Unknown:
    from_outside: bool
    """A parameter, through which the project's users may pass any of its public functions."""


_Value = Definition | _Instance | _Unknown
_Shape = tuple[int, frozenset[str | None]]
"""What a call surely passes: so many arguments by position, and these by keyword."""


class CallGraph:
    def __init__(self, project: Project, programs: Programs, wanted: Iterable[ast.AST]) -> None:
        """A call that cannot be resolved is linked only to what may lead to a `wanted` function."""
        self._project, self._programs = project, programs
        self._values: dict[ast.AST, frozenset[_Value]] = {}
        self._open: set[ast.AST] = set()
        self._stores: dict[object, tuple[set[_Value], list[tuple[Module, ast.expr]]]] = {}
        self._bodies: dict[_Value, list[Definition]] = {}
        self._builders: dict[Module, bool] = {}
        self.callers: dict[ast.AST, list[Call]] = defaultdict(list)
        self.callees: dict[ast.AST, list[Definition]] = {}
        self.callbacks: set[ast.Call] = set()
        """Calls of a parameter, which may be a function from outside the project."""
        unknown = [call for module in project for call in self._link_known(module)]
        never_called = [f for f in self._top_level_functions() if f.node not in self.callers]
        leading = self.leading_to(wanted) - self._whole_programs()
        self._candidates = [
            (each, bodies, is_public)
            for is_public, candidates in ((False, self.escaping), (True, never_called))
            for each in candidates
            if self._may_build(each.module)
            for bodies in [self._runs(each)]
            if not leading.isdisjoint(body.node for body in bodies)
        ]
        self._link_unknown(unknown)

    def passed_functions(
        self, module: Module, node: ast.expr, known_only: bool = False
    ) -> list[Definition]:
        """The functions that an argument may hold."""
        values = self._of(module, node)
        found = [f for value in values for f in self._runs(value)]
        if not known_only and any(isinstance(value, _Unknown) for value in values):
            found += [f for each in self.escaping for f in self._runs(each)]
        return [each for each in found if self._programs.can_meet(module, each.module)]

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

    def leading_to(self, functions: Iterable[ast.AST]) -> set[ast.AST]:
        """These functions and all that may call them, however indirectly."""
        found = set(functions)
        queue = list(found)
        for function in queue:
            for call in self.callers.get(function, ()):
                caller = call.caller
                if caller not in found:
                    found.add(caller)
                    queue.append(caller)
        return found

    def _whole_programs(self) -> set[ast.AST]:
        """Functions that surely open a session, as `main` and `learn` do. They are no callbacks."""
        found: list[ast.AST] = [
            function
            for module in self._project
            for call in module.nodes(ast.Call)
            if entry(self._project.tf_call(module, call)).role is Role.SESSION
            and (function := module.function(call))
        ]
        for known in found:
            sure = (call for call in self.callers.get(known, ()) if call.certain)
            outer = dict.fromkeys(call.module.function(call.node) for call in sure)
            found += [each for each in outer if each is not None and each not in found]
        # An object may fetch a session and then build its network under its caller's scope.
        return {each for each in found if getattr(each, "name", "") != "__init__"}

    def _may_build(self, module: Module) -> bool:
        if module not in self._builders:
            uses = self._project.tf_references
            self._builders[module] = bool(uses(module)) or any(
                map(uses, self._programs.imported(module))
            )
        return self._builders[module]

    def _link_unknown(self, calls: list[tuple[Module, ast.Call, bool]]) -> None:
        """Thousands of calls have a few dozen shapes, so the candidates are sifted by shape."""
        tests = {each.module for each, _, _ in self._candidates if is_test(each.module)}
        by_shape: dict[tuple[object, ...], list[Definition]] = {}
        by_module: dict[tuple[object, ...], list[Definition]] = {}
        for module, call, from_outside in calls:
            shape = _shape(call)
            key = (shape, from_outside, module if module in tests else None)
            if key not in by_shape:
                fitting = {
                    body
                    for each, bodies, is_public in self._candidates
                    if (from_outside or not is_public)
                    and (each.module is module or each.module not in tests)
                    and _fits(shape, each)
                    for body in bodies
                }
                by_shape[key] = sorted(fitting, key=_position)
            if (key, module) not in by_module:
                by_module[key, module] = self._meeting(module, by_shape[key])
            self._record(Call(module, call, False), by_module[key, module])

    def _link_known(self, module: Module) -> Iterator[tuple[Module, ast.Call, bool]]:
        for call in module.nodes(ast.Call):
            values = self._of(module, call.func)
            targets = [f for value in values for f in self._runs(value)]
            self._link(module, call, targets, len(values) == len(targets) == 1)
            unknown = [value for value in values if isinstance(value, _Unknown)]
            if unknown:
                from_outside = any(value.from_outside for value in unknown)
                yield module, call, from_outside
                if from_outside:
                    self.callbacks.add(call)
            elif not values and not self._passes_on(module, call):
                # A library calls what it is given: `map`, `tf.cond`, a layer's activation.
                for argument in (*call.args, *(keyword.value for keyword in call.keywords)):
                    if isinstance(argument, ast.Name | ast.Attribute | ast.Lambda | ast.Call):
                        known = [v for v in self._of(module, argument) if isinstance(v, Definition)]
                        self._link(module, call, [f for v in known for f in self._runs(v)], False)
        for attribute in module.nodes(ast.Attribute):
            if attribute.attr in self._properties:
                self._link(module, attribute, self._properties[attribute.attr], False)

    def _link(self, module: Module, at: ast.expr, targets: list[Definition], sure: bool) -> None:
        if targets:
            ordered = sorted(set(targets), key=_position) if targets[1:] else targets
            self._record(Call(module, at, sure), self._meeting(module, ordered))

    def _meeting(self, module: Module, targets: list[Definition]) -> list[Definition]:
        can_meet = self._programs.meeting(module)
        return [target for target in targets if can_meet(target.module)]

    def _record(self, call: Call, targets: list[Definition]) -> None:
        if targets:
            self.callees.setdefault(call.node, []).extend(targets)
            for target in targets:
                self.callers[target.node].append(call)

    def _runs(self, value: _Value) -> list[Definition]:
        """The function bodies that calling `value` runs."""
        bodies = self._bodies.get(value)
        if bodies is None:
            bodies = self._bodies[value] = self._find_bodies(value)
        return bodies

    def _find_bodies(self, value: _Value) -> list[Definition]:
        project = self._project
        if isinstance(value, _Unknown):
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

    def _of(self, module: Module, node: ast.expr) -> frozenset[_Value]:
        if node not in self._values:
            self._values[node] = frozenset()  # a cycle adds nothing
            self._open.add(node)
            self._values[node] = frozenset(self._find(module, node))
            self._open.remove(node)
        return self._values[node]

    def _find(self, module: Module, node: ast.expr) -> Iterator[_Value]:
        match node:
            case ast.Lambda():
                yield Definition(module, node)
            case ast.IfExp():
                yield from self._of(module, node.body) | self._of(module, node.orelse)
            case ast.BoolOp():
                for value in node.values:
                    yield from self._of(module, value)
            case ast.Subscript():
                yield _Unknown(from_outside=False)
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
                yield _Unknown(from_outside=not _ACTIVATION.search(binding.arg))
        elif value := module.assigned(binding):
            yield from self._of(module, value)
        elif not isinstance(binding, ast.alias):
            yield _Unknown(from_outside=False)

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
            values = self._of(home, value) if can_meet(home) else frozenset()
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
            values = self._of(module, receiver)
            if not values or any(isinstance(value, _Unknown) for value in values):
                return [] if node.attr == "__init__" else methods
            classes = [v.cls if isinstance(v, _Instance) else v for v in values]  # type: ignore[misc]
            for value in values:
                if isinstance(value, _Instance):
                    classes += project.subclasses(value.cls)
        found = (project.method(c, node.attr) for c in classes if isinstance(c, Definition))
        return [method for method in found if method]

    def _result(self, module: Module, call: ast.Call) -> Iterator[_Value]:
        if self._passes_on(module, call):
            for argument in call.args[:2]:
                yield from self._of(module, argument)
            return
        callees = self._of(module, call.func)
        if not callees and getattr(call.func, "attr", getattr(call.func, "id", "")) in _LOOKS_UP:
            yield _Unknown(from_outside=False)
        for callee in callees:
            if not isinstance(callee, Definition):
                yield _Unknown(from_outside=False)
            elif isinstance(callee.node, ast.ClassDef):
                yield _Instance(callee)
            else:
                for value in self._returned.get(callee.node, ()):
                    yield from self._of(callee.module, value)

    def _passes_on(self, module: Module, call: ast.Call) -> bool:
        target = self._project.resolve(module, call.func)
        name = target.dotted if isinstance(target, External) else ""
        return name in _PASSES_FUNCTION_ON or name.endswith(
            (".make_template", "tensorflow.function")
        )

    def _own_class(self, module: Module, parameter: ast.arg) -> Definition | None:
        arguments = module.parent(parameter)
        cls = module.method_class(module.parent(arguments)) if arguments else None
        return Definition(module, cls) if cls and parameter.arg in ("self", "cls") else None

    def _top_level_functions(self) -> Iterator[Definition]:
        for module in self._project:
            for node in module.tree.body:
                if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
                    yield Definition(module, node)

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
        kinds = ast.FunctionDef, ast.AsyncFunctionDef
        functions = (node for m in self._project for kind in kinds for node in m.nodes(kind))
        return set(filter(_is_property, functions))

    @cached_property
    def _properties(self) -> dict[str, list[Definition]]:
        return {
            name: properties
            for name, methods in self._methods.items()
            if (properties := [each for each in methods if each.node in self._property_nodes])
        }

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


def _shape(call: ast.Call) -> _Shape:
    keywords = frozenset(keyword.arg for keyword in call.keywords)
    if None in keywords or any(isinstance(each, ast.Starred) for each in call.args):
        return 0, frozenset()
    return len(call.args), keywords


def _fits(shape: _Shape, target: Definition) -> bool:
    if not isinstance(target.node, Function):
        return True
    count, keywords = shape
    accepted = target.node.args
    names = [each.arg for each in (*accepted.posonlyargs, *accepted.args)]
    # Too few arguments may be made up for by `functools.partial`, but not too many.
    known = {*names, *(each.arg for each in accepted.kwonlyargs)}
    return (bool(accepted.vararg) or count <= len(names)) and (
        bool(accepted.kwarg) or keywords <= known
    )


def _is_passed_on(module: Module, node: ast.expr) -> bool:
    parent = module.parent(node)
    if isinstance(parent, ast.Call):
        inspects = isinstance(parent.func, ast.Name) and parent.func.id in ("super", "isinstance")
        return parent.func is not node and not inspects
    return not isinstance(parent, ast.Attribute | ast.ClassDef | ast.FunctionDef | ast.Compare)


def _is_property(function: ast.AST) -> bool:
    decorators = getattr(function, "decorator_list", ())
    return any(re.search("property|scope", ast.unparse(node)) for node in decorators) and (
        len(function.args.args) == 1  # type: ignore[attr-defined]
    )


def _position(definition: Definition) -> tuple[object, ...]:
    node = definition.node
    return definition.module.path.parts, getattr(node, "lineno", 0), getattr(node, "col_offset", 0)
