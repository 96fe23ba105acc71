"""Files that either Python can parse, and that have only ever run beside Python 2 files."""

import ast
from collections.abc import Iterable, Mapping, Set
from pathlib import Path

from tfmigrate_rl.analysis.imports import ImportMap, requests_in
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.transitive import reachable

_ONLY_PYTHON_3 = (ast.JoinedStr, ast.AnnAssign, ast.Nonlocal, ast.YieldFrom, ast.AsyncFunctionDef)


def companions(modules: Mapping[Path, Module], old: Set[Path], imports: ImportMap) -> set[Path]:
    """Those that no program loads but one which cannot start without a file of `old`."""

    def imported(path: Path) -> Iterable[Path]:
        return (each for each, _ in imports.imported_by(modules[path]) if each in modules)

    def at_once(path: Path) -> Iterable[Path]:
        reached = imports.reached(path, requests_in(modules[path].tree.body))
        return (each for each, _ in reached if each in modules)

    libraries = {each for path in modules for each in imported(path) if each != path}
    loaded: dict[bool, set[Path]] = {True: set(), False: set()}
    for root in modules.keys() - libraries:
        parts = set(reachable([root], imported))
        is_recent = any(modules[x].nodes(kind) for x in parts - old for kind in _ONLY_PYTHON_3)
        loaded[not is_recent and not old.isdisjoint(reachable([root], at_once))] |= parts
    return loaded[True] - loaded[False] - old
