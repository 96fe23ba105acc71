"""What each of TFLearn's functions is in TF1's own API. `{tf}` stands for TensorFlow."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    parameters: str
    """TFLearn's, in their order, as `name` or `name=default`. `name!` has no rewrite."""
    code: str
    """An expression with a field for each parameter, or the name of a helper that takes them."""


_OF_A_LAYER = (
    "activation=None bias! weights_init=None bias_init=None regularizer=None weight_decay=None "
    "trainable=True restore! reuse=False scope=None name=None"
)
_WINDOWED = f"incoming nb_filter filter_size strides=1 padding='same' {_OF_A_LAYER}"
_DRAWN = "shape! mean=0.0 stddev=0.02 dtype! seed=None"
_SCALED = "{tf}.variance_scaling_initializer(1.0, 'fan_in', 'uniform')"

ACTIVATIONS = {
    **{name: f"{{tf}}.nn.{name}" for name in ("relu", "relu6", "elu", "selu", "tanh", "sigmoid")},
    **{name: f"{{tf}}.nn.{name}" for name in ("softmax", "softplus", "softsign")},
    "linear": "{tf}.identity",
}
INITIALIZERS = {
    "zeros": "{tf}.zeros_initializer()",
    "normal": "{tf}.random_normal_initializer(0.0, 0.02)",
    "truncated_normal": "{tf}.truncated_normal_initializer(0.0, 0.02)",
    "uniform_scaling": _SCALED,
    "xavier": "{tf}.glorot_uniform_initializer()",
}
FORMS = {
    "input_data": Form(
        "shape placeholder! dtype={tf}.float32 data_preprocessing! data_augmentation! name=None",
        "{tf}.placeholder({dtype}, {shape})",
    ),
    "fully_connected": Form(f"incoming n_units {_OF_A_LAYER}", "dense_layer"),
    "conv_1d": Form(_WINDOWED, "conv1d_layer"),
    "conv_2d": Form(_WINDOWED, "conv2d_layer"),
    "batch_normalization": Form(
        "incoming beta! gamma! epsilon=None decay=None stddev! trainable=True restore! "
        "reuse=False scope=None name=None",
        "normalized",
    ),
    "max_pool_2d": Form("incoming kernel_size strides=None padding='same' name=None", "max_pooled"),
    "global_avg_pool": Form("incoming name=None", "{tf}.reduce_mean({incoming}, [1, 2])"),
    "global_max_pool": Form("incoming name=None", "{tf}.reduce_max({incoming}, [1, 2])"),
    "flatten": Form("incoming name=None", "{tf}.layers.flatten({incoming})"),
    "activation": Form("incoming activation={tf}.identity name=None", "{activation}({incoming})"),
    "merge": Form("tensors_list mode axis=1 name=None", "{tf}.concat({tensors_list}, {axis})"),
    "mean_square": Form(
        "y_pred y_true", "{tf}.reduce_mean({tf}.math.squared_difference({y_pred}, {y_true}))"
    ),
    "leaky_relu": Form("x alpha=0.1 name=None", "{tf}.nn.leaky_relu({x}, {alpha})"),
    **{name: Form("x", f"{function}({{x}})") for name, function in ACTIVATIONS.items()},
    "uniform": Form(
        "shape! minval=0.0 maxval=1.0 dtype! seed=None",
        "{tf}.random_uniform_initializer({minval}, {maxval}, {seed})",
    ),
    "normal": Form(_DRAWN, "{tf}.random_normal_initializer({mean}, {stddev}, {seed})"),
    "truncated_normal": Form(_DRAWN, "{tf}.truncated_normal_initializer({mean}, {stddev}, {seed})"),
    "xavier": Form("uniform! seed=None dtype!", "{tf}.glorot_uniform_initializer({seed})"),
}

_WEIGHTS = """\
    bias_init = bias_init or {tf}.zeros_initializer()
    with {tf}.variable_scope(scope, name, reuse=reuse):
        kernel = {tf}.get_variable("W", shape, initializer=weights_init, trainable=trainable)
        bias = {tf}.get_variable("b", shape[-1:], initializer=bias_init, trainable=trainable)"""
_DENSE = """
def {%(name)s}(
    incoming, n_units, activation=None, weights_init=None, bias_init=None, trainable=True,
    reuse=False, scope=None, name="FullyConnected",
):
    weights_init = weights_init or {tf}.truncated_normal_initializer(0.0, 0.02)
    shape = [{tf}.TensorShape(incoming.shape[1:]).num_elements(), n_units]
%(weights)s
    outputs = {tf}.matmul({tf}.reshape(incoming, [-1, kernel.shape[0]]), kernel) + bias
    return %(result)s
"""
_CONVOLUTION = """
def {conv%(rank)dd_layer}(
    incoming, nb_filter, filter_size, strides=1, padding="same", activation=None,
    weights_init=None, bias_init=None, trainable=True, reuse=False, scope=None,
    name="Conv%(rank)dD",
):
    weights_init = weights_init or %(scaled)s
    shape = [%(window)s, incoming.shape.as_list()[-1], nb_filter]
%(weights)s
    outputs = {tf}.nn.conv%(rank)dd(incoming, %(kernel)s, strides, padding.upper()) + bias
    return activation(outputs) if activation else outputs
"""
_ACTIVATED = "activation(outputs) if activation else outputs"
_WINDOW = "*([filter_size] * 2 if isinstance(filter_size, int) else filter_size)"


def _filled(source: str, **parts: object) -> str:
    return source % {"weights": _WEIGHTS, "scaled": _SCALED, **parts}


HELPERS = {
    "dense_layer": _filled(_DENSE, name="dense_layer", result=_ACTIVATED),
    "dense_layer_and_weights": _filled(
        _DENSE, name="dense_layer_and_weights", result=f"({_ACTIVATED}), kernel, bias"
    ),
    "conv1d_layer": _filled(_CONVOLUTION, rank=1, window="filter_size, 1", kernel="kernel[:, 0]"),
    "conv2d_layer": _filled(_CONVOLUTION, rank=2, window=_WINDOW, kernel="kernel"),
    "max_pooled": """
def {max_pooled}(incoming, kernel_size, strides=None, padding="same", name=None):
    return {tf}.nn.max_pool2d(incoming, kernel_size, strides or kernel_size, padding.upper())
""",
    "normalized": '''
def {normalized}(
    incoming, epsilon=1e-5, trainable=True, reuse=False, scope=None, name="BatchNormalization"
):
    """Batch normalization by its stored averages: nothing ever turned training mode on."""
    shape = incoming.shape.as_list()[-1:]
    zeros, ones = {tf}.zeros_initializer(), {tf}.ones_initializer()
    near_one = {tf}.random_normal_initializer(1.0, 0.002)
    with {tf}.variable_scope(scope, name, reuse=reuse):
        beta = {tf}.get_variable("beta", shape, initializer=zeros, trainable=trainable)
        gamma = {tf}.get_variable("gamma", shape, initializer=near_one, trainable=trainable)
        mean = {tf}.get_variable("moving_mean", shape, initializer=zeros, trainable=False)
        variance = {tf}.get_variable("moving_variance", shape, initializer=ones, trainable=False)
    return {tf}.nn.batch_normalization(incoming, mean, variance, beta, gamma, epsilon)
''',
}
"""The TF1 source that is put into a file which calls them. It keeps TFLearn's variable names."""
