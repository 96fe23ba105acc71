"""Learns the sharing that variable scopes declare, and Keras layers or eager code ignore."""

import collections
import inspect
import re
import sys
from typing import Any, Dict, List, Optional, Set, Tuple

from ..context import as_variable, callers, internal, project_path, tf, tf1, wrap
from .variables import Ledger

LAYER_MODULES = (
    "keras.src.layers.layer",
    "keras.src.engine.base_layer",
    "keras.src.engine.base_layer_v1",
    "keras.engine.base_layer",
    "keras.engine.base_layer_v1",
    "tf_keras.src.engine.base_layer",
    "tf_keras.src.engine.base_layer_v1",
    "tensorflow.python.keras.engine.base_layer",
)


class Declaration:
    """Where a layer was constructed."""

    def __init__(self, scope: str, reuse: bool, name: str, parent: Any) -> None:
        self.scope = scope
        self.reuse = reuse
        self.name = name
        self.parent = parent


class DeclaredSharing:
    """With `tie`, gives a layer the variables that its scope says it reuses, but for `leave`.

    A function with a `reuse` parameter or switch may make one named layer twice without reusing
    it, which was an error until TF 1.8. `tie_repeats` reads that as sharing too.
    """

    def __init__(self, ledger: Ledger, tie: bool, leave: Any, tie_repeats: bool) -> None:
        self.tie_repeats = tie_repeats
        self.repeated = False
        self.ledger = ledger
        self.tie = tie
        self.leave = set(leave)
        self.layers: List[Any] = []
        self.store: Dict[Tuple[Any, str], Any] = {}
        # The variable that each reused path leads to, and paths that were declared and not tied.
        self.tied: Dict[str, int] = {}
        self.ignored: Set[str] = set()
        self._declarations: Dict[int, Declaration] = {}
        self._counts: Dict[int, Any] = collections.defaultdict(collections.Counter)
        self._kept_alive: List[Any] = []
        self._classes: Tuple[type, ...] = ()

    def install(self) -> None:
        modules = [sys.modules.get(name) for name in LAYER_MODULES]
        self._classes = tuple({module.Layer for module in modules if module is not None})
        for layer_class in self._classes:
            wrap(layer_class, "__init__", self._construct)
            # Keras 3 reads a constructor's parameters without looking through wrappers.
            constructor: Any = vars(layer_class)["__init__"]
            constructor.__signature__ = inspect.signature(constructor)
            wrap(layer_class, "add_weight", self._add_weight)
        wrap(tf1.VariableScope, "get_variable", self._get_variable)

    def _get_variable(
        self, get: Any, scope: Any, store: Any, name: str, *args: Any, **kwargs: Any
    ) -> Any:
        """Under eager execution `get_variable` ignores `reuse` too, unless it is given a store."""
        if not tf.executing_eagerly() or store._store_eager_variables:
            return get(scope, store, name, *args, **kwargs)
        key = None, "{}/{}".format(scope.name, name).lstrip("/")
        earlier = self.store.get(key) if scope.reuse or kwargs.get("reuse") else None
        if earlier is not None and self.tie and key[1] not in self.leave:
            return self._tied(key[1], earlier)
        variable = get(scope, store, name, *args, **kwargs)
        self.store.setdefault(key, variable)
        if earlier is not None:
            self.ignored.add(key[1])
        return variable

    def _tied(self, path: str, earlier: Any) -> Any:
        record = self.ledger.find(earlier)
        self.tied[path] = record.index if record else -1
        self.ledger.note_reuse(earlier)
        return earlier

    def _construct(self, construct: Any, layer: Any, *args: Any, **kwargs: Any) -> None:
        construct(layer, *args, **kwargs)
        if id(layer) in self._declarations:
            return
        self.layers.append(layer)
        scope = _current_scope()
        scope_name = scope.name if scope is not None else ""
        parent = self._parent(layer, scope_name)
        owner = scope if parent is None else parent
        self._kept_alive.append(owner)
        name = kwargs.get("name") or next((arg for arg in args if isinstance(arg, str)), None)
        if not name or _is_generated(name, layer):
            # As tf.layers are: numbered by position within one entry of the scope.
            name = _snake_case(type(layer).__name__)
            counts = self._counts[id(owner)]
            counts[name] += 1
            name += "_{}".format(counts[name] - 1) if counts[name] > 1 else ""
        reuse = scope is not None and bool(scope.reuse)
        if scope_name and not reuse and _could_reuse():
            self.repeated = True
            reuse = self.tie_repeats
        self._declarations[id(layer)] = Declaration(scope_name, reuse, name, parent)

    def _parent(self, layer: Any, scope_name: str) -> Any:
        """The layer whose code is making this one, unless that code entered a scope."""
        for frame in callers():
            names = frame.f_code.co_varnames
            other = frame.f_locals.get("self") if names[:1] == ("self",) else None
            if other is not layer and isinstance(other, self._classes):
                known = self._declarations.get(id(other))
                is_built_in = type(other).__module__.startswith(("keras", "tf_keras", "tensorflow"))
                if known is None or known.scope == scope_name or is_built_in:
                    return other
                return other if frame.f_code.co_name == "build" and not scope_name else None
        return None

    def _path(self, layer: Any) -> Tuple[Optional[str], bool]:
        declaration = self._declarations.get(id(layer))
        # tf.layers make their variables with get_variable, which honours the scope.
        if declaration is None or hasattr(layer, "_set_scope"):
            return None, False
        if declaration.parent is None:
            prefix, reuse = declaration.scope or None, declaration.reuse
        else:
            prefix, reuse = self._path(declaration.parent)
        return prefix and "{}/{}".format(prefix, declaration.name), reuse

    def _add_weight(self, add_weight: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        path, reuse = self._path(layer)
        texts = [arg for arg in (kwargs.get("name"), *args[:1]) if isinstance(arg, str)]
        counts = self._counts[id(layer)]
        counts["weights"] += 1
        name = texts[0] if texts else "weight_{}".format(counts["weights"])
        key = (_owning_graph(), "{}/{}".format(path, name)) if path else None
        earlier: Any = self.store.get(key) if key and reuse else None

        def reuse_earlier(create: Any, **options: Any) -> Any:
            shape = options.get("shape") or kwargs.get("shape")
            if key and (shape is None or earlier.shape.is_compatible_with(shape)):
                return self._tied(key[1], earlier)
            return create(**options)

        outer, self.ledger.layer = self.ledger.layer, layer
        try:
            if key and earlier is not None and self.tie and key[1] not in self.leave:
                with tf1.get_default_graph()._variable_creator_scope(reuse_earlier):
                    weight = add_weight(layer, *args, **kwargs)
            else:
                weight = add_weight(layer, *args, **kwargs)
        finally:
            self.ledger.layer = outer
        variable = as_variable(weight)
        if key and variable is not None:
            self.store.setdefault(key, variable)
            if earlier is not None and variable is not earlier:
                self.ignored.add(key[1])
        record = self.ledger.find(weight)
        if record is not None and record.weight is None:
            record.weight = weight
        return weight


def _current_scope() -> Any:
    # Asking makes a default graph, after which RLlib could no longer turn eager mode on.
    graphs = internal("framework.ops")._default_graph_stack
    if graphs._global_default_graph is None and not graphs.stack:
        return None
    return tf1.get_variable_scope()


def _could_reuse() -> bool:
    codes = [frame.f_code for frame in callers() if project_path(frame.f_code.co_filename)]
    names = [name for code in codes for name in code.co_varnames + code.co_freevars]
    switches = any("reuse_variables" in code.co_names for code in codes)
    return switches or any("reuse" in name for name in names)


def _owning_graph() -> Any:
    with tf.init_scope():
        return None if tf.executing_eagerly() else tf1.get_default_graph()


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _is_generated(name: str, layer: Any) -> bool:
    """Whether a wrapper or a Model passed on a name that Keras had made up and numbered."""
    return bool(re.fullmatch(r"(model|sequential|functional)(_\d+)?", name)) and hasattr(
        layer, "fit"
    )
