"""Tensors that are found by name, and graphs that are loaded from files to be searched so."""

import ast
import itertools
import re

from tfmigrate_rl.analysis import saved_graphs
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.tf_api import Entry, Role, entry
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.records import GraphEvent, GraphUse
from tfmigrate_rl.rules.sessions.flow.state import Arguments, State
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    NONE,
    UNKNOWN,
    Const,
    Kind,
    TfObject,
    Value,
    bag,
    leaves,
    tensors,
)

# For each way to load a graph, a word of the code that would have written it.
_WRITERS = {
    "import_meta_graph": "Saver",
    "import_graph_def": "convert_variables_to_constants",
    "load": "simple_save",
}
_UPDATES = ("minimize", "apply_gradients", "assign", "assign_add", "assign_sub", "group")


def note_graph_use(state: State, use: GraphUse, node: ast.AST, name: str = "") -> None:
    may_repeat = bool(state.loops) or state.is_made_up
    event = GraphEvent(use, state.module, node, len(state.trace.stretches), may_repeat, name)
    state.trace.graph_events.append(event)


def load_graph(state: State, api: Entry, given: Arguments) -> Value:
    state.require_composing(given.node, f"tf.{api.name} loads a graph")
    if tensors(*given.all):
        raise state.declined(given.node, refusals.GRAPH_API, "a loaded graph is joined to tensors")
    state.trace.is_session = True
    state.lift()
    state.execution.has_run = True
    way = api.name.rpartition(".")[2]
    if way == "import_meta_graph" and _has_one_saver(state):
        state.respell(given.node, "first_saver")
        state.trace.saves_graph = True
        return TfObject(Kind.SAVER)
    note_graph_use(state, GraphUse.LOADS, given.node, way)
    if way == "import_meta_graph":
        return TfObject(Kind.SAVED_GRAPH)
    if way == "import_graph_def" and (names := given.get(2, "return_elements") or NONE) is not NONE:
        return bag([find_by_name(state, names, given.node)])
    return UNKNOWN


def _has_one_saver(state: State) -> bool:
    """In a graph that has its names already, what is imported is found under none of them."""
    events = reversed(state.trace.graph_events)
    since = itertools.takewhile(lambda each: each.use is not GraphUse.STARTS, events)
    return len({each.node for each in since if each.use is GraphUse.GETS_SAVER}) == 1


def require_saved_graph(state: State, node: ast.AST) -> None:
    """Only composed functions can be written to a file under their names."""
    own = (module.text for module in {*state.trace.executed.values()})
    if saved_graphs.is_loaded_again(own, (module.text for module in state.project)):
        state.require_composing(node, "another program loads the graph that this saves")
        state.trace.saves_graph = True


def find_by_name(state: State, name: Value, node: ast.AST) -> Value:
    """Only the names that the source spells out are sure to be the same in TF2."""
    state.require_composing(node, "a tensor is found by its name")
    loads = (x.way for x in reversed(state.trace.graph_events) if x.use is GraphUse.LOADS)
    way = next(loads, None)
    note_graph_use(state, GraphUse.SEARCHES, node)
    state.execution.activities.add(Activity.TRACES_BACK)
    if way is None or state.project.mentions(_WRITERS[way]):
        for each in leaves(name):
            text = each.value if isinstance(each, Const) else None
            if doubt := _doubt(state, text if isinstance(text, str) else None, way):
                raise state.declined(node, refusals.UNNAMED, doubt)
    return state.part_of(UNKNOWN, (Trait.READS,))


def _doubt(state: State, name: str | None, way: str | None) -> str | None:
    if way == "load":
        return name and f"`{name}` has another name in a TF2 SavedModel; ask its signature"
    if name is None:
        return "this name is not a constant"
    scope, _, last = name.partition(":")[0].rpartition("/")
    givers = [module for module in state.project if saved_graphs.gives_name(module.text, last)]
    if way and any(_names_an_update(state, module, last) for module in givers):
        return f"`{last}` names an update, and those lose their names"
    # The first op of a kind in a scope has the name of its kind.
    is_first = bool(scope) and re.fullmatch(r"[A-Z][A-Za-z]+", last)
    return None if givers or is_first else f"nothing here is given the name `{last}`"


def _names_an_update(state: State, module: Module, name: str) -> bool:
    return any(
        getattr(call.func, "attr", "") in _UPDATES
        or entry(state.project.tf_call(module, call)).role is Role.OPTIMIZER
        for call in module.nodes(ast.Call)
        if any(x.arg == "name" and getattr(x.value, "value", None) == name for x in call.keywords)
    )
