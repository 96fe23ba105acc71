"""The expressions that make layers and apply them."""

import ast
import dataclasses
from abc import abstractmethod

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.analysis.tf_api.topics.layers import NOT_SUPPORTED, WITHOUT_EFFECT
from tfmigrate_rl.rules.plain.actions import AppliesLayer, MakesCell
from tfmigrate_rl.rules.plain.graph import Layer
from tfmigrate_rl.rules.plain.trace import Call, Slot, Visit
from tfmigrate_rl.rules.plain.values import NONE, Constant, Library, Member
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.expressions import Expressions
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.surroundings import is_module
from tfmigrate_rl.rules.plain.write.wishes import for_layer, label_of

_NOT_FOR_CONSTRUCTOR = {
    "inputs",
    "name",
    "scope",
    "reuse",
    "training",
    "is_training",
    "updates_collections",
    "normalizer_fn",
    "normalizer_params",
    *NOT_SUPPORTED,
    *WITHOUT_EFFECT,
}
_LEADING = ("units", "filters", "kernel_size", "pool_size")
# Unlike tf.layers, slim also fuses the batch norm of a matrix.
_SLIM_BATCH_NORM = {"momentum": "0.999", "scale": "False", "fused": "True"}
_NEVER_UPDATED = (
    "Nothing ran this batch norm's UPDATE_OPS, so its averages never moved. "
    "`update=None` keeps that; remove it to let them move."
)
_NEVER_DROPS = "This dropout was never in training mode, so it is gone."


