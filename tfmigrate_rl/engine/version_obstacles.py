"""What keeps each part of a file from running on TF1, on TF2, or outside a graph."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tfmigrate_rl.analysis.imports import imported_names
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.reach import AS_SCRIPT, AT_IMPORT, part_of
from tfmigrate_rl.analysis.session_needs import uses_ray
from tfmigrate_rl.analysis.tf1_libraries import tf1_library_imports
from tfmigrate_rl.analysis.tf_api import Role, entry, is_tf1_name, signatures, tables, tf1_uses
from tfmigrate_rl.analysis.tf_api.dimensions import dimension_members
from tfmigrate_rl.editing.syntax import call_of
from tfmigrate_rl.rules.for_engine import is_in_compat

Lines = dict[str, int]
"""The first line in each part that has one."""

_KEPT_IN_TF2 = ("tensorflow.python.", "tf_slim")
_OF_GRAPHS = ("run(", "eval(", "Tensor.", "EagerTensor.", "Dimension.", "Dataset.")
_CATCHES_ABSENCE = ("ImportError", "ModuleNotFoundError", "AttributeError")


@dataclass(frozen=True)
class Obstacles:
    tf1_only: Lines
    graph_only: Lines
    """These run on TF2 too, but only in graph mode."""


def obstacles_in(project: Project, module: Module) -> Obstacles:
    tf1_only, graph_only = list[ast.AST](_lost_imports(module)), []
    tf1_only += (statement for statement, _ in tf1_library_imports(project, module))
    for node, label in tf1_uses(project, module):
        name = project.tf(module, node)
        if isinstance(node, ast.alias):
            continue
        if label.startswith(_OF_GRAPHS):
            graph_only.append(node)
        elif name is None or _is_lost(project.qualified(module, node) or "", name):
            tf1_only.append(node)
        elif entry(name).role is Role.SESSION:
            graph_only.append(node)
    return Obstacles(
        _first_lines(module, (node for node in tf1_only if not _is_guarded(module, node))),
        _first_lines(module, () if uses_ray(module) else graph_only),
    )


def _first_lines(module: Module, nodes: Iterable[ast.AST]) -> Lines:
    places = sorted((getattr(node, "lineno", 1), part_of(module, node)) for node in nodes)
    return {part: line for line, part in reversed(places)}


def edited_parts(before: Module, after: Module) -> set[str]:
    """Imports apart. A part that is new counts as run at import."""
    old, new = _words(before), _words(after)
    known = {AS_SCRIPT, *(part for part, _ in old)}
    return {part if part in known else AT_IMPORT for part, _ in (old - new) + (new - old)}


def respelled_for_tf2(old: Project, new: Project, before: Module, after: Module) -> set[str]:
    """The parts whose new spellings TF 1.15 lacks, or reads in another way."""
    known = {(part, ast.dump(node)) for part, node, _ in _uses(old, before)}
    parts = {
        part
        for part, node, name in _uses(new, after)
        if not _suits_tf1(new, after, node, name) and (part, ast.dump(node)) not in known
    }
    # Without its `.value`, a dimension is no int on TF1.
    then, now = (
        Counter(part_of(module, node) for node in dimension_members(project, module))
        for project, module in ((old, before), (new, after))
    )
    return parts.union(then - now)


def _is_lost(dotted: str, name: str) -> bool:
    if ".compat.v1" in dotted:
        return not is_in_compat(name)
    is_gone = any(prefix in tables.gone_modules() for prefix in tables.prefixes(dotted))
    return is_gone or not dotted.startswith(_KEPT_IN_TF2)


def _lost_imports(module: Module) -> Iterator[ast.alias]:
    """Such an import fails whether or not its name is used."""
    for alias, dotted in imported_names(module):
        if is_tf1_name(dotted) and _is_lost(dotted, dotted.partition(".compat.v1.")[2]):
            yield alias


def _is_guarded(module: Module, node: ast.AST) -> bool:
    """Whether its author has provided for a TensorFlow that lacks it."""
    for inner in (node, *module.ancestors(node)):
        outer = module.parent(inner)
        if isinstance(outer, ast.Try):
            caught = " ".join(ast.unparse(each.type) for each in outer.handlers if each.type)
            if inner not in outer.finalbody and any(x in caught for x in _CATCHES_ABSENCE):
                return True
        elif isinstance(outer, ast.If | ast.IfExp):
            test = ast.unparse(outer.test)
            if "__version__" in test or "hasattr(tf" in test:
                return True
    return False


def _words(module: Module) -> Counter[tuple[str, str]]:
    words: list[tuple[ast.AST, str]] = [(node, node.id) for node in module.nodes(ast.Name)]
    words += [(node, node.attr) for node in module.nodes(ast.Attribute)]
    words += [(node, node.arg or "") for node in module.nodes(ast.keyword)]
    words += [(node, repr(node.value)) for node in module.nodes(ast.Constant)]
    return Counter((part_of(module, node), word) for node, word in words)


def _uses(project: Project, module: Module) -> Iterator[tuple[str, ast.expr, str]]:
    """Each name of TensorFlow, or its call."""
    for node, name in project.tf_references(module):
        yield part_of(module, node), call_of(module, node) or node, name


def _suits_tf1(project: Project, module: Module, node: ast.expr, name: str) -> bool:
    dotted = project.qualified(module, node.func if isinstance(node, ast.Call) else node) or ""
    if ".compat.v" in dotted:
        return True
    if tables.only_tf2_has(dotted) or dotted.startswith(("tf_keras", "tf_slim")):
        return False
    pair = signatures.of_counterparts(name)
    if pair is None or not isinstance(node, ast.Call):
        return True
    (old, new), count = pair, len(node.args)
    keywords = {keyword.arg for keyword in node.keywords if keyword.arg}
    # TF2 renamed many a first parameter, which a call by position does not notice.
    is_in_order = old.positional[1:count] == new.positional[1:count]
    return is_in_order and (old.takes_any or keywords <= old.defaults.keys())
