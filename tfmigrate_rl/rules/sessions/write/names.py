"""Name the functions, and find the expression by which each caller reaches one."""

import ast
import copy
from collections import Counter, defaultdict

from tfmigrate_rl.analysis.programs import looks_like_script
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions.description import Access, Function, Program, Route, Scope
from tfmigrate_rl.rules.sessions.flow.traits import Activity
from tfmigrate_rl.rules.sessions.naming import base_name, identifiers_in, unique


class Names:
    def __init__(self, step: Step, program: Program) -> None:
        self._step, self._program = step, program
        self.of: dict[Function, str] = {}
        self.handles: dict[ast.AST, str] = {}
        """The reads of a tensor's variable that now mean a function of another name."""
        self.exports: dict[Function, dict[str, None]] = defaultdict(dict)
        """The attributes and other places in which each function is kept."""
        self.attachments: dict[Function, dict[str, None]] = defaultdict(dict)
        """The statements below each function that make one an attribute of another."""
        self._sources = Counter(x for readers in program.uses.values() for x in readers)
        self._attributes: dict[ast.AST, set[str]] = {}
        self._added: dict[ast.AST, set[str]] = defaultdict(set)
        for scope, functions in program.functions.items():
            taken = _identifiers(scope) | step.imported_names(scope.module)
            for function in sorted(functions, key=lambda each: not each.owner):
                self._name(function, taken)

    def _name(self, function: Function, taken: set[str]) -> None:
        scope, owner, name = function.scope, function.owner, _wanted(function)
        target = owner.node if owner else None
        bindings = scope.module.bindings(target) if isinstance(target, ast.Name) else ()
        if len(bindings) != 1 or name != getattr(target, "id", None):
            if isinstance(scope.node, ast.Module) and self._step.is_starred(scope.module, name):
                taken.add(name)
            name = unique(name, taken if owner else taken | self._members(scope))
        self.of[function] = name
        taken.add(name)
        if not owner:
            for key in scope.owners:
                self._added[key].add(name)
        elif isinstance(target, ast.Name) and not self._is_exported(scope, target):
            self.handles |= dict.fromkeys(self._program.uses.get(target, ()), name)
        elif owner.text != name:
            self.exports[function][owner.text] = None

    def _members(self, scope: Scope) -> set[str]:
        key = scope.module.tree
        if key not in self._attributes:
            self._attributes[key] = {each.attr for each in scope.module.nodes(ast.Attribute)}
        return self._attributes[key].union(*(self._added[each] for each in scope.owners))

    def _is_exported(self, scope: Scope, target: ast.Name) -> bool:
        module, readers = scope.module, self._program.uses.get(target, ())
        space = module.namespace(target)
        return (
            target.id in space.declared
            or not isinstance(target.ctx, ast.Store)
            or (space is module.globals and not looks_like_script(module))
            or any(self._sources[x] > 1 or module.parent(x) is None for x in readers)
        )

    def handle(self, node: ast.AST, path: str = "") -> str:
        renamed = copy.deepcopy(node)
        for old, new in zip(ast.walk(node), ast.walk(renamed), strict=True):
            if isinstance(new, ast.Name):
                new.id = self.handles.get(old, new.id)
        is_atom = isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
        return (ast.unparse(renamed) if is_atom else f"({ast.unparse(renamed)})") + path

    def reach(self, route: Route) -> str:
        """The expression for the function. It is then put wherever that looks for it."""
        function, name = route.function, self.of[route.function]
        if route.access is Access.OWNER:
            return self.handle(route.node, route.path)
        if route.access is Access.MEMBER:
            assert isinstance(route.node, ast.Attribute)
            if function.scope.receiver:
                self.exports[function][f"{function.scope.receiver}.{name}"] = None
            return f"{ast.unparse(route.node.value)}.{name}"
        if route.carrier:
            later = max(route.carrier, function, key=self._program.functions[function.scope].index)
            self.attachments[later][f"{self.of[route.carrier]}.{name} = {name}"] = None
            return f"{self.handle(route.node, route.path)}.{name}"
        return name


def _wanted(function: Function) -> str:
    if owner := function.owner:
        name = base_name(owner.node)
        return name if owner.acts else f"compute_{name}"
    is_asked, defined = function.fetches is not None, function.place.defined
    refs = function.fetches or function.outputs or defined
    ops = [ref for ref in refs if ref.acts] or [x for x in defined if x.acts and not is_asked]
    names = [*dict.fromkeys(ref.name for ref in ops or refs)][:4]
    if not names:
        builds = "make_variables" if function.place.has(Activity.MAKES_VARIABLES) else "never_run"
        return "summarize" if function.place.has(Activity.LEAVES_SUMMARIES) else builds
    name = f"{'run' if ops else 'compute'}_{('_and_' if len(names) == 2 else '_').join(names)}"
    if is_asked and (fed := [ref.name for ref in function.params if not ref.is_placeholder]):
        return f"{name}_given_{min(fed)}"
    others = [ref.name for ref in refs if not ref.acts]
    return f"{name}_with_{others[0]}" if is_asked and len(ops) == 1 and others else name


def _identifiers(scope: Scope) -> set[str]:
    if isinstance(scope.node, ast.Module):
        return set(scope.module.identifiers)
    return identifiers_in([*ast.walk(scope.node)][1:])
