"""Tell, without applying the fallback, where it would leave code that cannot run."""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import entry, is_tf1_name
from tfmigrate_rl.analysis.tf_api.forms import Spelling
from tfmigrate_rl.editing.syntax import alias_bound_to, call_of
from tfmigrate_rl.rules.fallback.homes import SPLIT_NAMESPACES, home, predates_tf1


def gaps(project: Project, module: Module) -> Iterator[ast.expr]:
    """It errs towards too many: a private name may have moved, and standalone Keras is not its."""
    for node, name in project.tf_references(module):
        dotted, call = project.qualified(module, node) or "", call_of(module, node)
        if name.endswith(SPLIT_NAMESPACES) and alias_bound_to(module, node):
            continue
        if not dotted.startswith(("tensorflow", "tf_")) or predates_tf1(dotted, call):
            yield node
        elif is_tf1_name(dotted) or name.startswith(("python.", "core.")):
            is_spelled = isinstance(entry(name).form, Spelling)
            if not (is_spelled or home(name, call, has_arg_scopes=False)):
                yield node
