"""Traced functions whose inputs are found when they are built, and joined when they are called."""

from __future__ import annotations

import contextlib
import contextvars
import itertools
import operator
import re
import types
from collections.abc import Callable, Iterator, MutableMapping, ValuesView
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from tfmigrate_rl.runtime.parts.joint_runs import _WRITES
from tfmigrate_rl.runtime.parts.op_copies import _copy, _in_order, _latest, _origin, _sources
from tfmigrate_rl.runtime.parts.pending import pending_updates, seeded_functions
from tfmigrate_rl.runtime.parts.starts import _eager_variable
from tfmigrate_rl.runtime.parts.table import current_scope
from tfmigrate_rl.runtime.parts.tracing import _paired, to_numpy

_current_trace = contextvars.ContextVar[Any]("trace", default=None)
_awaited = contextvars.ContextVar[Any]("awaited", default=())


def functions_of(build: Callable[..., Any], *inputs: Any) -> Any:
    """Trace `build` once, now. Each tensor or op that it returns becomes a function for `compute`.

    `inputs` may hold `Input`s and earlier functions, for which `build` is given their tensors.
    """
    if _current_trace.get() and not tf.executing_eagerly():
        return build(*result_of(inputs))
    return _Trace().run(build, inputs)


def result_of(functions: Any) -> Any:
    """Inside of `functions_of`, the tensors of inputs and functions that were not passed in."""
    trace = _current_trace.get()
    return trace.tensors_in(functions) if trace else functions


def compute(fetches: Any, inputs: dict[Any, Any] | None = None) -> Any:
    """Call the functions in `fetches` as one step: what they share runs once, and before updates.

    A key of `inputs` is an `Input`, or a function whose result the value replaces.
    """
    if isinstance(fetches, ValuesView):
        fetches = list(fetches)
    parts = tf.nest.flatten(fetches, expand_composites=True)
    parts = [function_named(x) if isinstance(x, str) else _fetched(x) for x in parts]
    wanted = tuple(dict.fromkeys(x for x in parts if isinstance(x, _Function)))
    results = {}
    if wanted:
        given = dict(pair for key, value in (inputs or {}).items() for pair in _fed(key, value))
        with tf.init_scope():
            if (key := (wanted, *given)) not in wanted[0].steps:
                wanted[0].steps[key] = _compiled(wanted, [*given])
            step, taken = wanted[0].steps[key]
            values = [tf.constant(np.asarray(given[x], x.dtype.as_numpy_dtype)) for x in taken]
            results = dict(zip(wanted, step(*values), strict=True))
    values = [results[x] if isinstance(x, _Function) else _state(x) for x in parts]
    return to_numpy(tf.nest.pack_sequence_as(fetches, values, expand_composites=True))


@contextlib.contextmanager
def waiting_for(functions: Any) -> Iterator[None]:
    """What `functions_of` builds inside of this block runs after `functions`."""
    token = _awaited.set(() if functions is None else (*_awaited.get(), *functions))
    try:
        yield
    finally:
        _awaited.reset(token)


def forget_collections() -> None:
    """The summaries, updates, names and metrics so far belong to a model that is finished."""
    for kind in ("pending", "traces", "loaded", "kept", "metrics", "savers"):
        _collected(kind).clear()


def function_named(name: str) -> Any:
    """The variable, or else the first op or result, that was given this name."""
    path, _, index = name.partition(":")
    for trace in _collected("loaded"):
        with contextlib.suppress(KeyError):
            return result_of(_function_of(trace.part_named(name)))
    if path in (weights := current_scope().table.weights):
        return weights[path]
    for trace in _collected("traces"):
        ops: Any = {op.name: op for op in trace.get_operations()}
        # A copy may have taken the name, and left the next number to the op that asked for it.
        numbered = (ops.get(f"{path}_{number}") for number in itertools.count(1))
        for op in itertools.takewhile(bool, itertools.chain([ops.get(path)], numbered)):
            if op is _origin(op):
                return result_of(_function_of(op.outputs[int(index)] if index else op))
    raise KeyError(f"Nothing has the name {name}.")


