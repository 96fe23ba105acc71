"""Uses of the attributes that TensorFlow's objects have lost, as far as their makers tell."""

import ast
import functools
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import tables
from tfmigrate_rl.analysis.tf_api.entries import Role
from tfmigrate_rl.analysis.tf_api.lookup import entry
from tfmigrate_rl.analysis.tf_api.makers import maker

_OF_GRAPHS = (Role.SESSION, Role.PLACEHOLDER, Role.GRAPH, Role.CURRENT_GRAPH, Role.SWITCH)
_COMPUTING = ("", "math", "nn", "linalg", "random", "image")


def lost_members(project: Project, module: Module) -> Iterator[tuple[ast.Attribute, str]]:
    """Each with the class that has lost it. Those of Keras's classes are not among them."""
    for node in module.nodes(ast.Attribute):
        if node.attr not in _all_lost() or not isinstance(node.ctx, ast.Load):
            continue
        if getattr(module.parent(node), "func", None) is node and node.attr in tables.gone_members(
            "data.Dataset"
        ):
            continue  # the lifter rewrites these, and `uses.py` lists those that stay
        made_by = maker(project, module, node.value) or ""
        if not made_by or _has_v1_objects(project, module) or project.tf(module, node) is not None:
            continue
        owner = _class_of(made_by)
        if owner == "EagerTensor" and not _is_surely_eager(project, module, node):
            continue
        if node.attr in tables.gone_members(owner) and not made_by.startswith("keras."):
            yield node, owner


@functools.cache
def _all_lost() -> frozenset[str]:
    return frozenset().union(*map(tables.gone_members, tables.classes_with_gone_members()))


def _has_v1_objects(project: Project, module: Module) -> bool:
    """What `compat.v1` makes has kept its attributes, and is reported as TF1 itself."""
    return any(project.is_v1(module, node) for node, _ in project.tf_references(module))


def _class_of(made_by: str) -> str:
    home, _, last = made_by.rpartition(".")
    if home in tables.classes_with_gone_members():  # `Dataset.range`
        return home
    computes = entry(made_by).role in (Role.OPERATION, Role.CONSTANT) and last.islower()
    is_wrapper = last in ("function", "custom_gradient", "recompute_grad", "grad_pass_through")
    return "EagerTensor" if computes and home in _COMPUTING and not is_wrapper else made_by


def _is_surely_eager(project: Project, module: Module, node: ast.AST) -> bool:
    """A function may be traced, and there a tensor has all that it had."""
    if module.function(node) is not None or any(
        type(x) is ast.With for x in module.ancestors(node)
    ):
        return False
    names = (name for each in project for _, name in project.tf_references(each))
    return not any(entry(name).role in (*_OF_GRAPHS, Role.KERAS_INPUT) for name in names)
