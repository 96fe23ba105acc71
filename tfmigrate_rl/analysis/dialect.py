"""Which version a file's `tf` is. `tf.nn.dropout(x, 0.9)` keeps 90% in one, 10% in the other."""

import ast
import enum
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import SUPPORT
from tfmigrate_rl.analysis.programs import Programs
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import is_tf1_name, tables
from tfmigrate_rl.analysis.tf_api.uses import tf1_arguments

# Missing today, but present in some TF2 release, so they prove nothing.
_LOST_LATER = (
    *("keras.", "estimator.", "python.", "optimizers.", "metrics.", "feature_column."),
    *("losses.mean_", "losses.log_cosh", "losses.kl_", "losses.Reduction", "distribute."),
)
_EAGER = ("function", "GradientTape")


class Dialect(enum.Enum):
    TF1 = enum.auto()
    TF2 = enum.auto()
    UNKNOWN = enum.auto()


class Dialects:
    """Reads the project as the user wrote it, since the rules remove the evidence."""

    def __init__(self, original: Project) -> None:
        self._project = original
        self._programs = Programs(original)

    def of(self, path: Path) -> Dialect:
        own = self._own[path]
        if own is Dialect.UNKNOWN:
            # A file that shows neither runs in the same process as the files that do.
            shown = self._near(self._project.modules[path])
            return next((each for each in Dialect if each in shown), own)
        return own

    @cached_property
    def _own(self) -> dict[Path, Dialect]:
        return {module.path: self._shown_by(module) for module in self._project}

    @cached_property
    def _near(self) -> Callable[[Module], set[Dialect]]:
        return self._programs.gathering({each: {self._own[each.path]} for each in self._project})

    def _shown_by(self, module: Module) -> Dialect:
        project = self._project
        references = project.tf_references(module)
        if not references:
            return Dialect.UNKNOWN
        imports = (node.module or "" for node in module.nodes(ast.ImportFrom))
        if any(source.rpartition(".")[2] == SUPPORT for source in imports):
            return Dialect.TF2  # this tool has been here, whatever it had to leave
        found = Dialect.UNKNOWN
        for node, name in references:
            dotted = project.qualified(module, node) or ""
            if ".compat.v" in dotted or name in _EAGER or tables.only_tf2_has(dotted):
                found = Dialect.TF2
            elif dotted.startswith("tensorflow.") and _only_tf1_runs(module, node, dotted, name):
                return Dialect.TF1
        return Dialect.TF2 if "try_import_tf" in module.identifiers else found


def _only_tf1_runs(module: Module, node: ast.expr, dotted: str, name: str) -> bool:
    if dotted.startswith("tensorflow.contrib"):
        return True
    if name.startswith(_LOST_LATER) or "experimental" in name:
        return False
    call = module.parent(node)
    if isinstance(call, ast.Call) and call.func is node and tf1_arguments(name, call):
        return True
    return is_tf1_name(dotted)
