"""`tf.losses` and regularizers. Keras's weigh, average and scale differently."""

import ast

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.tf_api.tables import Signature
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.rules.spellings.dialect import Dialect
from tfmigrate_rl.rules.spellings.refusals import (
    COLLECTED_LOSS,
    NO_EQUIVALENT,
    UNKNOWN_VERSION,
    Declined,
)
from tfmigrate_rl.rules.spellings.signatures import carried_over
from tfmigrate_rl.rules.spellings.site import Handler, Respelling, Site, operand, take, words

CONTRIB_LAYERS = ("contrib.layers.", "contrib.slim.", "contrib.slim.layers.")
_LOSSES = {
    "absolute_difference": "labels predictions weights=1.0",
    "compute_weighted_loss": "losses weights=1.0",
    "cosine_distance": "labels predictions axis=None weights=1.0",
    "hinge_loss": "labels logits weights=1.0",
    "huber_loss": "labels predictions weights=1.0 delta=1.0",
    "log_loss": "labels predictions weights=1.0 epsilon=1e-07",
    "mean_squared_error": "labels predictions weights=1.0",
    "sigmoid_cross_entropy": "multi_class_labels logits weights=1.0 label_smoothing=0",
    "softmax_cross_entropy": "onehot_labels logits weights=1.0 label_smoothing=0",
    "sparse_softmax_cross_entropy": "labels logits weights=1.0",
}
_REDUCTIONS = {
    "NONE": "none",
    "SUM": "sum",
    "MEAN": "weighted_mean",
    "SUM_OVER_BATCH_SIZE": "sum_over_batch_size",
    "SUM_BY_NONZERO_WEIGHTS": "nonzero_mean",
    "SUM_OVER_NONZERO_WEIGHTS": "nonzero_mean",
}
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
)


def _loss(site: Site) -> Respelling:
    function = site.name.rpartition(".")[2]
    keywords = {keyword.arg for keyword in site.call.keywords} if site.call else set()
    if function == "mean_squared_error" and ".compat.v1" not in site.dotted:
        is_tf1 = site.file.dialect is Dialect.TF1 or keywords & {"predictions", "weights"}
        if not is_tf1 and (site.file.dialect is Dialect.TF2 or "y_pred" in keywords):
            return Respelling("tf.keras.losses.mse")
        if not is_tf1:
            raise Declined(UNKNOWN_VERSION, "TF1's gave one number, and TF2's one for each row")
    leading = _LOSSES[function]
    old = Signature.parse(f"{leading} scope=None loss_collection=? reduction=? dim=None")
    given = site.arguments(old.positional) if site.call else {}
    collection = given.get("loss_collection")
    if not is_constant(collection, None) and (collection or site.file.project_uses(*_LOSS_READERS)):
        raise Declined(COLLECTED_LOSS, f"`tf.{site.name}` adds its result to a collection")
    return carried_over(site, f"support.{function}", old, Signature.parse(f"{leading} reduction=?"))


def _reduction(site: Site) -> Respelling | None:
    """Those that Keras has too get Keras's strings, so either kind of loss can be given them."""
    return Respelling(site.file.string(_REDUCTIONS[site.name.rpartition(".")[2]]))


def _regularizer(site: Site) -> Respelling:
    """Contrib's L2 penalty is half the sum of squares, and Keras's is the whole."""
    kind = site.name.rpartition(".")[2].removesuffix("_regularizer")
    scales = {"scale_l1": "l1", "scale_l2": "l2"} if kind == "l1_l2" else {"scale": kind}
    parameters = (*scales, "scope")
    if not site.call and kind == "l1":
        return Respelling("tf.keras.regularizers.L1")
    if not site.call and kind == "l2":
        return Respelling(f"(lambda scale: {site.file.tf}.keras.regularizers.L2(scale / 2))")
    given = site.arguments(parameters)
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

    target = (
        "support.penalty" if varies else f"tf.keras.regularizers.{kind.upper().replace('_', '')}"
    )
    return Respelling(target, parameters, edit)


def _apply_regularization(site: Site) -> Respelling:
    parameters = words("regularizer weights_list")
    given = site.arguments(parameters)
    if "weights_list" not in given or isinstance(given["weights_list"], ast.Constant):
        raise Declined(NO_EQUIVALENT, "it takes its weights from a collection")
    if site.file.project_uses(*_PENALTY_READERS):
        raise Declined(COLLECTED_LOSS, "`apply_regularization` adds its result to a collection")

    def edit(call: EditableCall) -> None:
        regularizer, weights = (take(call, name) for name in parameters)
        call.prepend(f"list(map({regularizer}, {weights}))")

    return Respelling("tf.add_n", parameters, edit, portable=True)


HANDLERS: dict[str, Handler] = {
    **{f"losses.{name}": _loss for name in _LOSSES},
    **{f"losses.Reduction.{name}": _reduction for name in _REDUCTIONS},
    **{
        f"{home}{kind}_regularizer": _regularizer
        for home in CONTRIB_LAYERS
        for kind in ("l1", "l2", "l1_l2")
    },
    **{f"{home}apply_regularization": _apply_regularization for home in CONTRIB_LAYERS},
}
