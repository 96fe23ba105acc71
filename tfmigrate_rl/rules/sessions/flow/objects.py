"""The methods of TensorFlow's objects: tensors, variables, optimizers, savers and the like."""

import ast

from tfmigrate_rl.rules.sessions import catalogue, refusals
from tfmigrate_rl.rules.sessions.flow.access import Access
from tfmigrate_rl.rules.sessions.flow.records import Work, Write
from tfmigrate_rl.rules.sessions.flow.state import Arguments, State
from tfmigrate_rl.rules.sessions.flow.strangers import call_stranger
from tfmigrate_rl.rules.sessions.flow.values import (
    NONE,
    UNKNOWN,
    Const,
    Kind,
    Named,
    Seq,
    Tensor,
    Thing,
    Value,
    bag,
    has,
    is_a,
    tensors,
    things,
)

_WRITES = ("assign", "assign_add", "assign_sub", "scatter_update", "scatter_add", "scatter_sub")
_TRAINS = ("minimize", "compute_gradients", "apply_gradients")


def call_method(state: Access, receiver: Value, method: ast.Attribute, given: Arguments) -> Value:
    name, kind = method.attr, getattr(receiver, "kind", None)
    if isinstance(receiver, Tensor) and has([receiver], "optimizer"):
        kind = Kind.OPTIMIZER
    if name in ("load_weights", "set_weights") and kind is Kind.LAYER:
        state.trace.loaded = state.module, given.node
    if name == "get_shape":
        state.respell(given.node, "get_shape")
        return state.attribute(receiver, name, method)
    if name in _WRITES and (receiver is not UNKNOWN or given.args):
        return state.op(receiver, *given.all, traits=("assigns",))
    if name in _TRAINS and (kind is Kind.OPTIMIZER or tensors(*given.all)):
        return _train(state, receiver, name, given)
    if name in ("global_variables", "trainable_variables") and kind is None and not given.all:
        return list_variables(state, is_narrow=name == "trainable_variables")  # of a scope object
    has_session = any(is_a(each, Kind.SESSION) for each in given.all)
    if (kind is Kind.SAVER or has_session) and name in ("save", "restore"):
        return _write(state, given, "saver", changes=name == "restore")
    if (kind is Kind.VARIABLE or has_session) and name == "load":
        return _write(state, given, "load", changes=True)
    match kind:
        case Kind.SESSION | Kind.GRAPH | Kind.CONFIG:
            if name in ("as_default", "close", "finalize") or kind is Kind.CONFIG:
                return receiver
            raise state.declined(
                method, refusals.GRAPH_API, f"`{ast.unparse(method)}` has no equal"
            )
        case Kind.VARIABLE if name in ("initialized_value", "value", "read_value"):
            state.respell(given.node, "value")
            return state.op(receiver)
        case Kind.OPTIMIZER if name == "variables":
            state.respell(given.node, "slots")
            state.work.traits |= {"lists", "saves"}
            return bag([Thing(Kind.VARIABLE)])
        case Kind.AVERAGE if name == "apply":
            state.work.traits.add("variables")
            state.trace.has_state = True
            return state.op(*given.all, traits=("assigns", "void"))
        case Kind.AVERAGE if name == "average":
            state.work.traits.add("variables")
            return state.op(*given.all) if tensors(*given.all) else Thing(Kind.VARIABLE)
        case Kind.WRITER if name == "add_graph":
            state.respell(given.node, "dropped")
            return NONE
        case Kind.DATASET:
            return _dataset(state, receiver, name, given)
        case Kind.ITERATOR if name == "get_next":
            return state.op(traits=("acts",))
        case Kind.ITERATOR if name == "make_initializer" and not tensors(*given.all):
            return Thing(Kind.ACTION)
        case Kind.LAYER if name == "zero_state":
            return state.op(*given.all)
        case Kind.LAYER if name in ("apply", "call", "get_initial_state"):
            return call_layer(state, receiver, given)  # type: ignore[arg-type]
        case Kind.LAYER if name == "get_layer":
            return receiver
        case Kind.LAYER | Kind.WRITER | Kind.SYMBOL if not tensors(*given.all):
            state.work.traits |= {"python", "variables"}
            return UNKNOWN
    if name not in catalogue.METHODS.get(kind, (name,)):  # type: ignore[arg-type]
        raise state.declined(method, refusals.GRAPH_API, f"`{ast.unparse(method)}` has no rewrite")
    if isinstance(receiver, Tensor):
        result = state.op(receiver, *given.all, traits=("random",) if name == "sample" else ())
        if name == "set_shape" and isinstance(method.value, ast.Name | ast.Attribute):
            state.store(method.value, result, in_place=True)
        return result
    return UNKNOWN if name in ("format", "join") else call_stranger(state, "", given)


