"""Initializers: TF1's distributions, and a fresh draw each time that one is used."""

import ast
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.tf_api.tables import Signature
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.rules.spellings.losses import CONTRIB_LAYERS
from tfmigrate_rl.rules.spellings.refusals import HIDDEN_ARGUMENTS, NO_EQUIVALENT, Declined
from tfmigrate_rl.rules.spellings.signatures import carried_over, then
from tfmigrate_rl.rules.spellings.site import File, Handler, Respelling, Site

_KERAS = "tf.keras.initializers."
# Each of these calls draws once from each initializer that it is given.
_ONE_DRAW = re.compile(
    r"get_variable|(keras\.)?layers\.(?i:dense|conv\w+)|keras\.layers\.Embedding"
    r"|contrib\.(layers|slim)\.(fully_connected|conv\w+)"
)
_REINITIALIZERS = ("variables_initializer", "initialize_variables")


@dataclass(frozen=True)
class _Initializer:
    target: str
    parameters: str
    """Those before `dtype`. The target takes them in the same order."""
    defaults: dict[str, str] = field(default_factory=dict)
    """TF1's, where the target's are others."""
    repeats: bool = False
    """Whether the target, unseeded, gives the same numbers on every call."""

    def __call__(self, site: Site) -> Respelling | None:
        old = Signature.parse(f"{self.parameters} dtype=? verify_shape=False")
        # Where TF2 has this very class, the user's spelling of it stays.
        is_keras = site.name.startswith("keras.") and not site.fails_on_tf2
        target = f"tf.{site.name}" if is_keras else self.target
        if site.call is None:
            return self._as_value(site, target)
        given = site.arguments(old.positional) if self.defaults or self.repeats else {}
        new = Signature.parse(self.parameters)
        result = carried_over(site, target, old, new, drops=("dtype",), adds=self.defaults)
        if is_constant(given.get("maxval"), None):
            result = then(result, old.positional, lambda call: call.__setitem__("maxval", "1.0"))
        is_seeded = isinstance(seed := given.get("seed"), ast.Constant) and seed.value is not None
        if self.repeats and not is_seeded and not _is_drawn_once(site):
            why = "a Keras initializer repeats its draw"
            result = replace(result, wrapper="support.Redrawn", why=why)
        return replace(result, portable=False, elsewhere=_dtypes_to_add(site, old.positional))

    def _as_value(self, site: Site, target: str) -> Respelling:
        """TF1 took a class for an instance with the default arguments."""
        parent = site.file.module.parent(site.node)
        is_instance = isinstance(parent, ast.keyword) and (parent.arg or "").endswith("initializer")
        if not is_instance and self.defaults:
            raise Declined(HIDDEN_ARGUMENTS, f"the defaults of `tf.{site.name}` have changed")
        if not (is_instance and (self.defaults or self.repeats)):
            return Respelling(target)
        arguments = ", ".join(f"{name}={value}" for name, value in self.defaults.items())
        wrapper = "support.Redrawn" if self.repeats and not _is_drawn_once(site) else None
        return Respelling(f"{target}({arguments})", wrapper=wrapper)


def _is_drawn_once(site: Site) -> bool:
    module, project = site.file.module, site.file.project
    made = site.call or site.node
    parent = module.parent(made)
    if isinstance(parent, ast.Call):
        wrapper = project.qualified(module, parent.func) or ""
        return parent.func is made or wrapper.endswith(".Redrawn")
    if not isinstance(parent, ast.keyword) or site.file.project_uses(*_REINITIALIZERS):
        return False
    return bool(_ONE_DRAW.fullmatch(project.tf_call(module, module.parent(parent)) or ""))


def _direct_calls(site: Site) -> list[ast.Call]:
    """The calls of the initializer that this call makes, as in `init([3, 4])`."""
    module = site.file.module
    assert site.call is not None
    holders: list[ast.expr] = [site.call]
    parent = module.parent(site.call)
    if isinstance(parent, ast.Assign):
        target = parent.targets[0]
        if isinstance(target, ast.Name):
            holders += module.uses(module.namespace(target), target.id)
        elif isinstance(target, ast.Attribute):
            holders += [node for node in module.nodes(ast.Attribute) if node.attr == target.attr]
    calls = ((holder, module.parent(holder)) for holder in holders)
    return [call for holder, call in calls if isinstance(call, ast.Call) and call.func is holder]


