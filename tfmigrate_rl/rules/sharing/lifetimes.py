"""How often code runs, and whether two instances of a class could share their variables."""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.arguments import bind, defaults, positional
from tfmigrate_rl.analysis.module import Function, Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.tf_api import Role, names_of
from tfmigrate_rl.editing.syntax import end_position, inside
from tfmigrate_rl.rules.sharing.expressions import has_effects, in_loop, instance_name
from tfmigrate_rl.rules.sharing.graphs import runs_once
from tfmigrate_rl.rules.sharing.sites import Kind, Site
from tfmigrate_rl.rules.sharing.survey import Survey

_OWN_STATE = names_of(Role.SESSION, Role.GRAPH_RESET)
_DEEPEST = 12


class Lifetimes:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._project, self._calls = survey, survey.project, survey.calls

    def once(self, module: Module, node: ast.AST) -> bool:
        """Whether it runs once in the process. A library's functions have unseen callers."""
        private = module.function(node) is None or module in self._survey.programs.scripts
        return private and runs_once(self._calls, module, node)

    def once_per_instance(self, module: Module, node: ast.AST, depth: int = 0) -> bool:
        """Whether it is in a constructor, or in a method that only that calls, and once."""
        function = module.function(node)
        if instance_name(module, node) is None or in_loop(module, node) or depth > _DEEPEST:
            return False
        if _is_constructor(function):
            return True
        callers = self._calls.callers.get(function, []) if function else []
        return (
            len(callers) == 1
            and self._is_own_call(callers[0].module, callers[0].node)
            and (self.once_per_instance(callers[0].module, callers[0].node, depth + 1))
        )

    def has_unseen_callers(self, module: Module, node: ast.AST) -> bool:
        """Whether a library's users may run it again, through a public method on the way to it."""
        function = module.function(node)
        if function is None or _is_constructor(function) or module in self._survey.programs.scripts:
            return False
        name = getattr(function, "name", "")
        if not name.startswith("_") or name.endswith("__"):
            return True
        callers = self._calls.callers.get(function, [])
        return any(self.has_unseen_callers(call.module, call.node) for call in callers)

    def is_single(self, module: Module, node: ast.AST) -> bool:
        return self.once(module, node) or self.once_per_instance(module, node)

    def line_of(self, cls: Definition) -> list[Definition]:
        """The class, with its bases and subclasses in the project."""
        bases = [base for base in self._project.lineage(cls) if isinstance(base, Definition)]
        return bases + self._project.subclasses(cls)

    def is_self_contained(self, cls: Definition) -> bool:
        """Whether each instance had its own values, through a session or graph of its own."""
        project = self._project
        return any(
            project.tf_call(home.module, call) in _OWN_STATE
            and instance_name(home.module, call)
            and home.module.method_class(home.module.function(call)) is home.node
            and not isinstance(home.module.parent(call), ast.withitem)
            and self.once_per_instance(home.module, call)
            and not isinstance(home.module.parent(call), ast.BoolOp | ast.IfExp)
            and not isinstance(home.module.parent(home.module.statement(call)), ast.If)
            for home in project.lineage(cls)
            if isinstance(home, Definition)
            for call in home.module.nodes(ast.Call)
        )

    def is_created_by_constructor(self, site: Site, cls: Definition) -> bool:
        """Whether constructing an instance creates this variable under a name fixed in the code.

        TF1 then raised for a second instance in the same graph, so that no two ever shared.
        """
        constructors = (self._project.method(each, "__init__") for each in self.line_of(cls))
        reached = self._calls.leading_to([site.function])
        if not any(each and each.node in reached for each in constructors):
            return False
        holders = [site, *self._survey.around(site)]
        names = [(s.module, n) for s in holders if (n := s.name or s.given("name_or_scope"))]
        conditions = [(s.module, c) for s in holders for c in self.reuse_conditions(s, site)]
        return (
            not self._survey.uses.root_reuses
            and not any(self._varies(*name) for name in names)
            and all(self._starts_off(*condition) for condition in conditions)
        )

    def reuse_conditions(self, holder: Site, site: Site) -> list[ast.expr]:
        """Expressions of which any, if true, makes `holder` reuse when `site` first runs."""
        survey = self._survey
        named = survey.at.get(holder.args.get("name_or_scope", holder.node))
        givers = {holder, named or holder, survey.uses.reenters.get(holder, holder)}
        found = [
            value for s in givers if s.style is not None or s.is_tf1 if (value := s.given("reuse"))
        ]
        if holder.kind is Kind.TEMPLATE or (holder.is_tf1 and "**" in holder.args):
            found.append(ast.Constant(True))
        for switch in (each for s in givers for each in survey.uses.switches.get(s, ())):
            statement, module = switch.statement, switch.module
            if isinstance(statement, ast.Expr) and not self._is_after(module, statement, site):
                branch = module.parent(statement)
                if isinstance(branch, ast.If) and statement in branch.body:
                    found.append(branch.test)
                else:
                    found.append(ast.Constant(True))
        return [each for each in found if not (isinstance(each, ast.Constant) and not each.value)]

    def _is_after(self, module: Module, switch: ast.stmt, site: Site) -> bool:
        """Whether the site has run before the switch is first reached."""
        function = module.function(switch)
        if function is site.module.function(site.node):
            return module is site.module and end_position(switch) > end_position(site.node)
        reached = self._calls.leading_to([site.function])
        return any(
            end_position(call) < end_position(switch)
            for call in module.calls_in(function)
            if any(callee.node in reached for callee in self._calls.callees.get(call, ()))
        )

    def _starts_off(self, module: Module, node: ast.expr, depth: int = 0) -> bool:
        if isinstance(node, ast.Constant):
            return not node.value
        if depth > _DEEPEST:
            return False
        if isinstance(node, ast.IfExp):
            return not self._varies(module, node.test) and any(
                self._starts_off(module, part, depth + 1) for part in (node.body, node.orelse)
            )
        if isinstance(node, ast.Compare):
            return not self._varies(module, node)
        bindings = module.bindings(node) if isinstance(node, ast.Name) else []
        return any(
            value is not None and self._starts_off(home, value, depth + 1)
            for binding in bindings[:1]
            for home, value in self._values(module, binding)
        )

    def _varies(self, module: Module, node: ast.expr, depth: int = 0) -> bool:
        """Whether its value may differ from one instance to the next."""
        if depth > _DEEPEST or has_effects(self._project, module, node):
            return True
        return any(
            value is None or self._varies(home, value, depth + 1)
            for name in inside(node, ast.Name)
            if isinstance(name.ctx, ast.Load)
            for binding in module.bindings(name)
            if not isinstance(binding, ast.alias | ast.FunctionDef)
            for home, value in self._values(module, binding)
        )

    def _values(self, module: Module, binding: ast.AST) -> Iterator[tuple[Module, ast.expr | None]]:
        """What the project gives a variable or parameter. None stands for anything."""
        if not isinstance(binding, ast.arg):
            loop = next(iter(n for n in module.ancestors(binding) if not isinstance(n, ast.Tuple)))
            if isinstance(loop, ast.For | ast.comprehension):
                called = ast.unparse(loop.iter.func) if isinstance(loop.iter, ast.Call) else ""
                counted = called in ("range", "enumerate")
                yield module, ast.Constant(0) if counted else loop.iter
            elif isinstance(loop, ast.withitem) and loop.context_expr in self._survey.at:
                yield module, ast.Constant("scope")
            else:
                yield module, module.assigned(binding)
            return
        function = next(x for x in module.ancestors(binding) if isinstance(x, Function))
        callers = self._calls.callers.get(function, [])
        is_method = module.method_class(function) is not None
        if _is_constructor(function) or not callers or binding.arg == "self":
            yield module, None
            return
        for call in callers:
            if is_method and not self._is_own_call(call.module, call.node):
                yield module, None
            else:
                yield _argument(module, function, binding, call.module, call.node)

    def _is_own_call(self, module: Module, node: ast.expr) -> bool:
        method = node.func if isinstance(node, ast.Call) else node
        receiver = method.value if isinstance(method, ast.Attribute) else None
        return isinstance(receiver, ast.Name) and receiver.id == instance_name(module, node)


def _argument(
    module: Module, function: Function, parameter: ast.arg, caller: Module, call: ast.expr
) -> tuple[Module, ast.expr | None]:
    names = [each.arg for each in positional(function.args) if each.arg not in ("self", "cls")]
    bound = bind(call, names) if isinstance(call, ast.Call) else None
    if bound is None or (parameter.arg not in bound and "**" in bound):
        return module, None
    if parameter.arg in bound:
        return caller, bound[parameter.arg]
    return module, defaults(function.args).get(parameter.arg)


def _is_constructor(function: ast.AST | None) -> bool:
    return getattr(function, "name", None) == "__init__"
