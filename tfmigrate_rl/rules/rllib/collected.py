"""Which of a model's layers a registered TF1 collection held.

This reads the code as the user wrote it, since earlier rules have removed its scopes.
"""

import ast
import re
from collections.abc import Iterator

from tfmigrate_rl.analysis.arguments import argument, bind
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rllib import catalogue
from tfmigrate_rl.rules.rllib.refusals import UNKNOWN_COLLECTION
from tfmigrate_rl.rules.rllib.values import OWNERS

POLICY_SCOPE = "default_policy/"
VARIABLE_KEYS = frozenset({"trainable_variables", "global_variables", "variables"})


def readers(project: Project, module: Module, root: ast.AST) -> Iterator[ast.Call]:
    """The readers of collections in the arguments of `register_variables`."""
    for node in ast.walk(root) if module.mentions(catalogue.REGISTER) else ():
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == catalogue.REGISTER:
            for inner in ast.walk(node):
                if isinstance(inner, ast.Call) and catalogue.is_collection_reader(
                    project, module, inner
                ):
                    yield inner


def uncollected(original: Project, cls: Definition) -> set[str]:
    """The attributes of `cls` that are called outside the scopes that it registers."""
    module = original.modules[cls.module.path]
    same = [Definition(module, x) for x in module.nodes(ast.ClassDef) if x.name == cls.name]
    return set().union(*(_Scopes(original, each).uncollected() for each in same))


class _Scopes:
    def __init__(self, project: Project, cls: Definition) -> None:
        self._project, self._cls = project, cls
        self._known = catalogue.Catalogue(project)
        self._paths: dict[ast.AST, str] = {}
        self._makers: list[tuple[Definition, str]] = []

    def uncollected(self) -> set[str]:
        project = self._project
        found = [
            (owner.module, call)
            for owner in catalogue.own_classes(project, self._cls)
            for call in readers(project, owner.module, owner.node)
        ]
        in_constructor = [m.function_name(call) == "__init__" for m, call in found]
        roots = ["__init__"] * any(in_constructor)
        roots += ["forward", "forward_rnn"] * (not all(in_constructor))
        for root in roots:
            if method := project.method(self._cls, root):
                self._walk(method.module, method.node, "", (method.node,))
        patterns = [self._pattern(module, call) for module, call in found]
        left_out = set()
        for maker, path in self._makers:
            if any(re.match(p, path) or re.match(p, POLICY_SCOPE + path) for p in patterns):
                continue
            attribute = _own_attribute(maker.node)
            if attribute is None:
                cause = f"line {getattr(maker.node, 'lineno', 1)} makes weights outside its scope"
                raise Declined(*found[0], UNKNOWN_COLLECTION, cause)
            left_out.add(attribute)
        return left_out

    def _walk(self, module: Module, node: ast.AST, path: str, stack: tuple[ast.AST, ...]) -> None:
        project = self._project
        for item in node.items if isinstance(node, ast.With) else ():
            if project.tf_call(module, item.context_expr) == "variable_scope":
                path += _name_given(item.context_expr, 0, "name_or_scope") + "/"
                self._paths[item.optional_vars or item] = path
        if isinstance(node, ast.Call):
            self._paths[node] = path
            target = project.resolve(module, node.func)
            attribute = _own_attribute(node)
            callee = project.method(self._cls, attribute) if attribute else target
            if isinstance(callee, Definition) and isinstance(callee.node, ast.FunctionDef):
                if callee.node not in stack:
                    self._walk(callee.module, callee.node, path, (*stack, callee.node))
            elif (
                attribute not in (None, catalogue.REGISTER)
                or catalogue.makes_tf1_variables(project.tf_call(module, node))
                or self._known.made_by(target) in OWNERS
            ) and project.tf_call(module, node) not in ("keras.Model", "keras.models.Model"):
                label = attribute or _name_given(node, None, "name")
                self._makers.append((Definition(module, node), f"{path}{label}/kernel:0"))
        for child in ast.iter_child_nodes(node):
            self._walk(module, child, path, stack)

    def _pattern(self, module: Module, reader: ast.Call) -> str:
        takes_key = "get_collection" in (self._project.tf_call(module, reader) or "")
        given = bind(reader, ("key", "scope") if takes_key else ("scope", "trainable_only")) or {}
        key = ast.unparse(given.get("key", reader)).strip("'").rpartition(".")[2].lower()
        if takes_key and key not in VARIABLE_KEYS:
            raise Declined(module, reader, UNKNOWN_COLLECTION, "it is no collection of variables")
        scope = given.get("scope", ast.Constant(None))
        if isinstance(scope, ast.Name):
            scope = module.value(scope) or scope
        if isinstance(scope, ast.Attribute) and scope.attr == "name":
            scope = scope.value
        path = None
        if isinstance(scope, ast.Constant) and _is_pattern(scope.value or ""):
            return str(scope.value or "")
        if isinstance(scope, ast.Name) and len(bindings := module.bindings(scope)) == 1:
            path = self._paths.get(bindings[0])
        elif self._project.tf_call(module, scope) == "get_variable_scope":
            path = self._paths.get(scope)
        if path is None:
            raise Declined(module, reader, UNKNOWN_COLLECTION, "its scope is computed")
        return re.escape(path.rstrip("/"))


def _own_attribute(call: ast.AST) -> str | None:
    match call:
        case ast.Call(func=ast.Attribute(ast.Name("self"), name)):
            return name
        case ast.Call(func=ast.Subscript(ast.Attribute(ast.Name("self"), name))):
            return name
    return None


def _name_given(call: ast.expr, position: int | None, keyword: str) -> str:
    assert isinstance(call, ast.Call)
    given = argument(call, keyword, position)
    if isinstance(given, ast.Constant):
        return str(given.value)
    return f"<{ast.unparse(given)}>".replace("/", "") if given else "<unnamed>"


def _is_pattern(text: object) -> bool:
    try:
        return isinstance(text, str) and bool(re.compile(text))
    except re.error:
        return False
