"""The calls of layer functions, and the weights that each makes or finds."""

import ast
import re
from functools import cached_property

from tfmigrate_rl.analysis.arguments import Arguments, is_constant
from tfmigrate_rl.analysis.tf_api import Entry
from tfmigrate_rl.analysis.tf_api.forms import Layer as LayerForm
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.analysis.tf_api.topics.layers import NOT_SUPPORTED
from tfmigrate_rl.rules.plain.actions import AppliesLayer
from tfmigrate_rl.rules.plain.follow.signatures import Bound
from tfmigrate_rl.rules.plain.follow.tensors import touch
from tfmigrate_rl.rules.plain.follow.variables import Opening, Variables
from tfmigrate_rl.rules.plain.graph import Key, Layer, Scope, Tensor
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.values import NONE, Constant, Value, any_holds, truth

_LAYERS = (
    "Dense",
    "Conv1D",
    "Conv2D",
    "Conv3D",
    "Conv2DTranspose",
    "BatchNormalization",
    "LayerNorm",
)
_OTHER_FLOATS = re.compile(r"float64|float16|double\b")
_SWITCHES = {"gamma": "scale", "beta": "center", "bias": "use_bias"}
"""The argument that says whether a layer has each weight."""
_ROLES = {"weights": "kernel", "biases": "bias"}
"""The attributes that hold Slim's weights. The others keep their names."""


class Layers(Variables):
    def apply_layer(self, known: Entry, given: Arguments[Value]) -> Value:
        form = known.form
        if not isinstance(form, LayerForm) or (form.weights and form.class_name not in _LAYERS):
            return self.unsupported(known, given)
        found = self.bound(known.parameters, given)
        self.refuse_arguments(found, (*NOT_SUPPORTED, "normalizer_fn"))
        self._refuse_other_numbers(form, found)
        is_dropout = form.class_name == "Dropout"
        inputs = [found[name] for name in ("inputs", "training", "is_training")]
        if is_dropout:
            inputs += [found["rate"], found["keep_prob"]]
        settings = [found[name] for name in found.nodes if found[name] not in inputs]
        if any_holds(settings, Tensor):
            self.measure(*settings)
            self.refuse(found.node, "a layer's settings come from the graph")
        layer, is_new = self._layer(form, found)
        self.note(found.node, AppliesLayer(layer, found.nodes, is_new))
        is_norm, mode = form.class_name == "BatchNormalization", _is_training(form, found)
        layer.may_infer |= is_norm and mode is not True
        may_move = is_norm and mode is not False
        updates = self._note_updates(layer, found) if may_move else set()
        result = self.computed(*inputs, *layer.variables, draws=is_dropout)
        if isinstance(result, Tensor) and layer.variables:
            result.ends_linearly = _is_linear(form, found)
            result.awaits |= updates
        elif isinstance(source := found["inputs"], Tensor):
            touch(source)
        return result

    def _refuse_other_numbers(self, form: LayerForm, found: Bound) -> None:
        if self._has_other_floats:
            self.refuse(found.node, "Keras would cast a float64 or float16 input to float32")
        if form.class_name == "BatchNormalization":
            if form.style is Style.SLIM and found["trainable"] not in (NONE, Constant(True)):
                self.refuse(found.node, "whether a frozen batch norm moves depends on its input")
            if len(getattr(found.nodes.get("axis"), "elts", ())) > 1:
                self.refuse(found.node, "a batch norm has several axes")
            if any(found[x] == NONE for x in found.nodes if x.endswith("_initializer")):
                self.refuse(found.node, "a batch norm's initializer is None")

    @cached_property
    def _has_other_floats(self) -> bool:
        """As the type of a placeholder or a cast. A tensor's own type cannot be followed."""
        return any(
            _OTHER_FLOATS.search(ast.unparse(call))
            for module in self.project
            if _OTHER_FLOATS.search(module.text)
            for call in module.nodes(ast.Call)
            if self.project.tf_call(module, call) in ("placeholder", "cast", "to_double")
        )

    def _layer(self, form: LayerForm, found: Bound) -> tuple[Layer, bool]:
        """With whether it is new."""
        if not form.weights:
            return Layer(form, self.visit, found.node, found.nodes, self.scope), True
        name = found["scope" if form.style is Style.SLIM else "name"]
        if name == NONE and truth(found["reuse"]):
            name = Constant(form.default_name)
        with self.opened(Opening(name, Constant(form.default_name), reuse=found["reuse"])) as scope:
            self.visit.does |= Does.CREATES
        weights = self._weight_names(form, found)
        if old := self.existing(scope.path.below(weights[0]), scope.reuse):
            if old.layer is None or old.layer.form.class_name != form.class_name:
                self.refuse(found.node, "a layer shares its weights with other code")
            if old.layer:
                self.visit.finds += old.layer.variables
                return old.layer, False
        return self._new_layer(form, found, scope, weights), True

    def _new_layer(self, form: LayerForm, found: Bound, scope: Scope, weights: list[str]) -> Layer:
        layer = Layer(form, self.visit, found.node, found.nodes, scope)
        layer.has_penalty = any(found.has(x) for x in found.nodes if x.endswith("_regularizer"))
        for name in weights:
            trainable = Constant(False) if name.startswith("moving") else found["trainable"]
            variable = self.add_variable(scope.path.below(name), trainable)
            variable.layer, variable.role, variable.is_keras = layer, _ROLES.get(name, name), True
            layer.variables.append(variable)
        self.graph.layers.append(layer)
        self.visit.layers.append(layer)
        self.visit.unbuilt = True
        return layer

    def _weight_names(self, form: LayerForm, found: Bound) -> list[str]:
        """As TF1 named them, in the order in which it made them."""
        is_slim = form.style is Style.SLIM
        has = {
            "gamma": not (is_slim and form.class_name == "BatchNormalization"),
            "biases": not is_constant(found.nodes.get("biases_initializer"), None),
        }
        for weight, switch in _SWITCHES.items():
            if switch in found.nodes and (known := truth(found[switch])) is not None:
                has[weight] = known
            elif switch in found.nodes:
                self.refuse(found.node, f"`{switch}` is decided at run time")
        names = [each for each in form.weights if has.get(each, True)]
        if is_slim and "Norm" in form.class_name:
            names.sort(key=lambda name: name != "beta")
        return names

    def _note_updates(self, layer: Layer, found: Bound) -> set[object]:
        """Gives what stands for this call, if it moves the averages at once."""
        if "updates_collections" in found.nodes and found["updates_collections"] == NONE:
            layer.moves_averages = True
            self.visit.does |= Does.MOVES_AVERAGES
            return self.inner_update()
        if found["updates_collections"] in (NONE, Key("update_ops")):
            if self.frame.is_transparent:
                message = "a batch norm inside a `tf.cond` leaves its updates for later"
                self.refuse(found.node, message)
            self.graph.updates.append((layer, self.whole_statement))
        else:
            self.refuse(found.node, "a batch norm's updates go to a collection of their own")
        return set()


def _is_training(form: LayerForm, found: Bound) -> bool | None:
    """A batch norm of Slim's trains unless it is told not to, and one of `tf.layers` if it is."""
    is_slim = form.style is Style.SLIM
    flag = "is_training" if is_slim else "training"
    return truth(found[flag]) if flag in found.nodes else is_slim


def _is_linear(form: LayerForm, found: Bound) -> bool:
    if "Norm" in form.class_name or found.has("activation"):
        return False
    is_switched_off = "activation_fn" in found.nodes and not found.has("activation_fn")
    return is_switched_off or form.style is not Style.SLIM  # Slim's default is a ReLU
