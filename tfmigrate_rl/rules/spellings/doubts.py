"""Calls that are known to differ from TF 1.15's, or that were never compared with it."""

import ast
import math
import re

from tfmigrate_rl.analysis.arguments import bind
from tfmigrate_rl.analysis.tf_api import Role, tables
from tfmigrate_rl.analysis.tf_api.topics.changes import BY_ARGUMENT, BY_INPUT
from tfmigrate_rl.rules.name_uses import File, Site
from tfmigrate_rl.rules.spellings.refusals import NO_EQUIVALENT

# The table has no case for these, but whole programs in tests/rules/ compare them with TF1.
_COMPARED_IN_PROGRAMS = re.compile(
    r"keras\.((models\.)?(Model|Sequential|load_model|clone_model)|backend\.[gs]et_value"
    r"|optimizers\.(SGD|Adam|RMSprop|Adagrad|Nadam))|.*\.read_data_sets"
)
_PADS = "a list that is too short is no longer filled up with its last value"


def _given(site: Site) -> dict[str, ast.expr]:
    """The arguments of a TF1 call that are not at their defaults."""
    signature = site.entry.signature
    if not (site.call and signature and site.means_tf1):
        return {}
    bound = (bind(site.call, signature.positional) or {}).items()
    return {name: x for name, x in bound if not _is_default(x, signature.defaults.get(name))}


def _is_default(value: ast.expr, default: str | None) -> bool:
    return isinstance(value, ast.Constant | ast.UnaryOp) and ast.unparse(value) == default


def _in_tf2(site: Site) -> str:
    target = site.entry.target
    return target.removeprefix("tf.") if target.startswith("tf.") else site.name


def decline_changed(site: Site) -> None:
    """Raises `Declined` if an argument shows that the call would give something else."""
    changed = BY_ARGUMENT.get(_in_tf2(site), {})
    given = _given(site) if changed or site.name == "constant" else {}
    for name in given.keys() & changed.keys():
        raise site.declined(NO_EQUIVALENT, f"`{name}` of `tf.{site.name}`: {changed[name]}")
    match given.get("value"), given.get("shape"):
        case ast.List(values), ast.List(sizes) | ast.Tuple(sizes):
            if all(isinstance(each, ast.Constant) for each in (*values, *sizes)):
                size = math.prod(map(ast.literal_eval, sizes))
                if 1 < len(values) < size:
                    raise site.declined(NO_EQUIVALENT, f"`tf.constant`: {_PADS}")


def note_doubts(file: File, sites: list[Site]) -> None:
    calls = [site for site in sites if site.call and site.means_tf1]
    for site in calls:
        if why := _change(site):
            file.step.note(file.module, site.node, f"`tf.{site.name}` has changed: {why}.")
    if found := {label: site for site in reversed(calls) if (label := _uncompared(site))}:
        first = min(found.values(), key=lambda site: site.node.lineno)
        message = f"Not compared with TF 1.15, so it may act otherwise: {', '.join(sorted(found))}."
        file.step.note(file.module, first.node, message)


def _change(site: Site) -> str:
    name, given = _in_tf2(site), _given(site)
    match name, given.get("value"):
        case "constant_initializer", ast.List([_, _, *_]):
            return _PADS
    is_layer = site.entry.role in (Role.KERAS_LAYER, Role.KERAS_STATELESS)
    if is_layer and "dtype" not in given and _is_given_float64(site):
        return "it now casts float64 to float32, unless it is given `dtype`"
    keys = (name, *(f"{name}({argument})" for argument in given))
    return next((BY_INPUT[key] for key in keys if key in BY_INPUT), "")


def _is_given_float64(site: Site) -> bool:
    """A tensor's dtype cannot be followed, so any float64 in the same function counts."""
    module = site.file.module
    uses = (node for node, name in site.file.project.tf_references(module) if name == "float64")
    return any(module.function(node) is module.function(site.node) for node in uses)


def _uncompared(site: Site) -> str:
    if _COMPARED_IN_PROGRAMS.fullmatch(site.name):
        return ""
    missing = tables.uncompared().get(site.name, frozenset())
    if "*" in missing:
        return f"`tf.{site.name}`"
    given = sorted(missing & _given(site).keys()) if missing else []
    return f"`{given[0]}` of `tf.{site.name}`" if given else ""