def frozen_graph(names: list[str]) -> Any:
    """A `GraphDef` for the ops with these names, in which the variables are constants."""
    wanted = tuple(function_named(f"{name}:0") for name in names)
    ops = _in_order([each.origin for each in wanted], (), {})
    inputs = [getattr(op, "functions", {}).get(0) for op in ops if op.type == "Placeholder"]
    step, _ = _compiled(wanted, [each for each in inputs if isinstance(each, Input)])
    return convert_variables_to_constants_v2(step).graph.as_graph_def()


def _collected(kind: str) -> list[Any]:
    table: Any = current_scope().table
    found: list[Any] = table.__dict__.setdefault(f"collected_{kind}", [])
    return found


def collected_updates(scope: str | None = None) -> list[Any]:
    """An op for each batch norm update so far. Asking again gives the same ones."""
    due = [x for x in pending_updates if x[1] is not None and re.match(scope or "", x[0])]
    for _, average, amount in due:
        if not hasattr(amount, "update"):
            with tf.control_dependencies(None):
                amount.update = tf.convert_to_tensor(average.assign_sub(amount))
    return [result_of(amount.update) for *_, amount in due]


def _operators(apply: Any) -> tuple[Any, Any]:
    return (lambda a, b: functions_of(apply, a, b)), (lambda a, b: functions_of(apply, b, a))


class _Function:
    """One result of a trace. It depends only on the inputs that its own ops need."""

    def __init__(self, op: Any, index: int | None) -> None:
        self.origin, self.index, self.steps = op, index, dict[Any, Any]()
        op.functions = getattr(op, "functions", {}) | {index: self}

    def __getattr__(self, name: str) -> Any:
        if name not in ("name", "shape", "dtype", "get_shape", "type", "inputs"):
            raise AttributeError(name)
        return getattr(self.part_of(self.origin), name)

    def __getitem__(self, key: Any) -> Any:
        return functions_of(lambda tensor: tensor[key], self)

    __array_ufunc__ = None  # so that NumPy leaves its operators to this class
    __add__, __radd__ = _operators(operator.add)
    __sub__, __rsub__ = _operators(operator.sub)
    __mul__, __rmul__ = _operators(operator.mul)
    __truediv__, __rtruediv__ = _operators(operator.truediv)
    __pow__, __rpow__ = _operators(operator.pow)

    def __neg__(self) -> Any:
        return functions_of(operator.neg, self)

    def __iter__(self) -> Any:
        return iter(functions_of(tf.unstack, self))

    def __tf_tensor__(self, dtype: Any = None, name: Any = None) -> Any:
        if not _current_trace.get():
            raise TypeError(f"{self} can be used only inside of `functions_of`.")
        return result_of(self)

    def __repr__(self) -> str:
        return f"<function for {self.part_of(self.origin)!r}>"

    @property
    def op(self) -> Any:
        return _function_of(self.origin)

    @property
    def outputs(self) -> list[Any]:
        return [_function_of(each) for each in self.origin.outputs]

    def part_of(self, op: Any) -> Any:
        if self.index is None:
            return op
        return _latest(op).outputs[self.index]


TENSOR_TYPES = (tf.Tensor, _Function)


class Input(_Function):
    """What a caller gives to `compute`, under this object as the key."""

    def __init__(self, shape: Any, dtype: Any = None, name: Any = None, default: Any = None):
        def make() -> Any:
            known = tf.TensorShape(shape)
            if default is None:
                return tf.raw_ops.Placeholder(dtype=dtype, shape=known, name=name)
            return tf.raw_ops.PlaceholderWithDefault(input=default, shape=known, name=name)

        super().__init__(_Trace().run(make, ()).origin, 0)


class SparseInput:
    """It is given the indices, values and shape of a sparse tensor."""

    def __init__(self, shape: Any, dtype: Any, name: Any = None) -> None:
        self.shape = tf.TensorShape(shape.numpy() if tf.is_tensor(shape) else shape)
        self.dtype, self.name, rank = dtype, name, self.shape.rank
        self.indices, self.values = Input([None, rank], tf.int64), Input([None], dtype, name)
        self.dense_shape = Input([rank], tf.int64)

    def tensor(self) -> tf.SparseTensor:
        size = self.shape.as_list() if self.shape.is_fully_defined() else self.dense_shape
        sparse = tf.SparseTensor(*result_of((self.indices, self.values, size)))
        sparse.set_shape(self.shape)
        return sparse


