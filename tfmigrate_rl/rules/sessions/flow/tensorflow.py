"""Calls of TensorFlow's functions, and of those that earlier rules put in their place."""

import ast

from tfmigrate_rl.analysis.names import External
from tfmigrate_rl.rules.sessions import catalogue, refusals
from tfmigrate_rl.rules.sessions.flow import objects, summaries
from tfmigrate_rl.rules.sessions.flow.access import Access
from tfmigrate_rl.rules.sessions.flow.containers import items_of
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.flow.state import Arguments, State
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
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
    StoredTensor,
    TfObject,
    Value,
    ancestry,
    bag,
    has,
    leaves,
    tensors,
    tf_objects,
)


def call_tensorflow(state: Access, name: str, given: Arguments) -> Value:
    found = _of_sessions(state, name, given) or _of_state(state, name, given)
    if found:
        return found
    if any(tf_objects(each, *SESSION_KINDS) for each in given.all):
        raise state.declined(
            given.node, refusals.ESCAPES, f"tf.{name} is given the session or graph"
        )
    if name in catalogue.ASSIGNMENTS or name in catalogue.SCATTERS:
        return state.op(*given.all, traits=(Trait.ASSIGNS,))
    if name in ("gradients", "hessians"):
        ys, xs = given.get(0, "ys") or UNKNOWN, given.get(1, "xs") or UNKNOWN
        return bag([objects.differentiate(state, ys, xs, given)])
    if name in catalogue.SUMMARIES:
        return summaries.make(state, name, given)
    if name in ("summary.merge_all", "get_collection"):
        return summaries.gather(state, name, given)
    if name == "control_dependencies":
        return state.op(*given.all, traits=(Trait.VOID,))
    if any(tf_objects(each, Kind.SYMBOL) for each in given.all) and "Model" not in name:
        return TfObject(Kind.SYMBOL)
    if name == "keras.models.load_model" or name.startswith("keras.applications."):
        state.trace.loaded = state.module, given.node
    if name.startswith("keras.") and not tensors(*given.all):
        if name in ("keras.Input", "keras.layers.Input"):
            return TfObject(Kind.SYMBOL)
        if name.startswith(("keras.layers.", "keras.models.", "keras.Model", "keras.Sequential")):
            return _layer(name, given)
    if name.startswith("data."):
        if tensors(*given.all):
            raise state.declined(given.node, refusals.GRAPH_API, "this dataset is made from a feed")
        return objects.make_iterator(state, given) if "terator" in name else TfObject(Kind.DATASET)
    last = name.rpartition(".")[2]
    is_host = name in catalogue.HOST or name.startswith(catalogue.HOST_PREFIXES)
    is_host |= last.endswith("_initializer") or name in catalogue.SWITCHES
    if is_host or (last[:1].isupper() and not tensors(*given.all) and name != "Assert"):
        return UNKNOWN
    return _operation(state, name, given)


def _of_sessions(state: Access, name: str, given: Arguments) -> Value | None:
    if name in catalogue.SESSIONS or name in catalogue.PLACEHOLDERS:
        state.trace.is_session = True
        state.lift()
    if name in catalogue.SESSIONS:
        target = given.get(0, "target")
        if target and not (isinstance(target, Const) and not target.value):
            raise state.declined(given.node, refusals.GRAPH_API, "the session has a remote target")
        state.session = TfObject(Kind.SESSION, ((state.module, given.node),))
        return state.session
    if name in catalogue.PLACEHOLDERS and isinstance(given.node, ast.Call):
        if tensors(*given.all) or any(tf_objects(each, Kind.VARIABLE) for each in given.all):
            state.respell(given.node, "computed_default")
            return state.op(*given.all)
        state.execution.lifted_calls.append(given.node)
        return Placeholder(state.execution)
    if name in catalogue.BORROWED_SESSIONS:
        return state.any_session()
    if name in catalogue.GRAPHS:
        state.pending = state.pending if name == "get_default_graph" else []
        return TfObject(Kind.GRAPH)
    if name in catalogue.CONFIGS:
        return TfObject(Kind.CONFIG)
    if name == "saved_model.simple_save":
        state.lift()
        state.execution.has_run = True
        return UNKNOWN
    if name == "train.global_step":
        state.lift()
        state.execution.has_run = True
        return UNKNOWN
    if name in (*catalogue.ALL_VARIABLES, *catalogue.SOME_VARIABLES):
        state.execution.activities.add(Activity.LISTS_VARIABLES)
        return TfObject(Kind.INITIALIZER, ((state.module, given.node),))
    if name in catalogue.NO_VARIABLES:
        return TfObject(Kind.INITIALIZER)
    if name == "group" and (
        starts := [x for v in given.all for x in tf_objects(v, Kind.INITIALIZER)]
    ):
        if tensors(*given.all) or sum(len(each.origins) for each in starts) > 1:
            raise state.declined(given.node, refusals.TANGLED, "an initializer is grouped")
        return TfObject(Kind.INITIALIZER, tuple(x for each in starts for x in each.origins))
    return None


def _of_state(state: Access, name: str, given: Arguments) -> Value | None:
    if name == "Variable":
        state.trace.unlisted.append((state.module, given.node))
    if name == "Variable" or name in catalogue.GLOBAL_STEPS:
        return _variable(state, given)
    if catalogue.is_optimizer(name):
        return NONE if name.endswith("__init__") else make_optimizer(state, given)
    if name == "train.ExponentialMovingAverage":
        if tensors(*given.all):
            if state.at_level:
                raise state.declined(given.node, refusals.GRAPH_API, "the decay is a tensor")
            state.op(*given.all)
        return TfObject(Kind.AVERAGE)
    if name == "train.Saver":
        state.execution.activities |= {Activity.LISTS_VARIABLES, Activity.LISTS_SLOTS}
        return TfObject(Kind.SAVER)
    if name == "summary.FileWriter":
        return TfObject(Kind.WRITER)
    return None


