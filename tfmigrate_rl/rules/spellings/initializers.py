"""Initializers: TF1's distributions, and a fresh draw each time that one is used."""

import ast
import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.tf_api import Role, names_of, signatures
from tfmigrate_rl.analysis.tf_api.forms import Adapted, Recipe
from tfmigrate_rl.editing.calls import EditableCall, setting
from tfmigrate_rl.editing.syntax import call_of
from tfmigrate_rl.rules.name_uses import HIDDEN_ARGUMENTS, File, Site
from tfmigrate_rl.rules.respelling import Respelling
from tfmigrate_rl.rules.spellings.carrying import Recipes, carried_over, then
from tfmigrate_rl.rules.spellings.refusals import NO_EQUIVALENT

# Each of these calls draws once from each initializer that it is given.
_ONE_DRAW = re.compile(
    r"get_variable|(keras\.)?layers\.(?i:dense|conv\w+)|keras\.layers\.Embedding"
    r"|contrib\.(layers|slim)\.(fully_connected|conv\w+)"
)


def _initializer(site: Site, form: Adapted, drops: tuple[str, ...] = ()) -> Respelling:
    # Where TF2 has this very class, the user's spelling of it stays.
    is_keras = site.name.startswith("keras.") and not site.fails_on_tf2
    target = f"tf.{site.name}" if is_keras else form.target
    # Unseeded, one of Keras's gives the same numbers on every call.
    repeats = form.target.startswith("tf.keras.") and "seed" in site.entry.parameters
    if site.call is None:
        return _as_value(site, target, form.adds, repeats=repeats)
    given = site.arguments() if form.adds or repeats else {}
    new = signatures.of_target(form.target)
    result = carried_over(site, target, new=new, drops=("dtype", *drops), adds=form.adds)
    if is_constant(given.get("maxval"), None):
        result = then(result, site.entry.parameters, setting({"maxval": "1.0"}))
    is_seeded = isinstance(seed := given.get("seed"), ast.Constant) and seed.value is not None
    if repeats and not is_seeded and not _is_drawn_once(site):
        why = "a Keras initializer repeats its draw"
        result = replace(result, wrapper="support.Redrawn", why=why)
    return replace(result, portable=False, elsewhere=_dtypes_to_add(site))


def _as_value(site: Site, target: str, defaults: Mapping[str, str], *, repeats: bool) -> Respelling:
    """TF1 took a class for an instance with the default arguments."""
    parent = site.file.module.parent(site.node)
    is_instance = isinstance(parent, ast.keyword) and (parent.arg or "").endswith("initializer")
    if not is_instance and defaults:
        raise site.declined(HIDDEN_ARGUMENTS, f"the defaults of `tf.{site.name}` have changed")
    if not (is_instance and (defaults or repeats)):
        return Respelling(target)
    arguments = ", ".join(f"{name}={value}" for name, value in defaults.items())
    wrapper = "support.Redrawn" if repeats and not _is_drawn_once(site) else None
    return Respelling(f"{target}({arguments})", wrapper=wrapper)


def _xavier(site: Site, form: Adapted) -> Respelling:
    uniform = site.arguments().get("uniform") if site.call else None
    if uniform is None or is_constant(uniform, True):
        return _initializer(site, form, drops=("uniform",))
    adds = {"factor": "1.0", "mode": "'FAN_AVG'"}
    result = carried_over(site, "support.variance_scaling", drops=("dtype",), adds=adds)
    return replace(result, elsewhere=_dtypes_to_add(site))


def _keras_constant(site: Site, form: Adapted) -> Respelling:
    """Keras's no longer reshapes a flat array."""
    value = (bind(site.call, site.entry.parameters) or {}).get("value") if site.call else None
    may_be_array = value is not None and site.file.tensors.rank_sources(value)
    return _initializer(replace(site, name="constant_initializer") if may_be_array else site, form)


def _is_drawn_once(site: Site) -> bool:
    module, project = site.file.module, site.file.project
    made = site.call or site.node
    parent = module.parent(made)
    if isinstance(parent, ast.Call):
        wrapper = project.qualified(module, parent.func) or ""
        return parent.func is made or wrapper.endswith(".Redrawn")
    if not isinstance(parent, ast.keyword) or site.file.project_uses(
        *names_of(Role.INITIALIZES_SOME)
    ):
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
    return [call for holder in holders if (call := call_of(module, holder))]


def _dtypes_to_add(site: Site) -> tuple[Callable[[], None], ...]:
    """The initializer's own dtype mattered only where its caller gave none."""
    assert site.call is not None
    file, parameters = site.file, site.entry.parameters
    given = bind(site.call, parameters) or {}
    has_dtype = "dtype" in given and "glorot" not in site.name  # those of TF 1.15 ignored it
    name = file.project.tf(file.module, given["dtype"]) if has_dtype else "float32"
    # Alone among them, TF2's constant initializer takes its dtype from the value.
    if name == "float32" and (parameters[0] != "value" or _is_float_literal(given.get("value"))):
        return ()
    calls = [c for c in _direct_calls(site) if "dtype" not in (bind(c, ("shape", "dtype")) or ())]
    if calls and not name:
        raise site.declined(NO_EQUIVALENT, "an initializer no longer has a dtype of its own")
    return tuple(functools.partial(_add_dtype, file, call, name or "") for call in calls)


def _is_float_literal(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, float)


def _add_dtype(file: File, node: ast.Call, name: str) -> None:
    def edit(call: EditableCall) -> None:
        call["dtype"] = f"{file.tf}.{name}"

    file.step.editor(file.module).edit_call(node, ("shape",), edit)


RECIPES: Recipes = {
    Recipe.INITIALIZER: _initializer,
    Recipe.XAVIER: _xavier,
    Recipe.KERAS_CONSTANT: _keras_constant,
}
