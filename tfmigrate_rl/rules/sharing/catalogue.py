"""TF1's layers, their parameters in order, and what each becomes."""

import enum
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace


class Style(enum.Enum):
    FUNCTION = "tf.layers function"
    CLASS = "tf.layers class"
    SLIM = "contrib.layers or slim function"
    CELL = "RNN cell"
    KERAS = "Keras layer"


@dataclass(frozen=True)
class Layer:
    style: Style
    target: str
    """A class in `tf.keras.layers`, or in the support module."""
    default_name: str
    parameters: tuple[str, ...]
    weights: tuple[str, ...] = ()
    same_order: int = 1
    """How many leading arguments, after the inputs, the target takes in the same places."""
    renames: Mapping[str, str] = field(default_factory=dict)
    adapter: str = ""
    """For slim: the support function with the same signature."""

    @property
    def in_support(self) -> bool:
        own = ("BatchNormalization", "LayerNorm")
        return self.style is Style.CELL or (self.style is not Style.KERAS and self.target in own)


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _weight_options(*weights: str) -> str:
    per_weight = [[f"{w}_{role}" for w in weights] for role in ("initializer", "regularizer")]
    constraints = [f"{weight}_constraint" for weight in weights]
    return " ".join([*per_weight[0], *per_weight[1], "activity_regularizer", *constraints])


_KERNEL = ("kernel", "bias")
_WINDOW = "filters kernel_size strides padding data_format"
_TAIL = f"activation use_bias {_weight_options(*_KERNEL)} trainable name"
_SEPARABLE = (
    f"{_WINDOW} dilation_rate depth_multiplier activation use_bias "
    f"{_weight_options('depthwise', 'pointwise', 'bias')} trainable name"
)
_NORM = (
    "axis momentum epsilon center scale beta_initializer gamma_initializer "
    "moving_mean_initializer moving_variance_initializer beta_regularizer gamma_regularizer "
    "beta_constraint gamma_constraint"
)
_RENORM = "renorm renorm_clipping renorm_momentum fused"
_NORM_WEIGHTS = ("gamma", "beta", "moving_mean", "moving_variance")
_POOL = "pool_size strides padding data_format name"

# Function name, class name, the class's parameters, its weights, leading arguments in order.
_CORE: list[tuple[str, str, str, tuple[str, ...], int]] = [
    ("dense", "Dense", f"units {_TAIL}", _KERNEL, 3),
    *[(f"conv{n}d", f"Conv{n}D", f"{_WINDOW} dilation_rate {_TAIL}", _KERNEL, 6) for n in "123"],
    *[
        (f"conv{n}d_transpose", f"Conv{n}DTranspose", f"{_WINDOW} {_TAIL}", _KERNEL, 4)
        for n in "23"
    ],
    *[
        (f"separable_conv{n}d", f"SeparableConv{n}D", _SEPARABLE, weights, 6)
        for weights in [("depthwise_kernel", "pointwise_kernel", "bias")]
        for n in "12"
    ],
    *[(f"max_pooling{n}d", f"MaxPooling{n}D", _POOL, (), 4) for n in "123"],
    *[(f"average_pooling{n}d", f"AveragePooling{n}D", _POOL, (), 4) for n in "123"],
]


def _tf_layers() -> dict[str, Layer]:
    found = {}
    for function, cls, parameters, weights, same in _CORE:
        layer = Layer(Style.CLASS, cls, function, _words(parameters), weights, same)
        arguments = ("inputs", *layer.parameters, "reuse")
        found[cls] = layer
        found[function] = replace(layer, style=Style.FUNCTION, parameters=arguments)
    norm = ("BatchNormalization", "batch_normalization")
    rare = "virtual_batch_size adjustment"
    found["BatchNormalization"] = Layer(
        Style.CLASS, *norm, _words(f"{_NORM} {_RENORM} trainable {rare} name"), _NORM_WEIGHTS, 5
    )
    as_function = _words(f"inputs {_NORM} training trainable name reuse {_RENORM} {rare}")
    found["batch_normalization"] = Layer(Style.FUNCTION, *norm, as_function, _NORM_WEIGHTS, 5)
    dropout = _words("inputs rate noise_shape seed training name")
    found["dropout"] = Layer(Style.FUNCTION, "Dropout", "dropout", dropout)
    found["Dropout"] = Layer(
        Style.CLASS, "Dropout", "", _words("rate noise_shape seed name"), (), 3
    )
    found["flatten"] = Layer(
        Style.FUNCTION, "Flatten", "", _words("inputs name data_format"), (), 0
    )
    found["Flatten"] = Layer(Style.CLASS, "Flatten", "flatten", ("data_format",))
    return found


