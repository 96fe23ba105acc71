"""Variable paths as far as the source tells them. `ANY` stands for text known only at run time."""

import ast
import functools
import re

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project

ANY = "\0"
_FIELD = re.compile(r"%(\([^)]*\))?[-+ #0-9.]*[a-z]|\{[^{}]*\}")


def pattern_of(project: Project, module: Module, node: ast.expr, depth: int = 0) -> str:
    """The string that `node` evaluates to, with `ANY` for the parts that may vary."""

    def inner(part: ast.expr, home: Module = module) -> str:
        return pattern_of(project, home, part, depth + 1) if depth < 20 else ANY

    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr():
            return _tidy("".join(map(inner, node.values)))
        case ast.FormattedValue(conversion=-1, format_spec=None):
            return inner(node.value)
        case ast.BinOp(op=ast.Add()):
            return _tidy(inner(node.left) + inner(node.right))
        case ast.BinOp(op=ast.Mod(), left=form) | ast.Call(ast.Attribute(form, "format")):
            return _tidy(_FIELD.sub(ANY, inner(form)))
        case ast.Name() | ast.Attribute():
            target = project.resolve(module, node)
            if isinstance(target, Definition) and isinstance(target.node, ast.Name):
                value = target.module.value(target.node)
                return inner(value, target.module) if value else ANY
    return ANY


def join(parent: str, name: str) -> str:
    return _tidy(f"{parent}/{name}" if parent else name)


@functools.lru_cache(maxsize=1 << 16)
def may_equal(first: str, second: str) -> bool:
    if ANY not in second:
        first, second = second, first
    if ANY not in second:
        return first == second
    parts = second.split(ANY)
    if ANY not in first:
        return bool(re.fullmatch(".*".join(map(re.escape, parts)), first, re.DOTALL))
    others = first.split(ANY)
    return (parts[0].startswith(others[0]) or others[0].startswith(parts[0])) and (
        parts[-1].endswith(others[-1]) or others[-1].endswith(parts[-1])
    )


def _tidy(pattern: str) -> str:
    """Two unknowns and what lies between them say no more, to `may_equal`, than one."""
    head, found, rest = pattern.partition(ANY)
    return head + found + rest.rpartition(ANY)[2]
