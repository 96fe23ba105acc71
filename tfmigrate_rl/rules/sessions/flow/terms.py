"""The terms of a loss wait in a collection, as summaries do, until a later statement adds them."""

from tfmigrate_rl.analysis.tf_api import Entry, Role
from tfmigrate_rl.rules.sessions.flow import objects
from tfmigrate_rl.rules.sessions.flow.state import Arguments, State
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import Value, bag


def follow(state: State, api: Entry, given: Arguments) -> Value:
    """The rule that writes these calls always spells the collection's name out."""
    collection = f"term {getattr(given.args[0], 'value', '')}"
    if api.role is Role.TERM_LIST:
        sources = objects.collect_pending(state, Activity.LEAVES_SUMMARIES, collection)
        return bag([state.op(*sources)])
    state.execution.graph.collections.add(collection)
    objects.leave_pending(state, Activity.LEAVES_SUMMARIES, given)
    return state.op(*given.all, traits=(Trait.READS,))
