"""The methods of TensorFlow's objects: tensors, variables, optimizers, savers and the like."""

import ast

from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow import by_name, pipelines
from tfmigrate_rl.rules.sessions.flow.access import Access
from tfmigrate_rl.rules.sessions.flow.records import Execution, Restore
from tfmigrate_rl.rules.sessions.flow.state import Arguments, State
from tfmigrate_rl.rules.sessions.flow.traits import OF_EACH_CALL, Activity, Trait
from tfmigrate_rl.rules.sessions.flow.unseen import call_unseen
from tfmigrate_rl.rules.sessions.flow.values import (
    NONE,
    SESSION_KINDS,
    UNKNOWN,
    Const,
    Kind,
    Placeholder,
    Seq,
    StoredTensor,
    Tensor,
    TfObject,
    Value,
    bag,
    has,
    is_a,
    tensors,
    tf_objects,
)

_WRITES = ("assign", "assign_add", "assign_sub", "scatter_update", "scatter_add", "scatter_sub")
_APPLIES = ("apply", "call", "get_initial_state")
_TRAINS = ("minimize", "compute_gradients", "apply_gradients")
_WITH_KNOWN_METHODS = (
    Kind.OPTIMIZER,
    Kind.AVERAGE,
    Kind.SAVER,
    Kind.SAVED_GRAPH,
    Kind.ITERATOR,
    Kind.INITIALIZER,
    Kind.WRITER,
    Kind.QUEUE,
    Kind.READER,
)
_OF_ITERATORS = ("get_next", "make_initializer", "string_handle")
_OF_WRITERS = ("add_summary", "flush", "close", "get_logdir", "__enter__", "__exit__")
_DRAWS = ("add_graph", "add_run_metadata")
_KEEPS_OPEN = ("as_default", "container", "close", "finalize", "__enter__", "__exit__")


