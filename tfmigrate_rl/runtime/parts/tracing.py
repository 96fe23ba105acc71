"""Functions that are traced where they are defined, so that building happens once and in order."""

from __future__ import annotations

import contextlib
import contextvars
import inspect
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfmigrate_rl.runtime.parts.pending import pending_updates, seeded_functions
from tfmigrate_rl.runtime.parts.starts import _eager_variable, _lifted


def traced(*specs: Any, **named: Any) -> Callable[[Callable[..., Any]], Any]:
    """A `tf.function` whose Python runs once, now, so that its variables exist from here on.

    A traced function as a spec marks an argument that replaces its result, and passes it gradients.
    """
    return lambda function: _Traced(function, specs, named)


class _Traced:
    """Casts its arguments, needs only those that the results do, and gives eager callers numpy."""

    _serials = itertools.count()

    def __init__(self, function: Callable[..., Any], specs: Any, named: Any) -> None:
        self.__signature__, self._serial = inspect.signature(function), next(self._serials)
        sources = dict(zip(self.__signature__.parameters, specs, strict=False)) | named
        self.input_spec = {k: getattr(x, "output_spec", x) for k, x in sources.items()}
        self.name, known = function.__name__, len(pending_updates)
        scope = tf.get_current_name_scope()
        with tf.variable_creator_scope(lambda create, **_: create):
            self._create, self.created, self._copies = tf.Variable(0), list[tf.Variable](), 0

        def trace() -> None:
            self._graph = tf.no_op().graph
            if self._graph.seed is not None:  # or all functions would draw the same numbers
                seeded_functions.append(self.name)
                counts = vars(inspect.getmodule(tf.random.set_seed))["_graph_to_seed_dict"]
                counts[self._graph] = len(seeded_functions) << 16  # for ops without a seed
            self._inputs = tf.nest.map_structure(_absent, self.input_spec)
            given = {id(self.input_spec[k]): x for k, x in self._inputs.items()}
            for k, f in [pair for pair in sources.items() if isinstance(pair[1], _Traced)]:
                self._inputs[k] = f(*(given.get(id(spec)) for spec in f.input_spec.values()))
            del pending_updates[known:]
            with tf.name_scope(scope and f"{scope}/"), tf.variable_creator_scope(self._variable):
                result = function(**self._inputs), pending_updates[known:]
            self._result = tf.nest.map_structure(_snapshot, result)
            del pending_updates[known:]

        self._trace = tf.function(trace, (), False).get_concrete_function()
        self._compiled: dict[tuple[str, ...], Any] = {}
        self.created += self._graph.variables  # which the graph does not keep alive
        self.output_spec = tf.nest.map_structure(_spec, self._result[0])

    def __call__(self, *args: Any, **named: Any) -> Any:
        named |= zip(self.input_spec, args, strict=False)
        given = {k: x for k, spec in self.input_spec.items() if (x := _cast(spec, named.get(k)))}
        if not tf.executing_eagerly():
            result, updates = _filled(self._result, self._inlined(given, self._result), tf.no_op())
            pending_updates.extend(updates)
            return result
        if (key := tuple(given)) not in self._compiled:
            inputs = {k: _computed(self._inputs[k]) for k in key}
            specs = [tf.nest.map_structure(lambda x: tf.TensorSpec(x.shape, x.dtype), inputs)]
            function = tf.function(lambda x: self._inlined(x, self._result[0]), specs, False)
            self._compiled[key] = function.get_concrete_function()
        return to_numpy(_filled(self._result[0], self._compiled[key](given), None))

    def _inlined(self, given: dict[str, list[Any]], wanted: Any, part: Any = None) -> Any:
        """A nested call would compute unused results, and give their weights zero gradients."""
        caller, copy = tf.no_op().graph, self._graph.as_graph_def(add_shapes=True)
        copy.ClearField("library")  # the bodies of loops and branches are shared, not copied
        for body in self._graph._functions.values():
            caller._add_function_recursive(body)
        for seed in [x.attr["seed"] for x in copy.node if "seed2" in x.attr and self._copies]:
            seed.i = seed.i and hash((seed.i, self._copies)) % 2**31  # a stream for each copy
        self._copies += 1
        # A graph owns its Python callbacks, and so has to live as long as its copies.
        caller.inlined_graphs = [*getattr(caller, "inlined_graphs", ()), self._graph]
        for variable in self._graph.variables:
            caller.watch_variable(variable)
        renamed = _merge_copies(copy.node, self._serial)
        pairs = [(inner, caller.capture(outer)) for outer, inner in self._graph.captures]
        pairs += [p for k in given for p in zip(_computed(self._inputs[k]), given[k], strict=True)]
        inputs = {renamed(inner.name): tf.convert_to_tensor(outer) for inner, outer in pairs}
        names = [renamed(x.name) for x in _computed(wanted)] or None
        return tf.import_graph_def(part(copy) if part else copy, inputs, names, name="") or []

    def _variable(self, _: Any, initial_value: Any, **options: Any) -> tf.Variable:
        """Create it eagerly, or `tf.function` would run the Python code a second time."""
        self.created.append(_eager_variable(self._create, initial_value, _lifted, options))
        return self.created[-1]


