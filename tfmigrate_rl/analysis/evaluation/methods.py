"""Where a method is looked for, and what reading it from an object gives."""

import ast
import enum

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition, Target
from tfmigrate_rl.analysis.project import Project


class MethodKind(enum.Enum):
    PLAIN = enum.auto()
    STATIC = enum.auto()
    CLASS = enum.auto()
    PROPERTY = enum.auto()
    SETTER = enum.auto()


_KINDS = {
    "staticmethod": MethodKind.STATIC,
    "classmethod": MethodKind.CLASS,
    "property": MethodKind.PROPERTY,
    "cached_property": MethodKind.PROPERTY,
    "setter": MethodKind.SETTER,
}


def method_kind(node: ast.AST) -> MethodKind:
    decorators = node.decorator_list if isinstance(node, ast.FunctionDef) else []
    names = [ast.unparse(each).rpartition(".")[2] for each in decorators]
    return next((_KINDS[name] for name in names if name in _KINDS), MethodKind.PLAIN)


def is_own_property(project: Project, module: Module, node: ast.FunctionDef) -> bool:
    """Whether a decorator of the project's makes a property of it, as a rule a lazy one."""
    for decorator in node.decorator_list:
        found = project.resolve(module, getattr(decorator, "func", decorator))
        inside = ast.walk(found.node) if isinstance(found, Definition) else ()
        names = {vars(each).get("id") or vars(each).get("name") for each in inside}
        if not names.isdisjoint({"property", "__get__"}):
            return True
    return False


def is_wrapped(project: Project, module: Module, node: ast.AST) -> bool:
    """Whether a decorator may keep its result for later calls, or add to what it does."""
    decorators = (getattr(each, "func", each) for each in getattr(node, "decorator_list", ()))
    return any(
        "cache" in ast.unparse(each) or isinstance(project.resolve(module, each), Definition)
        for each in decorators
    )


def is_implicit(node: ast.AST) -> bool:
    """Whether Python calls it for an operator, a loop or a block."""
    name = getattr(node, "name", "")
    return name.startswith("__") and name.endswith("__") and name not in ("__init__", "__call__")


def after_own_class(
    module: Module, call: ast.Call, lineage: list[Target | None]
) -> list[Target | None]:
    """The part of an object's lineage that a call through `super()` searches."""
    owner = module.method_class(module.function(call))
    here = Definition(module, owner) if owner else None
    return lineage[lineage.index(here) + 1 :] if here and here in lineage else []
