"""The faults of an RLlib model that its text shows for certain. Running it shows the others."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from tfmigrate_rl.analysis.arguments import argument, is_constant
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.editing.syntax import call_of, inside
from tfmigrate_rl.rules.rllib import catalogue
from tfmigrate_rl.rules.rllib.mending import whose_first_size

_BARE_BASES = ("TFModelV2", "RecurrentNetwork")
_NO_CRITIC = re.compile(r"\b(dqn|sac|pg|bc|ars|es|apex|ddpg|td3)(\b|Trainer|Config)", re.IGNORECASE)
_CRITIC = re.compile(r"\b(a?ppo|impala|marwil|a[23]c)(\b|Trainer|Config)", re.IGNORECASE)
_MEANS = re.compile(r"(self\.)?(action_space\.shape\[0]|num_outputs // 2)")
_DEEPEST = 12


class Fault(NamedTuple):
    kind: str
    node: ast.AST
    message: str


class _Model:
    def __init__(self, project: Project, cls: Definition) -> None:
        self._project, self._cls, self._module = project, cls, cls.module
        self._forward = catalogue.member(cls, "forward")
        self._passes = [*filter(None, [self._forward, catalogue.member(cls, "forward_rnn")])]

    def faults(self) -> Iterator[Fault]:
        yield from self._keyed_by_name()
        yield from self._in_forward()
        yield from self._not_frozen()
        yield from self._keras_3()
        if self._feeds_a_policy():
            yield from self._critic()
            yield from self._output_width()

    def _feeds_a_policy(self) -> bool:
        """Unlike one that gives features to a wrapper, a subclass or another model."""
        project, cls = self._project, self._cls
        own = [x for _, x in catalogue.nodes_of(catalogue.own_classes(project, cls))]
        sets_width = any(
            isinstance(x, ast.Attribute) and x.attr == "num_outputs" and type(x.ctx) is ast.Store
            for x in own
        )
        is_built = any(call_of(m, x) for m in project for x in m.names_by_id.get(cls.name, ()))
        is_wrapped = any(map(project.mentions, ("use_lstm", "use_attention", "get_model_v2")))
        has_critic = any(_CRITIC.search(each.text) for each in project)
        lacks_critic = not has_critic and any(_NO_CRITIC.search(each.text) for each in project)
        bases = [name for name in project.base_names(cls) if catalogue.is_rllib(name)]
        is_bare = all(name.endswith(_BARE_BASES) for name in bases)
        is_part = sets_width or is_built or is_wrapped or project.subclasses(cls)
        return is_bare and None not in project.lineage(cls) and not (is_part or lacks_critic)

    def _critic(self) -> Iterator[Fault]:
        method = self._project.method(self._cls, "value_function")
        if method is None and self._passes and not self._stores("value_function"):
            message = "the model has no `value_function`, so PPO raises NotImplementedError"
            yield Fault("missing-value", self._cls.node, message)
        elif method and method.module is self._module:
            for each in catalogue.own_returns(method):
                if each.value and is_constant(self._width(each.value), 1):
                    yield Fault("value-shape", method.node, "`value_function` gives shape [B, 1]")

    def _output_width(self) -> Iterator[Fault]:
        if self._forward is None or self._project.mentions("custom_action_dist"):
            return
        for each in catalogue.own_returns(Definition(self._module, self._forward)):
            width = self._width(each.value.elts[0]) if isinstance(each.value, ast.Tuple) else None
            kind, size = _only_action_space(self._project)
            given = width.value if isinstance(width, ast.Constant) else None
            if width and (_MEANS.fullmatch(ast.unparse(width)) or (kind, size) == ("Box", given)):
                message = "`forward` gives a mean for each action, and no `log_std`"
                yield Fault("missing-log-std", self._forward, message)
            elif given and size and given != (needed := size * (2 if kind == "Box" else 1)):
                message = f"the action space needs {needed} outputs, and `forward` gives {given!r}"
                yield Fault("output-width", self._forward, message)

    def _width(
        self, node: ast.expr | None, place: int | None = None, depth: int = 0
    ) -> ast.expr | None:
        """The units of the `Dense` layer that gives a tensor, or that ends a model."""
        if node is None or depth > _DEEPEST:
            return None
        name = self._project.tf_call(self._module, node) or ""
        match node:
            case ast.Name() | ast.Attribute():
                stores = self._stores(node.attr) if isinstance(node, ast.Attribute) else None
                targets = self._module.bindings(node) if isinstance(node, ast.Name) else stores
                made = [x for x in targets or () if not is_constant(self._module.assigned(x), None)]
                return self._assigned_width(made[0], place, depth) if len(made) == 1 else None
            case ast.List(items) | ast.Tuple(items) if place is not None and place < len(items):
                return self._width(items[place], None, depth + 1)
            case ast.Call() if name == "keras.layers.Dense":
                units = argument(node, "units", 0)
                return (isinstance(units, ast.Name) and self._module.value(units)) or units
            case ast.Call() if name.endswith(".Model"):
                return self._width(argument(node, "outputs", 1), place, depth + 1)
            case ast.Call(args=[ast.List([*_, last])]) if name.endswith(".Sequential"):
                return (
                    None if self._module.mentions(".add(") else self._width(last, None, depth + 1)
                )
            case ast.Call(function) if not name:
                return self._width(function, place, depth + 1)
        return None

    def _assigned_width(self, target: ast.AST, place: int | None, depth: int) -> ast.expr | None:
        if value := self._module.assigned(target):
            return self._width(value, place, depth + 1)
        whole = self._module.parent(target)
        if isinstance(whole, ast.Tuple) and isinstance(target, ast.expr):
            return self._width(self._module.assigned(whole), whole.elts.index(target), depth + 1)
        return None

    def _stores(self, name: str) -> list[ast.AST]:
        attributes = inside(self._cls.node, ast.Attribute)
        return [each for each in attributes if each.attr == name and type(each.ctx) is ast.Store]

    def _keyed_by_name(self) -> Iterator[Fault]:
        for name in ("variables", "trainable_variables"):
            method = catalogue.member(self._cls, name)
            keys = [each.key for each in inside(method, ast.DictComp)] if method else []
            if method and any(getattr(key, "attr", "") == "name" for key in keys):
                message = f"`{name}` keys its dict by `var.name`, which is not unique in eager mode"
                yield Fault("keyed-by-name", method, message)

    def _in_forward(self) -> Iterator[Fault]:
        module = self._module
        for call in (each for method in self._passes for each in inside(method, ast.Call)):
            if module.function(call) not in self._passes:
                continue
            is_kept = not isinstance(module.statement(call), ast.Expr)
            if getattr(call.func, "attr", "") == "numpy" and is_kept:
                yield Fault("cut-gradient", call, "a tensor leaves TensorFlow here")
            shape = argument(call, "shape", 1)
            if self._project.tf_call(module, call) == "reshape" and isinstance(
                shape, ast.List | ast.Tuple
            ):
                sizes = [module.value(x) if isinstance(x, ast.Name) else x for x in shape.elts[:1]]
                tensor = whose_first_size(sizes[0]) if sizes and sizes[0] else None
                if tensor and not re.search("space|kernel|weight", ast.unparse(tensor)):
                    yield Fault("static-batch", call, "`forward` fails with an open batch size")

    def _not_frozen(self) -> Iterator[Fault]:
        text = ast.unparse(self._cls.node)
        if "stop_gradient" in text or self._project.method(self._cls, "trainable_variables"):
            return
        for store in self._stores("trainable"):
            if is_constant(self._module.assigned(store), False):
                message = "`trainable = False` freezes nothing here: RLlib still trains the layer"
                yield Fault("not-frozen", store, message)

    def _keras_3(self) -> Iterator[Fault]:
        for call in inside(self._cls.node, ast.Call):
            name = self._project.qualified(self._module, call.func) or ""
            if name.startswith(
                ("keras.layers.", "keras.models.", "keras.Model", "keras.Sequential")
            ):
                yield Fault("keras-3", call, f"`{name}` is Keras 3's, which RLlib cannot train")
                return


def _only_action_space(project: Project) -> tuple[str, int]:
    """`Box` or `Discrete` with its size, if the project makes one space and writes that out."""
    made = [
        statement.value
        for module in project
        for statement in module.nodes(ast.Assign)
        if ast.unparse(statement.targets[0]).lower().endswith("action_space")
    ]
    match made:
        case [ast.Call(function) as call] if not project.mentions("gym.make"):
            kind = ast.unparse(function).rpartition(".")[2]
            size = argument(call, "shape", 2) if kind == "Box" else argument(call, "n", 0)
            match kind, size:
                case ("Box", ast.Tuple([ast.Constant(int(n))])) | (
                    "Discrete",
                    ast.Constant(int(n)),
                ):
                    return kind, n
    return "", 0


def visible_faults(project: Project, cls: Definition) -> Iterator[Fault]:
    return _Model(project, cls).faults()
