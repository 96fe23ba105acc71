"""Pieces that the TensorFlow 2 code of this project shares. Yours to edit."""

from __future__ import annotations

import contextlib
import contextvars
import dataclasses
import functools
import inspect
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

class LayerTable(tf.Module):
    def __init__(self) -> None:
        super().__init__(name="layers")
        self._setattr_tracking = False  # only `weights` belongs in a checkpoint
        self.layers: dict[str, Any] = {}
        self.penalties: list[tuple[str, Callable[[Any], Any]]] = []
        self.starts: dict[str, Callable[[], Any]] = {}
        self.collections: dict[str, Any] = {}
        self.entered: set[str] = set()
        self.root = WeightScope(self, "")
        self._setattr_tracking = True
        self.weights: dict[str, tf.Variable] = {}

    @property
    def variables(self) -> list[tf.Variable]:
        return list(self.weights.values())

    def get(self, path: str, create: Any, *regularizers: Any, start: Any = None) -> tf.Variable:
        if path not in self.weights:
            with tf.init_scope():
                new = self.weights[path] = create(name=f"{self.root.new_label(path)}/")  # exactly
                self.starts[path] = start if callable(start) else tf.identity(new).numpy
            self.penalties += [(path, each) for each in regularizers if each is not None]
        return self.weights[path]

@dataclasses.dataclass(eq=False)
class WeightScope:
    table: LayerTable
    name: str
    initializer: Any = None
    regularizer: Any = None
    dtype: Any = tf.float32
    reuse: Any = False
    """Matters to `shared_layer` alone. Everything else with a name is got or created."""
    labels: Counter[str] = dataclasses.field(default_factory=Counter)

    def path(self, name: str) -> str:
        return f"{self.name}/{name}" if self.name else name

    def new_label(self, name: str) -> str:
        self.labels[name] += 1
        return name if self.labels[name] == 1 else f"{name}_{self.labels[name] - 1}"

_open_scope = contextvars.ContextVar[Any]("scope", default=None)

@functools.cache
def default_table() -> LayerTable:
    return LayerTable()

def current_scope() -> WeightScope:
    return _open_scope.get() or default_table().root

@contextlib.contextmanager
def _inside(scope: WeightScope) -> Iterator[WeightScope]:
    token = _open_scope.set(scope)
    try:
        yield scope
    finally:
        _open_scope.reset(token)

@contextlib.contextmanager
def weight_scope(name=None, default_name=None, **settings):
    outer = current_scope()
    settings = {"table": outer.table} | {key: value for key, value in settings.items() if value}
    entered = settings["table"].entered
    if isinstance(name, WeightScope):
        scope = dataclasses.replace(name, labels=outer.labels, **settings)
        label, before = name.name.rpartition("/")[2], entered | {name.name}
    else:
        label, before = str(default_name) if name is None else name, None
        path = _numbered(outer.path(label), entered) if name is None else outer.path(name)
        scope = dataclasses.replace(outer, name=path, **settings)
    entered.add(scope.name)
    wanted = f"{tf.get_current_name_scope()}/{label}".strip("/")
    if label and (label := outer.new_label(wanted)) != wanted:
        scope.labels = Counter()  # nothing enters it again, and a loop must not fill the memory
    try:
        with _inside(scope), tf.name_scope(f"{label}/") if label else contextlib.nullcontext():
            yield scope
    finally:
        if before is None:
            before = {path for path in entered if not path.startswith(f"{scope.name}/")}
        entered.intersection_update(before)

def initial_value(initializer: Any, shape: Any, dtype: Any = tf.float32) -> Any:
    dtype = tf.as_dtype(dtype or "float32")
    if initializer is None:
        initializer = "glorot_uniform" if dtype.is_floating else "zeros"
    if isinstance(initializer, (str, type)):
        initializer = tf.keras.initializers.get(initializer)
    if not callable(initializer) or shape is None:
        return initializer() if callable(initializer) else initializer
    if type(initializer).__module__.startswith(("keras", "tf_keras")):  # it would repeat its draw
        initializer = initializer.from_config(initializer.get_config())
    return tf.cast(initializer(tf.TensorShape(shape).as_list(), dtype=dtype), dtype)

def _numbered(name: str, taken: set[str]) -> str:
    candidates = (f"{name}_{number}" if number else name for number in itertools.count())
    return next(candidate for candidate in candidates if candidate not in taken)

def regularization_losses(scope: str | None = None) -> list[tf.Tensor]:
    table = current_scope().table
    chosen = [(path, each) for path, each in table.penalties if re.match(scope or "", path)]
    losses = [regularizer(table.weights[path]) for path, regularizer in chosen]
    return [loss for loss in losses if loss is not None]

