"""Graph code that a program runs and its source does not show, so that its session must stay."""

import ast
import re
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import Role, entry

_GRAPH_CODE = re.compile(r"\b(tf|tensorflow|slim)\.|\bsess(ion)?\b")
_GRAPH_LIBRARIES = (
    *("baselines", "stable_baselines", "spinup", "tensorforce", "dopamine", "garage", "rllab"),
    *("tflearn", "tensorlayer", "tensorpack", "prettytensor", "edward"),
)
"""Their functions build in the default graph, and run in the default session."""
_RUNS = ("run", "eval")


def hidden_graph_code(project: Project, module: Module) -> Iterator[tuple[ast.Call, str]]:
    """Each call, with what it hides."""
    for call in module.nodes(ast.Call):
        name = project.qualified(module, call.func) or ""
        if name in ("exec", "eval") and any(map(_is_graph_code, ast.walk(call))):
            yield call, f"`{name}` is given graph code as a string"
        elif (library := name.partition(".")[0]) in _GRAPH_LIBRARIES and _only_lends(project):
            yield call, f"the session is there for `{library}`, which is not among the files"


def _is_graph_code(node: ast.AST) -> bool:
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_text and _GRAPH_CODE.search(ast.unparse(node)) is not None


def _only_lends(project: Project) -> bool:
    """Whether the project runs nothing but initializers in the sessions that it opens."""
    return not any(
        getattr(call.func, "attr", "") in _RUNS and not _initializes(project, each, call)
        for each in project
        for call in each.nodes(ast.Call)
    )


def _initializes(project: Project, module: Module, run: ast.Call) -> bool:
    names = (project.tf_call(module, node) for node in ast.walk(run))
    return any(entry(name).role is Role.INITIALIZES_ALL for name in names)
