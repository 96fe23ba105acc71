"""`if __name__ == "__main__":`, and the code that runs only under it."""

import ast
from typing import TypeGuard

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.module import Module


def is_main_guard(node: ast.AST | None) -> TypeGuard[ast.If]:
    """Whether it is an `if` whose body never runs when its file is imported."""
    return isinstance(node, ast.If) and _implies_main(node.test)


def main_guard_around(module: Module, node: ast.AST) -> ast.If | None:
    if module.mentions("__main__"):
        for inner in (node, *module.ancestors(node)):
            if is_main_guard(outer := module.parent(inner)) and inner in outer.body:
                return outer
    return None


def _implies_main(test: ast.expr) -> bool:
    match test:
        case ast.BoolOp(ast.And(), values):
            return any(map(_implies_main, values))
        case ast.Compare(
            ast.Name("__name__"), [ast.Eq() | ast.Is() | ast.In()], [other]
        ) | ast.Compare(other, [ast.Eq() | ast.Is() | ast.In()], [ast.Name("__name__")]):
            return any(is_constant(each, "__main__") for each in getattr(other, "elts", [other]))
    return False
