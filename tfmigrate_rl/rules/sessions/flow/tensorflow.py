"""Calls of TensorFlow's functions, and of those that earlier rules put in their place."""

import ast

from tfmigrate_rl.analysis.names import External
from tfmigrate_rl.analysis.tf_api import Effect, Entry, Result, Role, entry_of
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow import by_name, objects, pipelines, summaries, terms
from tfmigrate_rl.rules.sessions.flow.access import Access
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.flow.records import GraphUse
from tfmigrate_rl.rules.sessions.flow.state import Arguments, State
from tfmigrate_rl.rules.sessions.flow.traits import OF_EACH_CALL, Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    NONE,
    SESSION_KINDS,
    UNKNOWN,
    Closure,
    Const,
    Imported,
    Kind,
    Partial,
    Placeholder,
    Seq,
    Tensor,
    TfObject,
    Value,
    ancestry,
    bag,
    constant_from,
    has,
    leaves,
    tensors,
    tf_objects,
)

_OBJECTS = {
    Role.GRAPH: Kind.GRAPH,
    Role.CURRENT_GRAPH: Kind.GRAPH,
    Role.GRAPH_RESET: Kind.GRAPH,
    Role.SESSION_CONFIG: Kind.CONFIG,
    Role.INITIALIZES_NOTHING: Kind.INITIALIZER,
    Role.SUMMARY_WRITER: Kind.WRITER,
}
_KERAS_OBJECTS = (Role.KERAS_LAYER, Role.KERAS_STATELESS, Role.KERAS_MODEL, Role.KERAS_HELPER)
_PLAIN_PYTHON = (Role.HOST, Role.INITIALIZER, Role.REGULARIZER, Role.SWITCH)
_OP_TRAITS = {
    Effect.RANDOM: Trait.RANDOM,
    Effect.SIDE_EFFECT: Trait.ACTS,
    Effect.STOPS_GRADIENT: Trait.STOPS_GRADIENTS,
}
_LAYER_TRAITS = {
    Effect.RANDOM: Trait.RANDOM,
    Effect.DEFERS_UPDATES: Trait.UPDATES_LATER,
    Effect.MOVES_AVERAGES: Trait.MOVES_AVERAGES,
}


def call_tensorflow(state: Access, api: Entry, given: Arguments) -> Value:
    if found := _of_sessions(state, api, given) or _of_state(state, api, given):
        return found
    if api.name == "io.write_graph" and tf_objects(given.all, Kind.GRAPH):
        state.require_composing(given.node, "the graph is written to a file")
        state.respell(given.node, "graph_file")
        return UNKNOWN
    if tf_objects(given.all, *SESSION_KINDS):
        message = f"tf.{api.name} is given the session or graph"
        raise state.declined(given.node, refusals.ESCAPES, message)
    return _of_graph(state, api, given) or _of_libraries(state, api, given)


def _of_sessions(state: Access, api: Entry, given: Arguments) -> Value | None:
    match api.role:
        case Role.SESSION if api.form:
            state.trace.is_session = True
            state.lift()
            target = given.get(0, "target")
            if target and not (isinstance(target, Const) and not target.value):
                raise state.declined(
                    given.node, refusals.GRAPH_API, "the session has a remote target"
                )
            state.trace.sessions += 1
            state.session = TfObject(Kind.SESSION, ((state.module, given.node),))
            return state.session
        case Role.PLACEHOLDER if api.form:
            return _placeholder(state, given)
        case Role.CURRENT_SESSION:
            return state.any_session()
        case Role.GRAPH | Role.GRAPH_RESET:
            state.pending, state.trace.graph_start = [], len(state.trace.runs)
            by_name.note_graph_use(state, GraphUse.STARTS, given.node)
        case Role.LOADS_GRAPH:
            return by_name.load_graph(state, api, given)
        case Role.SESSION_USER:
            state.lift()
            state.execution.has_run = True
            if api.name.startswith("graph_util."):
                names = given.get(2, "output_node_names") or UNKNOWN
                by_name.find_by_name(state, names, given.node)
            return UNKNOWN
        case Role.QUEUE if api.form:
            return pipelines.follow_queue(state, api, given)
        case Role.CHECKS_START:
            return state.fixed_tensor([])
        case Role.INITIALIZES_ALL | Role.INITIALIZES_SOME:
            state.execution.activities.add(Activity.LISTS_VARIABLES)
            return TfObject(Kind.INITIALIZER, ((state.module, given.node),))
        case Role.GROUP:
            return _grouped_initializers(state, given)
    return TfObject(_OBJECTS[api.role]) if api.role in _OBJECTS else None