class _Trace(tf.__internal__.FuncGraph):
    """The ops of one call of `functions_of`, with copies of those that it needs of earlier ones."""

    def __init__(self) -> None:
        super().__init__("functions")
        self.copies, self.kept, self._opened = dict[Any, Any](), list[Any](), list[Any]()
        self._add_control_dependencies = True  # in branches and loops
        self._sparse: dict[int, Any] = {}
        with tf.variable_creator_scope(lambda create, **_: create):
            self._create = tf.Variable(0)
        if self.seed is not None:  # or all traces would draw the same numbers
            seeded_functions.append(self.name)
            self.seed += len(seeded_functions) << 16

    def run(self, build: Callable[..., Any], inputs: Any) -> Any:
        scope, token = tf.get_current_name_scope(), _current_trace.set(self)
        _collected("traces").append(self)
        outer, pending_updates[:] = [*pending_updates], _collected("pending")
        with self.as_default(), tf.variable_creator_scope(self._variable):
            try:
                with (
                    tf.name_scope(scope and f"{scope}/"),
                    self.control_dependencies(_awaited.get()),
                ):
                    result = build(*self.tensors_in(inputs))
                self._hand_back()
                return _mapped(self._function, result, set())
            finally:
                _mapped(self._function, self._opened, set())
                _current_trace.reset(token)
                self._building_function = False  # so that a tensor left on an object can be a key
                _collected("pending")[:], pending_updates[:] = pending_updates, outer

    def tensors_in(self, value: Any) -> Any:
        """Lists and dicts change in place, so that what is added to them reaches their owners."""
        self._opened.append(value)
        return _mapped(self._tensor, value, set())

    def capture(self, tensor: Any, name: Any = None, shape: Any = None) -> Any:
        """An object, such as an optimizer, may have kept a tensor of an earlier trace."""
        own = self._tensor(tensor)
        return super().capture(tensor, name, shape) if own is tensor else own

    def control_dependencies(self, control_inputs: Any) -> Any:
        return super().control_dependencies(control_inputs and [*map(self._tensor, control_inputs)])

    def _tensor(self, value: Any) -> Any:
        if isinstance(value, SparseInput):
            sparse = value.tensor()
            self._sparse[id(sparse)] = sparse, value
            return sparse
        is_own = isinstance(value, (tf.Tensor, tf.Operation)) and _trace_of(value) in (self, None)
        if is_own or not isinstance(function := _function_of(value), _Function):
            return value
        if function.origin.graph is self:
            return function.part_of(function.origin)
        with self.as_default(), self.control_dependencies(None), self.name_scope(None):
            _copy(_in_order([function.origin], self.copies, {}), self, self.copies, {})
        return function.part_of(self.copies[function.origin])

    def _function(self, value: Any) -> Any:
        if hasattr(value, "_parent_op") and value._parent_op:  # what `assign` returns
            value = tf.convert_to_tensor(value)
        return self._sparse[id(value)][1] if id(value) in self._sparse else _function_of(value)

    def _hand_back(self) -> None:
        """`set_shape` changes a copy, and gradients add outputs to a copied branch or loop."""
        self.kept += self._watched_variables
        # Nothing waits for Keras to advance a layer's seed, so each read has to draw its own.
        for state in (x for x in self._watched_variables if "seed_generator" in x.name):
            for number, op in enumerate(self.capture(state.handle).consumers()):
                if op.type == "ReadVariableOp":
                    op.keras_seed = state, number
        for origin, copy in self.copies.items():
            if len(copy.outputs) > len(_latest(origin).outputs):
                origin.rewritten = copy
            for old, new in zip(origin.outputs, copy.outputs, strict=False):
                old.set_shape(new.shape)

    def _variable(self, _: Any, initial_value: Any, **options: Any) -> tf.Variable:
        def computed(start: Any) -> Any:
            known = vars(_function_of(start))  # variables with one random start begin equal
            known["start"] = known["start"] if "start" in known else compute(start)
            return tf.constant(known["start"], start.dtype)

        self.kept.append(_eager_variable(self._create, initial_value, computed, options))
        return self.kept[-1]


def _trace_of(part: Any) -> Any:
    graph = getattr(part, "graph", None)
    return graph if isinstance(graph, _Trace) else None


