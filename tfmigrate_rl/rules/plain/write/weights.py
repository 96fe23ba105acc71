"""The expressions that make layers and variables, that apply layers, and that list weights."""

import ast
import functools

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.tf_api import entry
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.analysis.tf_api.topics.layers import NOT_SUPPORTED, WITHOUT_EFFECT
from tfmigrate_rl.rules.plain.graph import Average, Cell, Eager, Layer, Optimizer, Part, Tensor, Variable
from tfmigrate_rl.rules.plain.trace import (
    AppliesLayer,
    Call,
    FindsVariables,
    Kind,
    MakesCell,
    MakesVariable,
    NotPlain,
    Slot,
    Visit,
)
from tfmigrate_rl.rules.plain.values import NONE, Constant, Instance, Library, Member, Value, holds, truth
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.edits import position
from tfmigrate_rl.rules.plain.write.expressions import Expressions
from tfmigrate_rl.rules.plain.write.names import identifier, scope_words
from tfmigrate_rl.rules.plain.write.routes import Place, is_object, same_owner

_NOT_FOR_CONSTRUCTOR = {
    *"inputs name scope reuse training is_training updates_collections normalizer_fn normalizer_params".split(),
    *NOT_SUPPORTED,
    *WITHOUT_EFFECT,
}


class Weights(Expressions):
    def quoted(self, visit: Visit, value: str) -> str:
        return self.step.editor(visit.module).string(value)

    # Layers

    def layer_name(self, layer: Layer) -> str:
        visit = layer.made_by
        given = visit.values.get(layer.arguments.get("name") or layer.arguments.get("scope") or visit.node)
        is_literal = isinstance(layer.arguments.get("name") or layer.arguments.get("scope"), ast.Constant)
        own = identifier(str(given.value)) if is_literal and isinstance(given, Constant) and given.value else ""
        targets = [ast.unparse(x).rpartition(".")[2] for x in getattr(visit.node, "targets", ())]
        target, kind = identifier("".join(targets[:1])), identifier(layer.form.default_name)
        scopes = self._own_scopes(visit)
        if layer.is_repeated:
            return self.name(visit.call.owner, layer.node, [f"{own or kind}_layers", f"{target}_layers"])
        rivals = (x for x in visit.call.visits if x.layers and x.node is not visit.node and x.writes.keys() == visit.writes.keys())
        is_rebound = any(self._own_scopes(each) == scopes for each in rivals)
        kind = kind.replace("normalization", "norm")
        base = own or ("" if is_rebound or "norm" in kind and "norm" not in target and "bn" not in target else target) or kind
        base = f"{base}_layer" if base == target and not ("layer" in base or base[-1].isdigit()) else base
        wishes = [base, *("_".join([*scopes[:count], base]) for count in range(1, len(scopes) + 1))]
        return self.name(visit.call.owner, layer.node, [*wishes, *[f"{base}_layer"] * (base != kind and "layer" not in base)])

    def _own_scopes(self, visit: Visit) -> list[str]:
        """The scopes around a statement whose names its own function spells out."""
        around = [x for x in visit.module.ancestors(visit.node) if isinstance(x, ast.With) and visit.module.function(x) is visit.module.function(visit.node)]
        calls = (item.context_expr for block in reversed(around) for item in block.items)
        names = (x.args[0] for x in calls if isinstance(x, ast.Call) and x.args)
        return [identifier(x.value) for x in names if isinstance(x, ast.Constant) and isinstance(x.value, str) and identifier(x.value)]

    def layer(self, place: Place, layer: Layer) -> str:
        if layer.node in place.layers:
            return place.layers[layer.node]
        return self.member(place, layer.made_by.call.owner, self.layer_name(layer))

    def construct_layer(self, visit: Visit, layer: Layer, place: Place) -> str:
        form, module = layer.form, self.home(place)
        given = {k: v for k, v in layer.arguments.items() if k not in _NOT_FOR_CONSTRUCTOR}
        options = {form.renames.get(k, k): self.render(visit, v, place) for k, v in given.items()}
        nodes = {form.renames.get(k, k): v for k, v in given.items()}
        if form.style is Style.SLIM:
            self._translate_slim(visit, layer, options, nodes, place)
        for name in [x for x in options if x.endswith("_initializer") and visit.values.get(nodes.get(x, visit.node)) == NONE]:
            if is_constant(nodes[name], None):
                del options[name]
            else:
                options[name] += " or " + self.quoted(visit, "zeros" if "bias" in name else "glorot_uniform")
        if layer.scope.initializer and "kernel" in [x.role for x in layer.variables] and form.style is not Style.SLIM:
            options.setdefault("kernel_initializer", self.inherited(layer.scope.initializer, place))
        function = self.spelled(module, form.target)
        if form.class_name == "BatchNormalization" and not layer.moves_averages:
            if any(x.layer.is_updated for call in self.calls_of(visit.call.node) for y in call.visits for x in y.actions.values() if isinstance(x, AppliesLayer) and x.layer.node is layer.node):
                function = self.step.support(module, "DeferredBatchNormalization")
            else:
                options["update"] = "None"
                self.edits.notes[layer.node] = visit.module, "Nothing ran this batch norm's UPDATE_OPS, so its averages never moved. `update=None` keeps that; remove it to let them move."
        for name in options.keys() & {"units", "filters"}:
            sizes = (x.values.get(nodes[name]) for call in self.calls_of(visit.call.node) for x in call.visits if x.node is visit.node)
            if not options[name].startswith(("int(", "len(")) and not all(type(getattr(x, "value", None)) is int for x in sizes):
                options[name] = f"int({options[name]})"  # Keras takes neither a float nor NumPy's integers
        leading = [x for x in ("units", "filters", "kernel_size", "pool_size") if x in options]
        arguments = [options.pop(name) for name in leading]
        label = layer.arguments.get("name") or layer.arguments.get("scope")
        if isinstance(label, ast.Constant) and isinstance(label.value, str) and "/" not in label.value and form.weights:
            options["name"] = self.quoted(visit, label.value)
        return f"{function}({', '.join([*arguments, *(f'{k}={v}' for k, v in options.items())])})"

    def inherited(self, start: tuple[Visit, ast.expr], place: Place) -> str:
        visit, node = start
        slots = (visit.slots[x] for x in ast.walk(node) if x in visit.slots)
        if visit.call is not place.visit.call and not all(isinstance(x.value, Library | Constant) and isinstance(getattr(x.home, "node", None), ast.Module) for x in slots):
            raise visit.refuse("a scope passes its initializer to another function", node)
        if not visit.calls_out.isdisjoint(ast.walk(node)):
            raise visit.refuse("a scope's initializer is computed", node)
        return self.render(visit, node, place)

    def _translate_slim(self, visit: Visit, layer: Layer, options: dict[str, str], nodes: dict[str, ast.expr], place: Place) -> None:
        """Spell out the defaults in which slim differs from Keras."""
        kind = layer.form.class_name
        if "data_format" in nodes and not is_constant(nodes["data_format"], "NHWC"):
            raise visit.refuse("a layer's channels may come first", layer.node)
        options.pop("data_format", None)
        if "Norm" in kind:
            options.pop("activation", None)
            if kind == "BatchNormalization":
                # Unlike tf.layers, slim also fuses the batch norm of a matrix.
                usual = {"momentum": "0.999", "scale": "False", "fused": "True"}
                options |= {k: v for k, v in usual.items() if options.get(k, "None") == "None"}
                options["beta_first"] = "True"
            return
        if "Pooling" in kind:
            options.setdefault("strides", "2")
        if kind.startswith("Conv") and "padding" not in options:
            options["padding"] = self.quoted(visit, "same")
        if layer.form.weights:
            options.setdefault("activation", self.spelled(self.home(place), "tf.nn.relu"))
            if options["activation"] == "None":
                del options["activation"]
            if options.get("bias_initializer") == "None":
                options["use_bias"] = "False"
            elif "bias_initializer" in nodes and not isinstance(visit.values[nodes["bias_initializer"]], Member):
                raise visit.refuse("it cannot be told whether a layer has a bias", layer.node)

    def apply_layer(self, visit: Visit, action: AppliesLayer, place: Place) -> str:
        layer, given = action.layer, action.arguments
        form, inputs = layer.form, self.render(visit, given["inputs"], place)
        flag = given.get("training") or given.get("is_training")
        if form.class_name == "Dropout":
            return self._dropout(visit, action, inputs, flag, place)
        if not form.weights:
            return f"{self.construct_layer(visit, layer, place)}({inputs})"
        if not action.is_new and not self._is_alike(layer, given):
            raise visit.refuse("two uses of one layer's weights have different settings")
        mode = self.render(visit, flag, place) if flag else "True" * (form.style is Style.SLIM)
        is_norm = form.class_name == "BatchNormalization"
        output = f"{self.layer(place, layer)}({inputs}{f', training={mode}' * (is_norm and bool(mode))})"
        activation = given.get("activation_fn") if "Norm" in form.class_name else None
        if activation is None or is_constant(activation, None):
            return output
        function = self.render(visit, activation, place)
        if not self.project.tf(visit.module, activation):
            function = f"{self.step.tf(self.home(place))}.keras.activations.get({function})"
        return f"{function}({output})"

    def _is_alike(self, layer: Layer, given: dict[str, ast.expr]) -> bool:
        def settings(arguments: dict[str, ast.expr]) -> dict[str, str]:
            skipped = (*_NOT_FOR_CONSTRUCTOR, "trainable", *["activation_fn"] * ("Norm" in layer.form.class_name))
            return {k: ast.dump(v) for k, v in arguments.items() if k not in skipped and not k.endswith("izer")}

        return settings(layer.arguments) == settings(given)

    def _dropout(self, visit: Visit, action: AppliesLayer, inputs: str, flag: ast.expr | None, place: Place) -> str:
        given, tf = action.arguments, self.step.tf(self.home(place))
        is_slim = action.layer.form.style is Style.SLIM
        if is_constant(flag, False, None) or (flag is None and not is_slim):
            self.edits.notes[action.layer.node] = visit.module, "This dropout was never in training mode, so it is gone."
            return inputs
        if "seed" in given and not is_constant(given["seed"], None):
            raise visit.refuse("a random op has a seed of its own")
        node = given.get("rate") or given.get("keep_prob")
        rate = self.render(visit, node, place) if node else "0.5"
        rate = f"1 - {text.operand(rate)}" if is_slim and node else rate
        if flag and not is_constant(flag, True):
            rate = f"{text.operand(rate)} * {tf}.cast({self.render(visit, flag, place)}, {tf}.float32)"
        shape = f", noise_shape={self.render(visit, given['noise_shape'], place)}" if "noise_shape" in given else ""
        return f"{tf}.nn.dropout({inputs}, rate={rate}{shape})"

    # Variables

    def construct_variable(self, visit: Visit, node: ast.Call, action: MakesVariable, place: Place) -> str:
        tf, given = self.step.tf(visit.module), action.arguments
        if not given:
            return f"{tf}.Variable(0, trainable=False, dtype={tf}.int64, name={self.quoted(visit, 'global_step')})"
        if "initial_value" in given:
            dropped = tuple(v for k, v in given.items() if k == "collections" or k in WITHOUT_EFFECT)
            call = self.editable(visit, node, Place(visit, allows_tensors=True), dropped)
            call.function = f"{tf}.Variable"
            return call.code(wrap=False)
        options = {k: self.render(visit, v, place) for k, v in given.items() if k in ("shape", "dtype", "initializer", "trainable") and not is_constant(v, None)}
        if action.initializer:
            options["initializer"] = self.inherited(action.initializer, place)
        if isinstance(given["name"], ast.Constant) and "/" not in str(given["name"].value):
            options["name"] = text.source(visit.module, given["name"])
        start = action.start
        is_object = isinstance(start, Member) or action.initializer is not None
        if options.get("dtype", "").endswith(".float32") and "shape" in options:
            del options["dtype"]
        if action.variable.is_keras:
            if "initializer" in options and not is_object or "dtype" in options:
                value = self._first_value(visit, options, is_object=False)
                options = {"shape": options["shape"], "initializer": f"lambda shape, dtype: {value}"} | {k: v for k, v in options.items() if k in ("dtype", "trainable", "name")}
            return f"self.add_weight({', '.join(f'{k}={v}' for k, v in options.items())})"
        value = self._first_value(visit, options, is_object=is_object and isinstance(given.get("shape"), ast.List | ast.Tuple))
        rest = [f"{k}={v}" for k, v in options.items() if k in ("trainable", "name") or (k == "dtype" and "shape" not in options)]
        return f"{tf}.Variable({', '.join([value, *rest])})"

    def _first_value(self, visit: Visit, options: dict[str, str], *, is_object: bool) -> str:
        tf, shape, dtype = self.step.tf(visit.module), options.get("shape"), options.get("dtype")
        start = options.get("initializer")
        if shape is None:
            return str(start)
        if start is None and dtype is None and shape.startswith(("[", "(")):
            return f"{tf}.keras.initializers.GlorotUniform()({shape})"
        if is_object and start:
            return f"{text.operand(start)}({shape}, {dtype or f'{tf}.float32'})"
        parts = [str(start), shape, *[dtype] * bool(dtype)]
        return f"{self.step.support(visit.module, 'initial_value')}({', '.join(map(str, parts))})"

    def variable_name(self, visit: Visit, node: ast.AST, variable: Variable) -> str:
        """For one that is made in the middle of a statement that moves."""
        last = scope_words(variable.path, type(variable.path)())[-1:]
        return self.name(visit.call.owner, node, [*last, "weight"])

    def held(self, place: Place, kept: Variable | Optimizer | Average | Cell, what: str) -> str:
        """The best way from here to one of the places in which the program keeps something."""
        for visit, call in getattr(kept, "results", ()):
            if visit.is_step and not isinstance(visit.node, ast.For):
                return self._computed_once(visit, call, place)
        earlier = (x for x in kept.holders if place.owner or not x[0].visit or x[0].visit.number < place.visit.number or place.visit in _callers(x[0].visit)[1:])
        ranked = sorted(earlier, key=lambda pair: (len(pair[1]), not isinstance(pair[0].home, Instance)))
        failure = None
        for slot, path in ranked:
            try:
                if found := self._through(place, slot):
                    return found + path
            except NotPlain as error:
                failure = failure or error
        raise failure or place.visit.refuse(f"{what} is not kept anywhere that this can reach")

    def _through(self, place: Place, slot: Slot) -> str | None:
        home = slot.home
        if isinstance(home, Instance):
            is_last = home.attributes.get(slot.name) is slot or slot in home.attributes[slot.name].merges
            return self.member(place, home, slot.name) if is_last else None
        if home.is_transparent or slot.visit is None or slot.visit.is_step or isinstance(slot.visit.node, ast.For | ast.While):
            return None
        has_graph = any(each.is_step or each.placeholders for each in home.visits) or isinstance(home.node, ast.Module) or home.part
        if is_object(home.owner) and (has_graph or getattr(home.node, "name", "") == "__init__"):
            return self.member(place, home.owner, self.kept(slot, place.visit if place.visit.call is home else slot.visit))
        is_last = home.slots.get(slot.name) is slot
        if is_object(home.owner) or not (has_graph or home is place.visit.call):
            return None
        return self.member(place, home, slot.name if is_last else self.kept(slot, slot.visit))

    def variable(self, place: Place, variable: Variable) -> str:
        maker = variable.made_by
        if variable.is_repeated and not self._is_own(place, variable):
            raise place.visit.refuse("a variable that a loop makes is needed by itself")
        if variable.layer:
            return f"{self.layer(place, variable.layer)}.{variable.role}"
        if variable.cell:
            return f"{self._cell_weights(place, variable.cell)}[{variable.cell.variables.index(variable)}]"
        if variable.average_of:
            average, source = variable.average_of
            return f"{self.held(place, average, 'a moving average')}.average({self.variable(place, source)})"
        for node, action in maker.actions.items():
            if isinstance(action, MakesVariable) and action.variable is variable and maker.is_step:
                return self.member(place, maker.call.owner, self.variable_name(maker, node, variable))
        return self.held(place, variable, "a variable")

    def _cell_weights(self, place: Place, cell: Cell) -> str:
        return f"{self.step.support(self.home(place), 'cell_weights')}({self.held(place, cell, 'a recurrent cell')})"

    def construct_cell(self, visit: Visit, node: ast.Call, action: MakesCell, place: Place) -> str:
        cell, given = action.cell, action.arguments
        options = {k: self.render(visit, v, place) for k, v in given.items() if k not in ("name", "reuse", "dtype")}
        first = options.pop(next(iter(options)))
        if "initializer" in options:
            options["kernel_initializer"] = options.pop("initializer")
        if cell.initializer and cell.weights:
            options.setdefault("kernel_initializer", self.inherited(cell.initializer, place))
        if not cell.weights:
            options.pop("state_is_tuple", None)
        return f"{self.spelled(visit.module, cell.target)}({', '.join([first, *(f'{k}={v}' for k, v in options.items())])})"

    def _is_own(self, place: Place, variable: Variable) -> bool:
        """Whether the loop that repeats it also repeats what is here, so that they pair up."""
        maker = variable.made_by
        return not any(isinstance(x.node, ast.For | ast.While) and x.is_step for x in _callers(maker)) and not any(
            isinstance(x, ast.For | ast.While | ast.ListComp) and x not in _loops_around(place.visit) for x in _loops_around(maker) if not _is_construction(x, maker, place)
        )

    # Lists of weights

    def listing(self, place: Place, action: FindsVariables, node: ast.AST) -> str:
        if not action.is_list:
            return self.variable(place, action.variables[0])
        is_shared = node in self.growing_lists
        own = action.variables[len(action.earlier) :] if is_shared else action.variables
        spelled = self._listed(self.weight_lists(place, own, trainable_only=action.trainable_only))
        return self._growing(place, node, action, spelled) if is_shared else spelled

    @functools.cached_property
    def growing_lists(self) -> set[ast.AST]:
        """The readers of a collection that find the variables of earlier objects in it too."""
        actions = (pair for trace in self.traces for visit in trace.visits for pair in visit.actions.items())
        return {node for node, action in actions if isinstance(action, FindsVariables) and action.earlier}

    def _growing(self, place: Place, node: ast.AST, action: FindsVariables, own: str) -> str:
        visit, module = place.visit, place.visit.module
        if place.owner or any(trace.resets_graph for trace in self.traces):
            raise visit.refuse("a collection holds the variables of several objects", node)
        name = self.names.get(module.tree, node, [identifier(action.collection)])
        top = next(x for x in module.ancestors(node) if module.parent(x) is module.tree)
        assert isinstance(top, ast.stmt)
        self.edits.add(module, top, node, f"{name} = []  # of every object made so far, as in TF1's collection", (0, *position(node)))
        self.edits.add(module, visit.node, node, f"{name}.extend({own})", position(node))
        self.edits.notes[node] = module, "This collection also holds the variables of the objects that were made earlier. If that was not meant, use this object's own."
        return f"list({name})"

    def _listed(self, parts: list[str]) -> str:
        if len(parts) == 1 and parts[0].startswith("*") and not parts[0].startswith("*("):
            return parts[0][1:]
        return f"[{', '.join(parts)}]"

    def weight_lists(self, place: Place, variables: list[Variable], *, trainable_only: bool) -> list[str]:
        """The items of a list of these, in this order, with whole networks and layers starred."""
        member, parts, rest = "trainable_weights" if trainable_only else "weights", [], list(variables)

        def wanted(found: list[Variable]) -> list[Variable]:
            return [x for x in found if not trainable_only or x.is_trainable is not False]

        while rest:
            for group, spell in self._groups(place, rest[0], member):
                own = wanted(group)
                if own and own == rest[: len(own)]:
                    parts.append(spell())
                    rest = rest[len(own) :]
                    break
            else:
                single = rest.pop(0)
                if single.is_optional and not _shares_guards(single, place.visit) or (trainable_only and single.is_trainable is None):
                    raise place.visit.refuse("which variables are listed depends on a setting")
                parts.append(self.variable(place, single))
        return parts

    def _groups(self, place: Place, first: Variable, member: str) -> list:
        found = []
        for part in reversed(_parts_around(first)):
            is_inside = any(same_owner(x.call.owner) is part.call for x in _callers(place.visit))
            if not is_inside and all(x.is_keras for x in part.variables) and _in_keras_order(part) == part.variables:
                if part.is_repeated:
                    alike = [x for trace in self.traces for call in trace.calls if (x := call.part) and x.node is part.node and x.made_by is part.made_by]
                    found.append(([v for x in alike for v in x.variables], lambda part=part: f"*(w for layer in {self.holder(place, part)} for w in layer.{member})"))
                elif not part.made_by.guards[len(place.visit.guards) :] or _shares_guards(first, place.visit, part.made_by):
                    found.append((part.variables, lambda part=part: f"*{self.holder(place, part)}.{member}"))
        if cell := first.cell:
            found.append((cell.variables, lambda: f"*{self._cell_weights(place, cell)}"))
        layer = first.layer
        if layer and layer.is_repeated:
            alike = [x for x in layer.made_by.layers if x.node is layer.node]
            found.append(([v for x in alike for v in x.variables], lambda: f"*(w for layer in {self.layer(place, layer)} for w in layer.{member})"))
        elif layer and (not first.is_optional or _shares_guards(first, place.visit)):
            found.append((layer.variables, lambda: f"*{self.layer(place, layer)}.{member}"))
        return found


