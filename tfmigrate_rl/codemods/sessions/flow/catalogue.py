"""What kind of thing each function of TensorFlow's, or of the support module, gives."""

import ast
import functools
import re
from pathlib import Path

from tfmigrate_rl import support
from tfmigrate_rl.codemods.sessions.flow.values import Kind, Role

SUPPORT = "support."
"""The prefix that names of the support module get here."""

_ROLES: list[tuple[str, Role | None]] = [
    (r"(Interactive)?Session|get_default_session", Role.SESSION),
    (r"Graph|get_default_graph", Role.GRAPH),
    (r"ConfigProto|GPUOptions|GraphOptions|OptimizerOptions", Role.CONFIG),
    (r"global_variables_initializer|initialize_all_variables", Role.INIT_ALL),
    (r"(local_variables|tables)_initializer|initialize_local_variables", Role.INIT_NOTHING),
    (r"Variable|get_variable|support\.(scoped|listed)_variable|keras\.backend\.variable", Role.VARIABLE),
    (r"(train|contrib\.framework)\.(get|create|get_or_create)_global_step", Role.VARIABLE),
    (r"train\.\w+Optimizer|keras\.optimizers\.\w+", Role.OPTIMIZER),
    (r"train\.ExponentialMovingAverage", Role.AVERAGE),
    (r"train\.Saver", Role.SAVER),
    (r"summary\.FileWriter|train\.SummaryWriter", Role.WRITER),
    (r"data\.Iterator\.from_structure", Role.RESTARTABLE),
    (r"data\.make_one_shot_iterator", Role.ITERATOR),
    (r"data\.(Dataset\.\w+|\w+Dataset)", Role.DATASET),
    (r"keras\.(layers\.)?Input", Role.KERAS_INPUT),
    (r"(keras\.layers\.|support\.)\w*(Dropout|Noise)\w*", Role.RANDOM_LAYER),
    (r"support\.BatchNormalization", Role.NORMALIZATION),
    (r"keras\.(layers\.[A-Z]\w+|(models\.)?(Model|Sequential)|models\.\w+_model)", Role.LAYER),
    (r"support\.(\w+_layer|layer_function|really_frozen|\w+Cell|\w+Wrapper|LayerNorm)", Role.LAYER),
    (r"(?!variables_)\w+_initializer|(keras\.)?initializers\.\w+", Role.INITIALIZER),
    (r"support\.(Redrawn|variance_scaling)", Role.INITIALIZER),
    (r"keras\.(regularizers|losses|optimizers\.schedules)\.([A-Z]\w+|l[12]\w*)|support\.penalty", Role.FUNCTION),
    (r"name_scope|device|init_scope|TensorShape|TensorSpec|as_dtype|Summary(\..*)?|errors\..*", None),
    (r"(logging|gfile|io\.gfile|app|flags|config|nest\.is_\w+|compat|test|keras\.utils)(\..*)?", None),
    (r"train\.(latest_checkpoint|get_checkpoint_state|checkpoint_exists|list_variables)", None),
    (r"train\.(load_variable|load_checkpoint|NewCheckpointReader)|get_logger|is_tensor", None),
    (r"(disable|enable|executing)_\w+|reset_default_graph|set_random_seed|random\.set_\w*seed", None),
    (r"support\.(\w+_scope|set_seed|LayerTable|default_table|layer_defaults|\w*[fF]lags?\w*)", None),
    (r"keras\.backend\.(clear_session|floatx|epsilon|get_value|set_value|count_params)", None),
]
_KINDS = [
    (r"assign(_add|_sub)?|scatter_(nd_)?(update|add|sub)|keras\.backend\.update\w*", Kind.ASSIGN),
    (r"variables_initializer|initialize_variables|support\.run_updates|Assert", Kind.UPDATE),
    (r"(debugging\.)?(Assert|assert_\w+)|print", Kind.UPDATE),
    (r"py_func|py_function|numpy_function|support\.printed", Kind.RANDOM),
    (r"group|no_op", Kind.GROUP),
    (r"random[._].*|truncated_normal|multinomial|\w*\.?dropout|image\.random_\w+", Kind.RANDOM),
]
SHAPED = re.compile(r"zeros|ones|constant|range|eye|fill|linspace|convert_to_tensor")
"""Their arguments are sizes and numbers, even if they come from outside."""
LISTS = re.compile(r"support\.scoped_variables|(trainable|global|all)_variables")
PLACEHOLDERS = {
    "placeholder": ("dtype", "shape", "name"),
    "placeholder_with_default": ("input", "shape", "name"),
}
SUMMARIES = re.compile(r"summary\.(scalar|histogram|image)|contrib\.layers\.summarize_activation")
_WEIGHTED_PARTS = ("slim", "rnn", "layers", "normalization")
_WEIGHTLESS = ("max_pool2d", "avg_pool2d", "flatten", "run_updates", "LSTMStateTuple")


@functools.cache
def role_of(name: str) -> tuple[bool, Role | None]:
    """Whether `name` gives something other than a tensor, and what, unless it is of no concern."""
    if name in ("support.repeat_layer", "support.stack_layer"):
        return False, None
    found = (role for pattern, role in _ROLES if re.fullmatch(pattern, name))
    return next(((True, role) for role in found), (False, None))


@functools.cache
def kind_of(name: str) -> Kind:
    return next((kind for pattern, kind in _KINDS if re.fullmatch(pattern, name)), Kind.PURE)


def creates_weights(name: str) -> bool:
    return name.startswith(("layers.", "contrib.")) or name in _weighted_support()


@functools.cache
def _weighted_support() -> frozenset[str]:
    parts = (Path(support.__file__).with_name("parts") / f"{stem}.py" for stem in _WEIGHTED_PARTS)
    nodes = (node for path in parts for node in ast.parse(path.read_text(encoding="utf-8")).body)
    names = (node.name for node in nodes if isinstance(node, ast.FunctionDef))
    return frozenset(SUPPORT + name for name in names if name not in _WEIGHTLESS)