def _placeholder(state: Access, given: Arguments) -> Value | None:
    state.trace.is_session = True
    state.lift()
    if not isinstance(given.node, ast.Call):
        return None
    if tensors(*given.all) or tf_objects(given.all, Kind.VARIABLE):
        state.respell(given.node, "computed_default")
        return state.op(*given.all)
    state.execution.lifted_calls.append(given.node)
    return Placeholder(state.execution)


def _grouped_initializers(state: Access, given: Arguments) -> Value | None:
    starts = tf_objects(given.all, Kind.INITIALIZER)
    if not starts:
        return None
    origins = tuple(x for each in starts for x in each.origins)
    if tensors(*given.all) or len(origins) > 1:
        raise state.declined(given.node, refusals.TANGLED, "an initializer is grouped")
    return TfObject(Kind.INITIALIZER, origins)


def _of_state(state: Access, api: Entry, given: Arguments) -> Value | None:
    match api.role:
        case Role.VARIABLE if api.form:
            state.trace.unlisted.append((state.module, given.node))
            return _variable(state, given)
        case Role.GLOBAL_STEP:
            return _variable(state, given)
        case Role.SLOT:
            state.execution.activities.add(Activity.MAKES_SLOTS)
            state.trace.has_state = True
            return TfObject(Kind.VARIABLE)
        case Role.KERNEL:
            return state.op(*given.all, traits=(Trait.TRAINS,))
        case Role.OPTIMIZER:
            return NONE if api.name.endswith("__init__") else make_optimizer(state, given)
        case Role.MOVING_AVERAGE:
            if tensors(*given.all):
                if state.at_level:
                    raise state.declined(given.node, refusals.GRAPH_API, "the decay is a tensor")
                state.op(*given.all)
            return TfObject(Kind.AVERAGE)
        case Role.METRIC:
            return _metric(state, api, given)
        case Role.SAVER:
            state.execution.activities |= {Activity.LISTS_VARIABLES, Activity.LISTS_SLOTS}
            by_name.note_graph_use(state, GraphUse.GETS_SAVER, given.node)
            return TfObject(Kind.SAVER)
    return None


def _metric(state: Access, api: Entry, given: Arguments) -> Value:
    state.require_composing(given.node, f"tf.{api.name} keeps a state between runs")
    if api.name == "local_variables":
        if not state.trace.has_metrics:
            raise state.declined(given.node, refusals.GRAPH_API, "no metric has made any of these")
        return bag([TfObject(Kind.VARIABLE)])
    state.trace.has_metrics = True
    value = state.op(*given.all, traits=(Trait.READS,))
    return Seq([value, state.op(*given.all, traits=(Trait.ASSIGNS,))])


def _of_graph(state: Access, api: Entry, given: Arguments) -> Value | None:
    match api.role:
        case Role.ASSIGNMENT | Role.SCATTER:
            return state.op(*given.all, traits=(Trait.ASSIGNS,))
        case Role.GRADIENTS:
            ys, xs = given.get(0, "ys") or UNKNOWN, given.get(1, "xs") or UNKNOWN
            return bag([objects.differentiate(state, ys, xs, given)])
        case Role.SUMMARY:
            return summaries.make(state, api.name, given)
        case Role.ALL_SUMMARIES | Role.COLLECTION if api.form:
            return summaries.gather(state, api.name, given)
        case Role.CONTROL_DEPENDENCIES:
            return state.op(*given.all, traits=(Trait.VOID,))
    return None


