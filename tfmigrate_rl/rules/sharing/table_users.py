"""The code that later rules make keep something in a layer table, or look for it there."""

import ast
from collections import defaultdict

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.saved_graphs import names_looked_up
from tfmigrate_rl.analysis.tf_api import Role, entry_of

BY_NAME = Role.CURRENT_GRAPH
_KEPT = (Role.GLOBAL_STEP, Role.KEEPER, Role.METRIC)


def table_users(project: Project) -> dict[Role, set[ast.AST]]:
    """The functions and modules that have to see one table, by what they have in common."""
    found: dict[Role, set[ast.AST]] = defaultdict(set)
    for module in project:
        for call in module.nodes(ast.Call):
            if role := _role(project, module, call):
                found[role].add(module.function(call) or module.tree)
        for text in module.nodes(ast.Constant):
            if isinstance(text.value, str) and names_looked_up(f"'{text.value}'"):
                found[BY_NAME].add(module.function(text) or module.tree)
    return found


def _role(project: Project, module: Module, call: ast.Call) -> Role | None:
    if getattr(call.func, "attr", "") in ("get_tensor_by_name", "get_operation_by_name"):
        return BY_NAME
    known = entry_of(project.qualified(module, call.func))
    if known and known.name.endswith("local_variables_initializer"):
        return Role.METRIC
    return known.role if known and known.role in _KEPT else None
