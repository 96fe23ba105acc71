"""Keras's layers and models, under the names of every version."""

from tfmigrate_rl.analysis.tf_api.entries import Effect, Entry, NamePattern, Role
from tfmigrate_rl.analysis.tf_api.forms import KerasCall, Renamed

HARD_SIGMOID = "support.steep_hard_sigmoid"
_GATES = {"recurrent_activation": HARD_SIGMOID}
_SIGMOID_GATES = {"recurrent_activation": "'sigmoid'"}
_SHORT_NAMES = {
    "losses.mean_squared_error": "losses.mse",
    "losses.mean_absolute_error": "losses.mae",
    "losses.mean_absolute_percentage_error": "losses.mape",
    "losses.mean_squared_logarithmic_error": "losses.msle",
    "metrics.mean_squared_error": "metrics.mse",
    "metrics.mean_absolute_error": "metrics.mae",
}


def _recurrent(name: str, defaults: dict[str, str]) -> Entry:
    form = KerasCall(f"tf.keras.layers.{name.removeprefix('CuDNN')}", defaults)
    return Entry(f"keras.layers.{name}", Role.KERAS_LAYER, form, Effect.CREATES_VARIABLES)


def _with_old_defaults(name: str, role: Role, **defaults: str) -> Entry:
    return Entry(name, role, KerasCall(f"tf.{name}", keras2_defaults=defaults))


ENTRIES = [
    *(_recurrent(name, _GATES) for name in ("LSTM", "LSTMCell", "ConvLSTM2D")),
    *(_recurrent(name, _GATES | {"reset_after": "False"}) for name in ("GRU", "GRUCell")),
    _recurrent("CuDNNLSTM", _SIGMOID_GATES),
    _recurrent("CuDNNGRU", _SIGMOID_GATES | {"reset_after": "True"}),
    *(
        _with_old_defaults(f"keras.layers.{name}{rank}D", Role.KERAS_STATELESS, pool_size="2")
        for name in ("AveragePooling", "AvgPool")
        for rank in (1, 2, 3)
    ),
    _with_old_defaults("keras.regularizers.l1_l2", Role.REGULARIZER, l1="0.01", l2="0.01"),
    *(
        Entry(f"keras.{old}", form=KerasCall(f"tf.keras.{new}"))
        for old, new in _SHORT_NAMES.items()
    ),
    Entry("keras.activations.hard_sigmoid", form=Renamed(HARD_SIGMOID)),
]
PATTERNS = [
    NamePattern(r"keras\.(layers\.)?Input", Role.KERAS_INPUT),
    NamePattern(
        r"keras\.layers\.(InputLayer|Activation\w*|Flatten|Reshape|Permute|RepeatVector|Lambda"
        r"|Masking|\w*Dropout\w*|GaussianNoise|\w*Pool\w*|ZeroPadding\w+|Cropping\w+|UpSampling\w+"
        r"|Add|Subtract|Multiply|Average|Maximum|Minimum|Concatenate|Dot|Softmax|ELU|Rescaling"
        r"|(Leaky|Thresholded)?ReLU)",
        Role.KERAS_STATELESS,
    ),
    NamePattern(
        r"keras\.layers\.(\w+\.)*(Dense|EinsumDense|\w*Conv\w+|Embedding|\w*(LSTM|GRU|RNN)\w*|PReLU"
        r"|\w+Normalization|Bidirectional|TimeDistributed|LocallyConnected\w+|\w*Attention)",
        Role.KERAS_LAYER,
        Effect.CREATES_VARIABLES,
    ),
    NamePattern(r"keras\.layers\.[A-Z]\w*", Role.KERAS_LAYER),
    NamePattern(
        r"keras\.(models\.)?(Model|Sequential|load_model|clone_model|model_from_\w+)",
        Role.KERAS_MODEL,
    ),
    NamePattern(r"keras\.(layers|models|Model|Sequential)\..*", Role.KERAS_HELPER),
    NamePattern(r"keras\.applications\.(\w+\.)?[A-Z]\w*", Role.KERAS_APPLICATION),
    NamePattern(r"keras\.metrics\.[A-Z]\w*", Role.KERAS_METRIC),
    NamePattern(r"keras\.(models\.load_model|applications\..*)", effects=Effect.LOADS_WEIGHTS),
    NamePattern(r"keras\.layers\.BatchNormalization.*", effects=Effect.MOVES_AVERAGES),
    NamePattern(r"keras\.layers\..*(Dropout|Gaussian).*", effects=Effect.RANDOM),
    # A model may hold any layer.
    NamePattern(r"keras\.(models\.|Model).*", effects=Effect.RANDOM),
]