def own_state(start: Any, name: str) -> tf.Variable:
    with tf.init_scope():
        return tf.Variable(start, False, name=name)

class Optimizer:
    def __init__(self, rule: str, slots: Any, settings: Any, name: str = "", state: Any = None):
        self.rule, self.slots, self.settings, self.name = rule, slots, settings, name or rule
        self.new_state, self.state = state or own_state, dict[Any, tf.Variable]()

    def minimize(self, loss: Any, global_step: Any = None, var_list: Any = None) -> Any:
        return self.apply_gradients(self.compute_gradients(loss, var_list), global_step)

    def compute_gradients(self, loss: Any, var_list: Any = None, grad_loss: Any = None) -> Any:
        if var_list is None:  # those that the function has read, oldest first
            var_list = [weight for weight in loss.graph._watched_variables if weight.trainable]
            var_list.sort(key=lambda weight: weight.handle._id)
        weights = [x if isinstance(x, tf.Variable) else x.value for x in tf.nest.flatten(var_list)]
        return list(zip(tf.gradients(loss, weights, grad_loss), weights, strict=True))

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: Any = "") -> Any:
        if not (pairs := [pair for pair in grads_and_vars if pair[0] is not None]):
            raise ValueError("No variable has a gradient.")
        for gradient, weight in pairs:
            self._update(gradient, weight if isinstance(weight, tf.Variable) else weight.value)
        return tf.group([] if global_step is None else global_step.assign_add(1))

    def _update(self, grad: Any, weight: tf.Variable) -> None:
        inputs = self.settings | {k: x for k, x in self.state.items() if isinstance(k, str)}
        inputs |= {k: tf.cast(x, weight.dtype) for k, x in inputs.items() if tf.is_tensor(x)}
        for slot, start in self.slots.items():
            if (key := (slot, weight.ref())) not in self.state:
                value = np.full(weight.shape, start, weight.dtype.as_numpy_dtype)
                self.state[key] = self.new_state(value, f"{weight.name[:-2]}/{self.name}")
            inputs[slot] = self.state[key].handle
        if isinstance(grad, tf.IndexedSlices) and self.rule not in ("Adam", "GradientDescent"):
            inputs["indices"], rows = tf.unique(grad.indices)
            grad = tf.math.unsorted_segment_sum(grad.values, rows, tf.size(inputs["indices"]))
        kernel = f"Resource{'Sparse' if 'indices' in inputs else ''}Apply{self.rule}"
        inputs["grad" if self.slots else "delta"] = grad
        getattr(tf.raw_ops, kernel)(var=weight.handle, **inputs)

class GradientDescent(Optimizer):
    def __init__(self, learning_rate: Any, **options: Any) -> None:
        super().__init__("GradientDescent", {}, {"alpha": learning_rate}, **options)

# (scope, moving average, amount to subtract) for each batch norm update that has not run yet.
# A summary waits here too, as ("name collection", None, summary).
pending_updates: list[tuple[str, Any, Any]] = []

seeded_functions: list[str] = []

def scoped_layer(kind: Any, *args: Any, **kwargs: Any) -> Any:
    return _ScopedLayer(kind, args, kwargs)

class _ScopedLayer:
    def __init__(self, kind: Any, args: Any, kwargs: dict[str, Any]) -> None:
        self._default_name = kwargs.pop("default_name", None) or _default_name(kind)
        reused = self._default_name if kwargs.pop("reuse", None) else None
        self._name = kwargs.pop("name", None) or reused
        self._kind, self._args, self._kwargs = kind, args, kwargs
        self._layer: Any = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._layer or self._kind(*self._args, **self._kwargs), name)

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if self._layer is not None:
            return self._layer(inputs, *args, **kwargs)
        with weight_scope(self._name, self._default_name) as scope:
            config = _config(self._kind, self._args, self._kwargs)
            known_config, self._layer = scope.table.layers.get(scope.name, (None, None))
            if config == known_config:
                return self._layer(inputs, *args, **kwargs)
            options = self._options(scope, inputs)
            with _weights_at(dataclasses.replace(scope, labels=Counter()), options):
                self._layer = self._kind(*self._args, **options)
                outputs = self._layer(inputs, *args, **kwargs)
            scope.table.layers[scope.name] = config, self._layer
            return outputs

    apply = __call__

    def _options(self, scope: WeightScope, inputs: Any) -> dict[str, Any]:
        options = {"dtype": tf.as_dtype(getattr(inputs, "dtype", "float32")).name} | self._kwargs
        kernels = ["depthwise", "pointwise"] if "Separable" in self._kind.__name__ else ["kernel"]
        for kernel in kernels if "Norm" not in self._kind.__name__ else ():
            start = options.get(f"{kernel}_initializer") or scope.initializer
            options[f"{kernel}_initializer"] = functools.partial(initial_value, start)
        return options

