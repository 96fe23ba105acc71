"""Finds the code that served only the statements which are being removed."""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.rules.rllib import catalogue

_PURE_CALLS = catalogue.WEIGHT_LISTS | {
    *("list", "tuple", "sum", "len", "range", "zip", "enumerate", "hasattr", "getattr"),
    *("isinstance", "values", "items", "keys", "get", "format", "get_variable_scope"),
}


def is_pure(project: Project, module: Module, node: ast.AST, but: frozenset[str]) -> bool:
    """Whether evaluating `node` changes nothing, apart from the expressions in `but`."""
    if isinstance(node, ast.Call):
        if catalogue.is_collection_reader(project, module, node) or ast.unparse(node) in but:
            return True
        if ast.unparse(node.func).rpartition(".")[2] not in _PURE_CALLS:
            return False
    if isinstance(node, ast.NamedExpr):
        return False
    return all(is_pure(project, module, child, but) for child in ast.iter_child_nodes(node))


class Tidier:
    """Grows `removed` by emptied loops, branches and methods, and by unread locals and flags."""

    def __init__(self, project: Project, removed: dict[ast.stmt, Module], needed: set[str]) -> None:
        self._project = project
        self.removed = dict(removed)
        self._needed = needed
        """Names that the new code reads."""

    def run(self) -> dict[ast.stmt, Module]:
        """The outermost statements to remove."""
        count = -1
        while count != len(self.removed):
            count = len(self.removed)
            for statement, module in list(self.removed.items()):
                self.removed |= self._emptied(module, module.parent(statement))
                self.removed |= self._unread_locals(module, statement)
        return {
            statement: module
            for statement, module in self.removed.items()
            if not any(outer in self.removed for outer in module.ancestors(statement))
        }

    def _is_gone(self, module: Module, node: ast.AST) -> bool:
        return any(each in self.removed for each in (node, *module.ancestors(node)))

    def _is_pure(self, module: Module, node: ast.AST) -> bool:
        return is_pure(self._project, module, node, frozenset())

    def _emptied(self, module: Module, owner: ast.AST | None) -> dict[ast.stmt, Module]:
        if not isinstance(owner, ast.If | ast.For | ast.FunctionDef) or owner in self.removed:
            return {}
        block = [*owner.body, *getattr(owner, "orelse", ())]
        left = [statement for statement in block if statement not in self.removed]
        if isinstance(owner, ast.FunctionDef):
            is_empty = len(left) == (ast.get_docstring(owner) is not None)
            return self._unneeded_method(module, owner) if is_empty else {}
        if isinstance(owner, ast.For):
            names = [node for node in ast.walk(owner.target) if isinstance(node, ast.Name)]
            leaks = any(self._is_read_outside(module, name, owner) for name in names)
            return {} if left or leaks or not self._is_pure(module, owner.iter) else {owner: module}
        # An `elif` cannot be deleted as a statement.
        is_elif = module.text.split("\n")[owner.lineno - 1].lstrip().startswith("elif")
        if is_elif or not self._is_pure(module, owner.test):
            return {}
        return self._with_flag(module, owner, left) if left else {owner: module}

    def _is_read_outside(self, module: Module, name: ast.Name, loop: ast.For) -> bool:
        def is_rebound(use: ast.Name) -> bool:
            loops = (each for each in module.ancestors(use) if isinstance(each, ast.For))
            return any(name.id in _names(each.target) for each in loops)

        uses = module.uses(module.namespace(name), name.id)
        return any(use.lineno > loop.lineno and not is_rebound(use) for use in uses)

    def _with_flag(
        self, module: Module, guard: ast.If, left: list[ast.stmt]
    ) -> dict[ast.stmt, Module]:
        """`if not self.done: ...; self.done = True`, and all other settings of that flag."""
        match left:
            case [ast.Assign([ast.Attribute(attr=flag)], ast.Constant())]:
                pass
            case _:
                return {}
        if flag not in ast.unparse(guard.test):
            return {}
        found: dict[ast.stmt, Module] = {guard: module}
        family = self._family(module, guard)
        for other, node in self._mentions(flag):
            outer = list(other.ancestors(node))
            cls = next((each for each in outer if isinstance(each, ast.ClassDef)), None)
            is_own = isinstance(node, ast.Name) or ast.unparse(node).startswith("self.")
            if guard in outer or self._is_gone(other, node) or (is_own and cls not in family):
                continue
            statement = other.statement(node)
            match statement:
                case ast.Assign([target], ast.Constant()) if target is node:
                    found[statement] = other
                case _:
                    return {}
        return found if all(map(self._project.editable, found.values())) else {}

    def _unneeded_method(self, module: Module, method: ast.FunctionDef) -> dict[ast.stmt, Module]:
        names = [each.name for home in self._project for each in home.nodes(ast.FunctionDef)]
        is_only_one = names.count(method.name) == 1
        if not (is_only_one and module.method_class(method)) or method.name.startswith("__"):
            return {}
        found: dict[ast.stmt, Module] = {method: module}
        family = self._family(module, method)
        for other, node in self._mentions(method.name):
            statement = other.statement(node)
            if not family.intersection(other.ancestors(node)):
                return {}
            match statement:
                case ast.Expr(ast.Call(function, [], [])) if function is node:
                    found[statement] = other
                case _:
                    return {}
        return found if all(map(self._project.editable, found.values())) else {}

    def _family(self, module: Module, node: ast.AST) -> set[ast.AST]:
        """The classes whose instances may run `node`, and their bases."""
        project, around = self._project, set(module.ancestors(node))
        lineages = (
            {base.node for base in catalogue.own_classes(project, cls)} for cls in project.classes()
        )
        return set().union(*(lineage for lineage in lineages if lineage & around))

    def _mentions(self, name: str) -> Iterator[tuple[Module, ast.AST]]:
        """Where `name` is used as an attribute, by a dot, a string or a class body."""
        for module in self._project:
            if name in module.text:
                yield from ((module, n) for n in module.nodes(ast.Attribute) if n.attr == name)
                yield from ((module, n) for n in module.nodes(ast.Constant) if n.value == name)
                for node in module.nodes(ast.Name):
                    if node.id == name and isinstance(module.namespace(node).node, ast.ClassDef):
                        yield module, node

    def _unread_locals(self, module: Module, statement: ast.stmt) -> dict[ast.stmt, Module]:
        function = module.function(statement)
        found: dict[ast.stmt, Module] = {}
        if function is None:
            return found
        space = module.namespace_of(function)
        for name in (_names(statement) & space.bindings.keys()) - self._needed:
            mentions = [*space.bindings[name], *module.uses(space, name)]
            left = {module.statement(node) for node in mentions if not self._is_gone(module, node)}
            if all(self._only_fills(module, each, name) for each in left):
                found |= dict.fromkeys(left, module)
        return found

    def _only_fills(self, module: Module, statement: ast.stmt, name: str) -> bool:
        match statement:
            case ast.Assign([ast.Name(target)], value) | ast.AugAssign(ast.Name(target), _, value):
                return target == name and self._is_pure(module, value)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(target), "append" | "extend"), [value])):
                bindings = module.namespace(statement).bindings.get(name, [])
                # A list that came from elsewhere is still seen there.
                is_own = all(
                    isinstance(
                        module.assigned(each), ast.List | ast.ListComp | ast.BinOp | ast.Call
                    )
                    for each in bindings[:1]
                )
                return target == name and is_own and self._is_pure(module, value)
        return False


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