def _dtypes_to_add(site: Site, parameters: tuple[str, ...]) -> tuple[Callable[[], None], ...]:
    """The initializer's own dtype mattered only where its caller gave none."""
    assert site.call is not None
    file, given = site.file, bind(site.call, parameters) or {}
    name = file.project.tf(file.module, given["dtype"]) if "dtype" in given else "float32"
    # Alone among them, TF2's constant initializer takes its dtype from the value.
    if name == "float32" and (parameters[0] != "value" or _is_float_literal(given.get("value"))):
        return ()
    calls = [c for c in _direct_calls(site) if "dtype" not in (bind(c, ("shape", "dtype")) or ())]
    if calls and not name:
        raise Declined(NO_EQUIVALENT, "an initializer no longer has a dtype of its own")
    return tuple(functools.partial(_add_dtype, file, call, name or "") for call in calls)


def _is_float_literal(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, float)


def _add_dtype(file: File, node: ast.Call, name: str) -> None:
    def edit(call: EditableCall) -> None:
        call["dtype"] = f"{file.tf}.{name}"

    file.step.editor(file.module).edit_call(node, ("shape",), edit)


def _xavier(site: Site) -> Respelling | None:
    parameters = ("uniform", "seed", "dtype")
    uniform = site.arguments(parameters).get("uniform") if site.call else None
    if uniform is None or is_constant(uniform, True):
        if site.call is None:
            return _GLOROT(site)
        plain = _Initializer(_GLOROT.target, "uniform=True seed=None", repeats=True)(site)
        assert plain is not None
        return then(plain, parameters, lambda call: _drop(call, "uniform"))
    old = Signature.parse("uniform=True seed=None dtype=?")
    adds = {"factor": "1.0", "mode": "'FAN_AVG'"}
    new = Signature.parse(_SCALED.parameters)
    result = carried_over(site, _SCALED.target, old, new, drops=("dtype",), adds=adds)
    return replace(result, elsewhere=_dtypes_to_add(site, parameters))


def _drop(call: EditableCall, name: str) -> None:
    call.pop(name)


def _keras(name: str, parameters: str = "seed=None", **defaults: str) -> _Initializer:
    return _Initializer(_KERAS + name, parameters, defaults, repeats="seed" in parameters)


_NORMAL = "mean=0.0 stddev=1.0 seed=None"
_UNIFORM = "minval=0 maxval=None seed=None"
_GLOROT = _keras("GlorotUniform")
_SCALED = _Initializer(
    "support.variance_scaling", "factor=2.0 mode='FAN_IN' uniform=False seed=None"
)
_CORE = {
    "constant": _Initializer("tf.constant_initializer", "value=0"),
    "zeros": _Initializer("tf.zeros_initializer", ""),
    "ones": _Initializer("tf.ones_initializer", ""),
    "random_normal": _Initializer("tf.random_normal_initializer", _NORMAL, {"stddev": "1.0"}),
    "random_uniform": _Initializer(
        "tf.random_uniform_initializer", _UNIFORM, {"minval": "0.0", "maxval": "1.0"}
    ),
    "truncated_normal": _keras("TruncatedNormal", _NORMAL, stddev="1.0"),
    "variance_scaling": _keras("VarianceScaling", "scale=1.0 mode=? distribution=? seed=None"),
    "orthogonal": _keras("Orthogonal", "gain=1.0 seed=None"),
    "identity": _keras("Identity", "gain=1.0"),
    "glorot_uniform": _GLOROT,
    **{
        f"{family}_{kind}": _keras(family.title() + kind.title())
        for family in ("glorot", "he", "lecun")
        for kind in ("normal", "uniform")
    },
}
# tf.keras had the defaults that Keras still has. Its Constant no longer reshapes a flat array.
_IN_KERAS = {
    **_CORE,
    "random_normal": _keras("RandomNormal", _NORMAL),
    "random_uniform": _keras("RandomUniform", _UNIFORM),
    "truncated_normal": _keras("TruncatedNormal", _NORMAL),
}
_IN_KERAS |= {"normal": _IN_KERAS["random_normal"], "uniform": _IN_KERAS["random_uniform"]}


def _keras_constant(site: Site) -> Respelling | None:
    value = (bind(site.call, ("value", "dtype")) or {}).get("value") if site.call else None
    may_be_array = value is not None and site.file.tensors.rank_sources(value)
    return _CORE["constant"](replace(site, name="constant_initializer") if may_be_array else site)


HANDLERS: dict[str, Handler] = {
    **{f"{name}_initializer": each for name, each in _CORE.items()},
    **{f"initializers.{name}": each for name, each in _CORE.items()},
    **{f"keras.initializers.{name}": each for name, each in _IN_KERAS.items()},
    **{f"keras.initializers.{n.title().replace('_', '')}": each for n, each in _IN_KERAS.items()},
    **{f"keras.initializers.{name}": _keras_constant for name in ("constant", "Constant")},
    **{
        f"{home}xavier_initializer{end}": _xavier
        for home in CONTRIB_LAYERS
        for end in ("", "_conv2d")
    },
    **{f"{home}variance_scaling_initializer": _SCALED for home in CONTRIB_LAYERS},
}
