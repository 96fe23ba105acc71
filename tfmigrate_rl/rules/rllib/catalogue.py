"""Which calls make weights, and what RLlib's own classes hold."""

import ast
import re
from collections.abc import Iterable, Iterator

from tfmigrate_rl.analysis.arguments import argument
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import SUPPORT, Definition, External, Target, is_class
from tfmigrate_rl.analysis.project import Project, tf_name
from tfmigrate_rl.analysis.tf_api import Effect, Role, added_entry, entry
from tfmigrate_rl.rules.rllib.values import Kind

REGISTER = "register_variables"
WEIGHT_LISTS = frozenset({"variables", "weights", "trainable_variables", "trainable_weights"})
# Attributes of a layer, model or variable that give none of its weights.
DESCRIPTIVE = re.compile(
    r"(in|out)puts?(_\w+)?|\w*(shape|size|space|config|names?)|dtype|units|filters|num_\w+"
    r"|trainable|built|losses|updates|activation|view_requirements"
)
# The Keras models that RLlib's own classes keep, in order.
BUILT_IN_ATTRIBUTES = {
    "FullyConnectedNetwork": ("base_model",),
    "VisionNetwork": ("base_model",),
    "DistributionalQTFModel": ("q_value_head", "state_value_head"),
    "DistributionalQModel": ("q_value_head", "state_value_head"),
    "SACTFModel": ("action_model", "q_net", "twin_q_net"),
    "DDPGTFModel": ("policy_model", "q_model", "twin_q_model"),
    "LSTMWrapper": ("_rnn_model",),
    "GTrXLNet": ("trxl_model",),
    "TrXLNet": ("base_model",),
}


_MADE = {
    Role.KERAS_INPUT: Kind.TENSOR,
    Role.KERAS_STATELESS: Kind.PLAIN,
    Role.RESTORED_OBJECT: Kind.UNCERTAIN,
    **dict.fromkeys(
        (Role.KERAS_LAYER, Role.KERAS_METRIC, Role.LAYER_CLASS, Role.CELL_WRAPPER), Kind.LAYER
    ),
    **dict.fromkeys((Role.KERAS_MODEL, Role.KERAS_APPLICATION), Kind.MODEL),
    **dict.fromkeys((Role.VARIABLE, Role.NAMED_VARIABLE), Kind.VARIABLE),
}
_FROM_TABLE = {
    Role.LAYER_LOOKUP: Kind.HOLDER,
    **dict.fromkeys((Role.VARIABLE, Role.NAMED_VARIABLE, Role.LAYER_WRAPPER), Kind.UNCERTAIN),
}


def from_table(helper: str) -> Kind | None:
    """What a function of the added module gives, if it keeps weights in the table of layers."""
    known = added_entry(helper)
    return _FROM_TABLE.get(known.role, Kind.TENSOR) if Effect.BY_TABLE in known.effects else None


def is_rllib(dotted: str | None) -> bool:
    return (dotted or "").startswith(("ray.rllib.", "rllib."))


def support_name(dotted: str | None) -> str | None:
    """The name, if it is one from the module that this tool adds to projects."""
    module, _, name = (dotted or "").rpartition(".")
    return name if module.rpartition(".")[2] == SUPPORT else None


def makes_tf1_variables(name: str | None) -> bool:
    """Whether this function below `tf.` gets its variables from the current TF1 scope."""
    known = entry(name)
    return (
        known.role in (Role.NAMED_VARIABLE, Role.LAYER_FUNCTION)
        and Effect.BY_SCOPE in known.effects
    )


def is_collection_reader(project: Project, module: Module, call: ast.Call) -> bool:
    dotted = project.qualified(module, call.func) or ""
    return entry(tf_name(dotted)).role in (Role.COLLECTION, Role.VARIABLE_LIST) or (
        is_rllib(dotted) and dotted.endswith(".scope_vars")
    )


def linearized(project: Project, cls: Definition) -> list[Target | None]:
    """The class and its bases in the order in which `super()` visits them."""
    walk: list[Target | None] = []

    def visit(target: Target | None, below: tuple[Target | None, ...]) -> None:
        walk.append(target)
        for base in project.bases(target):
            if base not in below:
                visit(base, (*below, base))

    visit(cls, (cls,))
    return [target for index, target in enumerate(walk) if target not in walk[index + 1 :]]


def own_classes(project: Project, cls: Definition) -> list[Definition]:
    """Those of `linearized` that the project defines."""
    return list(filter(is_class, linearized(project, cls)))


def models(project: Project) -> list[Definition]:
    """The RLlib models of the project, and their bases in it."""
    found = filter(project.is_rllib_model, project.classes() if project.mentions("rllib") else ())
    return list(dict.fromkeys(base for cls in found for base in own_classes(project, cls)))


def editable_models(project: Project) -> list[Definition]:
    return [cls for cls in models(project) if project.editable(cls.module)]


def own_returns(function: Definition) -> list[ast.Return]:
    module = function.module
    return [node for node in module.nodes(ast.Return) if module.function(node) is function.node]


def nodes_of(definitions: Iterable[Definition]) -> Iterator[tuple[Module, ast.AST]]:
    return ((each.module, node) for each in definitions for node in ast.walk(each.node))