def _default_name(kind: Any) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", kind.__name__).lower()

def _config(kind: Any, args: Any, kwargs: dict[str, Any]) -> str:
    return repr((kind, args, [item for item in kwargs.items() if not item[0].endswith("izer")]))

@contextlib.contextmanager
def _weights_at(scope: WeightScope, options: dict[str, Any]) -> Iterator[None]:

    def creator(create: Callable[..., Any], name: str | None = None, **rest: Any) -> Any:
        if name and (name.endswith("/") or name.startswith("seed_generator")):
            return create(name=name, **rest)
        weight = scope.new_label(name or "Variable")
        own = options.get(f"{weight.split('_')[0]}_regularizer")
        rest["trainable"] = rest.get("trainable") is not False and options.get("trainable", True)
        make, start = functools.partial(create, **rest), rest["initial_value"]
        return scope.table.get(scope.path(weight), make, scope.regularizer, own, start=start)

    with tf.variable_creator_scope(creator):
        yield

def update_now(average: Any, amount: Any) -> Any:
    return average.assign_sub(amount)

class BatchNormalization(tf.keras.layers.Layer):
    def __init__(
        self, axis: int = -1, momentum: float = 0.99, epsilon: float = 1e-3, center: bool = True,
        scale: bool = True, fused: bool | None = None, update: Any = update_now,
        beta_first: bool = False, **options: Any,
    ) -> None:
        super().__init__(**{key: value for key, value in options.items() if "izer" not in key})
        self.axis, self.momentum, self.epsilon, self.fused = axis, momentum, epsilon, fused
        self.update, self.option, self.gamma, self.beta = update, options.get, None, None
        self.learned = (["gamma"] * scale + ["beta"] * center)[:: -1 if beta_first else 1]

    def build(self, shape: Any) -> None:
        for name in (*self.learned, "moving_mean", "moving_variance"):
            usual = "zeros" if name in ("beta", "moving_mean") else "ones"
            options = {
                role: self.option(f"{name}_{role}") for role in ("initializer", "regularizer")
            }
            options |= {
                "initializer": options["initializer"] or usual,
                "shape": (shape[self.axis],),
            }
            setattr(
                self, name, self.add_weight(name=name, trainable=name in self.learned, **options)
            )

    def compute_output_shape(self, shape: Any) -> Any:
        return shape

    def __call__(self, inputs: Any, training: Any = False) -> Any:
        flag = tf.reshape(training, []) if tf.is_tensor(training) else training
        return super().__call__(inputs, training=flag)  # Keras refuses an unknown rank

    def call(self, inputs: Any, training: Any = False) -> Any:
        rank = len(inputs.shape)
        axis = self.axis % rank
        fused = rank in (2, 4) if self.fused else self.fused is None and rank == 4 and axis % 2
        mean, variance = old = self.moving_mean, self.moving_variance
        if training is not False and training is not None:
            batch = tf.nn.moments(inputs, [other for other in range(rank) if other != axis])
            mean, variance = (tf.where(tf.cast(training, bool), batch[i], old[i]) for i in (0, 1))
            count = tf.cast(tf.size(inputs) // inputs.shape[axis], mean.dtype)
            new = mean, variance * count / tf.maximum(count - 1, 1) if fused else variance
            rate = tf.cast(training, mean.dtype) * (1 - self.momentum)
            for i in (0, 1) if self.update else ():
                self.update(old[i], (old[i] - new[i]) * rate)
        shape, parts = [-1] + [1] * (rank - 1 - axis), [mean, variance, self.beta, self.gamma]
        parts = [None if part is None else tf.reshape(part, shape) for part in parts]
        return tf.nn.batch_normalization(inputs, *parts, max(self.epsilon, 1.001e-5 * fused))

def update_later(average: Any, amount: Any) -> None:
    variable = average if isinstance(average, tf.Variable) else average.value
    pending_updates.append((variable.name, variable, amount))

def run_updates(scope: str | None = None) -> list[Any]:
    due = [x for x in pending_updates if x[1] is not None and re.match(scope or "", x[0])]
    pending_updates[:] = [x for x in pending_updates if not any(x is each for each in due)]
    return [average.assign_sub(amount) for _, average, amount in due]

def traced(*specs: Any, **named: Any) -> Callable[[Callable[..., Any]], Any]:
    return lambda function: _Traced(function, specs, named)

class _Traced:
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
