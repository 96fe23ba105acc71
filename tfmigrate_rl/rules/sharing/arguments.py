"""The arguments that a creator's TF2 counterpart needs, with what its scopes gave it."""

import ast
from dataclasses import dataclass

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.analysis.tf_api.topics.layers import NOT_SUPPORTED, WITHOUT_EFFECT
from tfmigrate_rl.editing.syntax import inside
from tfmigrate_rl.rules.sharing.constant_paths import NeedsTable
from tfmigrate_rl.rules.sharing.expressions import has_effects
from tfmigrate_rl.rules.sharing.sites import Kind, Site
from tfmigrate_rl.rules.sharing.survey import Survey

_NOT_FOR_CONSTRUCTOR = {"inputs", "name", "scope", "reuse", "training", "is_training"}
_SLIM_FORMATS = {"NHWC": "channels_last", "NCHW": "channels_first"}


@dataclass(frozen=True)
class Argument:
    name: str
    value: ast.expr | str
    """A node of the site's module, or code in which `{tf}` stands for TensorFlow."""
    positional: bool = False

    @property
    def node(self) -> ast.expr | None:
        return self.value if isinstance(self.value, ast.expr) else None


@dataclass
class Arguments:
    constructor: dict[str, Argument]
    training: Argument | None = None
    activation: Argument | None = None
    """Applied to the layer's output, where the layer itself cannot hold it."""

    @property
    def nodes(self) -> list[ast.expr]:
        return [each.node for each in self.constructor.values() if each.node]

    def node(self, name: str) -> ast.expr | None:
        return self.constructor[name].node if name in self.constructor else None

    def set(self, name: str, value: ast.expr | str) -> None:
        self.constructor[name] = Argument(name, value)

    def drop(self, name: str) -> Argument | None:
        """Remove one, and name the positional ones after it."""
        names = list(self.constructor)
        if name in names and self.constructor[name].positional:
            for later in names[names.index(name) + 1 :]:
                self.set(later, self.constructor[later].value)
        return self.constructor.pop(name, None)


def arguments_of(survey: Survey, site: Site) -> Arguments:
    """Raises NeedsTable if they depend on something that is known only at run time."""
    if "**" in site.args and (site.is_tf1 or site.args["**"] is site.node):
        raise NeedsTable
    if site.kind is Kind.VARIABLE:
        return _of_variable(survey, site)
    layer = site.layer
    assert layer is not None
    leading = [name for name in site.parameters if name != "inputs"][: layer.same_order]
    given = _slim_defaults(survey, site) | site.args if site.style is Style.SLIM else site.args
    given = {name: given[name] for name in (*site.args, *given)}
    found = Arguments({})
    for name, value in given.items():
        unused = site.is_tf1 and (name in WITHOUT_EFFECT or name in NOT_SUPPORTED)
        skipped = _NOT_FOR_CONSTRUCTOR if site.is_tf1 else {"name"}
        if name not in skipped and not unused:
            new_name = layer.renames.get(name, name)
            in_order = name in leading and leading.index(name) == len(found.constructor)
            positional = value in site.call.args and (in_order or not site.is_tf1)
            found.constructor[new_name] = Argument(new_name, value, positional)
    if site.is_tf1 and (training := given.get("training", given.get("is_training"))):
        found.training = Argument("training", training)
    if site.style is Style.SLIM:
        _translate_slim(site, found)
    elif site.is_tf1 and site.kind is Kind.LAYER:
        _inherit_initializer(survey, site, found)
        if is_constant(found.node("fused"), True):
            found.drop("fused")  # `tf.layers` took it as a wish, which is its default too
        elif found.node("fused") and not is_constant(found.node("fused"), None, False):
            raise NeedsTable
    return found


def inherited(survey: Survey, site: Site, name: str) -> ast.expr | None:
    """The setting of the innermost scope that has one, if it can be written at the site."""
    point = (survey.points(site) or [site.node])[0]
    scopes = [s for s in survey.scopes.lexical(site.module, point) if s.kind is Kind.SCOPE]
    if any(each.given(name) for s in scopes if (each := survey.uses.reenters.get(s))):
        raise NeedsTable
    value = next((value for scope in reversed(scopes) if (value := scope.given(name))), None)
    if value is not None:
        _require_movable(survey, site, value)
    return value


def _require_movable(survey: Survey, site: Site, value: ast.expr) -> None:
    module = site.module
    names = inside(value, ast.Name)
    rebound = any(len(module.bindings(name)) > 1 for name in names if name.id != "tf")
    if rebound or has_effects(survey.project, module, value) or value.lineno > site.node.lineno:
        raise NeedsTable


