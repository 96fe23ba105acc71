"""Which of the project's functions a call may run. It errs on the side of too many."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from tfmigrate_rl.analysis.arguments import all_arguments, positional
from tfmigrate_rl.analysis.callables import Callables, Unknown
from tfmigrate_rl.analysis.module import Function, Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.programs import Programs, is_test
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import Role, entry
from tfmigrate_rl.analysis.transitive import reachable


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


_Shape = tuple[int, frozenset[str | None]]
"""What a call surely passes: so many arguments by position, and these by keyword."""


class CallGraph:
    def __init__(self, project: Project, programs: Programs, wanted: Iterable[ast.AST]) -> None:
        """A call that cannot be resolved is linked only to what may lead to a `wanted` function."""
        self._project, self._programs = project, programs
        self.callables = Callables(project, programs)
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
            for is_public, candidates in ((False, self.callables.escaping), (True, never_called))
            for each in candidates
            if self._may_build(each.module)
            for bodies in [self.callables.bodies(each)]
            if not leading.isdisjoint(body.node for body in bodies)
        ]
        self._link_unknown(unknown)

    def passed_functions(
        self, module: Module, node: ast.expr, known_only: bool = False
    ) -> list[Definition]:
        """The functions that an argument may hold."""
        values = self.callables.held_by(module, node)
        found = self.callables.bodies(*values)
        if not known_only and any(isinstance(value, Unknown) for value in values):
            found += self.callables.bodies(*self.callables.escaping)
        return [each for each in found if self._programs.can_meet(module, each.module)]

    def leading_to(self, functions: Iterable[ast.AST]) -> set[ast.AST]:
        """These functions and all that may call them, however indirectly."""
        return set(reachable(functions, lambda f: (x.caller for x in self.callers.get(f, ()))))

    def _whole_programs(self) -> set[ast.AST]:
        """Functions that surely open a session, as `main` and `learn` do. They are no callbacks."""
        openers: list[ast.AST] = [
            function
            for module in self._project
            for call in module.nodes(ast.Call)
            if entry(self._project.tf_call(module, call)).role is Role.SESSION
            and (function := module.function(call))
        ]
        found = reachable(openers, self._sure_callers)
        # An object may fetch a session and then build its network under its caller's scope.
        return {each for each in found if getattr(each, "name", "") != "__init__"}

    def _sure_callers(self, function: ast.AST) -> Iterator[ast.AST]:
        sure = (call for call in self.callers.get(function, ()) if call.certain)
        return (call.caller for call in sure if call.caller is not call.module.tree)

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
            values = self.callables.held_by(module, call.func)
            targets = self.callables.bodies(*values)
            self._link(module, call, targets, len(values) == len(targets) == 1)
            unknown = [value for value in values if isinstance(value, Unknown)]
            if unknown:
                from_outside = any(value.from_outside for value in unknown)
                yield module, call, from_outside
                if from_outside:
                    self.callbacks.add(call)
            elif not values and not self.callables.passes_on(module, call):
                # A library calls what it is given: `map`, `tf.cond`, a layer's activation.
                for argument in all_arguments(call):
                    if isinstance(argument, ast.Name | ast.Attribute | ast.Lambda | ast.Call):
                        held = self.callables.held_by(module, argument)
                        known = (each for each in held if isinstance(each, Definition))
                        self._link(module, call, self.callables.bodies(*known), False)
        for attribute in module.nodes(ast.Attribute):
            if attribute.attr in self.callables.properties:
                self._link(module, attribute, self.callables.properties[attribute.attr], False)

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

    def _top_level_functions(self) -> Iterator[Definition]:
        for module in self._project:
            for node in module.tree.body:
                if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
                    yield Definition(module, node)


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
    names = [each.arg for each in positional(accepted)]
    # Too few arguments may be made up for by `functools.partial`, but not too many.
    known = {*names, *(each.arg for each in accepted.kwonlyargs)}
    return (bool(accepted.vararg) or count <= len(names)) and (
        bool(accepted.kwarg) or keywords <= known
    )


def _position(definition: Definition) -> tuple[object, ...]:
    node = definition.node
    return definition.module.path.parts, getattr(node, "lineno", 0), getattr(node, "col_offset", 0)