def _of_libraries(state: Access, api: Entry, given: Arguments) -> Value:
    """Keras, datasets, plain Python, and then any other operation."""
    is_symbolic = tf_objects(given.all, Kind.SYMBOL)
    if is_symbolic and api.role is not Role.KERAS_MODEL:
        return TfObject(Kind.SYMBOL)
    if Effect.LOADS_WEIGHTS in api.effects:
        state.trace.loaded = state.module, given.node
    has_tensors = bool(tensors(*given.all))
    match api.role:
        case Role.KERAS_INPUT if not has_tensors:
            return TfObject(Kind.SYMBOL)
        case Role.KERAS_INPUT if tensors(given.named.get("tensor", NONE)):
            message = "a Keras 3 `Input` takes no tensor: call the model on it"
            raise state.declined(given.node, refusals.GRAPH_API, message)
        case role if role in _KERAS_OBJECTS and not has_tensors:
            return _layer(state, api, given)
        case Role.DATASET:
            return pipelines.make_dataset(state, given)
        case Role.ITERATOR:
            return pipelines.make_iterator(state, api.name, given)
    if api.name.endswith("TensorArray") and state.at_level:
        state.require_composing(given.node, "a TensorArray cannot pass between fixed functions")
    is_op = api.effects & (Effect.SIDE_EFFECT | Effect.RANDOM) and api.role is Role.OPERATION
    is_class = api.name.rpartition(".")[2][:1].isupper() and not is_op
    if api.role in _PLAIN_PYTHON or (is_class and not has_tensors):
        return UNKNOWN
    return _operation(state, api, given)


def make_optimizer(state: State, given: Arguments) -> Value:
    state.execution.graph.optimizers.append(given.node if state.at_level else None)
    if tensors(*given.all):
        state.respell(given.node, "tensor_settings")
        return state.op(*given.all, traits=(Trait.OPTIMIZER,))
    state.trace.respellings.setdefault(given.node, (state.module, "optimizer"))
    return TfObject(Kind.OPTIMIZER)


def call_support(state: Access, api: Entry, given: Arguments) -> Value:
    is_cleared = api.name == "support.default_table" and "cache_clear" in ast.unparse(given.node)
    if is_cleared or api.name == "support.LayerTable":
        by_name.note_graph_use(state, GraphUse.STARTS, given.node)
    match api.role:
        case Role.NAMED_VARIABLE:
            return _variable(state, given, given.get(1, "shape"))
        case Role.VARIABLE:
            return _variable(state, given)
        case Role.VARIABLE_LIST:
            is_trainable = getattr(given.named.get("trainable"), "value", None) is True
            return objects.list_variables(
                state, is_narrow=is_trainable or "collection" in given.named
            )
        case Role.UPDATE_LIST:
            sources = objects.collect_pending(state, Activity.LEAVES_UPDATES)
            state.execution.activities.update([Activity.FILTERS_UPDATES] if given.all else [])
            return bag([state.op(*sources, traits=(Trait.ASSIGNS,))])
        case Role.TERM | Role.TERM_LIST:
            return terms.follow(state, api, given)
        case Role.GRADIENT_OVERRIDE:
            state.require_composing(given.node, "gradients are overridden")
            return state.op()
        case Role.KEEPER:
            return terms.follow_kept(state, api, given)
        case Role.PENALTY_LIST:
            state.execution.activities.add(Activity.LISTS_VARIABLES)
            return bag([state.op(traits=(Trait.READS,))])
        case Role.TEMPLATE | Role.DECORATOR:
            return given.args[-1] if given.args else UNKNOWN
        case Role.MAIN:
            slot = state.module_frame(state.module).slots.get("main")
            main = given.get(0, "main") or (slot.value if slot else UNKNOWN)
            return state.call(main, Arguments(given.node, is_open=True))
        case role if role in (*_PLAIN_PYTHON, Role.SCOPE, Role.SCOPE_OBJECT, Role.ARG_SCOPE):
            return UNKNOWN
        case Role.LAYER_LOOKUP | Role.LAYER_WRAPPER | Role.LAYER_CLASS | Role.CELL_WRAPPER:
            if tensors(*given.all):
                return state.op(*given.all, traits=(Trait.RANDOM,))
            return _layer(state, api, given)
    if Effect.CREATES_VARIABLES in api.effects:
        state.execution.activities.add(Activity.MAKES_VARIABLES)
    traits = _layer(state, api, given).traits
    if Trait.UPDATES_LATER in traits:
        objects.leave_pending(state, Activity.LEAVES_UPDATES, given)
    return _operation(state, api, given, (Trait.READS, *traits & OF_EACH_CALL))


