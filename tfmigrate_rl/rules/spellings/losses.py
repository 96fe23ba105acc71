"""`tf.losses` and regularizers. Keras's weigh, average and scale differently."""

import ast

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.dialect import Dialect
from tfmigrate_rl.analysis.tf_api import Role, entry_of
from tfmigrate_rl.analysis.tf_api.forms import Adapted, Recipe
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.editing.brackets import operand
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.editing.syntax import call_around
from tfmigrate_rl.rules.name_uses import Site
from tfmigrate_rl.rules.respelling import Respelling, take
from tfmigrate_rl.rules.spellings.carrying import Recipes, carried_over
from tfmigrate_rl.rules.spellings.refusals import COLLECTED_LOSS, NO_EQUIVALENT, UNKNOWN_VERSION

_LOSS_READERS = (
    *words("losses.get_losses losses.get_total_loss GraphKeys.LOSSES"),
    *(
        f"contrib.{home}losses.get_{what}"
        for home in ("", "slim.")
        for what in ("losses", "total_loss")
    ),
)
_PENALTY_READERS = (
    *words("GraphKeys.REGULARIZATION_LOSSES losses.get_total_loss"),
    *words("losses.get_regularization_loss losses.get_regularization_losses"),
    *words(
        "contrib.losses.get_regularization_losses contrib.slim.losses.get_regularization_losses"
    ),
)


def _loss(site: Site, form: Adapted) -> Respelling:
    keywords = site.keywords.keys()
    if site.name == "losses.mean_squared_error" and ".compat.v1" not in site.dotted:
        is_tf1 = site.file.dialect is Dialect.TF1 or keywords & {"predictions", "weights"}
        if not is_tf1 and (site.file.dialect is Dialect.TF2 or "y_pred" in keywords):
            return Respelling("tf.keras.losses.mse")
        if not is_tf1:
            raise site.declined(
                UNKNOWN_VERSION, "TF1's gave one number, and TF2's one for each row"
            )
    given = site.arguments() if site.call else {}
    weights = given.get("weights")
    if site.name.startswith("contrib.") and weights and not isinstance(weights, ast.Constant):
        raise site.declined(NO_EQUIVALENT, "contrib matched `weights` to the leading axes")
    collection = given.get("loss_collection")
    if not is_constant(collection, None) and (collection or site.file.project_uses(*_LOSS_READERS)):
        raise site.declined(COLLECTED_LOSS, f"`tf.{site.name}` adds its result to a collection")
    return carried_over(site, form.target)


def _reduction(site: Site, form: Adapted) -> Respelling | None:
    return Respelling(site.file.string(form.detail))


def _regularizer(site: Site, form: Adapted) -> Respelling:
    """Contrib's L2 penalty is half the sum of squares, and Keras's is the whole."""
    kind = form.detail
    scales = {"scale_l1": "l1", "scale_l2": "l2"} if kind == "l1_l2" else {"scale": kind}
    if not site.call and kind == "l1":
        return Respelling(form.target)
    if not site.call and kind == "l2":
        return Respelling(f"(lambda scale: {site.file.tf}.keras.regularizers.L2(scale / 2))")
    given = site.arguments()
    # Keras takes numbers only.
    varies = any(site.file.tensors.is_tensor(given[name]) for name in scales if name in given)

    def edit(call: EditableCall) -> None:
        call.pop("scope")
        for old, new in scales.items():
            value = call.get(old, "1.0")
            call[old] = f"{operand(value)} / 2" if new == "l2" else value
            call.rename(old, new)
        if varies:
            call.to_keyword(call.names[0])

    return Respelling("support.penalty" if varies else form.target, site.entry.parameters, edit)


def _apply_regularization(site: Site, form: Adapted) -> Respelling:
    parameters = site.entry.parameters
    given = site.arguments()
    if "weights_list" not in given or isinstance(given["weights_list"], ast.Constant):
        raise site.declined(NO_EQUIVALENT, "it takes its weights from a collection")
    outer = site.call and call_around(site.file.module, site.call)
    handed_to = outer and entry_of(site.file.project.qualified(site.file.module, outer.func))
    is_collected = handed_to and handed_to.role is Role.TERM
    if site.file.project_uses(*_PENALTY_READERS) and not is_collected:
        raise site.declined(
            COLLECTED_LOSS, "`apply_regularization` adds its result to a collection"
        )

    def edit(call: EditableCall) -> None:
        regularizer, weights = (take(call, name) for name in parameters)
        call.prepend(f"list(map({regularizer}, {weights}))")

    return Respelling(form.target, parameters, edit, portable=True)


RECIPES: Recipes = {
    Recipe.LOSS: _loss,
    Recipe.REDUCTION: _reduction,
    Recipe.REGULARIZER: _regularizer,
    Recipe.APPLY_REGULARIZATION: _apply_regularization,
}