def call_method(state: Access, receiver: Value, method: ast.Attribute, given: Arguments) -> Value:
    name, kind = method.attr, receiver.kind if isinstance(receiver, TfObject) else None
    if isinstance(receiver, Tensor) and has([receiver], Trait.OPTIMIZER):
        kind = Kind.OPTIMIZER
    if name in _DRAWS and receiver in (NONE, UNKNOWN) and tf_objects(given.all, *SESSION_KINDS):
        kind = Kind.WRITER  # one that no caller in sight passes
    if isinstance(receiver, Tensor) and has([receiver], Trait.DATASET):
        kind = Kind.DATASET
    if name in ("load_weights", "set_weights") and kind is Kind.LAYER:
        state.trace.loaded = state.module, given.node
    if name == "get_shape":
        state.respell(given.node, "get_shape")
        return state.attribute(receiver, name, method)
    if name in _WRITES and (receiver is not UNKNOWN or given.args):
        return state.op(receiver, *given.all, traits=(Trait.ASSIGNS,))
    if name in _TRAINS and (kind is Kind.OPTIMIZER or tensors(*given.all)):
        return _train(state, receiver, name, given)
    if name in ("global_variables", "trainable_variables") and kind is None and not given.all:
        return list_variables(state, is_narrow=name == "trainable_variables")  # of a scope object
    has_session = any(is_a(each, Kind.SESSION) for each in given.all)
    if (kind, name) == (Kind.SAVED_GRAPH, "save"):
        raise state.declined(method, refusals.LOADED_GRAPH, "a loaded graph is saved again")
    if (kind in (Kind.SAVER, Kind.SAVED_GRAPH) or has_session) and name in ("save", "restore"):
        if name == "save":
            by_name.require_saved_graph(state, given.node)
        return _write(state, given, "saver", changes=name == "restore")
    if (kind is Kind.VARIABLE or has_session) and name == "load":
        return _write(state, given, "load", changes=True)
    match kind:
        case Kind.SESSION | Kind.GRAPH | Kind.CONFIG:
            if name in _KEEPS_OPEN or kind is Kind.CONFIG:
                return receiver
            if name in ("get_tensor_by_name", "get_operation_by_name") and len(given.all) == 1:
                state.respell(given.node, "named")
                return by_name.find_by_name(state, given.all[0], given.node)
            raise state.declined(
                method, refusals.GRAPH_API, f"`{ast.unparse(method)}` has no equal"
            )
        case Kind.VARIABLE if name in ("initialized_value", "value", "read_value"):
            state.respell(given.node, "value")
            return state.op(receiver)
        case Kind.OPTIMIZER if name == "variables":
            state.respell(given.node, "slots")
            state.execution.activities |= {Activity.LISTS_VARIABLES, Activity.LISTS_SLOTS}
            return bag([TfObject(Kind.VARIABLE)])
        case Kind.OPTIMIZER if name in ("get_slot", "get_slot_names"):
            state.execution.activities |= {Activity.LISTS_VARIABLES, Activity.LISTS_SLOTS}
            return TfObject(Kind.VARIABLE) if name == "get_slot" else UNKNOWN
        case Kind.AVERAGE if name == "apply" and (given.get(0, "var_list") or NONE) is not NONE:
            state.execution.activities.add(Activity.MAKES_VARIABLES)
            state.trace.has_state = True
            return state.op(*given.all, traits=(Trait.ASSIGNS, Trait.VOID))
        case Kind.AVERAGE if name == "average":
            state.execution.activities.add(Activity.MAKES_VARIABLES)
            return state.op(*given.all) if tensors(*given.all) else TfObject(Kind.VARIABLE)
        case Kind.WRITER if name in _DRAWS:
            state.respell(given.node, "dropped")
            return NONE
        case Kind.READER if name == "read" and len(given.args) == 1:
            return Seq([state.op(traits=(Trait.ACTS,))] * 2)
        case Kind.DATASET:
            return pipelines.call_dataset(state, receiver, name, given)
        case Kind.ITERATOR if name in _OF_ITERATORS and pipelines.has_fed_iterators(state):
            return state.op(*given.all, traits=(Trait.ACTS,))
        case Kind.ITERATOR if name == "get_next" and isinstance(receiver, TfObject):
            return state.op(traits=(Trait.ACTS, *receiver.traits))
        case Kind.ITERATOR if name == "make_initializer" and not tensors(*given.all):
            return TfObject(Kind.ACTION)
        case Kind.LAYER if name == "zero_state":
            return state.op(*given.all)
        case Kind.LAYER if name in _APPLIES and isinstance(receiver, TfObject):
            return call_layer(state, receiver, given)
        case Kind.LAYER if name == "get_layer":
            return receiver
        case Kind.WRITER if name not in _OF_WRITERS:
            pass
        case Kind.LAYER | Kind.WRITER | Kind.SYMBOL if not tensors(*given.all):
            state.execution.activities |= {Activity.RUNS_PYTHON, Activity.MAKES_VARIABLES}
            return UNKNOWN
    if kind in _WITH_KNOWN_METHODS and (kind, name) != (Kind.AVERAGE, "average_name"):
        raise state.declined(method, refusals.GRAPH_API, f"`{ast.unparse(method)}` has no rewrite")
    if isinstance(receiver, Tensor) and name in ("keys", "values") and not given.all:
        return bag([state.part_of(receiver) if name == "values" else UNKNOWN])
    if isinstance(receiver, Placeholder) and name != "set_shape":
        return UNKNOWN  # a branch that is there for another kind of object
    if isinstance(receiver, Tensor):
        result = state.op(receiver, *given.all, traits=(Trait.RANDOM,) if name == "sample" else ())
        if name == "set_shape" and isinstance(method.value, ast.Name | ast.Attribute):
            state.store_single(method.value, result, in_place=True)
        return result
    return UNKNOWN if name in ("format", "join") else call_unseen(state, "", given)


def list_variables(state: State, *, is_narrow: bool) -> Value:
    """A list that is not narrow has the variables of optimizers and moving averages too."""
    state.execution.activities.add(Activity.LISTS_VARIABLES)
    state.trace.listed_at[state.trace.graph_start] = len(state.trace.runs)
    if state.trace.has_state and not is_narrow:
        state.trace.lists_state = True
        state.execution.activities.add(Activity.LISTS_SLOTS)
    return bag([TfObject(Kind.VARIABLE)])


