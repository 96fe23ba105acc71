"""What the names of TensorFlow and of the support module mean to a graph."""

from tfmigrate_rl.rules.sessions.flow.values import Kind
from tfmigrate_rl.rules.spellings.site import words

SESSIONS = ("Session", "InteractiveSession")
PLACEHOLDERS = {
    "placeholder": ("dtype", "shape", "name"),
    "placeholder_with_default": ("input", "shape", "name"),
}
BORROWED_SESSIONS = ("get_default_session", "keras.backend.get_session")
GRAPHS = ("Graph", "get_default_graph", "reset_default_graph")
CONFIGS = ("ConfigProto", "GPUOptions", "keras.backend.set_session")
ALL_VARIABLES = ("global_variables_initializer", "initialize_all_variables")
SOME_VARIABLES = ("variables_initializer", "initialize_variables", "initializers.variables")
NO_VARIABLES = (
    *("local_variables_initializer", "tables_initializer", "initialize_local_variables"),
    "assert_variables_initialized",
)

OPTIMIZERS = {
    "GradientDescent": ("learning_rate", "use_locking", "name"),
    "Momentum": ("learning_rate", "momentum", "use_locking", "name", "use_nesterov"),
    "Adam": ("learning_rate", "beta1", "beta2", "epsilon", "use_locking", "name"),
    "RMSProp": ("learning_rate", "decay", "momentum", "epsilon", "use_locking", "centered", "name"),
    "Adagrad": ("learning_rate", "initial_accumulator_value", "use_locking", "name"),
    "Adadelta": ("learning_rate", "rho", "epsilon", "use_locking", "name"),
}
# Each function's parameters, and the Keras schedule with its own names for them.
_DECAY = "learning_rate global_step decay_steps"
SCHEDULES = {
    "train.exponential_decay": ("ExponentialDecay", f"{_DECAY} decay_rate staircase name"),
    "train.inverse_time_decay": ("InverseTimeDecay", f"{_DECAY} decay_rate staircase name"),
    "train.polynomial_decay": ("PolynomialDecay", f"{_DECAY} end_learning_rate power cycle name"),
    "train.cosine_decay": ("CosineDecay", f"{_DECAY} alpha name"),
    "train.cosine_decay_restarts": (
        "CosineDecayRestarts",
        "learning_rate global_step first_decay_steps t_mul m_mul alpha name",
    ),
    "train.piecewise_constant": ("PiecewiseConstantDecay", "x boundaries values name"),
    "train.piecewise_constant_decay": ("PiecewiseConstantDecay", "x boundaries values name"),
}
ASSIGNMENTS = {
    "assign": ("ref", "value", "validate_shape", "use_locking", "name"),
    "assign_add": ("ref", "value", "use_locking", "name"),
    "assign_sub": ("ref", "value", "use_locking", "name"),
}
SCATTERS = ("scatter_update", "scatter_add", "scatter_sub", "scatter_nd_update", "scatter_nd_add")
GLOBAL_STEPS = frozenset(
    f"{home}.{verb}_global_step"
    for home in ("train", "contrib.framework")
    for verb in ("get", "create", "get_or_create")
)
SUMMARIES = {
    "summary.scalar": ("scalar_summary", ("name", "tensor", "collections", "family")),
    "summary.histogram": ("histogram_summary", ("name", "values", "collections", "family")),
    "summary.image": ("image_summary", ("name", "tensor", "max_outputs", "collections", "family")),
    "contrib.layers.summarize_activation": ("activation_summary", ("tensor",)),
}
SWITCHES = ("disable_v2_behavior", "disable_eager_execution", "enable_resource_variables")

HOST_PREFIXES = (
    *("keras.initializers.", "keras.regularizers.", "keras.utils.", "keras.optimizers."),
    *("keras.preprocessing.", "keras.datasets.", "keras.constraints.", "keras.callbacks."),
    *("config.", "io.gfile.", "errors.", "test.", "compat.", "get_logger", "autograph."),
)
HOST = words(
    "name_scope device as_dtype is_tensor random.set_seed executing_eagerly init_scope "
    "train.latest_checkpoint train.get_checkpoint_state train.load_checkpoint train.list_variables "
    "train.load_variable get_current_name_scope keras.backend.clear_session keras.backend.floatx "
    "keras.backend.epsilon keras.backend.int_shape train.checkpoint_exists"
)
CONSTANTS = words("constant zeros ones range eye fill linspace")
CALLS_BACK = words("cond while_loop map_fn scan case foldl foldr switch_case nest.map_structure")
SIDE_EFFECTS = words("numpy_function py_function print debugging.Assert Assert")
PAIRS = words("clip_by_global_norm nn.moments nn.top_k math.top_k")
VOID = words("group no_op")

SUPPORT_LAYERS = words("scoped_layer shared_layer listed_layer layer_function really_frozen")
SUPPORT_HOST = words(
    "weight_scope absolute_scope current_scope default_table LayerTable set_seed Redrawn "
    "variance_scaling penalty redirected layer_defaults takes_defaults FLAGS overridden"
)
METHODS = {
    Kind.OPTIMIZER: (),
    Kind.AVERAGE: ("average_name",),
    Kind.SAVER: (),
    Kind.ITERATOR: (),
    Kind.INITIALIZER: (),
    Kind.WRITER: (),
}


def optimizer_name(name: str | None) -> str | None:
    """`Adam` for `train.AdamOptimizer`, and for its attributes."""
    parts = (name or "").split(".")
    rule = parts[1].removesuffix("Optimizer") if parts[0] == "train" and parts[1:] else ""
    return rule if rule in OPTIMIZERS else None


def is_optimizer(name: str | None) -> bool:
    return optimizer_name(name) is not None
