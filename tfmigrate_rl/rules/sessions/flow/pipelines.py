"""Input queues, and tensors that are found by name. Both need functions that are composed."""

import ast
import re

from tfmigrate_rl.analysis.tf_api import Entry
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.state import Arguments, State
from tfmigrate_rl.rules.sessions.flow.traits import Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    UNKNOWN,
    Const,
    Kind,
    Placeholder,
    TfObject,
    Value,
    ancestry,
    bag,
    leaves,
    tensors,
)


def _require_composing(state: State, node: ast.AST, message: str) -> None:
    if not state.composes:
        raise state.declined(node, refusals.GRAPH_API, message)


def follow_queue(state: State, api: Entry, given: Arguments) -> Value:
    _require_composing(state, given.node, f"tf.{api.name} computes its own inputs")
    if any(isinstance(each, Placeholder) for each in ancestry(tensors(*given.all))):
        raise state.declined(given.node, refusals.GRAPH_API, "this queue is filled from a feed")
    if api.name.endswith("Reader"):
        return TfObject(Kind.READER)
    if api.name.endswith("string_input_producer"):
        return TfObject(Kind.QUEUE)
    # What an example needs is computed apart from the run that takes the batch.
    taken = state.op(traits=(Trait.ACTS,))
    return bag([taken]) if api.name.endswith("slice_input_producer") else taken


def find_by_name(state: State, name: Value, node: ast.AST) -> Value:
    """Only the names that the source spells out are sure to be the same in TF2."""
    _require_composing(state, node, "a tensor is found by its name")
    for each in leaves(name):
        text = each.value if isinstance(each, Const) else None
        if not isinstance(text, str):
            raise state.declined(node, refusals.UNNAMED, "this name is not a constant")
        scope, _, last = text.partition(":")[0].rpartition("/")
        spelled = re.compile(
            rf"""name *= *["']{re.escape(last)}["']|placeholder\(.*["']{re.escape(last)}["']"""
        )
        # The first op of a kind in a scope has the name of its kind.
        is_first = bool(scope) and re.fullmatch(r"[A-Z][A-Za-z]+", last)
        if not is_first and not any(spelled.search(module.text) for module in state.project):
            raise state.declined(node, refusals.UNNAMED, f"nothing here is given the name `{last}`")
    return state.part_of(UNKNOWN, (Trait.READS,))
