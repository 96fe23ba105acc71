"""Initializers and regularizers. Each adds TF1's defaults where the target's are others."""

from tfmigrate_rl.analysis.tf_api.entries import Entry, NamePattern, Role, declare
from tfmigrate_rl.analysis.tf_api.forms import Adapted, Recipe
from tfmigrate_rl.analysis.tf_api.topics.layers import SLIM

_BOTH_HOMES = ("initializers.", "keras.initializers.")


def _initializer(names: str, target: str, **defaults: str) -> list[Entry]:
    return declare(names, Role.INITIALIZER, Adapted(target, Recipe.INITIALIZER, defaults))


def _core(name: str, target: str, **defaults: str) -> list[Entry]:
    return _initializer(f"{name}_initializer initializers.{name}", target, **defaults)


def _keras(names: str, cls: str, below: tuple[str, ...] = ("keras.initializers.",)) -> list[Entry]:
    """tf.keras had the defaults that Keras still has."""
    form = Adapted(f"tf.keras.initializers.{cls}", Recipe.INITIALIZER)
    return declare(names, Role.INITIALIZER, form, below=below)


def _regularizer(kind: str, cls: str) -> list[Entry]:
    form = Adapted(f"tf.keras.regularizers.{cls}", Recipe.REGULARIZER, detail=kind)
    return declare(f"{kind}_regularizer", Role.REGULARIZER, form, below=SLIM)


ENTRIES = [
    *_core("constant", "tf.constant_initializer"),
    *_core("zeros", "tf.zeros_initializer"),
    *_core("ones", "tf.ones_initializer"),
    *_core("random_normal", "tf.random_normal_initializer", stddev="1.0"),
    *_core("random_uniform", "tf.random_uniform_initializer", minval="0.0", maxval="1.0"),
    *_core("truncated_normal", "tf.keras.initializers.TruncatedNormal", stddev="1.0"),
    *_core("variance_scaling", "tf.keras.initializers.VarianceScaling"),
    *_core("orthogonal", "tf.keras.initializers.Orthogonal"),
    *_core("glorot_normal", "tf.keras.initializers.GlorotNormal"),
    *_core("glorot_uniform", "tf.keras.initializers.GlorotUniform"),
    *_initializer("initializers.identity", "tf.keras.initializers.Identity"),
    *_initializer("keras.initializers.zeros keras.initializers.Zeros", "tf.zeros_initializer"),
    *_initializer("keras.initializers.ones keras.initializers.Ones", "tf.ones_initializer"),
    *_keras("normal random_normal RandomNormal", "RandomNormal"),
    *_keras("uniform random_uniform RandomUniform", "RandomUniform"),
    *_keras("truncated_normal TruncatedNormal", "TruncatedNormal"),
    *_keras("VarianceScaling", "VarianceScaling"),
    *_keras("orthogonal Orthogonal", "Orthogonal"),
    *_keras("identity Identity", "Identity"),
    *_keras("glorot_normal", "GlorotNormal"),
    *_keras("glorot_uniform", "GlorotUniform"),
    *_keras("he_normal", "HeNormal", _BOTH_HOMES),
    *_keras("he_uniform", "HeUniform", _BOTH_HOMES),
    *_keras("lecun_normal", "LecunNormal", _BOTH_HOMES),
    *_keras("lecun_uniform", "LecunUniform", _BOTH_HOMES),
    *declare(
        "constant Constant",
        Role.INITIALIZER,
        Adapted("tf.constant_initializer", Recipe.KERAS_CONSTANT),
        below=["keras.initializers."],
    ),
    *declare(
        "xavier_initializer xavier_initializer_conv2d",
        Role.INITIALIZER,
        Adapted("tf.keras.initializers.GlorotUniform", Recipe.XAVIER),
        below=SLIM,
    ),
    *declare(
        "variance_scaling_initializer",
        Role.INITIALIZER,
        Adapted("support.variance_scaling", Recipe.INITIALIZER),
        below=SLIM,
    ),
    *_regularizer("l1", "L1"),
    *_regularizer("l2", "L2"),
    *_regularizer("l1_l2", "L1L2"),
    *declare(
        "apply_regularization", form=Adapted("tf.add_n", Recipe.APPLY_REGULARIZATION), below=SLIM
    ),
]
PATTERNS = [
    NamePattern(r"keras\.initializers\..*|.*_initializer", Role.INITIALIZER),
    NamePattern(r"keras\.regularizers\..*", Role.REGULARIZER),
]