def _layer(state: State, api: Entry, given: Arguments) -> TfObject:
    """It has the effects of the layers, classes and functions that it is given too."""
    effects, traits = api.effects, set[Trait]()
    for value in (x for each in given.all for x in leaves(each)):
        match value:
            case TfObject():
                traits |= value.traits
            case Imported(target=External(dotted)) if passed := entry_of(dotted):
                effects |= passed.effects
    if any(name.endswith("dropout") for name in given.named):
        effects |= Effect.RANDOM
    traits |= {trait for effect, trait in _LAYER_TRAITS.items() if effect in effects}
    # `updates_collections=None` may come from a dict, or from defaults around the call.
    if Effect.UPDATES_AT_ONCE in effects and (
        "update" not in given.named or state.project.mentions("updates_collections")
    ):
        traits.add(Trait.ACTS)
    if getattr(given.named.get("stateful", NONE), "value", True):
        traits.add(Trait.KEEPS_STATE)
    return TfObject(Kind.LAYER, traits=frozenset(traits))


def _variable(state: State, given: Arguments, shape: Value | None = None) -> Value:
    state.execution.activities.add(Activity.MAKES_VARIABLES)
    sources = ancestry(tensors(*(x for x in given.all if x is not shape)))
    if any(isinstance(each, Placeholder) for each in sources):
        raise state.declined(given.node, refusals.GRAPH_API, "a variable starts from a feed")
    state.note_start(sources)
    traits = constant_from(tf_objects(given.all, Kind.CONSTANT)).traits
    if has(sources, Trait.RANDOM, Trait.READS) or traits & {Trait.RANDOM, Trait.READS}:
        state.trace.redrawn.append((state.module, given.node))
    for each in sources & state.seeded_draws.keys():
        state.trace.respellings |= state.seeded_draws[each]
    return TfObject(Kind.VARIABLE)


def _operation(state: State, api: Entry, given: Arguments, traits: tuple[Trait, ...] = ()) -> Value:
    inputs = given.all
    is_fixed = not tensors(*inputs) and not tf_objects(inputs, Kind.VARIABLE)
    if (
        is_fixed
        and api.role is Role.CONSTANT
        and not state.controls
        and not state.is_decided(Decision.GRAPH, state.execution.statement)
    ):
        return state.fixed_tensor(inputs)
    if Effect.CALLS_BACK in api.effects or traits:
        operand = state.op(*inputs)
        _note_callbacks(state, given)
        for function in [x for each in inputs for x in leaves(each)]:
            if isinstance(function, Closure | Partial):
                inputs.append(state.call(function, Arguments(given.node, rest=operand)))
    traits += tuple(trait for effect, trait in _OP_TRAITS.items() if effect in api.effects)
    if api.result is Result.NOTHING:
        traits += (Trait.VOID,)
    result = state.op(*inputs, traits=traits)
    if Trait.RANDOM in traits and is_fixed and _has_seed(api, given):
        draw = {given.node: (state.module, "seeded_start")}
        if isinstance(result, Tensor):
            state.seeded_draws[result] = draw
        else:
            state.trace.respellings |= draw
    match api.result:
        case Result.LIST:
            return bag([result])
        case Result.PAIR | Result.LIST_AND_SINGLE:
            first = result if api.result is Result.PAIR else bag([result])
            return Seq([first, state.op(*inputs)])
        case Result.OUTPUTS_AND_STATE:
            return Seq([result, state.op(result)])
    return result


def _note_callbacks(state: State, given: Arguments) -> None:
    """A lifted function cannot be called from amid an op, so it has to become a builder again."""
    for node, value in given.sources.items():
        function = value.function if isinstance(value, Partial) else value
        if not isinstance(function, Closure) or not isinstance(function.node, ast.FunctionDef):
            continue
        accepted = function.node.args
        is_plain = not (accepted.defaults or accepted.vararg or accepted.posonlyargs)
        is_named = isinstance(node, ast.Attribute if value is not function else ast.Name)
        if is_plain and is_named and state.is_decided(Decision.LIFTED, function.node):
            state.needs.edits.callbacks[node] = state.module, function.node


def _has_seed(api: Entry, given: Arguments) -> bool:
    place = api.parameters.index("seed") if "seed" in api.parameters else len(given.args)
    return api.name.startswith("random.") and (given.get(place, "seed") or NONE) is not NONE
