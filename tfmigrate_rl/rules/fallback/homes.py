"""Where TF 2.22 keeps each TF1 name, with TF1's meaning."""

import ast
import enum
import re
from dataclasses import dataclass

from tfmigrate_rl.analysis.tf_api import signatures, tables
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.analysis.tf_api.topics.added_module import SLIM_STAND_INS, STAND_INS


class Place(enum.Enum):
    COMPAT = enum.auto()
    SUPPORT = enum.auto()
    PRIVATE = enum.auto()
    """A module below `tensorflow.python`."""
    TF_KERAS = enum.auto()
    """`compat.v1` again, which serves these only from tf-keras."""
    TF_SLIM = enum.auto()


@dataclass(frozen=True)
class Home:
    place: Place
    name: str


_SLIM_PACKAGES = ("contrib.layers.", "contrib.slim.", "contrib.framework.")
SPLIT_NAMESPACES = words("layers rnn_cell contrib slim framework rnn contrib.distributions")
"""Their members now live apart."""
_SYNONYMS = {"convolution2d": "conv2d", "xavier_initializer_conv2d": "xavier_initializer"}
_CELLS = words(
    "BasicLSTMCell BasicRNNCell DeviceWrapper DropoutWrapper GRUCell LSTMCell LSTMStateTuple "
    "MultiRNNCell RNNCell ResidualWrapper"
)
_DISTRIBUTIONS = words(
    "Bernoulli Beta Categorical Dirichlet DirichletMultinomial Distribution Exponential Gamma "
    "Laplace Multinomial Normal RegisterKL StudentT Uniform kl_divergence"
)
_STEPS = words("get_global_step get_or_create_global_step create_global_step assert_global_step")
_DATASETS = words("Dataset Iterator TFRecordDataset TextLineDataset FixedLengthRecordDataset")
_LEFT_CONTRIB = {
    **{f"contrib.rnn.{name}": f"nn.rnn_cell.{name}" for name in _CELLS},
    **{
        f"contrib.rnn.{name}": f"nn.{name}"
        for name in words("static_rnn static_bidirectional_rnn static_state_saving_rnn")
    },
    **{f"contrib.distributions.{name}": f"distributions.{name}" for name in _DISTRIBUTIONS},
    **{f"{package}{name}": f"train.{name}" for package in _SLIM_PACKAGES for name in _STEPS},
    **{f"contrib.data.{name}": f"data.{name}" for name in _DATASETS},
    **{
        f"contrib.framework.{name}": f"train.{name}"
        for name in words("list_variables load_variable load_checkpoint init_from_checkpoint")
    },
    "contrib.framework.nest": "nest",
    "contrib.distribute.MirroredStrategy": "distribute.MirroredStrategy",
}
_UPDATE_RULES = words("adadelta adagrad adam centered_rms_prop gradient_descent momentum rms_prop")
_TRAINING_OPS = "tensorflow.python.ops.gen_training_ops"
_PRIVATE = {
    **{
        f"python.training.training_ops.apply_{rule}": f"{_TRAINING_OPS}.apply_{rule}"
        for rule in _UPDATE_RULES
    },
    "contrib.staging.StagingArea": "tensorflow.python.ops.data_flow_ops.StagingArea",
    **dict.fromkeys(
        ("python.pywrap_tensorflow.EventsWriter", "pywrap_tensorflow.EventsWriter"),
        "tensorflow.python.client._pywrap_events_writer.EventsWriter",
    ),
}
_IN_TF_KERAS = words(
    "keras layers.BatchNormalization layers.InputSpec layers.experimental "
    "layers.batch_normalization"
)
_IN_TF_SLIM = SLIM_STAND_INS + words(
    "add_arg_scope add_model_variable arg_scope assign_from_checkpoint assign_from_checkpoint_fn "
    "assign_from_values avg_pool3d batch_norm bias_add conv1d conv2d_transpose conv3d "
    "conv3d_transpose convolution convolution2d_transpose get_local_variables get_model_variables "
    "get_trainable_variables get_unique_variable get_variables get_variables_by_name "
    "get_variables_by_suffix get_variables_to_restore group_norm instance_norm l1_l2_regularizer "
    "learning linear losses max_pool3d maxout model_variable one_hot_encoding optimize_loss relu "
    "repeat separable_conv2d separable_convolution2d softmax spatial_softmax stack sum_regularizer "
    "summarize_tensor summarize_tensors unit_norm variable"
)
# What `compat.v1` has lost since 1.15, besides the layers and cells.
_GONE = words(
    "contrib estimator examples python core pywrap_tensorflow config.experimental_list_devices "
    "data.experimental.CheckpointInputPipelineHook data.experimental.MapVectorizationOptions "
    "data.experimental.StatsAggregator data.experimental.StatsOptions "
    "data.experimental.bytes_produced_stats data.experimental.latency_stats "
    "lite.experimental.get_potentially_supported_ops lite.experimental.nn "
    "tpu.experimental.AdagradParameters tpu.experimental.AdamParameters "
    "tpu.experimental.StochasticGradientDescentParameters"
)
_STAND_IN_FOR = {name: stand_in for stand_in, name in STAND_INS.items()}


