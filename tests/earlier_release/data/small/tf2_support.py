"""Pieces that the TensorFlow 2 code of this project shares. Yours to edit."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf


# (scope, moving average, amount to subtract) for each batch norm update that has not run yet.
# A summary waits here too, as ("name collection", None, summary).
pending_updates: list[tuple[str, Any, Any]] = []


seeded_functions: list[str] = []


def traced(*specs: Any, **named: Any) -> Callable[[Callable[..., Any]], Any]:
    """A `tf.function` whose Python runs once, now, so that its variables exist from here on.

    A traced function as a spec marks an argument that replaces its result, and passes it gradients.
    """
    return lambda function: _Traced(function, specs, named)


class _Traced:
    """Casts its arguments, needs only those that the results do, and gives eager callers numpy."""

    def __init__(self, function: Callable[..., Any], specs: Any, named: Any) -> None:
        self.__signature__ = inspect.signature(function)
        sources = dict(zip(self.__signature__.parameters, specs, strict=not named)) | named
        self.input_spec = {k: getattr(x, "output_spec", x) for k, x in sources.items()}
        self.name, known = function.__name__, len(pending_updates)
        scope = tf.get_current_name_scope()
        with tf.variable_creator_scope(lambda create, **_: create):
            self._create, self.created, self._copies = tf.Variable(0), list[tf.Variable](), 0

        def trace() -> None:
            self._graph = tf.no_op().graph
            if self._graph.seed is not None:  # or all functions would draw the same numbers
                seeded_functions.append(self.name)
                self._graph.seed += len(seeded_functions)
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

    def _inlined(self, given: dict[str, list[Any]], wanted: Any) -> Any:
        """A nested call would compute unused results, and give their weights zero gradients."""
        caller, copy = tf.no_op().graph, self._graph.as_graph_def(add_shapes=True)
        copy.ClearField("library")  # the bodies of loops and branches are shared, not copied
        for body in self._graph._functions.values():
            caller._add_function_recursive(body)
        for seed in [x.attr["seed"] for x in copy.node if "seed2" in x.attr and self._copies]:
            seed.i = seed.i and hash((seed.i, self._copies)) % 2**31  # a stream for each copy
        self._copies += 1
        for variable in self._graph.variables:
            caller.watch_variable(variable)
        pairs = [(inner, caller.capture(outer)) for outer, inner in self._graph.captures]
        pairs += [p for k in given for p in zip(_computed(self._inputs[k]), given[k], strict=True)]
        inputs = {inner.name: tf.convert_to_tensor(outer) for inner, outer in pairs}
        names = [x.name for x in _computed(wanted)]
        return tf.graph_util.import_graph_def(copy, inputs, names or None, name="") or []

    def _variable(self, _: Any, initial_value: Any, **options: Any) -> tf.Variable:
        """Create it eagerly, or `tf.function` would run the Python code a second time."""
        if tf.is_symbolic_tensor(start := initial_value):
            lift = tf.__internal__.lift_to_graph
            initial_value = tf.function(lambda: lift([start], tf.no_op().graph)[start], (), False)
        with tf.init_scope():
            self.created.append(self._create(initial_value=initial_value, **options))
        return self.created[-1]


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
    parts = () if value is None else tf.__internal__.nest.flatten_up_to(spec, value, False)
    pairs = zip(tf.nest.flatten(spec), parts, strict=False)
    typed = [(x, each.dtype.as_numpy_dtype) for each, x in pairs if isinstance(each, tf.TensorSpec)]
    return [x if tf.is_tensor(x) else tf.constant(np.asarray(x, dtype)) for x, dtype in typed]


def to_numpy(values: Any) -> Any:
    return tf.nest.map_structure(lambda x: x.numpy() if hasattr(x, "numpy") else x, values)


class OptionalInput(tf.TensorSpec):
    """The spec of an argument that has a default."""

    def __init__(self, default: Any, shape: Any, name: str | None = None) -> None:
        self.default = tf.convert_to_tensor(default)
        super().__init__(shape, self.default.dtype, name)
