"""What the rules that run earlier must provide, for a session to be lifted afterwards."""

import ast
import re

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project

_RAY = re.compile(r"^\s*(from|import) ray\b", re.MULTILINE)
_READERS = ("train.Saver", "variables_initializer", "initialize_variables")
INITIALIZERS = ("global_variables_initializer", "initialize_all_variables")


def uses_ray(module: Module) -> bool:
    """Its sessions are RLlib's, and so not the program's to lift."""
    return _RAY.search(module.text) is not None


def lists_all_variables(project: Project) -> bool:
    """Whether the project saves or re-initialises variables, which takes a table of them all."""
    return any(
        _lists_variables(project, module) for module in project if project.tf_references(module)
    )


def _lists_variables(project: Project, module: Module) -> bool:
    names = [name for _, name in project.tf_references(module)]
    if any(name in _READERS for name in names):
        return True
    if any(node.attr == "initializer" for node in module.nodes(ast.Attribute)):
        return True
    uses: list[ast.AST] = []
    for call in module.nodes(ast.Call):
        if project.tf_call(module, call) in INITIALIZERS:
            parent = module.parent(call)
            target = parent.targets[0] if isinstance(parent, ast.Assign) else None
            if isinstance(target, ast.Name):
                uses += module.uses(module.namespace(target), target.id)
            elif isinstance(target, ast.Attribute):
                same = [node for node in module.nodes(ast.Attribute) if node.attr == target.attr]
                uses += [node for node in same if isinstance(node.ctx, ast.Load)]
            else:
                uses.append(call)
    in_loop = any(
        isinstance(outer, ast.For | ast.While) for use in uses for outer in module.ancestors(use)
    )
    return in_loop or len(uses) > 1
