"""Scopes, variables and layers, under the names that TF1 gave them, and the lists of them."""

import ast
import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate_rl.analysis.arguments import Arguments, bind, is_constant
from tfmigrate_rl.analysis.tf_api import Entry
from tfmigrate_rl.analysis.tf_api.forms import Layer as LayerForm
from tfmigrate_rl.analysis.tf_api.forms import Scoped, Style
from tfmigrate_rl.analysis.tf_api.topics.layers import NOT_SUPPORTED, WITHOUT_EFFECT
from tfmigrate_rl.rules.plain.follow.calls import Calls
from tfmigrate_rl.rules.plain.follow.containers import as_text
from tfmigrate_rl.rules.plain.graph import (
    Eager,
    Erased,
    Key,
    Layer,
    Scope,
    Tensor,
    Variable,
    Yield,
)
from tfmigrate_rl.rules.plain.trace import (
    AppliesLayer,
    Does,
    FindsVariables,
    Gathers,
    Kind,
    MakesVariable,
    Replaced,
    Symbol,
    UsesLayers,
)
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Constant,
    Sequence,
    Text,
    Unknown,
    Value,
    holds,
    leaves,
    truth,
)

_IGNORED = WITHOUT_EFFECT | {"reuse"}
_LAYERS = ("Dense", "Conv1D", "Conv2D", "Conv3D", "Conv2DTranspose", "BatchNormalization", "LayerNorm")


@dataclass(eq=False, repr=False)
class Opening(Erased):
    """A scope that a `with` is about to enter."""

    name: Value
    default: Value = NONE
    initializer: ast.expr | None = None
    names_variables: bool = True


class Bound:
    """The arguments of a call of TensorFlow, by parameter."""

    def __init__(self, given: Arguments[Value], nodes: dict[str, ast.expr]) -> None:
        assert isinstance(given.node, ast.Call)
        self.node, self.nodes, self._values = given.node, nodes, given.sources

    def __getitem__(self, name: str) -> Value:
        return self._values.get(self.nodes[name], NONE) if name in self.nodes else NONE

    def has(self, *names: str) -> bool:
        return any(self[name] not in (NONE, Constant(False)) for name in names)