_SLIM_TAIL = (
    "activation_fn normalizer_fn normalizer_params weights_initializer weights_regularizer "
    "biases_initializer biases_regularizer reuse variables_collections outputs_collections "
    "trainable scope"
)
_SLIM_RENAMES = {
    "activation_fn": "activation",
    "weights_initializer": "kernel_initializer",
    "weights_regularizer": "kernel_regularizer",
    "biases_initializer": "bias_initializer",
    "biases_regularizer": "bias_regularizer",
    "stride": "strides",
    "rate": "dilation_rate",
    "num_outputs": "filters",
    "decay": "momentum",
    "is_training": "training",
}


def _slim(
    target: str, name: str, adapter: str, parameters: str, *weights: str, **renames: str
) -> Layer:
    arguments = _words(f"inputs {parameters}")
    same = {"Dense": 1, "Flatten": 0}.get(target, 0 if "Norm" in target else 2)
    return Layer(
        Style.SLIM, target, name, arguments, weights, same, _SLIM_RENAMES | renames, adapter
    )


def _slim_layers() -> dict[str, Layer]:
    window, weights = "num_outputs kernel_size stride padding data_format", ("weights", "biases")
    pool = "kernel_size stride padding data_format outputs_collections scope"
    found = {
        "fully_connected": _slim(
            "Dense", "fully_connected", "fully_connected", f"num_outputs {_SLIM_TAIL}", *weights,
            num_outputs="units",
        ),
        "batch_norm": _slim(
            "BatchNormalization", "BatchNorm", "batch_norm",
            "decay center scale epsilon activation_fn param_initializers param_regularizers "
            "updates_collections is_training reuse variables_collections outputs_collections "
            "trainable batch_weights fused data_format zero_debias_moving_mean scope",
            *_NORM_WEIGHTS,
        ),
        "layer_norm": _slim(
            "LayerNorm", "LayerNorm", "layer_norm",
            "center scale activation_fn reuse variables_collections outputs_collections "
            "trainable begin_norm_axis begin_params_axis scope",
            "beta", "gamma",
        ),
        "max_pool2d": _slim("MaxPooling2D", "", "max_pool2d", pool, kernel_size="pool_size"),
        "avg_pool2d": _slim("AveragePooling2D", "", "avg_pool2d", pool, kernel_size="pool_size"),
        "dropout": _slim(
            "Dropout", "", "dropout",
            "keep_prob noise_shape is_training outputs_collections scope seed",
        ),
        "flatten": _slim("Flatten", "", "flatten", "outputs_collections scope"),
    }  # fmt: skip
    for n in "123":
        conv = _slim(f"Conv{n}D", "Conv", "convolution", f"{window} rate {_SLIM_TAIL}", *weights)
        found[f"conv{n}d"] = found[f"convolution{n}d"] = conv
    found["convolution"] = replace(found["conv2d"], target="")  # its rank is the input's
    found["conv2d_transpose"] = found["convolution2d_transpose"] = _slim(
        "Conv2DTranspose",
        "Conv2d_transpose",
        "conv2d_transpose",
        f"{window} {_SLIM_TAIL}",
        *weights,
    )
    return found


def _cell(target: str, name: str, parameters: str, *weights: str) -> Layer:
    arguments = _words(f"num_units {parameters} name dtype")
    renames = {"initializer": "kernel_initializer"}
    return Layer(Style.CELL, target, name, arguments, weights or _KERNEL, 1, renames)


_CELLS = {
    "BasicRNNCell": _cell("BasicRNNCell", "basic_rnn_cell", "activation reuse"),
    "BasicLSTMCell": _cell(
        "LSTMCell", "basic_lstm_cell", "forget_bias state_is_tuple activation reuse"
    ),
    "LSTMCell": _cell(
        "LSTMCell", "lstm_cell",
        "use_peepholes cell_clip initializer num_proj proj_clip num_unit_shards num_proj_shards "
        "forget_bias state_is_tuple activation reuse",
    ),
    "GRUCell": _cell(
        "GRUCell", "gru_cell", "activation reuse kernel_initializer bias_initializer",
        "gates/kernel", "gates/bias", "candidate/kernel", "candidate/bias",
    ),
}  # fmt: skip

SLIM_PREFIXES = ("contrib.layers.", "contrib.slim.", "contrib.slim.layers.", "contrib.framework.")
CELL_PREFIXES = ("nn.rnn_cell.", "contrib.rnn.")
LAYERS: dict[str, Layer] = {
    **{f"layers.{name}": layer for name, layer in _tf_layers().items()},
    **{prefix + name: layer for prefix in SLIM_PREFIXES for name, layer in _slim_layers().items()},
    **{prefix + name: cell for prefix in CELL_PREFIXES for name, cell in _CELLS.items()},
}