class Layers(Expressions):
    @abstractmethod
    def calls_of(self, function: ast.AST) -> list[Call]: ...

    def layer_name(self, layer: Layer) -> str:
        return self.name(layer.made_by.call.owner, layer.node, for_layer(layer))

    def layer(self, place: Place, layer: Layer) -> str:
        if layer.node in place.layers:
            return place.layers[layer.node]
        return self.member(place, layer.made_by.call.owner, self.layer_name(layer))

    # Making them

    def construct_layer(self, visit: Visit, layer: Layer, place: Place) -> str:
        form, module, nodes = layer.form, self.home(place), _keras_arguments(layer)
        options = self.render_arguments(visit, nodes, place)
        if form.style is Style.SLIM:
            self._translate_slim(visit, layer, options, place)
        elif options.get("fused") == "True":
            del options["fused"]  # `tf.layers` took it as a wish, which is its default too
        elif options.get("fused", "None") not in ("None", "False"):
            raise visit.refuse("whether this batch norm is fused is decided at run time")
        self._translate_initializers(visit, layer, options, place)
        target = form.target
        if form.class_name == "BatchNormalization" and not layer.moves_averages:
            if self._is_ever_updated(visit, layer):
                target = "support.DeferredBatchNormalization"
            else:
                options["update"] = "None"
                self.edits.notes[layer.node] = visit.module, _NEVER_UPDATED
        for name in options.keys() & {"units", "filters"}:
            is_converted = options[name].startswith(("int(", "len("))
            if not is_converted and not self._is_always_int(visit, nodes[name]):
                # Keras takes neither a float nor NumPy's integers.
                options[name] = f"int({options[name]})"
        function = self.spelled(module, target)
        leading = [options.pop(name) for name in _LEADING if name in options]
        match label_of(layer):
            case ast.Constant(str(label)) if form.weights and "/" not in label:
                options["name"] = self.quoted(visit, label)
        return text.call(function, *leading, options=options)

    def _visits_of_function(self, visit: Visit) -> list[Visit]:
        return [each for call in self.calls_of(visit.call.node) for each in call.visits]

    def _is_ever_updated(self, visit: Visit, layer: Layer) -> bool:
        actions = (x for each in self._visits_of_function(visit) for x in each.actions.values())
        applied = (x.layer for x in actions if isinstance(x, AppliesLayer))
        return any(each.node is layer.node and each.is_updated for each in applied)

    def _is_always_int(self, visit: Visit, node: ast.expr) -> bool:
        sizes = (
            x.values.get(node) for x in self._visits_of_function(visit) if x.node is visit.node
        )
        return all(isinstance(x, Constant) and type(x.value) is int for x in sizes)

    def _translate_initializers(
        self, visit: Visit, layer: Layer, options: dict[str, str], place: Place
    ) -> None:
        """To TF1, None meant the usual one or the scope's."""
        for name, node in _keras_arguments(layer).items():
            if not name.endswith("_initializer") or visit.values.get(node) != NONE:
                continue
            if is_constant(node, None):
                del options[name]
            else:
                usual = "zeros" if "bias" in name else "glorot_uniform"
                options[name] += f" or {self.quoted(visit, usual)}"
        has_kernel = any(each.role == "kernel" for each in layer.variables)
        if layer.scope.initializer and has_kernel and layer.form.style is not Style.SLIM:
            options.setdefault("kernel_initializer", self.inherited(layer.scope.initializer, place))

    def inherited(self, start: tuple[Visit, ast.expr], place: Place) -> str:
        """The initializer that a scope gives to what is made in it."""
        visit, node = start
        slots = (visit.slots[x] for x in ast.walk(node) if x in visit.slots)
        if visit.call is not place.visit.call and not all(map(_is_global_constant, slots)):
            raise visit.refuse("a scope passes its initializer to another function", node)
        calls = [each for each in ast.walk(node) if each in visit.calls_out]
        outermost = (x for x in calls if {*visit.module.ancestors(x)}.isdisjoint(calls))
        kept: dict[ast.AST, str] = {
            each: self.computed_once(visit, each, place, "initial_values") for each in outermost
        }
        return self.render(visit, node, dataclasses.replace(place, instead=place.instead | kept))

    def _translate_slim(
        self, visit: Visit, layer: Layer, options: dict[str, str], place: Place
    ) -> None:
        """Spell out the defaults in which slim differs from Keras."""
        kind, nodes = layer.form.class_name, _keras_arguments(layer)
        if "data_format" in nodes and not is_constant(nodes["data_format"], "NHWC"):
            raise visit.refuse("a layer's channels may come first", layer.node)
        options.pop("data_format", None)
        if kind == "BatchNormalization":
            options |= {
                k: v for k, v in _SLIM_BATCH_NORM.items() if options.get(k, "None") == "None"
            }
            options["beta_first"] = "True"
        if "Norm" in kind:
            options.pop("activation", None)
            return
        if "Pooling" in kind:
            options.setdefault("strides", "2")
        if kind.startswith("Conv"):
            options.setdefault("padding", self.quoted(visit, "same"))
        if not layer.form.weights:
            return
        options.setdefault("activation", self.spelled(self.home(place), "tf.nn.relu"))
        if options["activation"] == "None":
            del options["activation"]
        bias = nodes.get("bias_initializer")
        if options.get("bias_initializer") == "None":
            options["use_bias"] = "False"
        elif bias and not isinstance(visit.values[bias], Member):
            raise visit.refuse("it cannot be told whether a layer has a bias", layer.node)

    def construct_cell(self, visit: Visit, action: MakesCell, place: Place) -> str:
        cell = action.cell
        options = self.render_arguments(visit, action.arguments, place, ("name", "reuse", "dtype"))
        first = options.pop(next(iter(options)))
        if "initializer" in options:
            options["kernel_initializer"] = options.pop("initializer")
        if not cell.weights:
            options.pop("state_is_tuple", None)
        elif cell.initializer:
            options.setdefault("kernel_initializer", self.inherited(cell.initializer, place))
        return text.call(self.spelled(visit.module, cell.target), first, options=options)

    # Applying them

    def apply_layer(self, visit: Visit, action: AppliesLayer, place: Place) -> str:
        layer, given = action.layer, action.arguments
        form, inputs = layer.form, self.render(visit, given["inputs"], place)
        flag = given.get("training") or given.get("is_training")
        if form.class_name == "Dropout":
            return self._dropout(visit, action, inputs, flag, place)
        if not form.weights:
            return f"{self.construct_layer(visit, layer, place)}({inputs})"
        if not action.is_new and _settings(layer, layer.arguments) != _settings(layer, given):
            raise visit.refuse("two uses of one layer's weights have different settings")
        mode = "True" if form.style is Style.SLIM else None
        if flag:
            mode = self.render(visit, flag, place)
        options = {"training": mode} if mode and form.class_name == "BatchNormalization" else {}
        output = text.call(self.layer(place, layer), inputs, options=options)
        activation = given.get("activation_fn") if "Norm" in form.class_name else None
        if activation is None or is_constant(activation, None):
            return output
        function = self.render(visit, activation, place)
        if not self.project.tf(visit.module, activation):
            function = f"{self.step.tf(self.home(place))}.keras.activations.get({function})"
        return f"{function}({output})"

    def _dropout(
        self, visit: Visit, action: AppliesLayer, inputs: str, flag: ast.expr | None, place: Place
    ) -> str:
        given, tf = action.arguments, self.step.tf(self.home(place))
        is_slim = action.layer.form.style is Style.SLIM
        if is_constant(flag, False, None) or (flag is None and not is_slim):
            self.edits.notes[action.layer.node] = visit.module, _NEVER_DROPS
            return inputs
        if "seed" in given and not is_constant(given["seed"], None):
            raise visit.refuse("a random op has a seed of its own")
        node = given.get("rate") or given.get("keep_prob")
        rate = self.render(visit, node, place) if node else "0.5"
        if is_slim and node:
            rate = f"1 - {text.operand(rate)}"
        if flag and not is_constant(flag, True):
            is_on = f"{tf}.cast({self.render(visit, flag, place)}, {tf}.float32)"
            rate = f"{text.operand(rate)} * {is_on}"
        options = {"rate": rate}
        if "noise_shape" in given:
            options["noise_shape"] = self.render(visit, given["noise_shape"], place)
        return text.call(f"{tf}.nn.dropout", inputs, options=options)


def _keras_arguments(layer: Layer) -> dict[str, ast.expr]:
    """Those for its constructor, under Keras's names."""
    given, renames = layer.arguments.items(), layer.form.renames
    return {renames.get(name, name): x for name, x in given if name not in _NOT_FOR_CONSTRUCTOR}


def _settings(layer: Layer, arguments: dict[str, ast.expr]) -> dict[str, str]:
    """What all the uses of one layer have to agree on."""
    skipped = {*_NOT_FOR_CONSTRUCTOR, "trainable"}
    if "Norm" in layer.form.class_name:
        skipped.add("activation_fn")
    names = (x for x in arguments if x not in skipped and not x.endswith("izer"))
    return {name: ast.dump(arguments[name]) for name in names}


def _is_global_constant(slot: Slot) -> bool:
    return isinstance(slot.value, Library | Constant) and is_module(slot.home)