def call_layer(state: State, layer: TfObject, given: Arguments) -> Value:
    state.execution.activities.add(Activity.MAKES_VARIABLES)
    if tf_objects(given.all, Kind.SYMBOL):
        return TfObject(Kind.SYMBOL)
    if Trait.UPDATES_LATER in layer.traits:
        leave_pending(state, Activity.LEAVES_UPDATES, given)
    training = given.named.get("training", NONE)
    if Trait.MOVES_AVERAGES in layer.traits and not (
        isinstance(training, Const) and not training.value
    ):
        message = "TF2 moves this layer's averages on every training call, and TF1 did not"
        raise state.declined(given.node, refusals.GRAPH_API, message)
    if Trait.KEEPS_STATE in layer.traits:
        message = "TF2 keeps this layer's state after every call, and TF1 did not"
        raise state.declined(given.node, refusals.GRAPH_API, message)
    return state.op(*given.all, traits=(Trait.READS, *layer.traits & OF_EACH_CALL))


def leave_pending(state: State, what: Activity, given: Arguments) -> None:
    state.execution.activities |= {what, Activity.MAKES_VARIABLES}
    state.op(*given.all, traits=(Trait.PENDING,))
    if state.execution not in state.pending:
        state.pending.append(state.execution)


def collect_pending(state: State, what: Activity, collection: str | None = None) -> list[Tensor]:
    sources = [x for x in state.pending if what in x.activities and x is not state.execution]
    sources = [x for x in sources if collection is None or collection in x.graph.collections]
    taken = {fork: side for fork, side in state.sides if fork.is_exclusive}
    sources = [x for x in sources if all(taken.get(k, side) == side for k, side in x.nesting.sides)]
    state.execution.graph.gathered += sources
    state.execution.activities.add(Activity.TRACES_BACK)
    for home in {execution.frame for execution in sources} - {state.execution.frame}:
        if route := _route(state, next(x for x in sources if x.frame is home)):
            state.execution.graph.routes[home] = route
    return [each for x in sources for each in x.graph.tensors if Trait.PENDING in each.traits]


def _route(state: State, source: Execution) -> tuple[ast.expr, StoredTensor] | None:
    """An expression here that leads to the scope of `source`: to its object, or a result of it."""
    home, stand_in = source.frame, StoredTensor(source)
    for name, slot in state.execution.frame.slots.items():
        if home.instance and slot.value is home.instance:
            member = ast.Attribute(ast.Name(name), "summarize")
            state.trace.values[member].append(slot.value)
            return member, stand_in
        if isinstance(slot.value, StoredTensor) and slot.value.execution.frame is home:
            return ast.Name(name), slot.value
    is_global = isinstance(home.node, ast.Module) and home.module is state.execution.frame.module
    return (ast.Name("summarize"), stand_in) if is_global else None


def differentiate(state: State, ys: Value, xs: Value, given: Arguments) -> Value:
    if not (tensors(ys) or (state.composes and tf_objects(ys, Kind.VARIABLE))):
        message = "the code that builds what is differentiated here is not in sight"
        cause = state.declined(given.node, refusals.UNKNOWN_FETCH, message)
        if tf_objects([ys, xs], Kind.SYMBOL):
            raise cause
        state.doubt(cause)
    state.execution.activities.add(Activity.TRACES_BACK)
    state.execution.graph.derivatives.append((tensors(ys), tensors(xs)))
    return state.op(*given.all, traits=(Trait.READS,))


def _train(state: State, optimizer: Value, name: str, given: Arguments) -> Value:
    state.respell(given.node, name)
    inputs, made = [optimizer, *given.all], state.execution.graph.optimizers
    match given.node:
        case ast.Call(ast.Attribute(ast.Call() as helper)) if state.at_level and None in made:
            made[:] = [each or helper for each in made]
    if name != "apply_gradients":
        gradient = differentiate(state, given.get(0, "loss") or UNKNOWN, NONE, given)
        inputs.append(gradient)
        if name == "compute_gradients":
            return bag([Seq([gradient, TfObject(Kind.VARIABLE)])])
    state.execution.activities.add(Activity.MAKES_SLOTS)
    state.trace.has_state = True
    return state.op(*inputs, traits=(Trait.TRAINS, Trait.VOID))


def _write(state: Access, given: Arguments, how: str, *, changes: bool) -> Value:
    if tensors(*given.all):
        raise state.declined(given.node, refusals.ESCAPES, "this is given a tensor, not a value")
    state.trace.is_session = True
    state.lift()
    state.respell(given.node, how)
    state.execution.has_run = True
    if changes:
        sessions = tf_objects(given.all, Kind.SESSION)
        session = next(iter(sessions), None) or state.any_session()
        state.trace.events.append(Restore(state.module, given.node, session))
    return UNKNOWN
