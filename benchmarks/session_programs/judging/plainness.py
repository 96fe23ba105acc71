"""Finds what keeps migrated code from being plain TF2."""

import ast
import re
from collections.abc import Iterable

# The means of a variable store, of splicing graphs, and of staying on TF1.
NOT_PLAIN = re.compile(
    r"\b(?:variable_creator_scope|ContextVar|threading\.local|get_concrete_function|\w*_graph_def"
    r"|__internal__|tensorflow\.python|tf\.gradients|tf\.Graph|compat\.v1|tf_keras|tf_slim)\b"
)


def machinery(sources: Iterable[str]) -> list[str]:
    """Comments and docstrings do not count."""
    found: set[str] = set()
    for source in sources:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Name | ast.Attribute | ast.Import | ast.ImportFrom):
                found.update(NOT_PLAIN.findall(ast.unparse(node)))
    return sorted(found)