def _of_variable(survey: Survey, site: Site) -> Arguments:
    if site.given("regularizer", "collections") or inherited(survey, site, "regularizer"):
        raise NeedsTable
    found = Arguments({})
    for name in ("shape", "dtype", "initializer", "trainable"):
        passed_down = name in ("dtype", "initializer") and site.given(name) is None
        if value := inherited(survey, site, name) if passed_down else site.given(name):
            found.set(name, value)
    own = site.given("initializer")
    if own and not isinstance(own, ast.Call) and inherited(survey, site, "initializer"):
        raise NeedsTable  # it may be None, which gives way to the scope's
    return found


def _inherit_initializer(survey: Survey, site: Site, found: Arguments) -> None:
    assert site.layer is not None
    if inherited(survey, site, "regularizer"):
        raise NeedsTable
    start = inherited(survey, site, "initializer")
    kernels = [w for w in site.layer.weights if w.endswith("kernel")]
    for name in {f"{w.split('/')[-1].split('_')[0]}_initializer" for w in kernels}:
        own = found.constructor.get(name)
        if own and is_constant(own.node, None):
            own = None
            found.drop(name)
        if start and own and not isinstance(own.value, ast.Call):
            raise NeedsTable
        if start and not own:
            found.set(name, start)


def _slim_defaults(survey: Survey, site: Site) -> dict[str, ast.expr]:
    found: dict[str, ast.expr] = {}
    if any(each.kind is Kind.DEFAULTS for each in survey.scopes.from_callers(site.function)):
        raise NeedsTable
    for scope in survey.scopes.lexical(site.module, site.node):
        if scope.kind is Kind.DEFAULTS:
            listed = getattr(scope.args.get("first"), "elts", None) or [site.node]
            members = [survey.at.get(each) for each in listed]
            if not all(each and not each.is_called for each in members) or "**" in scope.args:
                raise NeedsTable
            if any(each and each.layer == site.layer for each in members):
                found |= {name: value for name, value in scope.args.items() if name != "first"}
    if "scope" in found:
        raise NeedsTable
    for name in found.keys() - site.args.keys():
        _require_movable(survey, site, found[name])
    return found


def _translate_slim(site: Site, found: Arguments) -> None:
    """Spell out the defaults in which slim differs from Keras."""
    assert site.layer is not None
    target, arguments = site.layer.class_name, found.constructor
    normalizer = found.drop("normalizer_fn")
    if not target or (normalizer and not is_constant(normalizer.node, None)):
        raise NeedsTable
    found.drop("normalizer_params")
    form = _text_of(found.drop("data_format"), "NHWC")
    if form not in _SLIM_FORMATS:
        raise NeedsTable
    if "Norm" in target:
        found.activation = found.drop("activation")
        _translate_slim_norm(target, form, found)
        return
    if form != "NHWC":
        found.set("data_format", f'"{_SLIM_FORMATS[form]}"')
    if "Pooling" in target and "strides" not in arguments:
        found.set("strides", "2")
    if target.startswith("Conv") or "padding" in arguments:
        padding = _text_of(found.drop("padding"), "SAME")
        found.set("padding", f'"{padding.lower()}"')
    if not site.layer.weights:
        return
    if "activation" not in arguments:
        found.set("activation", "{tf}.nn.relu")
    elif is_constant(found.node("activation"), None):
        found.drop("activation")
    bias = arguments.get("bias_initializer")
    if bias and is_constant(bias.node, None):
        found.drop("bias_initializer")
        found.set("use_bias", "False")
    elif bias and not isinstance(bias.value, ast.Call):
        value = site.module.value(bias.value) if isinstance(bias.value, ast.Name) else None
        if not isinstance(value, ast.Call):
            raise NeedsTable  # None at run time would mean no bias


def _translate_slim_norm(target: str, form: str, found: Arguments) -> None:
    if target == "LayerNorm":
        return
    if "trainable" in found.constructor:
        raise NeedsTable  # whether a frozen one still moves depends on its input's rank
    found.drop("updates_collections")
    found.training = found.training or Argument("training", "True")
    # Unlike tf.layers, slim also fuses the batch norm of a matrix.
    for name, default in (("momentum", "0.999"), ("scale", "False"), ("fused", "True")):
        if name not in found.constructor or is_constant(found.constructor[name].node, None):
            found.set(name, default)
    if form == "NCHW":
        found.set("axis", "1")


def _text_of(argument: Argument | None, default: str) -> str:
    if argument is None or is_constant(argument.node, None):
        return default
    if not isinstance(argument.value, ast.Constant):
        raise NeedsTable
    return str(argument.value.value)
