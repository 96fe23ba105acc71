"""Helpers that nothing uses, and that the program can therefore leave to the other rules.

With no call in sight it cannot be told which of their arguments are tensors.
"""

import ast
from collections import defaultdict

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import External
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import Role, entry

_OF_A_PROGRAM = (Role.SESSION, Role.CURRENT_SESSION, Role.PLACEHOLDER)


class Unused:
    def __init__(self, project: Project, files: list[Module]) -> None:
        self._project = project
        self._users: dict[str, set[ast.AST | None]] = defaultdict(set)
        for module in files:
            for top in module.tree.body:
                user = top if isinstance(top, ast.FunctionDef | ast.ClassDef) else None
                for node in ast.walk(top):
                    self._users[_word(node)].add(user)

    def around(self, module: Module, node: ast.AST) -> ast.AST | None:
        """The unused function or class that the node is in, if it needs nothing that may change."""
        top = next(
            (x for x in (node, *module.ancestors(node)) if module.parent(x) is module.tree), None
        )
        if not isinstance(top, ast.FunctionDef | ast.ClassDef) or self._users[top.name] - {top}:
            return None
        return top if all(self._stands_alone(module, top, each) for each in ast.walk(top)) else None

    def _stands_alone(self, module: Module, top: ast.AST, node: ast.AST) -> bool:
        if isinstance(node, ast.Attribute) and node.attr in ("run", "eval"):
            return False
        if isinstance(node, ast.Call):
            return entry(self._project.tf_call(module, node)).role not in _OF_A_PROGRAM
        if not isinstance(node, ast.Name):
            return True
        space = module.namespace(node).owner_of(node.id)
        is_local = space is not None and space is not module.globals
        if is_local or isinstance(self._project.resolve(module, node), External):
            return True
        return module.bindings(node) == [top] or isinstance(module.value(node), ast.Constant)


def _word(node: ast.AST) -> str:
    match node:
        case ast.Name(word) | ast.Attribute(attr=word) | ast.Constant(str(word)):
            return word
        case ast.alias(word, str()):
            return word
    return ""