def _callers(visit: Visit) -> list[Visit]:
    found = [visit]
    while found[-1].call.caller:
        found.append(found[-1].call.caller)
    return found


def _loops_around(visit: Visit) -> list[ast.AST]:
    nodes = (x for each in _callers(visit) if hasattr(each.node, "lineno") for x in (each.node, *each.module.ancestors(each.node)))
    return [x for x in nodes if isinstance(x, ast.For | ast.While)] + [x for x in ast.walk(visit.node) if isinstance(x, ast.ListComp)]


def _is_construction(loop: ast.AST, maker: Visit, place: Place) -> bool:
    """Whether the loop is around the making of a whole object, which this code is a method of."""
    owner = same_owner(place.owner or place.visit.call.owner)
    inside = [each for each in _callers(maker) if same_owner(each.call.owner) is owner]
    return bool(inside) and is_object(owner) and inside[-1].call.caller is not None and loop in _loops_around(inside[-1].call.caller)


def _shares_guards(variable: Variable, visit: Visit, maker: Visit | None = None) -> bool:
    guards = (maker or variable.made_by).guards
    return guards == visit.guards[: len(guards)]


def _parts_around(variable: Variable) -> list[Part]:
    """Innermost first."""
    return [x.call.part for x in _callers(variable.made_by) if x.call.part]


def _in_keras_order(part: Part) -> list[Variable]:
    """A Keras layer lists its own trainable weights, its others, and then those of its layers."""
    own = [x for x in part.variables if x.part is part and not x.layer]
    ordered = sorted(own, key=lambda x: x.is_trainable is False)
    rest = [x for x in part.variables if x not in own]
    inner = {x.part for x in rest if x.part and x.part is not part}
    repeated = {x.layer.node if x.layer and x.part is part else x.part for x in rest if x.is_repeated}
    is_regular = all(_in_keras_order(x) == x.variables for x in inner) and len({getattr(x, "node", x) for x in repeated}) < 2
    return ordered + rest if is_regular else []