class Variables(Calls):
    def bound(self, parameters: tuple[str, ...], given: Arguments[Value], allowed: str = "") -> Bound:
        """`allowed` names the arguments that the caller will honour, if that is not all."""
        nodes = bind(given.node, parameters) if isinstance(given.node, ast.Call) else None
        if nodes is None or "**" in nodes:
            self.refuse(given.node, "its arguments are unpacked")
            return Bound(Arguments(ast.Call(ast.Name(""), [], [])), {})
        found = Bound(given, nodes)
        for name in nodes.keys() - {*allowed.split(), *_IGNORED} if allowed else ():
            if found.has(name):
                self.refuse(given.node, f"the argument `{name}` has no plain counterpart")
        return found

    # Scopes

    def opening(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, "name_or_scope default_name initializer")
        start = found.nodes["initializer"] if found.has("initializer") else None
        return Opening(found["name_or_scope"], found["default_name"], start)

    @contextlib.contextmanager
    def opened(self, opening: Opening) -> Iterator[Value]:
        scope, name_scope, graph, name = self.scope, self.name_scope, self.graph, opening.name
        start = (self.visit, opening.initializer) if opening.initializer else scope.initializer
        counts, label = graph.opened.copy(), as_text(opening.default if name == NONE else name)
        is_reentered = isinstance(name, Scope) and not name.is_name
        if isinstance(name, Scope) and is_reentered:
            self.scope = Scope(name.path, start if opening.initializer else name.initializer)
            cut = max((at for at, part in enumerate(label.parts) if part == "/"), default=-1)
            label = Text(label.parts[cut + 1 :])
        elif opening.names_variables:
            path = scope.path.below(label)
            self.scope = Scope(self._unused_scope(path) if name == NONE else path, start)
        graph.opened[self.scope.path] += opening.names_variables
        self.name_scope = self.unique_name(label) if label.parts else name_scope
        try:
            yield self.scope if opening.names_variables else Scope(self.name_scope, is_name=True)
        finally:
            if is_reentered:
                graph.opened = counts
            elif opening.names_variables:
                for inner in [x for x in graph.opened if x.starts_with(self.scope.path + "/")]:
                    del graph.opened[inner]
            self.scope, self.name_scope = scope, name_scope

    def _unused_scope(self, path: Text) -> Text:
        numbered = (path + f"_{number}" if number else path for number in range(10_000))
        return next(each for each in numbered if not self.graph.opened[each])

    def unique_name(self, name: Value | str) -> Text:
        path = self.name_scope.below(name)
        self.graph.names[path] += 1
        count = self.graph.names[path]
        return path if count == 1 else path + f"_{count - 1}"

    # Variables

    def add_variable(self, path: Text, trainable: Value, collections: Value = NONE) -> Variable:
        keys = [self._key_name(each) for each in leaves(collections) if each != NONE]
        variable = Variable(path, trainable == NONE or truth(trainable), self.visit)
        variable.collections = frozenset(keys or ["variables"])
        self.graph.variables.append(variable)
        self.put(self.graph.by_path, path, variable)
        self.visit.does |= Does.CREATES | Does.CALLS_OUT
        return variable

    def _key_name(self, key: Value) -> object:
        if not isinstance(key, Key | Constant):
            self.refuse(self.visit.node, "the name of a collection is computed")
        return key.name if isinstance(key, Key) else getattr(key, "value", None)

    def make_variable(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, "initial_value trainable collections name dtype")
        self._require_eager(found["initial_value"])
        path = self.unique_name(found["name"] if found.has("name") else "Variable")
        variable = self.add_variable(path, found["trainable"], found["collections"])
        self.visit.actions.setdefault(found.node, MakesVariable(variable, found.nodes, None, None))
        return variable

    def get_variable(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, "name shape dtype initializer trainable collections")
        path = self.scope.path.below(as_text(found["name"]))
        if old := self.graph.by_path.get(path):
            self.visit.does |= Does.CREATES
            self.visit.finds.append(old)
            self.visit.actions.setdefault(found.node, FindsVariables([old], is_list=False))
            return old
        self._require_eager(found["initializer"], found["shape"])
        variable = self.add_variable(path, found["trainable"], found["collections"])
        variable.is_keras = found.has("shape") and self.frame.kind in (Kind.NETWORK, Kind.MODEL)
        inherited = None if found.has("initializer") else self.scope.initializer
        action = MakesVariable(variable, found.nodes, inherited, found["initializer"])
        self.visit.actions.setdefault(found.node, action)
        return variable

    def _require_eager(self, *values: Value) -> None:
        """The statements behind a first value stay where they are."""
        queue = [x.symbol for each in values for x in leaves(each) if isinstance(x, Tensor)]
        if queue:
            self.refuse(self.visit.node, "a variable's shape or first value comes from the graph")
        for symbol in queue:
            if symbol is None or symbol.placeholder or symbol.gives is Yield.PYTHON:
                return
            queue += symbol.visit.reads if symbol.visit else [symbol.origin]
        self.seen.eager.update(each.visit.node for each in queue if each and each.visit)

    def global_step(self, known: Entry, given: Arguments[Value]) -> Value:
        named = (x for x in self.graph.variables if x.path == Text.of("global_step"))
        if old := self.graph.global_step or next(named, None):
            self.visit.actions.setdefault(given.node, FindsVariables([old], is_list=False))
            return old
        if known.name.endswith(".get_global_step"):
            self.visit.actions.setdefault(given.node, Replaced("None"))
            return NONE
        path = self.scope.path.below("global_step")
        step = self.graph.global_step = self.add_variable(path, Constant(False))
        self.visit.actions.setdefault(given.node, MakesVariable(step, {}, None, None))
        return step

    # Layers

    def apply_layer(self, known: Entry, given: Arguments[Value]) -> Value:
        form = known.form
        if not isinstance(form, LayerForm) or (form.weights and form.class_name not in _LAYERS):
            return self.refuse(given.node, f"`tf.{known.name}` has no plain counterpart yet")
        found = self.bound(known.parameters, given)
        for name in (*NOT_SUPPORTED, "normalizer_fn", "activity_regularizer"):
            if found.has(name):
                self.refuse(found.node, f"the argument `{name}` has no plain counterpart")
        inputs = [found[name] for name in ("inputs", "training", "is_training")]
        if form.class_name == "Dropout":
            inputs += [found["rate"], found["keep_prob"]]
        if holds(Sequence([found[x] for x in found.nodes if found[x] not in inputs]), Tensor):
            self.refuse(found.node, "a layer's settings come from the graph")
        layer, is_new = self._layer(form, found)
        self.visit.actions.setdefault(found.node, AppliesLayer(layer, found.nodes, is_new))
        if form.class_name == "BatchNormalization":
            self._note_updates(layer, found)
        draws = form.class_name == "Dropout"
        result = self.computed(*inputs, *layer.variables, draws=draws)
        if isinstance(result, Tensor) and layer.variables:
            is_bare = not found.has("activation") and ("activation_fn" in found.nodes and not found.has("activation_fn") or form.style is not Style.SLIM)
            result.ends_linearly = is_bare and "Norm" not in form.class_name
        elif isinstance(found["inputs"], Tensor):
            self.touch(found["inputs"])
        return result

    def _layer(self, form: LayerForm, found: Bound) -> tuple[Layer, bool]:
        if not form.weights:
            return Layer(form, self.visit, found.node, found.nodes, self.scope), True
        name = found["scope" if form.style is Style.SLIM else "name"]
        if name == NONE and truth(found["reuse"]):
            name = Constant(form.default_name)
        with self.opened(Opening(name, Constant(form.default_name))) as scope:
            assert isinstance(scope, Scope)
        self.visit.does |= Does.CREATES
        roles = self._roles(form, found)
        if old := self.graph.by_path.get(scope.path.below(roles[0][0])):
            if old.layer is None or old.layer.form.class_name != form.class_name:
                self.refuse(found.node, "a layer shares its weights with other code")
            self.visit.finds += old.layer.variables if old.layer else []
            if old.layer:
                return old.layer, False
        layer = Layer(form, self.visit, found.node, found.nodes, scope)
        layer.has_penalty = any(found.has(x) for x in found.nodes if x.endswith("_regularizer"))
        for name_in_tf1, role in roles:
            trainable = Constant(False) if role.startswith("moving") else found["trainable"]
            variable = self.add_variable(scope.path.below(name_in_tf1), trainable)
            variable.layer, variable.role, variable.is_keras = layer, role, True
            layer.variables.append(variable)
        self.graph.layers.append(layer)
        self.visit.layers.append(layer)
        self.visit.unbuilt = True
        return layer, True

    def _roles(self, form: LayerForm, found: Bound) -> list[tuple[str, str]]:
        """The name that TF1 gave each weight, and the attribute that has it now."""
        is_slim, is_norm = form.style is Style.SLIM, "Norm" in form.class_name
        usual = not (is_slim and form.class_name == "BatchNormalization")
        has = {"gamma": usual, "beta": True, "bias": True, "biases": True}
        for weight, flag in (("gamma", "scale"), ("beta", "center"), ("bias", "use_bias")):
            if flag in found.nodes and (known := truth(found[flag])) is not None:
                has[weight] = known
            elif flag in found.nodes:
                self.refuse(found.node, f"`{flag}` is decided at run time")
        has["biases"] = not is_constant(found.nodes.get("biases_initializer"), None)
        names = [each for each in form.weights if has.get(each, True)]
        if is_slim and is_norm:
            names.sort(key=lambda name: name != "beta")
        return [(x, {"weights": "kernel", "biases": "bias"}.get(x, x)) for x in names]

    def _note_updates(self, layer: Layer, found: Bound) -> None:
        is_slim = layer.form.style is Style.SLIM
        flag = "is_training" if is_slim else "training"
        if truth(found[flag]) is False if flag in found.nodes else not is_slim:
            return
        if "updates_collections" in found.nodes and found["updates_collections"] == NONE:
            layer.moves_averages = True
            self.visit.does |= Does.MOVES_AVERAGES
        elif found["updates_collections"] in (NONE, Key("update_ops")):
            if self.frame.is_transparent:
                self.refuse(found.node, "a batch norm inside a `tf.cond` leaves its updates for later")
            outermost = next((each.caller for each in self.stack if each.is_opaque), None)
            self.graph.updates.append((layer, outermost or self.visit))
        else:
            self.refuse(found.node, "a batch norm's updates go to a collection of their own")

    # Collections

    def listing(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, "key scope")
        key = known.form.collection if isinstance(known.form, Scoped) else None
        name = key or self._key_name(found["key"])
        if known.form is None:
            return self.refuse(found.node, "a collection is changed")
        if name == "update_ops":
            return self._updates(found)
        if name == "regularization_losses":
            return self._penalties(found, adds_up=known.name.endswith("loss"))
        if name == "summaries":
            return self.gather(found, self.graph.summaries, "")
        self.build_by(self.visit, is_before=True)
        is_trainable = name == "trainable_variables"
        chosen = [
            each
            for each in self.graph.variables
            if (each.is_trainable is not False if is_trainable else name in each.collections)
            if self._matches(each.path, found["scope"])
        ]
        real = [each for each in chosen if not each.is_slot]
        outer = self.module.parent(found.node)
        if not real and ast.unparse(getattr(outer, "func", found.node)) != "len":
            self.refuse(found.node, "a list of variables is empty")
        is_saved = self.project.tf_call(self.module, self.module.parent(outer) if isinstance(outer, ast.keyword) else outer) == "train.Saver"
        if len(real) < len(chosen) and (found.has("scope") if is_saved else chosen[: len(real)] != real):
            self.refuse(found.node, "a list of variables has an optimizer's among them")
        action = FindsVariables(real, trainable_only=is_trainable)
        if isinstance(found["key"], Constant) and not found.has("scope") and not is_trainable and name != "variables":
            action.collection, action.earlier = str(name), self.graph.listings.get(found.node, [])
            self.graph.listings[found.node] = real
        self.visit.actions.setdefault(found.node, action)
        return Sequence([*real], hides_slots=len(real) < len(chosen))

    def _matches(self, path: Text, scope: Value) -> bool:
        if scope == NONE:
            return True
        pattern = as_text(scope)
        if path.known is not None and pattern.known is not None:
            try:
                return re.match(pattern.known, f"{path.known}:0") is not None
            except re.error:
                return bool(self.refuse(self.visit.node, "a scope is no valid pattern"))
        for own, wanted in zip(path.parts, pattern.parts, strict=False):
            if own != wanted:
                if isinstance(wanted, str) and not isinstance(own, str):
                    self.refuse(self.visit.node, "it cannot be told which variables are listed")
                return False
        return path.starts_with(pattern)

    def _penalties(self, found: Bound, *, adds_up: bool) -> Value:
        layers = self.graph.layers
        priced = [x for x in layers if x.has_penalty and self._matches(x.scope.path, found["scope"])]
        self.visit.actions.setdefault(found.node, UsesLayers("losses", priced, adds_up))
        self.build_by(self.visit, is_before=True)
        weights = [each for layer in priced for each in layer.variables]
        result = self.computed(*weights, gives=Yield.NOTHING)
        if isinstance(result, Tensor):
            result.gives = Yield.ARRAY if adds_up else Yield.STRUCTURE
        return result

    def gather(self, found: Bound, tensors: list[Tensor], function: str) -> Value:
        symbols: list[Symbol] = [each.symbol for each in tensors if each.symbol]
        if found.has("scope") or found["key"] not in (NONE, Key("summaries")) or not symbols or len(symbols) < len(tensors):
            return self.refuse(found.node, "it cannot be told which summaries are merged")
        self.visit.actions.setdefault(found.node, Gathers(symbols, function))
        self.visit.reads |= dict.fromkeys(symbols)
        self.visit.does |= Does.DECLARES
        return self.computed(*tensors, gives=Yield.ARRAY if function else Yield.STRUCTURE)

    def _updates(self, found: Bound) -> Value:
        """The op that moves the batch norms' averages, after the calls that left that to do."""
        updates = [x for x in self.graph.updates if self._matches(x[0].scope.path, found["scope"])]
        layers = [layer for layer, _ in updates]
        if len(set(layers)) < len(layers):
            self.refuse(found.node, "one batch norm has several updates waiting")
        for layer, step in updates:
            layer.is_updated = True
            self.visit.after.append(step)
        self.visit.actions.setdefault(found.node, UsesLayers("update_averages()", layers))
        self.visit.does |= Does.ASSIGNS | Does.DECLARES
        return self.computed(gives=Yield.NOTHING)
