"""Functions that TF2 kept, and that give something else for some inputs.

Running them on both versions showed these: see `tests/api_table/`.
"""

_IGNORED = "TF 1.15 ignored it"
_OF_A_GRAPH = "it belongs to a graph"
_DIAGONALS = dict.fromkeys(("k", "num_rows", "num_cols", "padding_value"), _IGNORED)

BY_ARGUMENT = {
    "linalg.diag": _DIAGONALS,
    "linalg.diag_part": _DIAGONALS,
    "linalg.inv": {"adjoint": "TF 1.15 gave it another gradient"},
    "linalg.tridiagonal_solve": {"transpose_rhs": "TF 1.15 gave it another gradient"},
    "image.non_max_suppression_with_scores": {"soft_nms_sigma": "TF2 keeps other boxes"},
    "image.non_max_suppression_overlaps": {"overlap_threshold": "TF2 keeps other boxes"},
    "Variable": dict.fromkeys(("variable_def", "import_scope"), _OF_A_GRAPH),
}
"""By TF2's name: the arguments that, at another value than their default, mean something else."""

_FLOAT64 = "a float64 array now gives float64, and gave float32"
_BY_INPUT = {
    "signal.dct signal.idct signal.mfccs_from_log_mel_spectrograms": _FLOAT64,
    "nn.ctc_greedy_decoder nn.ctc_beam_search_decoder": _FLOAT64,
    "nn.convolution nn.atrous_conv2d": "called eagerly, it does not cast a float64 array",
    "image.non_max_suppression_padded": "it no longer casts a float64 array",
    "linalg.tridiagonal_solve": "it no longer takes a NumPy array",
    "unravel_index": "an int64 array now gives int64",
    "realdiv math.reduce_variance linalg.LinearOperatorToeplitz": "it differs for integers",
    "image.per_image_standardization": "it now gives float32, and kept its input's dtype",
    "math.xlogy": "its gradient for `x` is no longer zero where `x` is",
    "math.bincount": "it no longer has a gradient for `weights`",
    "keras.backend.switch": "a vector condition now chooses columns, and chose rows",
    "keras.metrics.binary_accuracy": "it no longer averages over the last axis",
    "keras.activations.softmax(axis)": "TF 1.15 ignored `axis` for a matrix",
    "keras.losses.sparse_categorical_crossentropy(axis)": "it now takes only the last axis",
    "keras.layers.SimpleRNN(activity_regularizer)": "that penalty is no longer among its losses",
    "quantization.quantize(mode)": "`MIN_FIRST` now rounds otherwise",
    "image.sample_distorted_bounding_box(seed)": "a seed now gives other boxes",
    "linalg.logm": "it may choose another logarithm",
    "debugging.assert_scalar": "it no longer returns the tensor",
    "nn.embedding_lookup_sparse nn.safe_embedding_lookup_sparse": (
        "float16 is no longer widened, and an empty row has a gradient of zero and not NaN"
    ),
}
BY_INPUT = {name: why for names, why in _BY_INPUT.items() for name in names.split()}
"""By TF2's name: what changed for inputs that the source does not show.

`name(argument)` is for the calls that give this argument.
"""
