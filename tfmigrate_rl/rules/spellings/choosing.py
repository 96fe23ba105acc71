"""Find what a use of a TensorFlow name becomes."""

from tfmigrate_rl.analysis.tf_api import Role, is_tf1_name, tables
from tfmigrate_rl.analysis.tf_api.forms import Adapted, Carried, Renamed, Spelling, Unlike
from tfmigrate_rl.editing.syntax import is_alias
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.name_uses import Site
from tfmigrate_rl.rules.respelling import Respelling
from tfmigrate_rl.rules.spellings import (
    distributions,
    flags_and_logging,
    initializers,
    losses,
    operations,
)
from tfmigrate_rl.rules.spellings.carrying import Recipes, carried_over
from tfmigrate_rl.rules.spellings.keras_api import respell_keras
from tfmigrate_rl.rules.spellings.loggers import logger_spelling
from tfmigrate_rl.rules.spellings.refusals import NO_EQUIVALENT

RECIPES: Recipes = {
    recipe: function
    for topic in (operations, losses, initializers, distributions, flags_and_logging)
    for recipe, function in topic.RECIPES.items()
}
# TF2 has these names too, but they belong to graphs, which other rules take apart.
_OF_GRAPHS = ("gradients", "summary", "saved_model.load", "saved_model.loader", "test")


def tf2_spelling(site: Site) -> Respelling | None:
    """None if the use is not this rule's. Raises `Declined` if it is, and has to stay."""
    name, form = site.name, site.entry.form
    own = form if isinstance(form, Spelling) else None
    if found := flags_and_logging.flag_spelling(site) or logger_spelling(site):
        return found
    if is_alias(site.file.module, site.node) and (own or name not in tables.renames()):
        return None  # its uses are respelled, and then it is dead
    if own and (site.means_tf1 or site.fails_on_tf2):
        return _in_form(site, own)
    if name == "nn.dropout":
        operations.check_dropout_of_unknown_version(site)
    if name.startswith("keras."):
        return respell_keras(site)
    if not site.means_tf1 or any(prefix in _OF_GRAPHS for prefix in tables.prefixes(name)):
        return None
    if isinstance(form, Unlike):
        raise site.declined(NO_EQUIVALENT, f"`tf.{name}` computes something else now")
    return _as_successor(site)


def _in_form(site: Site, form: Spelling) -> Respelling | None:
    match form:
        case Adapted():
            return RECIPES[form.recipe](site, form)
        case Carried():
            return carried_over(site, form.target, renames=form.renames, adds=form.adds)
    return Respelling(form.target)


def _as_successor(site: Site) -> Respelling | None:
    match site.entry.successor:
        case Renamed(target):
            return Respelling(target, portable=_is_portable(target.removeprefix("tf.")))
        case Carried(target):
            try:
                return carried_over(site, target)
            except Declined:
                if site.entry.role is Role.VARIABLE:
                    return None  # its collections are the sharing rule's
                raise
    return None if is_tf1_name(f"tensorflow.{site.name}") else Respelling.unchanged(site)


def _is_portable(name: str) -> bool:
    return name not in tables.counterparts() and not tables.only_tf2_has(f"tensorflow.{name}")
