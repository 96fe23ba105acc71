"""Compare the arguments of the sites that got one layer, to see whether one object can serve."""

import ast
from collections.abc import Iterable, Mapping

from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.analysis.tf_api.topics.layers import SHAPE_ARGUMENTS
from tfmigrate_rl.editing.syntax import end_position, inside
from tfmigrate_rl.rules.sharing import refusals
from tfmigrate_rl.rules.sharing.arguments import Argument, Arguments
from tfmigrate_rl.rules.sharing.constant_paths import NeedsTable
from tfmigrate_rl.rules.sharing.expressions import (
    has_effects,
    is_fixed,
    own_attribute,
    same_meaning,
)
from tfmigrate_rl.rules.sharing.sites import Kind, Site
from tfmigrate_rl.rules.sharing.survey import Survey

_RLLIB_ATTRIBUTES = frozenset({"num_outputs", "obs_space", "action_space", "model_config"})
# Only the use that created the weights had a say in these.
_OPTIONAL = {"dtype", "trainable"}
_FIRST_WINS = SHAPE_ARGUMENTS | _OPTIONAL | {"kernel_size", "shape"}


class Agreement:
    def __init__(self, survey: Survey, arguments: Mapping[Site, Arguments]) -> None:
        self._project, self.arguments = survey.project, arguments
        self._at = survey.at
        self.first = next(iter(arguments))

    def refuse_conflicts(self) -> None:
        kinds = {(site.kind, site.layer and site.layer.class_name) for site in self.arguments}
        sizes = [name for name in self._names() if name in SHAPE_ARGUMENTS]
        differ = len(kinds) > 1 or any(self._constants(name) > 1 for name in sizes)
        keras = [site for site in self.arguments if site.style is Style.KERAS]
        if differ and keras:
            keras[-1].block(refusals.CONFLICTING_LAYERS, "another layer of this name differs")
        elif len(kinds) > 1:
            raise NeedsTable

    def differing(self) -> list[str]:
        """The arguments that the sites do not spell alike. The activation is moved out instead."""
        return self._without_activation([n for n in self._names() if not self._is_same(n)])

    def varying(self, within: Definition | None) -> list[str]:
        """Those too that may change between calls, on one instance of `within` if it is given."""
        attributes = self.settled_attributes(within) if within else frozenset()
        names = [
            name
            for name in self._names()
            if not self._is_same(name)
            or not all(
                is_fixed(self._project, site.module, node, attributes)
                for site in self.arguments
                if (node := self.arguments[site].node(name))
            )
        ]
        return self._without_activation(names)

    def require_first_wins(self, names: Iterable[str]) -> None:
        own_class = self.first.style is Style.KERAS and not self.first.api.startswith("keras.")
        for name in names:
            everywhere = all(name in each.constructor for each in self.arguments.values())
            optional = name.endswith(("initializer", "regularizer")) or name in _OPTIONAL
            checked_at_run_time = own_class and self._is_same(name)
            if not (optional or (everywhere and (name in _FIRST_WINS or checked_at_run_time))):
                raise NeedsTable

    def has_effects(self, site: Site) -> bool:
        return any(has_effects(self._project, site.module, x) for x in self.arguments[site].nodes)

    def effects_before(self, site: Site, statement: ast.stmt) -> bool:
        """Whether the statement does something first, other than build earlier layers."""
        start = min(map(end_position, self.arguments[site].nodes))
        inner = (each for node in ast.walk(statement) if (each := self._at.get(node)))
        moved = {
            node
            for each in inner
            for name, value in each.args.items()
            if name != "inputs" and each.kind is Kind.LAYER
            for node in ast.walk(value)
        }
        return any(
            end_position(node) < start
            and has_effects(self._project, site.module, ast.Call(node.func, [], []))
            for node in inside(statement, ast.Call)
            if node not in moved
        )

    def has_global_class(self, site: Site) -> bool:
        """Whether code at the top of the module can name the layer's class."""
        return site.style is not Style.KERAS or is_fixed(self._project, site.module, site.call.func)

    def settled_attributes(self, cls: Definition) -> frozenset[str]:
        """The attributes that only constructors set."""
        stores = [
            (node.attr, getattr(module.function(node), "name", "") == "__init__")
            for module in self._project
            for node in module.nodes(ast.Attribute)
            if isinstance(node.ctx, ast.Store)
            and (own_attribute(module, node) is None or cls.node in module.ancestors(node))
        ]
        inherited = _RLLIB_ATTRIBUTES if self._project.is_rllib_model(cls) else frozenset()
        settled = inherited.union(name for name, _ in stores)
        return settled.difference(name for name, early in stores if not early)

    def _without_activation(self, names: list[str]) -> list[str]:
        if "activation" not in names:
            return names
        for site, arguments in self.arguments.items():
            name = site.layer.class_name if site.layer else ""
            is_last_step = (
                name.startswith(("Dense", "Conv", "SeparableConv")) and "LSTM" not in name
            )
            is_built_in = site.is_tf1 or site.api.startswith("keras.")
            if not (is_last_step and is_built_in) or (site.is_object and not site.is_applied):
                raise NeedsTable
            arguments.activation = arguments.drop("activation")
        return [name for name in names if name != "activation"]

    def _names(self) -> list[str]:
        return list({name: 0 for each in self.arguments.values() for name in each.constructor})

    def _is_same(self, name: str) -> bool:
        found = {self._meaning(s, each.constructor.get(name)) for s, each in self.arguments.items()}
        return len(found) == 1

    def _meaning(self, site: Site, argument: Argument | None) -> str:
        if argument is None:
            return ast.dump(ast.Constant(None))
        if isinstance(argument.value, str):
            return argument.value.removeprefix("{tf}.")
        return same_meaning(self._project, site.module, argument.value)

    def _constants(self, name: str) -> int:
        nodes = (self.arguments[site].node(name) for site in self.arguments)
        return len({node.value for node in nodes if isinstance(node, ast.Constant)})
