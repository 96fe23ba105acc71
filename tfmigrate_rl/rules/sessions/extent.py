"""The code that an entry point reaches, and which entry points have to change together."""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.hidden_graphs import hidden_graph_code
from tfmigrate_rl.analysis.main_guard import main_guard_around
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.programs import is_test
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import Role, is_tf1_name, names_of
from tfmigrate_rl.editing.syntax import alias_bound_to, reads_of
from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import OUTSIDE_PATHS
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.records import Trace
from tfmigrate_rl.rules.sessions.syntax import has_unbound_name
from tfmigrate_rl.rules.sessions.write.respelling import changes

Unit = tuple[Module, ast.AST]
"""An outermost function, a class without its methods, or a module without either."""


def unit_of(module: Module, node: ast.AST) -> Unit:
    outer = [node, *module.ancestors(node)]
    functions = [each for each in outer if isinstance(each, ast.FunctionDef)]
    classes = [each for each in outer if isinstance(each, ast.ClassDef)]
    return module, next(iter([*functions[-1:], *classes[-1:]]), module.tree)


def references(project: Project, trace: Trace) -> Iterator[tuple[Module, ast.expr, str]]:
    """The uses of TensorFlow in the code that it reaches."""
    for module in dict.fromkeys(trace.executed.values()):
        for node, name in project.tf_references(module):
            unit = unit_of(module, node)[1]
            is_skipped = (
                unit is module.tree
                and trace.entry[1] is not unit
                and main_guard_around(module, node)
            )
            if unit in trace.executed and not is_skipped:
                yield module, node, name


def changed_units(project: Project, trace: Trace) -> dict[Unit, ast.AST]:
    """What lifting it would edit, each with its first line of TF1."""
    places: list[Unit] = [
        (m, x) for m, x, name in references(project, trace) if changes(name) or _is_left(m, x, name)
    ]
    places += [(run.module, run.call) for run in trace.runs]
    places += [(frame.module, each.statement) for frame in trace.frames for each in frame.built]
    places += [(module, node) for node, module in trace.session_expressions.items()]
    places += [(module, node) for node, (module, _) in (trace.keys | trace.respellings).items()]
    built = (stretch for stretch in trace.stretches if stretch.building)
    places += [(x[0].module, node) for each in built for node, x in each.reads.items()]
    found: dict[Unit, ast.AST] = {}
    for module, node in places:
        found.setdefault(unit_of(module, node), node)
    return found


def called(trace: Trace) -> set[Module]:
    return {module for node, module in trace.executed.items() if node is not module.tree}


def components(project: Project, traces: list[Trace]) -> list[list[Trace]]:
    """A failure passes to the entry points that share a run with it, and no further.

    Other shared code may change for those that are lifted: that fails loudly for a program which
    stays, where a run that has become eager might silently do nothing.
    """
    units = {trace: changed_units(project, trace) for trace in traces}
    parts: dict[Trace, list[Unit | Module]] = {
        trace: [*found, *(m for m, unit in found if unit is m.tree or (m, m.tree) == trace.entry)]
        for trace, found in units.items()
    }
    failed = [trace for trace in traces if trace.failure]
    for trace in failed:
        running = {unit_of(run.module, run.call) for run in trace.runs}
        running |= {unit_of(m, x) for x, (m, how) in trace.respellings.items() if how == "load"}
        parts[trace] = [x for x in parts[trace] if x in running or _in_entry(trace, x)]
        if _is_bystander(trace):
            parts[trace] = [x for x in parts[trace] if _in_entry(trace, x)]
        for other in traces:
            if not other.failure and not set(parts[trace]).isdisjoint(parts[other]):
                other.failure = trace.failure
                failed.append(other)
    sets: DisjointSets[object] = DisjointSets()
    for trace in traces:
        sets.join(trace, *parts[trace])
    groups = ([each for each in traces if each in group] for group in map(set, sets.groups()))
    return sorted(groups, key=lambda group: traces.index(group[0]))


def _is_bystander(trace: Trace) -> bool:
    """A test follows the code that it tests, and a draft with undefined names never ran."""
    module, failure = trace.entry[0], trace.failure
    if is_test(module):
        return True
    if not failure or failure.module is not module or isinstance(failure.node, ast.Module):
        return False
    return has_unbound_name(module, module.statement(failure.node))


def _in_entry(trace: Trace, part: Unit | Module) -> bool:
    return (part if isinstance(part, Module) else part[0]) is trace.entry[0]


def first_leftover(project: Project, trace: Trace) -> Declined | None:
    for module, node, name in references(project, trace):
        if _is_left(module, node, name):
            return Declined(module, node, refusals.GRAPH_API, f"tf.{name} stays")
    for module in dict.fromkeys(trace.executed.values()):
        for call, message in hidden_graph_code(project, module):
            if unit_of(module, call)[1] in trace.executed:
                return Declined(module, call, refusals.ESCAPES, message)
    return None


def obstacle(project: Project, trace: Trace) -> Declined | None:
    """TF1 that would be left in it, its own failure, or a file that may not be changed."""
    if found := first_leftover(project, trace) or trace.failure:
        return found
    for (module, _), first in changed_units(project, trace).items():
        if not project.editable(module):
            message = f"{module.path.name} builds or runs a part of this graph"
            return Declined(module, first, OUTSIDE_PATHS, message)
    return None


def _is_left(module: Module, node: ast.expr, name: str) -> bool:
    if name == "get_collection":
        return "GraphKeys.SUMMARIES" not in ast.unparse(module.parent(node) or node)
    if changes(name) or name in names_of(Role.SWITCH, rewritten=True) or not name:
        return False
    if name.removeprefix("saved_model.").isupper() and not is_tf1_name(f"tensorflow.{name}"):
        return False  # a tag or a key
    if (alias := alias_bound_to(module, node)) and not reads_of(module, alias):
        return False  # its uses were respelled, and it goes with the dead imports
    return is_tf1_name(f"tensorflow.{name}") or name.startswith(("summary.", "saved_model."))
