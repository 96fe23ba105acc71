"""What the code imports from outside the project, and which of that an interpreter lacks."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import PurePosixPath

from tfmigrate_rl.verify.reading.code import Code, words
from tfmigrate_rl.verify.running.interpreters import Interpreter, lacking

# A model is made of these, so a stand-in for one would leave nothing to verify.
NEVER_STOOD_IN = re.compile(
    r"(tensorflow|keras|tf)(_.*)?|numpy|ray|sonnet|tflearn|tensorlayer|tensorpack|tensorforce"
    r"|prettytensor|trfl|edward|zhusuan|gymnasium"
)
_CATCHES_IMPORTS = frozenset({"ImportError", "ModuleNotFoundError", "Exception", "BaseException"})
_CONDITIONS = ("version", "py2", "py3", "type_checking", "platform", "find_spec")


def third_party(code: Code, paths: Iterable[str]) -> set[str]:
    """The packages that running these files needs, less those that they can do without."""
    found = {name for path in code.closure(paths) for name in _unguarded(code.tree(path))}
    return found - own_modules(code) - sys.stdlib_module_names


def own_modules(code: Code) -> set[str]:
    """Any folder may be put on the import path, so any name in the project may be its own."""
    own = {part for path in code.files for part in PurePosixPath(path).with_suffix("").parts}
    return own | {code.folder, "__main__"}


def warnings(needs: Mapping[Interpreter, Set[str]]) -> Iterator[str]:
    for interpreter, names in needs.items():
        missing = lacking(interpreter, frozenset(names))
        needed = sorted(filter(NEVER_STOOD_IN.fullmatch, missing))
        start = f"not installed in {interpreter.executable}"
        if stood_in := sorted(missing.difference(needed)):
            remedy = "Installing them makes the verdicts stronger."
            yield f"{start}, and stood in for: {', '.join(stood_in)}. {remedy}"
        if needed:
            remedy = "Code that needs them cannot be verified until they are."
            yield f"{start}, and never stood in for: {', '.join(needed)}. {remedy}"


def _unguarded(tree: ast.Module) -> Iterator[str]:
    waiting: list[ast.AST] = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
        elif not (isinstance(node, ast.expr) or _is_guard(node)):
            waiting += ast.iter_child_nodes(node)


def _is_guard(node: ast.AST) -> bool:
    if isinstance(node, ast.Try):
        return any(
            each.type is None or words(each.type) & _CATCHES_IMPORTS for each in node.handlers
        )
    if isinstance(node, ast.With):
        return any(words(item) & _CATCHES_IMPORTS for item in node.items)
    tested = " ".join(words(node.test)).lower() if isinstance(node, ast.If) else ""
    return any(word in tested for word in _CONDITIONS)