def member(cls: Definition, name: str) -> ast.AST | None:
    """What binds `name` last in the body of the class."""
    return next(reversed(cls.module.namespace_of(cls.node).bindings.get(name, [])), None)


class Catalogue:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._makes_weights: dict[Definition, bool] = {}

    def made_by(self, target: Target | None) -> Kind | None:
        """The kind of thing that calling `target` makes, if that is known."""
        if (helper := support_name(self.project.dotted(target))) is not None:
            is_layer = added_entry(helper).role in (Role.LAYER_CLASS, Role.CELL_WRAPPER)
            return Kind.LAYER if is_layer else None
        if isinstance(target, External):
            return _made_by_library(target.dotted)
        if not is_class(target):
            return None
        project = self.project
        if project.is_rllib_model(target):
            return Kind.NESTED
        bases = [tf_name(name) or "" for name in project.base_names(target)]
        inherits = any(_made_by_library(name) is Kind.LAYER for name in project.base_names(target))
        inherits = inherits and not any(name.endswith("layers.Layer") for name in bases)
        if not inherits and not any(map(self.makes_weights, own_classes(project, target))):
            return Kind.PLAIN
        if any(name.endswith(("Model", "Sequential")) for name in bases):
            return Kind.MODEL
        is_module = inherits or project.is_keras_layer(target) or "Module" in bases
        return Kind.LAYER if is_module else Kind.HOLDER

    def makes_weights(self, code: Definition) -> bool:
        """Whether a function, class or variable makes weights, or names something that does."""
        if code not in self._makes_weights:
            self._makes_weights[code] = False  # recursion ends here
            root = code.module.assigned(code.node) or code.node
            self._makes_weights[code] = any(self._mentions(code.module, n) for n in ast.walk(root))
        return self._makes_weights[code]

    def _mentions(self, module: Module, node: ast.AST) -> bool:
        if isinstance(node, ast.Attribute) and node.attr in ("add_weight", "add_variable"):
            return True
        if not isinstance(node, ast.Name | ast.Attribute) or isinstance(node.ctx, ast.Store):
            return False
        target = self.project.resolve(module, node)
        if (helper := support_name(self.project.dotted(target))) is not None:
            return (from_table(helper) or self.made_by(target)) is not None
        if isinstance(target, Definition):
            is_global = target.module.namespace(target.node) is target.module.globals
            return is_global and self.makes_weights(target)
        if not isinstance(target, External) or isinstance(module.parent(node), ast.ClassDef):
            return False
        made = _made_by_library(target.dotted)
        return made not in (None, Kind.PLAIN, Kind.TENSOR) or makes_tf1_variables(
            tf_name(target.dotted)
        )

    def variable_names(self, cls: Definition, instance: str) -> tuple[str, ...]:
        """The names that a Keras subclass gives its variables, where they could repeat."""
        names = []
        for module, call, made in self._calls(cls):
            adds = isinstance(call.func, ast.Attribute) and call.func.attr == "add_weight"
            given = argument(call, "name", 0 if adds else None)
            if made is Kind.VARIABLE or adds:
                # Outside `build`, a variable's name does not get the layer's as a prefix.
                in_build = module.function_name(call) == "build"
                name = f"{instance if in_build else ''}/{ast.unparse(given) if given else ''}"
            elif made in (Kind.LAYER, Kind.MODEL) and isinstance(given, ast.Constant):
                name = f"{instance}/{given.value!r}"
            else:
                continue
            loops = (ast.For, ast.While, ast.ListComp)
            repeated = any(isinstance(outer, loops) for outer in module.ancestors(call))
            fixed = given is None or isinstance(given, ast.Constant)
            names += [name] * (2 if repeated and fixed else 1)
        return tuple(names)

    def builds_itself(self, cls: Definition) -> bool:
        """Whether a Keras subclass has all its variables when its constructor returns."""
        waiting = False
        for module, call, made in self._calls(cls):
            early, text = module.function_name(call) == "__init__", ast.unparse(call.func)
            if early and (text in ("self", "self.build", "self.call") or argument(call, "outputs")):
                return True
            is_variable = made is Kind.VARIABLE or text.endswith(".add_weight")
            waiting |= made in (Kind.LAYER, Kind.MODEL) or (is_variable and not early)
        return not waiting and any(map(self.makes_weights, own_classes(self.project, cls)))

    def _calls(self, cls: Definition) -> Iterator[tuple[Module, ast.Call, Kind | None]]:
        """Those in the class and in its bases, each with what it makes."""
        for module, node in nodes_of(own_classes(self.project, cls)):
            if isinstance(node, ast.Call):
                yield module, node, self.made_by(self.project.resolve(module, node.func))


def _made_by_library(dotted: str) -> Kind | None:
    if (name := tf_name(dotted)) is not None:
        return _MADE.get(entry(name).role)
    last = dotted.rpartition(".")[2]
    if is_rllib(dotted) and "torch" not in dotted:
        if last in BUILT_IN_ATTRIBUTES or last in ("get_model_v2", "ComplexInputNetwork"):
            return Kind.NESTED
        if ".models.tf.layers" in dotted:
            return Kind.LAYER
    return None
