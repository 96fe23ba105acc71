"""Flags, which are now absl's, and logging, which is now Python's."""

import ast

from tfmigrate_rl.analysis.tf_api import entry
from tfmigrate_rl.analysis.tf_api.forms import Adapted, Recipe
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.rules.name_uses import File, Site
from tfmigrate_rl.rules.respelling import Respelling
from tfmigrate_rl.rules.spellings.carrying import Recipes

_FLAGS = ("flags", "app.flags", "python.platform.flags")
_FLAGS_OF_ABSL = ("log_dir", "logtostderr", "verbosity")
_INFINITIES = ("math.inf", "numpy.inf", "numpy.Inf", "numpy.infty")
_OLD_FLAG_KEYWORDS = {"flag_name": "name", "default_value": "default", "docstring": "help"}


def flag_spelling(site: Site) -> Respelling | None:
    home = next((each for each in _FLAGS if site.name.startswith(f"{each}.")), None)
    if home is None:
        return None
    rest = site.name.removeprefix(home)
    if site.start.startswith(f"{home}.FLAGS"):
        return None  # it goes through a variable, whose assignment is respelled
    if rest.startswith(".FLAGS"):
        return Respelling("support.lazy_flags" + rest.removeprefix(".FLAGS"))
    by_alias = site.start == home and _flags_alias(site.file, site.root) is not None
    target = f"{ast.unparse(site.root)}{rest}" if by_alias else f"absl.flags{rest}"
    if rest == ".DEFINE_integer" and _has_float_default(site):
        return Respelling("support.integer_flag")
    is_taken = rest.startswith(".DEFINE") and _names_a_flag_of_absl(site)
    if site.keywords.keys().isdisjoint(_OLD_FLAG_KEYWORDS) and not is_taken:
        return Respelling(target)

    def edit(call: EditableCall) -> None:
        for old, new in _OLD_FLAG_KEYWORDS.items():
            call.rename(old, new)
        if is_taken:
            call["allow_override"] = "True"

    return Respelling(target, edit=edit)


def _has_float_default(site: Site) -> bool:
    """Until TF 1.5, nothing checked a default against its flag's type."""
    file = site.file
    match site.call:
        case ast.Call(_, [_, default, _], []):
            is_infinite = file.project.qualified(file.module, default) in _INFINITIES
            return is_infinite or file.tensors.is_float(default)
    return False


def _names_a_flag_of_absl(site: Site) -> bool:
    """Early TF1 had no flags of its own. Defining one of these again now raises."""
    given = (
        [*site.call.args[:1], *map(site.keywords.get, ("name", "flag_name"))] if site.call else []
    )
    return any(getattr(each, "value", None) in _FLAGS_OF_ABSL for each in given)


def _flags_alias(file: File, name: ast.expr) -> ast.Assign | None:
    """The statement `flags = tf.app.flags` that binds this name."""
    value = file.module.value(name) if isinstance(name, ast.Name) else None
    statement = file.module.parent(value) if value else None
    if value and isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        return statement if file.project.tf(file.module, value) in _FLAGS else None
    return None


def import_flags(file: File) -> None:
    """`flags = tf.app.flags` becomes an import under the same name."""
    for statement in file.module.nodes(ast.Assign):
        name = statement.targets[0]
        if isinstance(name, ast.Name) and _flags_alias(file, name):
            alias = "" if name.id == "flags" else f" as {name.id}"
            editor = file.step.editor(file.module)
            editor.replace_statement(statement, f"from absl import flags{alias}")
            file.step.fixed(file.module, statement, "`tf.app.flags` is now `absl.flags`")


def _logger(site: Site, form: Adapted) -> Respelling:
    if form.detail == "log" and (level := _level_given(site)):

        def edit(call: EditableCall) -> None:
            call.pop("level", shift=True)

        return Respelling(f"tf.get_logger().{level.lower()}", ("level",), edit, portable=True)
    if form.detail == "setLevel" and site.call and site.call.keywords:
        return Respelling(
            "tf.get_logger().setLevel", ("v",), lambda call: call.rename("v", "level")
        )
    return Respelling(f"tf.get_logger().{form.detail}", portable=True)


def _level_given(site: Site) -> str | None:
    for first in site.call.args[:1] if site.call else ():
        match entry(site.file.project.tf(site.file.module, first)).form:
            case Adapted(recipe=Recipe.LOG_LEVEL, detail=level):
                return level
    return None


def _level(site: Site, form: Adapted) -> Respelling:
    call = site.file.module.parent(site.node)
    called = site.file.project.tf_call(site.file.module, call) or ""
    if called.endswith((".set_verbosity", "logging.log", "logging.vlog")):
        return Respelling(site.file.string(form.detail))
    return Respelling(f"{site.file.step.library(site.file.module, 'logging')}.{form.detail}")


RECIPES: Recipes = {
    Recipe.LOGGER: _logger,
    Recipe.LOG_LEVEL: _level,
}
