"""TF1's layers and RNN cells, and the classes that take their place."""

from tfmigrate_rl.analysis.tf_api.entries import Effect, Entry, NamePattern, Result, Role, declare
from tfmigrate_rl.analysis.tf_api.forms import Layer, Scoped, Style
from tfmigrate_rl.analysis.tf_api.tables import words

SLIM = ("contrib.layers.", "contrib.slim.", "contrib.slim.layers.")
_CELLS = ("nn.rnn_cell.", "contrib.rnn.")
_CREATES = Effect.CREATES_VARIABLES | Effect.BY_SCOPE

_KERNEL = ("kernel", "bias")
_SEPARABLE = ("depthwise_kernel", "pointwise_kernel", "bias")
_NORM = ("gamma", "beta", "moving_mean", "moving_variance")
_SLIM_KERNEL = ("weights", "biases")
_GRU = ("gates/kernel", "gates/bias", "candidate/kernel", "candidate/bias")
_NORMED_GATES = tuple(
    f"{gate}/{weight}"
    for gate in words("input transform forget output state")
    for weight in ("gamma", "beta")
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


def _layer(names: str, layer: Layer, below: tuple[str, ...]) -> list[Entry]:
    role = Role.LAYER_CLASS if layer.style in (Style.CLASS, Style.CELL) else Role.LAYER_FUNCTION
    effects = _CREATES if layer.weights else Effect.NONE
    drops_out = layer.class_name in ("Dropout", "StandardizedLSTMCell")
    effects |= Effect.RANDOM if drops_out else Effect.NONE
    return declare(names, role, layer, effects, below=below)


def _core(function: str, cls: str, weights: tuple[str, ...], same_order: int) -> list[Entry]:
    """A function of `tf.layers`, and its class, whose name is that of Keras's."""
    return [
        *_layer(function, Layer(Style.FUNCTION, cls, function, weights, same_order), ("layers.",)),
        *_layer(cls, Layer(Style.CLASS, cls, function, weights, same_order), ("layers.",)),
    ]


def _slim(
    names: str,
    cls: str,
    default_name: str,
    adapter: str,
    weights: tuple[str, ...] = (),
    same_order: int = 2,
    **renames: str,
) -> list[Entry]:
    layer = Layer(
        Style.SLIM, cls, default_name, weights, same_order, _SLIM_RENAMES | renames, adapter
    )
    return _layer(names, layer, SLIM)


def _cell(
    name: str,
    cls: str,
    default_name: str,
    weights: tuple[str, ...] = _KERNEL,
    below: tuple[str, ...] = _CELLS,
) -> list[Entry]:
    renames = {"initializer": "kernel_initializer"}
    return _layer(name, Layer(Style.CELL, cls, default_name, weights, 1, renames), below)


def _of_rank(n: int) -> list[Entry]:
    return [
        *_core(f"conv{n}d", f"Conv{n}D", _KERNEL, 6),
        *(_core(f"conv{n}d_transpose", f"Conv{n}DTranspose", _KERNEL, 4) if n > 1 else ()),
        *(_core(f"separable_conv{n}d", f"SeparableConv{n}D", _SEPARABLE, 6) if n < 3 else ()),
        *_core(f"max_pooling{n}d", f"MaxPooling{n}D", (), 4),
        *_core(f"average_pooling{n}d", f"AveragePooling{n}D", (), 4),
        *_slim(f"conv{n}d convolution{n}d", f"Conv{n}D", "Conv", "convolution", _SLIM_KERNEL),
    ]


def _loop(name: str, target: str, below: tuple[str, ...] = ("nn.",)) -> list[Entry]:
    form = Scoped(f"support.{target}")
    return declare(name, Role.RNN_LOOP, form, _CREATES, Result.OUTPUTS_AND_STATE, below=below)


ENTRIES = [
    *_core("dense", "Dense", _KERNEL, 3),
    *(each for rank in (1, 2, 3) for each in _of_rank(rank)),
    *_core("batch_normalization", "BatchNormalization", _NORM, 5),
    *_layer("dropout", Layer(Style.FUNCTION, "Dropout", "dropout"), ("layers.",)),
    *_layer("Dropout", Layer(Style.CLASS, "Dropout", "", same_order=3), ("layers.",)),
    *_layer("flatten", Layer(Style.FUNCTION, "Flatten", "", same_order=0), ("layers.",)),
    *_layer("Flatten", Layer(Style.CLASS, "Flatten", "flatten"), ("layers.",)),
    *_slim(
        "fully_connected",
        "Dense",
        "fully_connected",
        "fully_connected",
        _SLIM_KERNEL,
        1,
        num_outputs="units",
    ),
    *_slim("convolution", "", "Conv", "convolution", _SLIM_KERNEL),
    *_slim(
        "conv2d_transpose convolution2d_transpose",
        "Conv2DTranspose",
        "Conv2d_transpose",
        "conv2d_transpose",
        _SLIM_KERNEL,
    ),
    *_slim("batch_norm", "BatchNormalization", "BatchNorm", "batch_norm", _NORM, 0),
    *_slim("layer_norm", "LayerNorm", "LayerNorm", "layer_norm", ("beta", "gamma"), 0),
    *_slim("bias_add", "", "BiasAdd", "bias_add", ("biases",), 0),
    *_slim("max_pool2d", "MaxPooling2D", "", "max_pool2d", kernel_size="pool_size"),
    *_slim("avg_pool2d", "AveragePooling2D", "", "avg_pool2d", kernel_size="pool_size"),
    *_slim("dropout", "Dropout", "", "dropout"),
    *_slim("flatten", "Flatten", "", "flatten", same_order=0),
    *declare("repeat", Role.REPEAT, Scoped("support.repeat_layer"), _CREATES, below=SLIM),
    *declare("stack", Role.REPEAT, Scoped("support.stack_layer"), _CREATES, below=SLIM),
    *_cell("BasicRNNCell", "BasicRNNCell", "basic_rnn_cell"),
    *_cell("BasicLSTMCell", "LSTMCell", "basic_lstm_cell"),
    *_cell("LSTMCell", "LSTMCell", "lstm_cell"),
    *_cell("GRUCell", "GRUCell", "gru_cell", _GRU),
    *_cell("NASCell", "NASCell", "nas_cell", ("recurrent_kernel", "kernel"), _CELLS[1:]),
    *_cell(
        "LayerNormBasicLSTMCell",
        "StandardizedLSTMCell",
        "layer_norm_basic_lstm_cell",
        ("kernel", *_NORMED_GATES),
        _CELLS[1:],
    ),
    *declare("RNNCell", Role.CELL_BASE, Scoped("support.RNNCell"), below=_CELLS),
    *declare("LSTMStateTuple", Role.CELL_STATE, Scoped("support.LSTMStateTuple"), below=_CELLS),
    *declare("MultiRNNCell", Role.CELL_WRAPPER, Scoped("support.MultiRNNCell"), below=_CELLS),
    *declare("ResidualWrapper", Role.CELL_WRAPPER, Scoped("support.ResidualWrapper"), below=_CELLS),
    *declare(
        "DropoutWrapper",
        Role.CELL_WRAPPER,
        Scoped("support.DropoutWrapper"),
        Effect.RANDOM,
        below=_CELLS,
    ),
    *_loop("dynamic_rnn", "dynamic_rnn"),
    *_loop("static_rnn", "static_rnn", ("nn.", "contrib.rnn.")),
    *_loop("bidirectional_dynamic_rnn", "bidirectional_rnn"),
    *_loop("rnn_decoder", "rnn_decoder", ("contrib.legacy_seq2seq.",)),
    *declare(
        "static_bidirectional_rnn",
        Role.RNN_LOOP,
        Scoped("support.static_bidirectional_rnn"),
        _CREATES,
        Result.LIST,
        below=("nn.", "contrib.rnn."),
    ),
]
PATTERNS = [
    NamePattern(r"(layers|nn\.rnn_cell|contrib\.rnn)\.[A-Z]\w*", Role.LAYER_CLASS),
    NamePattern(r"(layers|contrib\.(layers|slim))\.(\w*conv\w*|\w+_norm)", Role.LAYER_FUNCTION),
    NamePattern(
        r"(layers|nn\.rnn_cell|contrib\.(rnn|cudnn_rnn|seq2seq|legacy_seq2seq|slim\.nets))\.\w.*"
        r"|contrib\.(layers|slim|framework)\.(\w*conv\w*|\w+_norm|bias_add|embed_sequence|linear"
        r"|relu6?|elu|gdn|spatial_softmax|(model_|local_)?variable|legacy_\w+|\w+_pool3d)"
        r"|get_local_variable|variable_op_scope|nn\.(raw_rnn|static_\w+_rnn)"
        r"|feature_column\.(input_layer|linear_model)",
        effects=_CREATES,
    ),
]

# TF 1.15's own signatures for these say only `*args, **kwargs`.
WRAPPER_PARAMETERS = {
    "MultiRNNCell": ("cells", "state_is_tuple"),
    "ResidualWrapper": ("cell", "residual_fn"),
    "DropoutWrapper": (
        *("cell", "input_keep_prob", "output_keep_prob", "state_keep_prob"),
        *("variational_recurrent", "input_size", "dtype", "seed", "dropout_state_filter_visitor"),
    ),
}
# With one of these, `LSTMCell` takes another class. No other cell has a rewrite for them.
OF_PROJECTED_CELLS = frozenset(words("use_peepholes num_proj proj_clip use_bias"))
# Arguments that only tuned how the graph ran.
WITHOUT_EFFECT = frozenset(
    words(
        "values caching_device use_resource auxiliary_name_scope validate_shape synchronization "
        "aggregation parallel_iterations swap_memory renorm_momentum renorm_decay input_size"
    )
)
# Arguments that must be absent, None or False.
NOT_SUPPORTED = frozenset(
    words(
        "renorm renorm_clipping virtual_batch_size adjustment variables_collections collections "
        "outputs_collections param_initializers param_regularizers batch_weights constraint "
        "zero_debias_moving_mean num_unit_shards num_proj_shards "
        "state_keep_prob variational_recurrent residual_fn create_scope_now_ unique_name_ "
        "_scope _reuse kernel_constraint bias_constraint depthwise_constraint "
        "pointwise_constraint beta_constraint gamma_constraint activity_regularizer "
        "dropout_state_filter_visitor"
    )
)
# Arguments that fix the shape of the weights: TF1 raised if two uses of a name disagreed on them.
SHAPE_ARGUMENTS = frozenset(words("units filters num_units input_dim output_dim"))