def _merge_copies(nodes: Any, owner: int) -> Callable[[str], str]:
    """An op that came in through several calls runs once. Gives the new name of each tensor."""
    first, merged = dict[Any, Any](), dict[str, str]()

    def renamed(tensor: str) -> str:
        name, colon, index = tensor.partition(":")
        return merged.get(name, name) + colon + index

    for node in nodes:
        data = [renamed(x) for x in node.input if x[0] != "^"]
        origin = node.attr["_origin"]
        origin.s = origin.s or f"{len(data)} {owner} {node.name}".encode()
        count = int(origin.s.split()[0])
        kept = first.setdefault((origin.s, *data[:count]), node)
        # Gradients add outputs to a branch or a loop, and inputs to a loop.
        added = [x for x in kept.input if x[0] != "^"][count:]
        if kept is node or (added and data[count:] and len(added) != len(data[count:])):
            continue
        if len(node.attr["_output_shapes"].list.shape) > len(
            kept.attr["_output_shapes"].list.shape
        ):
            kept.input[:] = data + [x for x in kept.input if x[0] == "^"]
            for key, value in node.attr.items():
                kept.attr[key].CopyFrom(value)
        merged[node.name], node.op = kept.name, "NoOp"
        node.input[:] = [f"^{kept.name}", *node.input[len(data) :]]
        node.ClearField("attr")
        node.ClearField("experimental_type")
    for node in nodes if merged else ():
        node.input[:] = map(renamed, node.input[:])
    return renamed


def _snapshot(x: Any) -> Any:
    if isinstance(x, tf.IndexedSlices) or hasattr(x, "_parent_op"):  # what `assign` returns
        return tf.convert_to_tensor(x)
    return tf.Operation if isinstance(x, tf.Operation) else x


def _computed(values: Any) -> list[Any]:
    return [x for x in tf.nest.flatten(values) if tf.is_symbolic_tensor(x)]


def _filled(result: Any, tensors: Any, done: Any) -> Any:
    new = dict(zip(map(id, _computed(result)), tensors, strict=True)) | {id(tf.Operation): done}
    return tf.nest.map_structure(lambda x: new.get(id(x), x), result)


def _spec(x: Any) -> Any:
    return tf.TensorSpec(x.shape, x.dtype, x.name) if tf.is_symbolic_tensor(x) else x


def _absent(spec: Any) -> Any:
    """For a spec, a tensor that raises if it is ever computed."""
    if isinstance(spec, tf.TensorSpec):
        empty = tf.experimental.Optional.empty(tf.TensorSpec(spec.shape, spec.dtype)).get_value()
        return tf.identity(empty, (spec.name or "").rpartition(":")[0] or None)  # tags may use it
    return tf.no_op() if spec is tf.Operation else spec


def _cast(spec: Any, value: Any) -> list[Any]:
    value = getattr(spec, "default", None) if value is None else value
    pairs = () if value is None else _paired(spec, value)
    typed = [(x, each.dtype.as_numpy_dtype) for each, x in pairs if isinstance(each, tf.TensorSpec)]
    return [x if tf.is_tensor(x) else tf.constant(_as_array(x, dtype)) for x, dtype in typed]


def _as_array(value: Any, dtype: Any) -> Any:
    """A feed could mix numbers with arrays of one number, which NumPy now rejects."""
    try:
        return np.asarray(value, dtype)
    except ValueError:
        return np.asarray([np.squeeze(each) for each in value], dtype)


def _paired(spec: Any, value: Any) -> list[tuple[Any, Any]]:
    """Each spec with its part of the value. Any sequence serves for a named tuple."""
    if isinstance(spec, dict):
        return [pair for key in sorted(spec) for pair in _paired(spec[key], value[key])]
    if isinstance(spec, (list, tuple)):
        return [pair for both in zip(spec, value, strict=True) for pair in _paired(*both)]
    if tf.nest.is_nested(spec):  # such as a distribution
        return list(zip(tf.nest.flatten(spec), tf.nest.flatten(value), strict=True))
    return [(spec, value)]


def to_numpy(values: Any) -> Any:
    return tf.nest.map_structure(lambda x: x.numpy() if hasattr(x, "numpy") else x, values)


def in_this_scope(function: Callable[..., Any]) -> Callable[..., Any]:
    """What it makes is named by the scopes around its definition, wherever it is called."""
    scopes, name = contextvars.copy_context(), tf.get_current_name_scope()

    def call(*args: Any, **named: Any) -> Any:
        with tf.name_scope(name and f"{name}/"):
            return scopes.copy().run(function, *args, **named)

    return call


@contextlib.contextmanager
def overridden(variable: Any, value: Any) -> Iterator[None]:
    """Give a variable another value until the block ends."""
    before = np.array(variable.numpy())
    variable.assign(np.asarray(value, before.dtype))
    try:
        yield
    finally:
        variable.assign(before)


class OptionalInput(tf.TensorSpec):
    """The spec of an argument that has a default."""

    def __init__(self, default: Any, shape: Any, name: str | None = None) -> None:
        self.default = tf.convert_to_tensor(default)
        super().__init__(shape, self.default.dtype, name)
