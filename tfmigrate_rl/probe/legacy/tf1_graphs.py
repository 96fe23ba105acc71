"""Makes the graph mode of `compat.v1` compute what TF1's did."""

import sys
import types
from typing import Any

from ..context import BaseSession, internal, is_symbolic, tf, tf1, wrap

# TF2 still has these private modules, but no longer with these names in them.
_MOVED_OUT = {
    "framework.ops": ("IndexedSlices", "Tensor", "register_tensor_conversion_function"),
    "ops.control_flow_ops": ("Assert", "case", "cond", "switch_case", "while_loop"),
    "ops.array_ops": ("stack", "unstack"),
    "ops.standard_ops": ("stack", "unstack"),
}


def install() -> None:
    tf1.disable_v2_behavior()
    # Reference variables race with their own updates; these give the values that TF1 meant.
    tf1.enable_resource_variables()
    for owner in (tf1, internal("ops.resource_variables_toggle")):
        wrap(owner, "disable_resource_variables", lambda _: None)
    wrap(
        internal("data.ops.dataset_ops").DatasetV2,
        "_apply_debug_options",
        _without_reading_ahead,
    )
    wrap(BaseSession, "run", _reading_variables_last)
    wrap(BaseSession, "run", _feeding_variables)
    wrap(BaseSession, "run", _finding_variables_by_name)
    internal("ops.resource_variable_ops")._UnreadVariable.eval = _eval_assignment
    internal("ops.resource_variable_ops").BaseResourceVariable.initialized_value = _once_started
    internal("ops.resource_variable_ops").BaseResourceVariable._ref = lambda variable: variable
    wrap(internal("ops.resource_variable_ops").BaseResourceVariable, "__bool__", _true_in_a_graph)
    wrap(internal("ops.gen_nn_ops"), "conv2d_backprop_input", _with_its_batch_size)
    wrap(internal("ops.gen_nn_ops"), "fused_batch_norm_v3", _with_least_epsilon)
    wrap(internal("ops.variables"), "_safe_initial_value_from_op", _reading_once_started)
    wrap(tf1.Dimension, "__init__", _taking_whole_floats)
    # TF 1.5 dropped these.
    wrap(tf1.flags.FlagValues, "__setattr__", _defining_it)
    wrap(tf1.flags, "DEFINE_integer", _with_any_default)
    tf1.flags.FlagValues._parse_flags = lambda flags: flags(sys.argv, known_only=True)
    for module, names in _MOVED_OUT.items():
        for name in names:
            vars(internal(module)).setdefault(name, getattr(tf1, name))
    events = internal("client._pywrap_events_writer")
    internal("pywrap_tensorflow").EventsWriter = events.EventsWriter
    if internal("training.training_ops") is None:
        internal("training").training_ops = types.SimpleNamespace(apply_rms_prop=_apply_rms_prop)
    for owner in (tf1.train, internal("training.training_util")):
        wrap(owner, "get_global_step", _global_step_by_name)


def _parts(fetches: Any) -> Any:
    """None for a monitored session's, whose keys are its hooks and cannot be sorted."""
    return [] if isinstance(fetches, dict) and "caller" in fetches else tf.nest.flatten(fetches)


def _reading_variables_last(run: Any, session: Any, fetches: Any, *args: Any, **kwargs: Any) -> Any:
    """A TF1 variable that was fetched beside its update shared the buffer that this wrote to."""
    results = run(session, fetches, *args, **kwargs)
    parts = _parts(fetches)
    stored = [
        i
        for i, x in enumerate(parts)
        if isinstance(x, tf.Variable) and not hasattr(x, "_parent_op")
    ]
    values = _parts(results)
    if not 0 < len(stored) < len(parts) or len(values) != len(parts):
        return results
    for index, value in zip(stored, run(session, [parts[i] for i in stored])):
        values[index] = value
    return tf.nest.pack_sequence_as(results, values)


def _finding_variables_by_name(
    run: Any, session: Any, fetches: Any, *args: Any, **kwargs: Any
) -> Any:
    """Under its name, a resource variable has only its handle."""
    parts = _parts(fetches)
    if any(isinstance(each, str) for each in parts):
        named = {each.name: each for each in session.graph.get_collection("variables")}
        found = [named.get(each, each) if isinstance(each, str) else each for each in parts]
        fetches = tf.nest.pack_sequence_as(fetches, found)
    return run(session, fetches, *args, **kwargs)