def is_below(name: str, namespaces: tuple[str, ...]) -> bool:
    return any(prefix in namespaces for prefix in tables.prefixes(name))


def predates_tf1(dotted: str, call: ast.Call | None) -> bool:
    """Whether it calls a function that neither TF 1.15 nor TF2 has, and so `compat.v1` lacks."""
    found = re.fullmatch(r"tensorflow\.(((nn|train)\.)?\w+)", dotted)
    is_unknown = found is not None and found[1] not in tables.parameters("tf1")
    return call is not None and is_unknown and not tables.tf2_has(dotted)


def home(name: str, call: ast.Call | None, *, has_arg_scopes: bool) -> Home | None:
    """None if TF2 has it nowhere. Only tf-slim's own layers heed an `arg_scope`."""
    for prefix in tables.prefixes(name):
        if prefix in _LEFT_CONTRIB:
            name = _LEFT_CONTRIB[prefix] + name[len(prefix) :]
            break
    if name in _PRIVATE:
        return Home(Place.PRIVATE, _PRIVATE[name])
    if name.startswith(_SLIM_PACKAGES):
        return _slim_home(name.split(".", 2)[2], call, has_arg_scopes)
    if name.startswith("contrib.metrics.streaming_"):
        return Home(Place.TF_SLIM, name.removeprefix("contrib."))
    if name.startswith("contrib.data."):
        moved = name.replace("contrib.data.", "data.experimental.")
        return Home(Place.COMPAT, moved) if tables.tf2_has(f"tensorflow.{moved}") else None
    if name in _STAND_IN_FOR and _accepts(_STAND_IN_FOR[name], call):
        return Home(Place.SUPPORT, _STAND_IN_FOR[name])
    if is_below(name, _IN_TF_KERAS):
        return Home(Place.TF_KERAS, name)
    for prefix in tables.prefixes(name)[:-1]:
        if prefix in _STAND_IN_FOR:
            return Home(Place.SUPPORT, _STAND_IN_FOR[prefix] + name[len(prefix) :])
    return None if is_below(name, _GONE) else Home(Place.COMPAT, name)


def _slim_home(member: str, call: ast.Call | None, has_arg_scopes: bool) -> Home | None:
    member = _SYNONYMS.get(member, member)
    if member.partition(".")[0] not in _IN_TF_SLIM:
        return None
    if f"v1_{member}" in STAND_INS and not has_arg_scopes and _accepts(f"v1_{member}", call):
        return Home(Place.SUPPORT, f"v1_{member}")
    return Home(Place.TF_SLIM, member)


def _accepts(stand_in: str, call: ast.Call | None) -> bool:
    """A stand-in leaves out the options that are rarely used."""
    parameters = signatures.of_target(f"support.{stand_in}")
    if call is None or parameters is None:
        return True
    keywords = {keyword.arg for keyword in call.keywords if keyword.arg}
    return len(call.args) <= len(parameters.positional) and keywords <= parameters.defaults.keys()
