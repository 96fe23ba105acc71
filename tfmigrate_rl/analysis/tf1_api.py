"""Which uses of TensorFlow in a file are TF1's."""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project


def tf1_uses(project: Project, module: Module) -> Iterator[tuple[ast.AST, str]]:
    """Each node that would fail on TF2 or needs `compat.v1`, with a name for messages."""
    for node, name in project.tf_references(module):
        if project.is_v1(module, node) or name.startswith(("contrib", "layers.")):
            yield node, f"tf.{name}"