def _feeding_variables(
    run: Any, session: Any, fetches: Any, feed_dict: Any = None, *args: Any, **kwargs: Any
) -> Any:
    """Every read of a TF1 variable saw what it was fed. Of a resource variable, only one does."""
    fed = [(k, value) for k, value in (feed_dict or {}).items() if isinstance(k, tf.Variable)]
    before = []
    for variable, _ in fed:
        try:
            before.append((variable, run(session, variable)))
        except tf.errors.FailedPreconditionError:
            # One that is only ever fed need not have been initialized.
            before.append((variable, run(session, variable.initial_value)))

    def load(pairs: Any) -> None:
        for variable, value in pairs:
            run(session, variable.initializer, {variable.initializer.inputs[1]: value})

    load(fed)
    try:
        return run(session, fetches, feed_dict, *args, **kwargs)
    finally:
        load(before)


def _with_its_batch_size(transposed: Any, *args: Any, **kwargs: Any) -> Any:
    """TF1 gave it the static shape that was asked for. TF2 takes the batch from the input."""
    result = transposed(*args, **kwargs)
    if is_symbolic(result):
        as_shape = internal("framework.tensor_util").constant_value_as_shape
        batch = as_shape(tf.convert_to_tensor(args[0] if args else kwargs["input_sizes"]))[:1]
        if result.shape.ndims == 4 and batch.is_compatible_with(result.shape[:1]):
            result.set_shape(batch.concatenate([None] * 3))
    return result


def _with_least_epsilon(normalize: Any, *args: Any, epsilon: float = 1e-4, **kwargs: Any) -> Any:
    """TF1 raised it to what cuDNN takes."""
    return normalize(*args, epsilon=max(epsilon, 1.001e-5), **kwargs)


def _taking_whole_floats(construct: Any, dimension: Any, value: Any) -> None:
    construct(dimension, int(value) if isinstance(value, float) and value.is_integer() else value)


def _with_any_default(define: Any, *args: Any, **kwargs: Any) -> Any:
    if len(args) < 2 or not isinstance(args[1], float):
        return define(*args, **kwargs)
    holder = define(args[0], None, *args[2:], **kwargs)
    tf1.flags.FLAGS[args[0]].default = tf1.flags.FLAGS[args[0]].value = args[1]
    return holder


def _defining_it(assign: Any, flags: Any, name: str, value: Any) -> Any:
    if name not in flags:
        tf1.flags.DEFINE_string(name, None, "", flag_values=flags)
    return assign(flags, name, value)


def _eval_assignment(assignment: Any, feed_dict: Any = None, session: Any = None) -> Any:
    """In TF1 `assign` gave a tensor, whose `eval` takes feeds."""
    return tf.convert_to_tensor(assignment).eval(feed_dict, session)


def _true_in_a_graph(by_value: Any, variable: Any) -> Any:
    """A reference variable was true as any object is."""
    return by_value(variable) if tf.executing_eagerly() else True


def _once_started(variable: Any) -> Any:
    """`initialized_value`, which only reference variables have kept."""
    with tf.init_scope():
        is_started = tf1.is_variable_initialized(variable)
        return tf1.cond(is_started, variable.read_value, lambda: variable.initial_value)


def _reading_once_started(guard: Any, name: str, op: Any, known: Any) -> Any:
    """A start that reads another variable waited for it, but only if that was a reference."""
    if op.type == "ReadVariableOp" and op.inputs[0].op.type == "VarHandleOp":
        handle = op.inputs[0].op
        guarded = guard(name, handle, known)
        return op if guarded is handle else guarded
    return guard(name, op, known)


def _apply_rms_prop(variable: Any, squares: Any, momentum: Any, *args: Any, **kwargs: Any) -> Any:
    """TF1's kernel took reference variables, and gave the new value."""
    handles = variable.handle, squares.handle, momentum.handle
    update = internal("ops.gen_training_ops").resource_apply_rms_prop(*handles, *args, **kwargs)
    with tf.control_dependencies([update]):
        return variable.read_value()


def _global_step_by_name(get: Any, graph: Any = None) -> Any:
    """TF1 also found it by its name, under which a resource variable has only its handle."""
    graph = graph or tf1.get_default_graph()
    named = [v for v in graph.get_collection("variables") if v.name == "global_step:0"]
    return named[0] if named and not graph.get_collection("global_step") else get(graph)


def _without_reading_ahead(finish: Any, dataset: Any) -> Any:
    """TF1 added no prefetching, and a generator may depend on what the program does later."""
    options = tf.data.Options()
    options.experimental_optimization.inject_prefetch = False
    return finish(dataset.with_options(options))
