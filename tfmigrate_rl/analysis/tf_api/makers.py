"""What a variable or an attribute of `self` can hold, and whether TensorFlow made it."""

import ast
import functools
from collections import defaultdict

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project

_DEPTH = 8


def assigned_values(module: Module, node: ast.expr) -> list[ast.expr] | None:
    """All that is ever assigned to a name or to `self.name`; None if some of it is unknown."""
    if isinstance(node, ast.Name):
        targets = module.bindings(node)
    elif isinstance(node, ast.Attribute) and (owner := own_class(module, node)):
        targets = _stored_attributes(module).get((owner, node.attr), [])
    else:
        return None
    values = [module.assigned(target) for target in targets]
    known = [value for value in values if value is not None]
    return known if known and len(known) == len(values) else None


def own_class(module: Module, node: ast.Attribute) -> ast.ClassDef | None:
    """The class, if `node` is an attribute of a method's first parameter."""
    if isinstance(node.value, ast.Name):
        for binding in module.bindings(node.value):
            parameters = module.parent(binding)
            if isinstance(parameters, ast.arguments) and parameters.args[:1] == [binding]:
                return module.method_class(module.parent(parameters))
    return None


@functools.lru_cache(maxsize=8)
def _stored_attributes(module: Module) -> dict[tuple[ast.ClassDef, str], list[ast.AST]]:
    found: dict[tuple[ast.ClassDef, str], list[ast.AST]] = defaultdict(list)
    for node in module.nodes(ast.Attribute):
        if isinstance(node.ctx, ast.Store) and (owner := own_class(module, node)):
            found[owner, node.attr].append(node)
    return found


def maker(project: Project, module: Module, node: ast.expr) -> str | None:
    """The TensorFlow function or class from which a value surely comes.

    Datasets keep their maker through their methods, and tensors through operators and slices.
    """
    return _Makers(project, module).of(node, _DEPTH)


class _Makers:
    def __init__(self, project: Project, module: Module) -> None:
        self._project, self._module = project, module
        self._seen: set[ast.expr] = set()
        self._first: dict[ast.expr, str | None] = {}

    def of(self, node: ast.expr, depth: int) -> str | None:
        if not depth:
            return None
        match node:
            case ast.Call():
                return self._called(node, depth - 1)
            case ast.BinOp():
                sides = (self.of(side, depth - 1) for side in (node.left, node.right))
                return next((name for name in sides if makes_tensor(name)), None)
            case ast.UnaryOp(operand=inner) | ast.Subscript(value=inner):
                name = self.of(inner, depth - 1)
                return name if makes_tensor(name) else None
        values = assigned_values(self._module, node) or []
        values = [value for value in values if not isinstance(value, ast.Constant)]
        if not values or self._seen.issuperset(values):
            # `data = data.batch(2)` is whatever the first assignment made.
            return self._first.get(values[0]) if values else None
        self._seen.update(values)
        for value in values:
            self._first.setdefault(values[0], name := self.of(value, depth - 1))
            if name is None:
                self._first[values[0]] = None
                break
        return self._first[values[0]]

    def _called(self, call: ast.Call, depth: int) -> str | None:
        if name := self._project.tf_call(self._module, call):
            return name
        if isinstance(call.func, ast.Attribute):
            owner = self.of(call.func.value, depth) or ""
            if call.func.attr.startswith("assign") and makes_tensor(owner):
                return "assign"
            return owner if owner.startswith("data.") else None
        return None


def makes_tensor(name: str | None) -> bool:
    """Whether calling this TensorFlow name gives a tensor, a variable or an op."""
    if not name or name.startswith(("data.", "keras.", "io.gfile.", "nest.", "config.", "py_")):
        return False
    return name == "Variable" or name.rpartition(".")[2].islower()
