"""Tensors that wait in a collection: the terms of a loss, and those that are kept in order."""

from tfmigrate_rl.analysis.tf_api import Entry, Role
from tfmigrate_rl.rules.sessions.flow import objects
from tfmigrate_rl.rules.sessions.flow.by_name import note_graph_use
from tfmigrate_rl.rules.sessions.flow.records import GraphUse
from tfmigrate_rl.rules.sessions.flow.state import Arguments, State
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import NONE, UNKNOWN, Value, bag, tensors


def follow(state: State, api: Entry, given: Arguments) -> Value:
    """The rule that writes these calls always spells the collection's name out."""
    collection = f"term {getattr(given.args[0], 'value', '')}"
    if api.role is Role.TERM_LIST:
        sources = objects.collect_pending(state, Activity.LEAVES_SUMMARIES, collection)
        return bag([state.op(*sources)])
    state.execution.graph.collections.add(collection)
    objects.leave_pending(state, Activity.LEAVES_SUMMARIES, given)
    return state.op(*given.all, traits=(Trait.READS,))


def follow_kept(state: State, api: Entry, given: Arguments) -> Value:
    state.require_composing(given.node, "a collection holds tensors")
    items = state.trace.kept[getattr(given.get(0, "key"), "value", None)]
    if api.name == "support.keep":
        items.append(given.get(1, "value") or UNKNOWN)
        return NONE
    state.execution.activities.add(Activity.TRACES_BACK)
    others = [each for each in items if not tensors(each)]
    is_loaded = any(each.use is GraphUse.LOADS for each in state.trace.graph_events)
    if is_loaded:
        note_graph_use(state, GraphUse.SEARCHES, given.node)
    functions = [state.part_of(bag(items), (Trait.READS,))] if is_loaded or tensors(*items) else []
    return bag([*functions, *others])