def _function_of(value: Any) -> Any:
    """The same one for a tensor and for all its copies. Anything else is returned as it is."""
    if not isinstance(value, (tf.Tensor, tf.Operation)) or not _trace_of(value):
        return value
    op, index = (value.op, value.value_index) if isinstance(value, tf.Tensor) else (value, None)
    return getattr(_origin(op), "functions", {}).get(index) or _Function(_origin(op), index)


def _mapped(change: Callable[[Any], Any], value: Any, seen: set[int]) -> Any:
    if isinstance(value, (list, MutableMapping)):
        if id(value) not in seen:
            seen.add(id(value))
            for key, old in [*(enumerate(value) if isinstance(value, list) else value.items())]:
                if (new := _mapped(change, old, seen)) is not old:
                    value[key] = new
        return value
    if isinstance(value, (zip, ValuesView)):
        return _mapped(change, list(value), set())
    if isinstance(value, tuple):
        items = [_mapped(change, each, seen) for each in value]
        is_same = all(new is old for new, old in zip(items, value, strict=True))
        return value if is_same else getattr(value, "_make", tuple)(items)
    return change(value)


def _compiled(wanted: tuple[_Function, ...], offered: list[_Function]) -> tuple[Any, list[Any]]:
    """A `tf.function` for these results, and those of the `offered` inputs that it takes."""
    cuts = {(each.origin, each.index): each for each in offered}
    # What only waits for a replaced result does not have to compute it.
    cuts |= {(x.origin, None): x for x in offered if len(x.origin.outputs) == 1}
    ops = _in_order([x.origin for x in wanted if (x.origin, x.index) not in cuts], (), cuts)
    late: set[Any] = set()
    for op in ops:
        if _WRITES.fullmatch(op.type) or not late.isdisjoint(_sources(op, cuts)):
            late.add(op)
    used = {
        _function_of(x) for op in ops for x in op.inputs if (_origin(x.op), x.value_index) in cuts
    }
    taken = [each for each in offered if each in used or each in wanted]

    def step(*values: Any) -> list[Any]:
        given = dict.fromkeys(cuts) | {
            (x.origin, x.index): value for x, value in zip(taken, values, strict=True)
        }
        graph, copies = tf.no_op().graph, dict[Any, Any]()
        _copy(sorted(ops, key=late.__contains__), graph, copies, given, runs=True)
        results = [
            given[x.origin, x.index] if x in taken else x.part_of(copies[x.origin]) for x in wanted
        ]
        return [each if tf.is_tensor(each) else None for each in results]

    specs = [tf.TensorSpec(each.shape, each.dtype, each.origin.name) for each in taken]
    for op in (x for x in ops if x.type in ("Merge", "VariableV2")):  # of a graph that TF1 saved
        return op.graph.as_function(step, specs, wanted), taken
    return tf.function(step, specs, autograph=False).get_concrete_function(), taken


def _fetched(value: Any) -> Any:
    """What `assign` returned may have been left where its trace could not see it."""
    if _trace_of(getattr(value, "_parent_op", None)):
        if "function" not in vars(value):
            value.function = functions_of(tf.convert_to_tensor, value)
        return value.function
    return _function_of(value)


def _fed(key: Any, value: Any) -> list[tuple[Any, Any]]:
    key = function_named(key) if isinstance(key, str) else _function_of(key)
    if isinstance(key, SparseInput):
        if isinstance(value, tf.SparseTensor):
            value = value.indices, value.values, value.dense_shape
        key = key.indices, key.values, key.dense_shape
    if isinstance(key, _Function):
        return [(key, value)]
    if not isinstance(key, tuple):
        raise TypeError(f"{key!r} is neither an `Input` nor a function.")
    return [pair for both in _paired(key, value) for pair in _fed(*both)]


def _state(value: Any) -> Any:
    """A variable or constant. A plain function, such as one that resets variables, is called."""
    if isinstance(value, (types.FunctionType, types.MethodType)):
        return value()
    if hasattr(value, "_parent_op"):
        raise TypeError(f"An assignment to {value.name} ran once, outside of `functions_of`.")
    if value is not None and not hasattr(value, "numpy"):
        raise TypeError(f"{value!r} is neither a variable nor a result of `functions_of`.")
    return value
