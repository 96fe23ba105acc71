"""What a program may do with a graph from a file.

Its variables are not in the table, and a name is looked up in the graph that was loaded last.
"""

import ast

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.records import GraphEvent, GraphUse, Trace
from tfmigrate_rl.rules.sessions.flow.traits import Activity

_OWN_STATE = (Activity.MAKES_VARIABLES, Activity.MAKES_SLOTS, Activity.LISTS_SLOTS)


def check_loaded_graphs(trace: Trace, resetting: set[ast.Call]) -> None:
    loads = [each for each in trace.graph_events if each.use is GraphUse.LOADS]
    if not loads:
        return
    _check_searches(trace, loads)
    for load in loads:
        if load.way != "import_graph_def":
            _check_variables(trace, load, resetting)


def _check_searches(trace: Trace, loads: list[GraphEvent]) -> None:
    is_alone = len(loads) == 1 and not loads[0].may_repeat
    latest: GraphEvent | None = None
    for event in trace.graph_events[trace.graph_events.index(loads[0]) :]:
        if event.use in (GraphUse.LOADS, GraphUse.STARTS):
            latest = event if event.use is GraphUse.LOADS else None
        if event.use is not GraphUse.SEARCHES:
            continue
        beside = {each.node for each in loads if _function(each) is _function(event)}
        if latest is None or not (is_alone or beside == {latest.node}):
            message = "it cannot be told which graph this name is looked up in"
            raise Declined(event.module, event.node, refusals.LOADED_GRAPH, message)


def _function(event: GraphEvent) -> ast.AST:
    return event.module.function(event.node) or event.module.tree


def _check_variables(trace: Trace, load: GraphEvent, resetting: set[ast.Call]) -> None:
    starts = [each.moment for each in trace.graph_events if each.use is GraphUse.STARTS]
    first = max((each for each in starts if each <= load.moment), default=0)
    last = min((each for each in starts if each > load.moment), default=None)
    for stretch in trace.stretches[first:last]:
        execution, module = stretch.execution, stretch.execution.frame.module
        nodes = {node for each in stretch.statements for node in ast.walk(each)}
        lists = execution.has(Activity.LISTS_VARIABLES) and nodes.isdisjoint(trace.initializers)
        if lists or execution.has(*_OWN_STATE):
            message = "this makes or lists variables in the graph that is loaded"
            raise Declined(module, execution.statement, refusals.LOADED_GRAPH, message)
        for run in (x for x in trace.runs if x.call in resetting & nodes):
            message = "this would initialize the loaded variables again"
            raise Declined(run.module, run.call, refusals.LOADED_GRAPH, message)
