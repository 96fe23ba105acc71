"""`tf.losses`, and `tf.distributions`, which left TensorFlow for a package of its own."""

from tfmigrate_rl.analysis.tf_api.entries import Entry, Result, Role
from tfmigrate_rl.analysis.tf_api.forms import Adapted, Carried, Recipe, Renamed
from tfmigrate_rl.analysis.tf_api.tables import words

_LOSSES = words(
    "absolute_difference compute_weighted_loss cosine_distance hinge_loss huber_loss log_loss "
    "mean_squared_error sigmoid_cross_entropy softmax_cross_entropy sparse_softmax_cross_entropy"
)
# Those that Keras has too get Keras's strings, so either kind of loss can be given them.
_REDUCTIONS = {
    "NONE": "none",
    "SUM": "sum",
    "MEAN": "weighted_mean",
    "SUM_OVER_BATCH_SIZE": "sum_over_batch_size",
    "SUM_BY_NONZERO_WEIGHTS": "nonzero_mean",
    "SUM_OVER_NONZERO_WEIGHTS": "nonzero_mean",
}


def _distribution(name: str, home: str, role: Role = Role.DISTRIBUTION) -> Entry:
    return Entry(f"{home}.{name}", role, Adapted(f"support.{name}", Recipe.DISTRIBUTION))


ENTRIES = [
    *(
        Entry(f"losses.{name}", Role.LOSS, Adapted(f"support.{name}", Recipe.LOSS))
        for name in _LOSSES
    ),
    *(
        Entry(f"contrib.{home}.{name}", Role.LOSS, Adapted(f"support.{name}", Recipe.LOSS))
        for home in ("losses", "slim.losses")
        for name in _LOSSES
        if name not in ("compute_weighted_loss", "cosine_distance", "hinge_loss", "huber_loss")
    ),
    *(
        Entry(f"contrib.{old}", form=Carried(f"support.{new}"))
        for old, new in {
            "legacy_seq2seq.sequence_loss_by_example": "sequence_loss_by_example",
            "legacy_seq2seq.sequence_loss": "sequence_loss_of_steps",
            "seq2seq.sequence_loss": "sequence_loss",
            "metrics.accuracy": "accuracy",
        }.items()
    ),
    *(
        Entry(f"contrib.crf.{name}", form=Renamed(f"support.{name}"), result=Result.PAIR)
        for name in ("crf_log_likelihood", "crf_decode")
    ),
    Entry("contrib.crf.viterbi_decode", Role.HOST, Renamed("support.viterbi_decode")),
    *(
        Entry(f"losses.Reduction.{old}", Role.HOST, Adapted("", Recipe.REDUCTION, detail=new))
        for old, new in _REDUCTIONS.items()
    ),
    *(
        _distribution(name, home)
        for home in ("distributions", "contrib.distributions")
        for name in words("Normal Categorical Bernoulli Beta")
    ),
    _distribution("MultivariateNormalDiag", "contrib.distributions"),
    _distribution("kl_divergence", "distributions", Role.OPERATION),
    _distribution("kl_divergence", "contrib.distributions", Role.OPERATION),
]
