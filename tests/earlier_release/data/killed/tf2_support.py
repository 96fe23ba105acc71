"""Pieces that the TensorFlow 2 code of this project shares. Yours to edit."""

from __future__ import annotations

import contextlib
import contextvars
import dataclasses
import functools
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf


class LayerTable(tf.Module):
    """Owns layers and variables by path, such as `actor/dense_1/kernel`, in order of creation."""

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

    def active(self) -> contextlib.AbstractContextManager[WeightScope]:
        """Make this the table in which layers are looked up."""
        scope = _open_scope.get()
        return _inside(scope if scope and scope.table is self else self.root)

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
        """`name`, numbered from its second use on, as a graph named its variables and ops."""
        self.labels[name] += 1
        return name if self.labels[name] == 1 else f"{name}_{self.labels[name] - 1}"

    def reuse_variables(self) -> None:
        self.reuse = True

    def trainable_variables(self) -> list[tf.Variable]:
        return [variable for variable in self.global_variables() if variable.trainable]

    def global_variables(self) -> list[tf.Variable]:
        return [v for v in self.table.variables if v.name.startswith(f"{self.name}/")]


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
def weight_scope(
    name: str | WeightScope | None = None, default_name: str | None = None, **settings: Any
) -> Iterator[WeightScope]:
    """Look layers up under `name`. Unnamed ones are numbered afresh on each entry."""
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
    """`initializer` may be a value, an initializer, its class or name, or None for the default."""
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


def scoped_layer(kind: Any, *args: Any, **kwargs: Any) -> Any:
    """`kind(*args, **kwargs)`, with the weights of its name in the scope of its first call."""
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
    """One set of weights may be used with different activations or strides."""
    return repr((kind, args, [item for item in kwargs.items() if not item[0].endswith("izer")]))


@contextlib.contextmanager
def _weights_at(scope: WeightScope, options: dict[str, Any]) -> Iterator[None]:
    """Have the variables that are created meanwhile got from, or put in, the table."""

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
