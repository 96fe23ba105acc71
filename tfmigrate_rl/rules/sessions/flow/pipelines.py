"""Input queues, which need functions that are composed."""

from tfmigrate_rl.analysis.tf_api import Entry
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.state import Arguments, State
from tfmigrate_rl.rules.sessions.flow.traits import Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    Kind,
    Placeholder,
    TfObject,
    Value,
    ancestry,
    bag,
    tensors,
)


def follow_queue(state: State, api: Entry, given: Arguments) -> Value:
    state.require_composing(given.node, f"tf.{api.name} computes its own inputs")
    if any(isinstance(each, Placeholder) for each in ancestry(tensors(*given.all))):
        raise state.declined(given.node, refusals.GRAPH_API, "this queue is filled from a feed")
    if api.name.endswith("Reader"):
        return TfObject(Kind.READER)
    if api.name.endswith("string_input_producer"):
        return TfObject(Kind.QUEUE)
    # What an example needs is computed apart from the run that takes the batch.
    taken = state.op(traits=(Trait.ACTS,))
    return bag([taken]) if api.name.endswith("slice_input_producer") else taken