def list_variables(state: State, *, is_narrow: bool) -> Value:
    """A list that is not narrow has the variables of optimizers and moving averages too."""
    state.work.traits.add("lists")
    if state.trace.has_state and not is_narrow:
        state.trace.lists_state = True
        state.work.traits.add("saves")
    return bag([Thing(Kind.VARIABLE)])


def call_layer(state: State, layer: Thing, given: Arguments) -> Value:
    state.work.traits.add("variables")
    if any(things(each, Kind.SYMBOL) for each in given.all):
        return Thing(Kind.SYMBOL)
    if "updates" in layer.traits:
        leave_pending(state, "updates", given)
    training = given.named.get("training", NONE)
    if "moves" in layer.traits and not (isinstance(training, Const) and not training.value):
        message = "TF2 moves this layer's averages on every training call, and TF1 did not"
        raise state.declined(given.node, refusals.GRAPH_API, message)
    return state.op(*given.all, traits=("reads", *layer.traits & {"random"}))


def leave_pending(state: State, what: str, given: Arguments) -> None:
    state.work.traits |= {what, "variables"}
    state.op(*given.all, traits=("pending",))
    if state.work not in state.pending:
        state.pending.append(state.work)


def collect_pending(state: State, what: str) -> list[Tensor]:
    sources = [work for work in state.pending if what in work.traits and work is not state.work]
    state.work.collects += sources
    state.work.traits.add("traces")
    for home in {work.frame for work in sources} - {state.work.frame}:
        if route := _route(state, next(work for work in sources if work.frame is home)):
            state.work.routes[home] = route
    return [each for work in sources for each in work.made if has([each], "pending")]


def _route(state: State, source: Work) -> tuple[ast.expr, Named] | None:
    """An expression here that leads to the scope of `source`: to its object, or a result of it."""
    home, stand_in = source.frame, Named(source)
    for name, slot in state.work.frame.slots.items():
        if home.instance and slot.value is home.instance:
            member = ast.Attribute(ast.Name(name), "summarize")
            state.trace.values[member].append(slot.value)
            return member, stand_in
        if isinstance(slot.value, Named) and slot.value.work.frame is home:
            return ast.Name(name), slot.value
    is_global = isinstance(home.node, ast.Module) and home.module is state.work.frame.module
    return (ast.Name("summarize"), stand_in) if is_global else None


def differentiate(state: State, ys: Value, xs: Value, given: Arguments) -> Value:
    if not tensors(ys):
        message = "the code that builds what is differentiated here is not in sight"
        raise state.declined(given.node, refusals.UNKNOWN_FETCH, message)
    state.work.traits.add("traces")
    state.work.derivatives.append((tensors(ys), tensors(xs)))
    return state.op(*given.all, traits=("reads",))


def _train(state: State, optimizer: Value, name: str, given: Arguments) -> Value:
    state.respell(given.node, name)
    inputs = [optimizer, *given.all]
    if name != "apply_gradients":
        inputs.append(
            gradient := differentiate(state, given.get(0, "loss") or UNKNOWN, NONE, given)
        )
        if name == "compute_gradients":
            return bag([Seq([gradient, Thing(Kind.VARIABLE)])])
    state.work.traits.add("slots")
    state.trace.has_state = True
    return state.op(*inputs, traits=("trains", "void"))


def _write(state: Access, given: Arguments, how: str, *, changes: bool) -> Value:
    if tensors(*given.all):
        raise state.declined(given.node, refusals.ESCAPES, "this is given a tensor, not a value")
    state.trace.is_session = True
    state.lift()
    state.respell(given.node, how)
    state.work.has_run = True
    if changes:
        sessions = [x for each in given.all for x in things(each, Kind.SESSION)]
        session = next(iter(sessions), None) or state.any_session()
        state.trace.events.append(Write(state.module, given.node, session))
    return UNKNOWN


def make_iterator(state: State, given: Arguments) -> Value:
    """It outlives each run, so it cannot be made inside a traced function."""
    state.lift()
    state.work.lifted_calls.append(given.node)
    return Thing(Kind.ITERATOR)


def _dataset(state: State, dataset: Value, name: str, given: Arguments) -> Value:
    if tensors(dataset, *given.all):
        raise state.declined(given.node, refusals.GRAPH_API, "this dataset is made from a feed")
    if name in ("make_one_shot_iterator", "make_initializable_iterator"):
        state.respell(given.node, name)
        return make_iterator(state, given)
    return dataset
