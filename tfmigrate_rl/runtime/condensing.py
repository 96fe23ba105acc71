"""Shorten an added module that would be over its limit, giving up the least useful first."""

import ast
import re
from collections.abc import Callable

MOST_LINES = 400
_WIDTH = 100
# Methods that only the user's code, or another part, would call.
OPTIONAL_METHODS = frozenset(
    {"active", "reuse_variables", "trainable_variables", "global_variables"}
)


def condensed(text: str, called: set[str]) -> str:
    """`called` are the optional methods that the project names."""
    steps: list[Callable[[str], str]] = [
        lambda text: _without_methods(text, called),
        _without_annotations,
        lambda text: text.replace("\n\n\n", "\n\n"),
        lambda text: _without_docstrings(text, "_"),
        lambda text: _without_docstrings(text, ""),
        lambda text: text.replace("\n\n    ", "\n    "),
    ]
    for step in steps:
        if text.count("\n") > MOST_LINES:
            text = step(text)
    return text


def _replaced(text: str, changes: list[tuple[int, int, str]]) -> str:
    """Each change is a first line, a last line, and what takes their place."""
    lines = text.splitlines(keepends=True)
    for first, last, new in sorted(changes, reverse=True):
        lines[first - 1 : last] = [new]
    return "".join(lines)


def _without_methods(text: str, called: set[str]) -> str:
    for _ in OPTIONAL_METHODS:  # one may call another
        nodes = [*ast.walk(ast.parse(text))]
        unused = OPTIONAL_METHODS - called - {x.attr for x in nodes if isinstance(x, ast.Attribute)}
        methods = [x for x in nodes if isinstance(x, ast.FunctionDef) and x.name in unused]
        text = _replaced(text, [(x.lineno - 1, x.end_lineno or 0, "") for x in methods])
    return text


def _without_annotations(text: str) -> str:
    """Only of the signatures that then fit on one line."""
    changes = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef) and (end := _signature_end(node)) > node.lineno:
            for parameter in ast.walk(node.args):
                if isinstance(parameter, ast.arg):
                    parameter.annotation = None
            parameters = ast.unparse(node.args).replace("'", '"')
            line = f"{' ' * node.col_offset}def {node.name}({parameters}):\n"
            if len(line) <= _WIDTH:
                changes.append((node.lineno, end, line))
    return _replaced(text, changes)


def _signature_end(node: ast.FunctionDef) -> int:
    """Not the line above the body's first statement, which may be a decorator or a comment."""
    return (node.returns and node.returns.end_lineno) or node.lineno


def _without_docstrings(text: str, prefix: str) -> str:
    owners = (x for x in ast.walk(ast.parse(text)) if isinstance(x, ast.FunctionDef | ast.ClassDef))
    found = [x.body[0] for x in owners if ast.get_docstring(x) and x.name.startswith(prefix)]
    text = _replaced(text, [(x.lineno, x.end_lineno or 0, "") for x in found if x])
    return re.sub(r"^(class .*:\n)\n", r"\1", text, flags=re.MULTILINE)