def make_optimizer(state: State, given: Arguments) -> Value:
    state.execution.graph.optimizers.append(given.node if state.at_level else None)
    if tensors(*given.all):
        state.respell(given.node, "tensor_settings")
        return state.op(*given.all, traits=(Trait.OPTIMIZER,))
    state.trace.respellings.setdefault(given.node, (state.module, "optimizer"))
    return TfObject(Kind.OPTIMIZER)


def call_support(state: Access, name: str, given: Arguments) -> Value:
    name = name.partition(".")[0]
    if name in ("scoped_variable", "listed_variable"):
        return _variable(state, given)
    if name == "scoped_variables":
        is_trainable = getattr(given.named.get("trainable"), "value", None) is True
        return objects.list_variables(state, is_narrow=is_trainable or "collection" in given.named)
    if name == "run_updates":
        sources = objects.collect_pending(state, Activity.LEAVES_UPDATES)
        state.execution.activities.update([Activity.FILTERS_UPDATES] if given.all else [])
        return bag([state.op(*sources, traits=(Trait.ASSIGNS,))])
    if name == "regularization_losses":
        state.execution.activities.add(Activity.LISTS_VARIABLES)
        return bag([state.op(traits=(Trait.READS,))])
    if name in ("scoped_template", "built_once", "with_own_table"):
        return given.args[-1] if given.args else UNKNOWN
    if name == "run_main":
        slot = state.module_frame(state.module).slots.get("main")
        main = given.get(0, "main") or (slot.value if slot else UNKNOWN)
        return state.call(main, Arguments(given.node, is_open=True))
    if name in catalogue.SUPPORT_HOST:
        return UNKNOWN
    is_class = name[:1].isupper() and name.endswith(("Cell", "Wrapper", "Norm", "Normalization"))
    if name in catalogue.SUPPORT_LAYERS or is_class:
        layer = _layer(name, given)
        return state.op(*given.all, traits=(Trait.RANDOM,)) if tensors(*given.all) else layer
    if name[:1].islower() and not name.endswith(("_error", "_loss", "_entropy", "_divergence")):
        state.execution.activities.add(Activity.MAKES_VARIABLES)
    traits = _layer(name, given).traits
    if Trait.UPDATES_LATER in traits:
        objects.leave_pending(state, Activity.LEAVES_UPDATES, given)
    result = _operation(state, name, given, (Trait.READS, *traits & {Trait.RANDOM}))
    return Seq([result, state.op(result)]) if name.endswith("_rnn") else result


def _layer(name: str, given: Arguments) -> TfObject:
    found = [each for value in given.all for each in leaves(value)]
    spelled = [
        x.target.dotted for x in found if isinstance(x, Imported) and isinstance(x.target, External)
    ]
    text = " ".join([name, *spelled, *given.named]).lower()
    traits = {trait for each in found if isinstance(each, TfObject) for trait in each.traits}
    traits |= (
        {Trait.RANDOM}
        if "dropout" in text or "gaussian" in text or "model" in name.lower()
        else set()
    )
    traits |= {Trait.UPDATES_LATER} if "update_later" in text else set()
    traits |= {Trait.MOVES_AVERAGES} if "layers.batchnormalization" in text else set()
    return TfObject(Kind.LAYER, traits=frozenset(traits))


def _variable(state: State, given: Arguments) -> Value:
    state.execution.activities.add(Activity.MAKES_VARIABLES)
    sources = ancestry(tensors(*given.all))
    if any(isinstance(each, Placeholder) for each in sources):
        raise state.declined(given.node, refusals.GRAPH_API, "a variable starts from a feed")
    state.needs.decide(
        Decision.EAGER, *(x.execution.statement for x in sources if isinstance(x, StoredTensor))
    )
    constants = [x for each in given.all for x in tf_objects(each, Kind.CONSTANT)]
    if has(sources, Trait.RANDOM) or any(Trait.RANDOM in each.traits for each in constants):
        state.trace.redrawn.append((state.module, given.node))
    return TfObject(Kind.VARIABLE)


def _operation(state: State, name: str, given: Arguments, traits: tuple[Trait, ...] = ()) -> Value:
    inputs = given.all
    is_fixed = not tensors(*inputs) and not any(tf_objects(x, Kind.VARIABLE) for x in inputs)
    if (
        is_fixed
        and name in catalogue.CONSTANTS
        and not state.is_decided(Decision.GRAPH, state.execution.statement)
    ):
        return TfObject(Kind.CONSTANT, execution=state.execution)
    if name in catalogue.CALLS_BACK or traits:
        operand = state.op(*inputs)
        for function in [x for each in inputs for x in leaves(each)]:
            if isinstance(function, Closure | Partial):
                inputs.append(state.call(function, Arguments(given.node, rest=operand)))
    if name.startswith("random.") or "dropout" in name:
        traits += (Trait.RANDOM,)
    if name in catalogue.SIDE_EFFECTS or name == "printed" or name.startswith("debugging.assert"):
        traits += (Trait.ACTS,)
    if name in catalogue.VOID:
        traits += (Trait.VOID,)
    if name == "stop_gradient":
        traits += (Trait.STOPS_GRADIENTS,)
    result = state.op(*inputs, traits=traits)
    if name in catalogue.PAIRS:
        first = bag([result]) if name == "clip_by_global_norm" else result
        return Seq([first, state.op(*items_of(state, Seq(inputs)).items)])
    return bag([result]) if name in ("split", "unstack", "nest.flatten") else result
