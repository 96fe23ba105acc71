"""Local names that a migration has only renamed."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator

from tfmigrate_rl.verify.reading.code import words


def renamed_locals(old: ast.Module, new: ast.Module) -> dict[ast.FunctionDef, tuple[str, str]]:
    """By each old function: a name that it has lost, and the one that is bound as that was."""
    before, after = dict(_functions(old, ())), dict(_functions(new, ()))
    found = {}
    for place in before.keys() & after.keys():
        lost, gained = _bindings(before[place]), _bindings(after[place])
        pairs = [
            (name, other)
            for name in lost.keys() - words(after[place])
            for other in gained.keys() - words(before[place])
            if lost[name] == gained[other]
        ]
        if len(pairs) == 1:
            found[before[place]] = pairs[0]
    return found


def _functions(
    parent: ast.Module | ast.ClassDef, owner: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], ast.FunctionDef]]:
    for node in parent.body:
        if isinstance(node, ast.FunctionDef):
            yield (*owner, node.name), node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node, (*owner, node.name))


def _bindings(function: ast.FunctionDef) -> dict[str, list[object]]:
    """How each name gets its values. One that is not plainly assigned equals no other."""
    found: dict[str, list[object]] = defaultdict(list)
    for place, each in enumerate(function.args.args):
        found[each.arg].append((place, len(function.args.args)))
    plain: dict[ast.AST, object] = {}
    for node in ast.walk(function):
        if isinstance(node, ast.Assign):
            plain |= dict.fromkeys(node.targets, ast.dump(node.value))
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            found[node.id].append(plain.get(node, node))
    return found
