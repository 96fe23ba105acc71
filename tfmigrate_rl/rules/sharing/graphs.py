"""Each `tf.Graph` was a separate store of variables. Find who owned it, and who entered it."""

import ast
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.calls import CallGraph
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.session_needs import feeds_or_runs
from tfmigrate_rl.editing.syntax import reads_of
from tfmigrate_rl.rules.sharing import refusals
from tfmigrate_rl.rules.sharing.expressions import in_loop, own_attribute
from tfmigrate_rl.rules.sharing.sites import Kind, Site


@dataclass(eq=False)
class Graph:
    module: Module
    creation: ast.Call
    entries: list[Site] = field(default_factory=list)
    owner: ast.ClassDef | None = None
    """The class whose instances each store one."""
    stays: bool = False
    """It has other work, such as a session, so that its statements are not ours to remove."""
    alone: bool = False
    """The program's only graph, made once, so that it keeps nothing apart."""


def runs_once(calls: CallGraph, module: Module, node: ast.AST, depth: int = 0) -> bool:
    """Whether `node` is reached from one place at the top of a script, and from no loop."""
    function = module.function(node)
    if in_loop(module, node) or depth > 10:
        return False
    if function is None:
        return True
    callers = calls.callers.get(function, [])
    return len(callers) == 1 and runs_once(calls, callers[0].module, callers[0].node, depth + 1)


def find_graphs(project: Project, calls: CallGraph, sites: list[Site]) -> dict[Site, Graph]:
    """The graph of each `as_default` whose graph is made in the project."""
    entries = {
        site.call.func.value: site
        for site in sites
        if site.kind is Kind.GRAPH and isinstance(site.call.func, ast.Attribute)
    }
    found: dict[Site, Graph] = {}
    travels = False
    for module in project:
        made = [call for call in module.nodes(ast.Call) if project.tf_call(module, call) == "Graph"]
        for creation in made:
            graph = Graph(module, creation)
            uses = _uses(project, graph, entries)
            graph.entries = [entries[use] for use in uses if use in entries]
            graph.stays = len(graph.entries) < len(uses) or feeds_or_runs(project, module)
            graph.alone = graph.stays and len(made) == 1 and runs_once(calls, module, creation)
            found |= dict.fromkeys(graph.entries, graph)
            travels = travels or (not graph.entries and not graph.alone)
    for receiver, site in entries.items():
        if travels and site not in found and "graph" in ast.unparse(receiver).lower():
            site.block(refusals.GRAPH_IN_USE, "which Graph this enters is not known")
            found[site] = Graph(site.module, site.call, [site], stays=True)
    return found


def _uses(project: Project, graph: Graph, entries: dict[ast.expr, Site]) -> list[ast.expr]:
    module, creation = graph.module, graph.creation
    parent = module.parent(creation)
    if creation in entries:
        item = entries[creation].with_item
        name = item.optional_vars if item else None
        return [creation, *(_reads(module, name) if isinstance(name, ast.Name) else [])]
    target = parent.targets[0] if isinstance(parent, ast.Assign) else None
    if isinstance(target, ast.Name):
        return [*_reads(module, target)]
    if target is not None and (attribute := own_attribute(module, target)):
        graph.owner = module.method_class(module.function(target))
        reads = [
            (home, node)
            for home in project
            for node in home.nodes(ast.Attribute)
            if node.attr == attribute and isinstance(node.ctx, ast.Load)
        ]
        # `self.graph` in another class is that class's own.
        return [
            node
            for home, node in reads
            if not own_attribute(home, node) or graph.owner in set(home.ancestors(node))
        ]
    return [creation]


def _reads(module: Module, name: ast.Name) -> list[ast.Name]:
    """The reads of `name` that this binding reaches, where one name holds several in turn."""
    later = [line for b in module.bindings(name) if (line := getattr(b, "lineno", 0)) > name.lineno]
    reads = reads_of(module, name)
    if len(module.bindings(name)) == 1:
        return reads
    return [read for read in reads if name.lineno <= read.lineno < min(later, default=10**9)]