# TF1's name, then the support definition, its parameters, and the ones that it takes.
CELL_HELPERS: dict[str, tuple[str, tuple[str, ...], int]] = {
    "LSTMStateTuple": ("LSTMStateTuple", ("c", "h"), 2),
    "MultiRNNCell": ("MultiRNNCell", ("cells", "state_is_tuple"), 1),
    "ResidualWrapper": ("ResidualWrapper", ("cell", "residual_fn"), 1),
    "DropoutWrapper": (
        "DropoutWrapper",
        _words("cell input_keep_prob output_keep_prob state_keep_prob variational_recurrent"),
        3,
    ),
}
_LOOP = "dtype parallel_iterations swap_memory time_major scope"
RNN_LOOPS = {
    "dynamic_rnn": ("dynamic_rnn", _words(f"cell inputs sequence_length initial_state {_LOOP}")),
    "static_rnn": ("static_rnn", _words("cell inputs initial_state dtype sequence_length scope")),
    "bidirectional_dynamic_rnn": (
        "bidirectional_rnn",
        _words(f"cell_fw cell_bw inputs sequence_length initial_state_fw initial_state_bw {_LOOP}"),
    ),
}

SCOPE_PARAMETERS = _words(
    "name_or_scope default_name values initializer regularizer caching_device partitioner "
    "custom_getter reuse dtype use_resource constraint auxiliary_name_scope"
)
VARIABLE_PARAMETERS = _words(
    "name shape dtype initializer regularizer trainable collections caching_device partitioner "
    "validate_shape use_resource custom_getter constraint synchronization aggregation"
)
TF_VARIABLE_PARAMETERS = _words("initial_value trainable collections validate_shape")
TEMPLATE_PARAMETERS = _words("name_ func_ create_scope_now_ unique_name_ custom_getter_")

# Arguments that only tuned how the graph ran.
WITHOUT_EFFECT = frozenset(
    _words(
        "values caching_device use_resource auxiliary_name_scope validate_shape synchronization "
        "aggregation parallel_iterations swap_memory renorm_momentum renorm_decay"
    )
)
# Arguments that must be absent, None or False.
NOT_SUPPORTED = frozenset(
    _words(
        "renorm renorm_clipping virtual_batch_size adjustment variables_collections collections "
        "outputs_collections param_initializers param_regularizers batch_weights constraint "
        "zero_debias_moving_mean use_peepholes num_proj proj_clip num_unit_shards num_proj_shards "
        "state_keep_prob variational_recurrent residual_fn create_scope_now_ unique_name_ "
        "_scope _reuse kernel_constraint bias_constraint depthwise_constraint "
        "pointwise_constraint beta_constraint gamma_constraint"
    )
)
# Arguments that fix the shape of the weights: TF1 raised if two uses of a name disagreed on them.
SHAPE_ARGUMENTS = frozenset(_words("units filters num_units input_dim output_dim"))

_KERAS_WITH_WEIGHTS = re.compile(
    r"keras\.layers\.(\w+\.)*(Dense|EinsumDense|\w*Conv\w+|Embedding|\w*LSTM\w*|\w*GRU\w*|\w*RNN\w*"
    r"|\w+Normalization|PReLU|Bidirectional|TimeDistributed|LocallyConnected\w+|\w*Attention)"
)
_KERAS_PARAMETERS = {
    "Dense": "units activation use_bias",
    "Embedding": "input_dim output_dim",
    "Conv": "filters kernel_size strides padding",
    "LSTM": "units activation",
    "GRU": "units activation",
    "SimpleRNN": "units activation",
}
_OTHER_CREATORS = re.compile(
    r"(layers|nn\.rnn_cell|contrib\.(rnn|cudnn_rnn|seq2seq|legacy_seq2seq|slim\.nets))\.\w[\w.]*"
    r"|contrib\.(layers|slim|framework)\.(\w*conv\w*|\w+_norm|bias_add|embed_sequence|linear|relu6?"
    r"|elu|gdn|spatial_softmax|(model_|local_)?variable|legacy_\w+|\w+_pool3d)"
    r"|get_local_variable|variable_op_scope|nn\.(raw_rnn|static_\w+_rnn)"
    r"|feature_column\.(input_layer|linear_model)"
)


def keras_layer(name: str, parameters: tuple[str, ...] | None = None) -> Layer:
    default = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    if parameters is None:
        known = (text for start, text in _KERAS_PARAMETERS.items() if name.startswith(start))
        parameters = _words(next(known, "")) if "LSTM" not in name[1:] else ()
    unnamed = tuple(f"#{index}" for index in range(len(parameters), 20))
    return Layer(Style.KERAS, name, default, parameters + unnamed, _KERNEL, 20)


def has_keras_weights(api: str) -> bool:
    return bool(_KERAS_WITH_WEIGHTS.fullmatch(api))


def is_other_creator(api: str) -> bool:
    """Whether this TF1 name makes variables by scope, although there is no rewrite for it."""
    return bool(_OTHER_CREATORS.fullmatch(api))


def without_prefix(api: str, prefixes: tuple[str, ...]) -> str | None:
    head, _, name = api.rpartition(".")
    return name if f"{head}." in prefixes else None
