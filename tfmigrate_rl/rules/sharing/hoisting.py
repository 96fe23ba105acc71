"""Put each set of weights in the home that was chosen for it, and point its sites there."""

import ast
import keyword
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.editing import layout
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sharing.bundles import common_scope
from tfmigrate_rl.rules.sharing.construction import Construction
from tfmigrate_rl.rules.sharing.expressions import instance_name
from tfmigrate_rl.rules.sharing.homes import Home, Weights
from tfmigrate_rl.rules.sharing.sites import Site
from tfmigrate_rl.rules.sharing.survey import Survey

_DEFAULTS = {
    "kernel_initializer": '"glorot_uniform"',
    "bias_initializer": '"zeros"',
    "trainable": "True",
}
_OF_A_LAYER = ("name", "input", "output", "weights", "losses", "metrics", "dtype", "path", "call")


@dataclass(frozen=True)
class Getter:
    module: Module
    name: str

    def reference(self, step: Step, module: Module) -> str:
        if module is self.module:
            return self.name
        return step.imported(module, step.project.module_name(self.module), self.name)


class Hoister:
    def __init__(self, step: Step, survey: Survey) -> None:
        self._step, self._survey = step, survey
        self.getters: list[Getter] = []
        self._bundled: dict[Weights, tuple[Getter, str]] = {}
        """For each, the function that gives its object, and its attribute there."""
        self._definitions = defaultdict[tuple[Module, ast.stmt], list[Callable[[], str]]](list)
        self._attributes = {n.attr for m in survey.project for n in m.nodes(ast.Attribute)}
        self._attributes |= {n.name for m in survey.project for n in m.nodes(ast.FunctionDef)}

    def hoist(self, weights: Weights) -> None:
        step, first = self._step, weights.sites[0]
        built = {
            s: Construction(step, self._survey, s, weights.arguments[s]) for s in weights.sites
        }
        if weights.fresh_each_call:
            message = "This has no name to be found by, so each call makes new weights, as before."
            step.note(first.module, first.node, message)
        if weights.home is Home.INLINE:
            if first.is_tf1:
                self.inline(first, built[first], _label(weights))
        elif weights in self._bundled:
            for site in weights.sites:
                self._use(site, built[site], partial(self._member, weights, site))
        elif weights.home is Home.GETTER:
            self._to_getter(weights, built)
        else:
            self._to_variable(weights, built)

    def bundle(self, members: list[Weights]) -> None:
        """To be called before any of them is hoisted."""
        step, host, scope = self._step, members[0].host, common_scope(members)
        assert host is not None
        stem = _identifier(scope or str(getattr(host.function, "name", "shared")))
        getter = Getter(host.module, step.fresh_name(host.module, f"{stem}_layers"))
        cls = step.fresh_name(host.module, getter.name.title().replace("_", ""))
        self.getters.append(getter)
        for weights in members:
            name = _identifier(weights.place.path.removeprefix(scope))
            while name in _OF_A_LAYER or (getter, name) in self._bundled.values():
                name += "_layer"
            self._bundled[weights] = getter, name
        self._define(host, partial(self._bundle_definition, members, getter, cls))

    def _bundle_definition(self, members: list[Weights], getter: Getter, cls: str) -> str:
        step, module = self._step, getter.module
        unit = step.editor(module).unit
        lines = [
            f"class {cls}({step.tf(module)}.keras.layers.Layer):",
            f"{unit}def __init__(self):",
        ]
        lines.append(f"{unit * 2}super().__init__()")
        for weights in members:
            assert weights.host is not None
            built = Construction(step, self._survey, weights.host, weights.arguments[weights.host])
            head = f"{unit * 2}self.{self._bundled[weights][1]} = "
            lines.append(head + built.built(_label(weights), len(head), unit * 2))
        cache = f"@{step.library(module, 'functools')}.cache"
        return "\n".join([*lines, "", "", cache, f"def {getter.name}():", f"{unit}return {cls}()"])

    def _member(self, weights: Weights, site: Site) -> str:
        getter, name = self._bundled[weights]
        return f"{getter.reference(self._step, site.module)}().{name}"

    def _define(self, host: Site, definition: Callable[[], str]) -> None:
        top = [host.node, *host.module.ancestors(host.node)][-2]
        assert isinstance(top, ast.stmt)
        self._definitions[host.module, top].append(definition)

    def inline(self, site: Site, built: Construction, label: str) -> None:
        margin = self._step.editor(site.module).margin(site.node)
        self._use(site, built, lambda: built.built(label, site.node.col_offset, margin))

    def finish(self) -> None:
        for (module, statement), definitions in self._definitions.items():
            editor = self._step.editor(module)
            above = module.text.split("\n")[: statement.lineno - 1]
            is_definition = isinstance(statement, ast.FunctionDef | ast.ClassDef)
            blank = len(above) - len("\n".join(above).rstrip().split("\n"))
            has_gap = is_definition or not above or above[-1].startswith("#")
            gap = "" if has_gap else "\n" * (2 - blank)
            editor.insert_above(statement, partial(_joined, gap, definitions))

    def _to_variable(self, weights: Weights, built: dict[Site, Construction]) -> None:
        first = weights.sites[0]
        editor = self._step.editor(first.module)
        local = weights.home is Home.LOCAL
        name = self._local_name(weights) if local else self._attribute_name(weights)

        def target(site: Site) -> str:
            return name if local else f"{instance_name(site.module, site.node)}.{name}"

        def assignment(site: Site, margin: str) -> str:
            head = f"{margin}{target(site)} = "
            return layout.dedent(
                head + built[site].built(_label(weights), len(head), margin), margin
            )

        def guarded(site: Site) -> str:
            own = self._step.editor(site.module)
            test = f"if not hasattr({instance_name(site.module, site.node)}, {own.string(name)}):\n"
            margin = own.margin(site.module.statement(site.node)) + own.unit
            return test + layout.indent(assignment(site, margin), own.unit)

        if weights.slot:
            statement, before = weights.slot
            insert = editor.insert_above if before else editor.insert_after
            insert(statement, lambda: assignment(first, editor.margin(statement)))
        elif weights.home is not Home.LAZY:
            statement = first.module.statement(first.node)
            editor.insert_before(statement, lambda: assignment(first, editor.margin(statement)))
        for site in weights.sites:
            if weights.home is Home.LAZY:
                at = site.module.statement(site.node)
                self._step.editor(site.module).insert_before(at, partial(guarded, site))
            self._use(site, built[site], partial(target, site))

    def _to_getter(self, weights: Weights, built: dict[Site, Construction]) -> None:
        step, host = self._step, weights.host
        assert host is not None
        wanted = _identifier(weights.place.path if not weights.place.fresh else _use_of(host))
        taken = wanted in host.module.identifiers or "_" not in wanted
        getter = Getter(host.module, step.fresh_name(host.module, wanted + _suffix(host) * taken))
        self.getters.append(getter)
        self._define(host, lambda: self._definition(weights, getter, built))
        for site in weights.sites:
            self._use(site, built[site], partial(self._call, weights, getter, site, built[site]))
        for site, conditions in weights.renewals.items():
            self._renew(getter, site, conditions)

    def _definition(self, weights: Weights, getter: Getter, built: dict[Site, Construction]) -> str:
        step, host = self._step, weights.host
        assert host is not None
        editor = step.editor(host.module)
        signature = []
        for name in weights.parameters:
            everywhere = all(name in each.constructor for each in weights.arguments.values())
            default = _DEFAULTS.get(name, "None").replace('"', editor.quote)
            signature.append(_parameter(name) + ("" if everywhere else f"={default}"))
        signature.sort(key=lambda parameter: "=" in parameter)
        if weights.parameters:
            decorator = step.support(host.module, "built_once")
        else:
            decorator = f"{step.library(host.module, 'functools')}.cache"
        head = f"{editor.unit}return "
        parameters = {name: _parameter(name) for name in weights.parameters}
        body = built[host].built(_label(weights), len(head), editor.unit, parameters)
        return f"@{decorator}\ndef {getter.name}({', '.join(signature)}):\n{head}{body}"

    def _call(self, weights: Weights, getter: Getter, site: Site, built: Construction) -> str:
        editor, given = self._step.editor(site.module), weights.arguments[site].constructor
        passed = [
            f"{_parameter(n)}={built.text(given[n])}" for n in weights.parameters if n in given
        ]
        return editor.call_at(site.node, getter.reference(self._step, site.module), passed)

    def _renew(self, getter: Getter, site: Site, conditions: list[ast.expr]) -> None:
        editor = self._step.editor(site.module)

        def lines() -> str:
            clear = f"{getter.reference(self._step, site.module)}.cache_clear()"
            test = " and ".join(f"not {editor.operand(each)}" for each in conditions)
            return f"if {test}:\n{editor.unit}{clear}" if test else clear

        editor.insert_before(site.module.statement(site.node), lines)

    def _use(self, site: Site, built: Construction, layer: Callable[[], str]) -> None:
        editor, module = self._step.editor(site.module), site.module
        editor.replace(site.node, lambda _: built.applied(layer()))
        if site.is_object and site.is_applied and (application := module.parent(site.node)):
            editor.replace(application, built.activated)
        inner = [c for value in site.args.values() for c in layout.comments(editor.original(value))]
        loose = [each for each in layout.comments(editor.original(site.node)) if each not in inner]
        if loose:
            editor.insert_above(module.statement(site.node), "\n".join(loose))

    def _local_name(self, weights: Weights) -> str:
        first = weights.sites[0]
        wanted = _identifier(_use_of(first) if weights.place.fresh else weights.place.path)
        bare = wanted in first.module.identifiers or "_" not in wanted or not first.name
        return self._step.fresh_name(first.module, wanted + _suffix(first) * bare)

    def _attribute_name(self, weights: Weights) -> str:
        first, path = weights.sites[0], weights.place.path
        options = [_use_of(first)] if weights.place.fresh else [path]
        if first.name and not weights.place.fresh:
            options.insert(0, path.rpartition("/")[2])
        names = [_identifier(option) + _suffix(first) for option in options]
        names += [f"{names[-1]}_{number}" for number in range(2, len(self._attributes) + 3)]
        name = next(name for name in names if name not in self._attributes)
        self._attributes.add(name)
        return name


def _label(weights: Weights) -> str:
    """The name that the layer keeps. Keras wants those in one model to differ."""
    first = weights.sites[0]
    if first.name is None or (weights.place.fresh is first and first.style is not Style.KERAS):
        return ""
    leaf = weights.place.path.rpartition("/")[2]
    in_scope = first.style is Style.KERAS or first.layer is None
    return leaf if in_scope else weights.place.path.replace("/", "_")


def _use_of(site: Site) -> str:
    """For a layer without a name: what its result is called."""
    statement = site.module.statement(site.node)
    target = statement.targets[0] if isinstance(statement, ast.Assign) else None
    default = site.layer.default_name if site.layer else "weight"
    return str(getattr(target, "id", getattr(target, "attr", default)))


def _suffix(site: Site) -> str:
    return "_variable" if site.layer is None else "_cell" if site.style is Style.CELL else "_layer"


def _identifier(path: str) -> str:
    name = re.sub(r"[\W_]+", "_", path).strip("_").lower()
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"shared_{name}"


def _parameter(name: str) -> str:
    return name.replace("#", "argument_")


def _joined(gap: str, definitions: list[Callable[[], str]]) -> str:
    return gap + "".join(f"{each()}\n\n\n" for each in definitions)
