"""One side's Python files, read only far enough to know what to run.

The verifier keeps apart from `analysis`, so that a mistake there cannot also blind the check.
"""

from __future__ import annotations

import ast
import functools
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

Definition = ast.FunctionDef | ast.ClassDef
FRAMEWORKS = frozenset({"tensorflow", "keras", "tf_keras", "tf_slim", "ray"})


class Code:
    """Files by their path from the project's folder, which is called `folder`."""

    def __init__(self, files: Mapping[str, bytes], folder: str) -> None:
        self.files = files
        self.folder = folder
        self._imports: dict[str, frozenset[str]] = {}

    def syntax_error(self, path: str) -> str | None:
        """The line and the cause, if the file cannot be parsed."""
        return _parse(self.files.get(path, b""))[1]

    def tree(self, path: str) -> ast.Module:
        """Empty for a file that is missing or cannot be parsed: running it will say why."""
        return _parse(self.files.get(path, b""))[0]

    def definitions(self, path: str) -> dict[str, Definition]:
        found = (node for node in top_level(self.tree(path)) if isinstance(node, Definition))
        return {node.name: node for node in found}

    def imports(self, path: str) -> frozenset[str]:
        """The project's files that this one imports."""
        if path not in self._imports:
            modules = imported_modules(self.tree(path))
            found = {file for name, level in modules for file in self._files_of(path, name, level)}
            self._imports[path] = frozenset(found - {path})
        return self._imports[path]

    def closure(self, paths: Iterable[str]) -> set[str]:
        reached, waiting = set(paths), list(paths)
        while waiting:
            more = self.imports(waiting.pop()) - reached
            reached |= more
            waiting += more
        return reached

    def packages(self, paths: Iterable[str]) -> set[str]:
        modules = (module for path in paths for module in imported_modules(self.tree(path)))
        return {name.partition(".")[0] for name, level in modules if not level}

    def uses_tensorflow(self, path: str) -> bool:
        return not FRAMEWORKS.isdisjoint(self.packages(self.closure([path])))

    @functools.cached_property
    def tensorflow_files(self) -> list[str]:
        """All for which `uses_tensorflow` holds, found without a closure for each."""
        users = {path for path in self.files if not FRAMEWORKS.isdisjoint(self.packages([path]))}
        while more := {path for path in self.files.keys() - users if self.imports(path) & users}:
            users |= more
        return sorted(users)

    def _files_of(self, importer: str, name: str, level: int) -> Iterator[str]:
        parts = name.split(".") if name else []
        folders = list(PurePosixPath(importer).parents)
        searches = [(folder, parts) for folder in folders[level - 1 : level] if level]
        if not level:
            searches = [(folder, parts) for folder in (*folders, PurePosixPath("src"))]
            searches += [(PurePosixPath(), parts[1:])] if parts[:1] == [self.folder] else []
        found = [self._along(folder, names, 0 if level else 1) for folder, names in searches]
        yield from next(filter(None, found), {})
        # A neighbour may have the name of its own package, and none of that package's modules.
        yield from max(found, key=lambda files: max(files.values(), default=-1), default={})

    def _along(self, folder: PurePosixPath, names: list[str], least: int) -> dict[str, int]:
        """The files on the way of a dotted name, each with how many of its parts lead there."""
        stems = {count: folder.joinpath(*names[:count]) for count in range(least, len(names) + 1)}
        files = ((f, n) for n, x in stems.items() for f in (f"{x}.py", str(x / "__init__.py")))
        return {file: count for file, count in files if file in self.files}


_PARSING = threading.Lock()


def _parse(content: bytes) -> tuple[ast.Module, str | None]:
    """Nodes are used as keys, so threads that miss the cache together must still get one tree."""
    with _PARSING:
        return _parse_once(content)


@functools.lru_cache(maxsize=4096)
def _parse_once(content: bytes) -> tuple[ast.Module, str | None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(content), None
    except (SyntaxError, ValueError, RecursionError) as error:
        problem = f"{getattr(error, 'lineno', None) or 1}: {getattr(error, 'msg', error)}"
        return ast.Module(body=[], type_ignores=[]), problem


@functools.lru_cache(maxsize=4096)
def imported_modules(tree: ast.Module) -> tuple[tuple[str, int], ...]:
    """Dotted names with their levels. `from a import b` gives `a.b`, since b may be a module."""
    found: list[tuple[str, int]] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += [(alias.name, 0) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            found += [(prefix + alias.name, node.level) for alias in node.names]
        elif isinstance(node, ast.keyword) and node.arg == "entry_point":
            # Gym imports it when it makes the environment.
            module, colon, _ = str(getattr(node.value, "value", "")).partition(":")
            found += [(module, 0)] if colon else []
    return tuple(found)


def top_level(tree: ast.Module) -> Iterator[ast.stmt]:
    """The statements that importing runs, seen through `if` and `try`."""
    waiting = list(reversed(tree.body))
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.If | ast.Try) and not is_main_guard(node):
            waiting += reversed([*node.body, *node.orelse])
        else:
            yield node


def is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and "__name__" in words(node.test)


@functools.lru_cache(maxsize=65536)
def words(node: ast.AST) -> frozenset[str]:
    """Every name, attribute and parameter in a piece of code."""
    fields = ("id", "attr", "arg", "name")
    found = (getattr(part, field, None) for part in ast.walk(node) for field in fields)
    return frozenset(word for word in found if isinstance(word, str))


def dotted(node: ast.AST) -> str:
    """`a.b.c` for a chain of attributes on a name, else the empty string."""
    if isinstance(node, ast.Attribute):
        start = dotted(node.value)
        return start and f"{start}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else dotted(node)


def lines_of(node: ast.stmt | ast.expr | ast.ExceptHandler) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)
