"""The public names of the added module, which a rule meets where an earlier one wrote them.

One that is not here is like the TF1 name whose target it is.
"""

import functools

from tfmigrate_rl.analysis.tf_api.entries import Effect, Result, Role, declare
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.analysis.tf_api.topics.training import COMMON_RULES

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
    *_added("unpacked"),
    *_added("lazy_flags integer_flag Vocabulary", Role.HOST),
    *_added("other_gradients", Role.GRADIENT_OVERRIDE),
    *_added("keep kept", Role.KEEPER),
    *_added("collect", Role.TERM),
    *_added("collected", Role.TERM_LIST),
    *_added("Redrawn", Role.INITIALIZER),
    *_added("penalty", Role.REGULARIZER),
    *_added("Distribution", Role.DISTRIBUTION),
    # In the place of scopes and layers.
    *_added("WeightScope", Role.SCOPE_OBJECT),
    *_added(
        "numbered_scope LayerTable default_table redirected pending_updates update_now", Role.HOST
    ),
    *_added("outside_scopes", Role.HOST),
    *_added("update_later", Role.HOST, effects=Effect.DEFERS_UPDATES),
    *_added("built_once with_own_table", Role.DECORATOR),
    *_added("scoped_variable", Role.NAMED_VARIABLE, effects=_IN_TABLE),
    *_added("listed_variable", Role.VARIABLE, effects=_IN_TABLE),
    *_added("initial_value"),
    *_added("scoped_variables", Role.VARIABLE_LIST),
    *_added("run_updates", Role.UPDATE_LIST),
    *_added("scoped_layer shared_layer layer_function", Role.LAYER_LOOKUP, effects=_IN_TABLE),
    *_added("listed_layer", Role.LAYER_WRAPPER, effects=_IN_TABLE),
    *_added("really_frozen constrained", Role.LAYER_WRAPPER),
    *_added("LayerNorm", Role.LAYER_CLASS, effects=Effect.CREATES_VARIABLES),
    *_added(
        "BatchNormalization",
        Role.LAYER_CLASS,
        effects=Effect.CREATES_VARIABLES | Effect.UPDATES_AT_ONCE,
    ),
    *_added("batch_norm", Role.LAYER_FUNCTION, effects=_IN_TABLE | Effect.UPDATES_AT_ONCE),
    *_added(
        "scoped_rnn bidirectional_rnn rnn_decoder",
        Role.RNN_LOOP,
        effects=_IN_TABLE,
        result=Result.OUTPUTS_AND_STATE,
    ),
    *_added("static_bidirectional_rnn", Role.RNN_LOOP, effects=_IN_TABLE, result=Result.LIST),
    *_added("ProjectedLSTMCell", Role.LAYER_CLASS, effects=Effect.CREATES_VARIABLES),
    *_added(
        "fully_connected convolution conv2d_transpose layer_norm bias_add",
        Role.LAYER_FUNCTION,
        effects=_IN_TABLE,
    ),
    *_added("max_pool2d avg_pool2d flatten", Role.LAYER_FUNCTION),
    *_added("dropout", Role.LAYER_FUNCTION, effects=Effect.RANDOM),
    *_added("repeat_layer stack_layer", Role.REPEAT, effects=_IN_TABLE),
    # In the place of a session.
    *_added("traced in_this_scope", Role.DECORATOR),
    *_added("SparseArray Supervisor FedIterator", Role.HOST),
    *_added("output_types output_shapes graph_so_far", Role.HOST),
    *_added("read_mnist Examples to_numpy ragged_array overridden seeded_functions", Role.HOST),
    *_added("simple_save save_functions resetter reset_weight Summary HistogramProto", Role.HOST),
    *_added("identical distinct among index_in first_draw run_together", Role.HOST),
    *_added("Optimizer with_settings", Role.OPTIMIZER),
    *_added("own_state listed_state", Role.VARIABLE, effects=Effect.CREATES_VARIABLES),
    *_added("made_summaries merge_summaries"),
    # In the plain form.
    *_added("CheckpointFiles NamedCheckpoint tf_variable", Role.HOST),
    *_added("restartable restart own_random_stream", Role.HOST),
    *_added("TF1Optimizer " + " ".join(f"{each}Optimizer" for each in COMMON_RULES), Role.HOST),
    *_added("DeferredBatchNormalization", Role.LAYER_CLASS, effects=Effect.CREATES_VARIABLES),
    *_added("scalar_event histogram_event"),
    *_added("StackedCells", Role.CELL_WRAPPER),
    *_added("cell_weights", Role.HOST),
    # In the place of Keras 2.
    *_added("array_function", Role.DECORATOR),
    *_added("ModelWithInputsInLoss load_h5_model clone_uncompiled", Role.KERAS_MODEL),
    *_added("model_with_lambdas", Role.KERAS_MODEL),
    *_added("Keras2RMSprop Keras2Adagrad Keras2Nadam one_step_ahead predicted_classes", Role.HOST),
    *_added("save_h5_weights save_h5_model load_any_weights allow_memory_growth", Role.HOST),
    *_added("keras_2_name numbered_from_one train_as_compiled", Role.HOST),
    *_added("positive_cosine PositiveCosine elementwise_huber ElementwiseHuber"),
    *_added("Keras2BatchNormalization", Role.LAYER_CLASS, effects=Effect.CREATES_VARIABLES),
    *_added("broadcast_mse broadcast_mae crossentropy_of_shares"),
    *_added("CornerUpSampling2D", Role.KERAS_STATELESS),
    # For RLlib's models, and for programs that keep their graph.
    *_added("build_layers", Role.HOST, effects=Effect.CREATES_VARIABLES),
    *_added("keeps_training_flag", Role.DECORATOR),
    *_added("seeded_random_state seed_generator seed_environment with_done", Role.HOST),
    *_added(" ".join(STAND_INS), Role.STAND_IN),
    # In the place of code that has yet to be ported.
    *_added("todo", Role.HOST),
    *_added("todo_tensor", effects=Effect.CREATES_VARIABLES),
]
