"""Each public name of the added module, which a rule meets where an earlier one wrote it."""

import functools

from tfmigrate_rl.analysis.tf_api.entries import Effect, Result, Role, declare
from tfmigrate_rl.analysis.tf_api.tables import words

SLIM_STAND_INS = words(
    "fully_connected conv2d layer_norm flatten max_pool2d avg_pool2d dropout xavier_initializer "
    "variance_scaling_initializer l1_regularizer l2_regularizer apply_regularization "
    "summarize_activation"
)
STAND_INS = {
    "v1_layers": "layers",
    "v1_rnn_cell": "nn.rnn_cell",
    "v1_batch_normalization": "layers.batch_normalization",
    "v1_get_variables": "contrib.slim.get_variables",
    "v1_get_trainable_variables": "contrib.slim.get_trainable_variables",
    **{f"v1_{name}": f"contrib.layers.{name}" for name in SLIM_STAND_INS},
}
"""Each name in `runtime/parts/graph_layers.py`, and the TF1 name that it stands for."""

_IN_TABLE = Effect.CREATES_VARIABLES | Effect.BY_TABLE
_added = functools.partial(declare, below=["support."])

ENTRIES = [
    # In the place of TF1's spellings.
    *_added("where_rows divide_by_dtype unpacked resize_images steep_hard_sigmoid kl_divergence"),
    *_added("printed", effects=Effect.SIDE_EFFECT),
    *_added("set_seed lazy_flags", Role.HOST),
    *_added("run_main", Role.MAIN),
    *_added("Redrawn variance_scaling", Role.INITIALIZER),
    *_added("penalty", Role.REGULARIZER),
    *_added(
        "absolute_difference compute_weighted_loss cosine_distance hinge_loss huber_loss log_loss "
        "mean_squared_error sigmoid_cross_entropy softmax_cross_entropy "
        "sparse_softmax_cross_entropy",
        Role.LOSS,
    ),
    *_added(
        "Distribution Normal MultivariateNormalDiag Categorical Bernoulli Beta", Role.DISTRIBUTION
    ),
    # In the place of scopes and layers.
    *_added("weight_scope", Role.SCOPE),
    *_added("absolute_scope current_scope WeightScope", Role.SCOPE_OBJECT),
    *_added("layer_defaults takes_defaults", Role.ARG_SCOPE),
    *_added("LayerTable default_table redirected pending_updates update_now", Role.HOST),
    *_added("update_later", Role.HOST, effects=Effect.DEFERS_UPDATES),
    *_added("scoped_template", Role.TEMPLATE),
    *_added("built_once with_own_table", Role.DECORATOR),
    *_added("scoped_variable", Role.NAMED_VARIABLE, effects=_IN_TABLE),
    *_added("listed_variable", Role.VARIABLE, effects=_IN_TABLE),
    *_added("initial_value"),
    *_added("scoped_variables", Role.VARIABLE_LIST),
    *_added("regularization_losses", Role.PENALTY_LIST),
    *_added("regularization_loss", Role.PENALTY_SUM),
    *_added("run_updates", Role.UPDATE_LIST),
    *_added("scoped_layer shared_layer layer_function", Role.LAYER_LOOKUP, effects=_IN_TABLE),
    *_added("listed_layer", Role.LAYER_WRAPPER, effects=_IN_TABLE),
    *_added("really_frozen", Role.LAYER_WRAPPER),
    *_added(
        "BatchNormalization LayerNorm BasicRNNCell GRUCell LSTMCell",
        Role.LAYER_CLASS,
        effects=Effect.CREATES_VARIABLES,
    ),
    *_added("MultiRNNCell ResidualWrapper", Role.CELL_WRAPPER),
    *_added("DropoutWrapper", Role.CELL_WRAPPER, effects=Effect.RANDOM),
    *_added("LSTMStateTuple", Role.CELL_STATE),
    *_added(
        "dynamic_rnn static_rnn",
        Role.RNN_LOOP,
        effects=Effect.CREATES_VARIABLES,
        result=Result.OUTPUTS_AND_STATE,
    ),
    *_added(
        "scoped_rnn bidirectional_rnn",
        Role.RNN_LOOP,
        effects=_IN_TABLE,
        result=Result.OUTPUTS_AND_STATE,
    ),
    *_added(
        "fully_connected convolution conv2d_transpose batch_norm layer_norm",
        Role.LAYER_FUNCTION,
        effects=_IN_TABLE,
    ),
    *_added("max_pool2d avg_pool2d flatten", Role.LAYER_FUNCTION),
    *_added("dropout", Role.LAYER_FUNCTION, effects=Effect.RANDOM),
    *_added("repeat_layer stack_layer", Role.REPEAT, effects=_IN_TABLE),
    # In the place of a session.
    *_added("traced in_this_scope", Role.DECORATOR),
    *_added("OptionalInput", Role.PLACEHOLDER),
    *_added(
        "to_numpy ragged_array overridden seeded_functions checkpoint_exists simple_save resetter "
        "reset_weight Summary",
        Role.HOST,
    ),
    *_added(
        "Optimizer GradientDescent Momentum Adam RMSProp Adagrad Adadelta with_settings",
        Role.OPTIMIZER,
    ),
    *_added("own_state listed_state", Role.VARIABLE, effects=Effect.CREATES_VARIABLES),
    *_added("global_step_variable", Role.GLOBAL_STEP, effects=Effect.CREATES_VARIABLES),
    *_added("gradients", Role.GRADIENTS),
    *_added("MovingAverage", Role.MOVING_AVERAGE),
    *_added("Saver", Role.SAVER),
    *_added("iterate RestartableIterator", Role.ITERATOR),
    *_added("scalar_summary histogram_summary image_summary activation_summary", Role.SUMMARY),
    *_added("made_summaries merge_summaries"),
    *_added("SummaryWriter", Role.SUMMARY_WRITER),
    # For RLlib's models, and for programs that keep their graph.
    *_added("build_layers", Role.HOST, effects=Effect.CREATES_VARIABLES),
    *_added("keeps_training_flag", Role.DECORATOR),
    *_added(" ".join(STAND_INS), Role.STAND_IN),
]
