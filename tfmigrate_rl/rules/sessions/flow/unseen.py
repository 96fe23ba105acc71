"""Calls of code that is not in sight."""

import ast

from tfmigrate_rl.analysis.arguments import method_name
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.access import SESSION_NAME
from tfmigrate_rl.rules.sessions.flow.containers import items_of
from tfmigrate_rl.rules.sessions.flow.state import Arguments, State
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    SESSION_KINDS,
    UNKNOWN,
    Kind,
    StoredTensor,
    Value,
    tensors,
    tf_objects,
)

_ONLY_LOOK = frozenset(
    {"print", "str", "repr", "len", "isinstance", "type", "hasattr", "id", "format", "callable"}
)
_PURE = frozenset(
    {"int", "float", "bool", "range", "min", "max", "sum", "abs", "round", "any", "all", "slice"}
)
_PURE_LIBRARIES = ("math.", "numpy.", "os.path.")


def call_unseen(state: State, dotted: str, given: Arguments) -> Value:
    is_pure = dotted in _PURE or (dotted.startswith(_PURE_LIBRARIES) and "random" not in dotted)
    if not is_pure and (dotted == "print" or dotted not in _ONLY_LOOK):
        state.execution.activities.add(Activity.RUNS_PYTHON)
    if dotted == "len" and state.at_level:
        state.execution.reads.peeks.update(
            k for k, v in given.sources.items() if isinstance(v, StoredTensor)
        )
    if dotted in _ONLY_LOOK:
        return UNKNOWN
    if dotted == "threading.Thread" and (target := given.get(1, "target")):
        args = items_of(state, given.named.get("args") or UNKNOWN)
        passed = args.items if args.exact else []
        state.call(target, Arguments(given.node, passed, is_open=True))
        return UNKNOWN
    if tf_objects(given.all, *SESSION_KINDS, Kind.INITIALIZER, Kind.ACTION) and not _is_ours(
        state, dotted, given
    ):
        raise _escapes(state, given, "is given the session or graph")
    if tf_objects(given.all, Kind.LAYER):
        state.execution.activities.add(Activity.MAKES_VARIABLES)
    state.hand_over(*given.all)
    if not dotted and state.project.functions(method_name(given.node)):
        state.trace.note_hidden_call()
    if not tensors(*given.all):
        return UNKNOWN
    if isinstance(state.module.parent(given.node), ast.Expr) or dotted == "setattr":
        if dotted not in ("", "setattr"):  # a library would want a real one
            raise _escapes(state, given, "keeps a tensor")
        state.doubt(_escapes(state, given, "keeps a tensor"))
        return UNKNOWN
    # Most likely a layer or an activation that was passed in.
    state.execution.activities.add(Activity.MAKES_VARIABLES)
    return state.op(*given.all, traits=(Trait.READS,))


def _is_ours(state: State, dotted: str, given: Arguments) -> bool:
    """Whether it is a method that takes a session in this project, and so is lifted by itself."""
    if dotted or not state.composes or tf_objects(given.all, Kind.INITIALIZER, Kind.ACTION):
        return False
    found = state.project.functions(method_name(given.node))
    return any(SESSION_NAME.fullmatch(each.arg) for x in found for each in x.args.args)


def _escapes(state: State, given: Arguments, how: str) -> Declined:
    callee = ast.unparse(getattr(given.node, "func", given.node))
    return state.declined(given.node, refusals.ESCAPES, f"`{callee}` {how}")
