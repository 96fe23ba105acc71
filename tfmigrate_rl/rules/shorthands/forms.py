"""What each shorthand stands for, in TF1's core API."""

from dataclasses import dataclass, field

from tfmigrate_rl.analysis.tf_api.topics.layers import SLIM

_FRAMEWORK = ("contrib.slim.", "contrib.framework.")


@dataclass(frozen=True)
class Form:
    parameters: str
    """TF1's, in their order. `name!` has no rewrite, and `name?` changes nothing."""
    code: str
    """The name of a helper or of a TF1 function that takes the others, or an expression."""
    defaults: dict[str, str] = field(default_factory=dict)
    """Source for the arguments that a call leaves out."""
    same_order: int = 2
    """How many leading arguments may stay without their names."""
    changes: dict[str, str] = field(default_factory=dict)
    """New source for some arguments, with `{}` for the old."""


_TRAINING_STEP = Form(
    "total_loss optimizer global_step update_ops! variables_to_train clip_gradient_norm "
    "summarize_gradients! gate_gradients? aggregation_method? colocate_gradients_with_ops? "
    "gradient_multipliers! check_numerics?",
    "training_step",
    {"global_step": "tf.train.get_or_create_global_step()"},
)
# The names of its weights changed along with its module.
_LINEAR_HOMES = {
    "contrib.rnn.python.ops.core_rnn_cell": {},
    "python.ops.rnn_cell_impl": {},
    "contrib.rnn.python.ops.core_rnn_cell_impl": {"names": '("weights", "biases")'},
}
_OF_A_DENSE_LAYER = (
    "inputs num_outputs activation_fn normalizer_fn normalizer_params weights_initializer "
    "weights_regularizer biases_initializer biases_regularizer reuse variables_collections "
    "outputs_collections trainable scope"
)
_ACTIVATIONS = {"linear": "None", "relu": "tf.nn.relu", "relu6": "tf.nn.relu6"}
_VARIABLE = Form(
    "name shape dtype initializer regularizer trainable collections! caching_device? device? "
    "partitioner! custom_getter! use_resource?",
    "tf.get_variable",
)
_COLLECTED = "metrics_collections! updates_collections!"
_OF_TWO = {
    name: Form(f"predictions labels weights {_COLLECTED} name", f"tf.metrics.{name}", {}, 0)
    for name in ("accuracy", "precision", "recall", "mean_absolute_error", "mean_squared_error")
}

FORMS = {
    "contrib.slim.learning.create_train_op": _TRAINING_STEP,
    "contrib.training.create_train_op": Form(
        "total_loss optimizer global_step update_ops! variables_to_train transform_grads_fn! "
        "summarize_gradients! gate_gradients? aggregation_method? colocate_gradients_with_ops? "
        "check_numerics?",
        "training_step",
        _TRAINING_STEP.defaults,
    ),
    "sparse_to_dense": Form(
        "sparse_indices output_shape sparse_values default_value validate_indices name",
        "tf.raw_ops.SparseToDense",
        {"default_value": "0"},
        same_order=0,
    ),
    "train.natural_exp_decay": Form(
        "learning_rate global_step decay_steps decay_rate staircase name?",
        "tf.train.exponential_decay({learning_rate}, {global_step}, {decay_steps}, "
        "tf.exp(-({decay_rate})), {staircase})",
        {"staircase": "False"},
    ),
    **{
        f"{home}get_variables_to_restore": Form("include exclude", "variables_to_restore")
        for home in _FRAMEWORK
    },
    **{
        f"{home}get_model_variables": Form("scope suffix!", "model_variables")
        for home in _FRAMEWORK
    },
    **{
        f"{home}get_variables_by_{kind}": Form(f"{given} scope!", f"variables_by_{kind}")
        for home in _FRAMEWORK
        for kind, given in (("name", "given_name"), ("suffix", "suffix"))
    },
    **{f"{home}{kind}variable": _VARIABLE for home in _FRAMEWORK for kind in ("", "model_")},
    **{
        f"{home}assign_from_checkpoint_fn": Form(
            "model_path var_list ignore_missing_vars! reshape_variables!", "restorer"
        )
        for home in _FRAMEWORK
    },
    **{
        f"contrib.framework.{name}": Form(
            "checkpoint_dir name", f"tf.train.{name}({{checkpoint_dir}}{more})"
        )
        for name, more in (("list_variables", ""), ("load_variable", ", {name}"))
    },
    **{
        f"contrib.{home}.clip_gradient_norms": Form(
            "gradients_to_variables max_norm", "clip_gradient_norms"
        )
        for home in ("training", "slim.learning")
    },
    **{
        f"{home}{name}": Form(
            _OF_A_DENSE_LAYER, f"tf.{home}fully_connected", {"activation_fn": activation}
        )
        for home in SLIM
        for name, activation in _ACTIVATIONS.items()
    },
    **{f"{home}unit_norm": Form("inputs dim epsilon scope?", "unit_norm") for home in SLIM},
    **{f"{home}maxout": Form("inputs num_units axis! scope?", "maxout") for home in SLIM},
    **dict.fromkeys(
        ("uniform_unit_scaling_initializer", "initializers.uniform_unit_scaling"),
        Form("factor seed! dtype?", "unit_scaling"),
    ),
    **{
        f"{home}embed_sequence": Form(
            "ids vocab_size embed_dim unique? initializer regularizer trainable scope reuse",
            "embed_sequence",
        )
        for home in SLIM
    },
    **{
        f"{home}instance_norm": Form(
            "inputs center scale epsilon activation_fn param_initializers! reuse "
            "variables_collections! outputs_collections! trainable data_format! scope",
            "instance_norm",
        )
        for home in SLIM
    },
    **{
        f"{home}._linear": Form(
            "args output_size bias bias_initializer! kernel_initializer!", "linear_map", names, 3
        )
        for home, names in _LINEAR_HOMES.items()
    },
    "contrib.rnn.LSTMBlockCell": Form(
        "num_units forget_bias cell_clip! use_peephole! dtype! reuse name",
        "tf.nn.rnn_cell.LSTMCell",
        same_order=1,
    ),
    "contrib.rnn.OutputProjectionWrapper": Form(
        "cell output_size activation reuse!", "OutputProjectionWrapper"
    ),
    "contrib.rnn.stack_bidirectional_dynamic_rnn": Form(
        "cells_fw cells_bw inputs initial_states_fw! initial_states_bw! dtype sequence_length "
        "parallel_iterations? time_major scope swap_memory?",
        "stacked_bidirectional_rnn",
    ),
    **{f"contrib.metrics.streaming_{name}": form for name, form in _OF_TWO.items()},
    "contrib.metrics.streaming_mean": Form(f"values weights {_COLLECTED} name", "tf.metrics.mean"),
    "contrib.metrics.streaming_auc": Form(
        f"predictions labels weights num_thresholds {_COLLECTED} curve! name",
        "tf.metrics.auc",
        {},
        0,
    ),
    "contrib.opt.ScipyOptimizerInterface": Form(
        "loss var_list equalities! inequalities! var_to_bounds! method options tol",
        "ScipyOptimizer",
    ),
}
MOVING_AVERAGE = "python.training.moving_averages.assign_moving_average"
UNBIASED_AVERAGE = Form("variable value decay zero_debias? name?", "assign_unbiased_average", {}, 3)
"""For `MOVING_AVERAGE` with `zero_debias`, which is its default and makes two variables."""
OPTIMIZE_LOSS = Form(
    "loss global_step learning_rate optimizer gradient_noise_scale! gradient_multipliers! "
    "clip_gradients learning_rate_decay_fn! update_ops variables name summaries! "
    "colocate_gradients_with_ops?",
    "optimized_loss",
    same_order=4,
)
NAMED_OPTIMIZERS = {
    "Adagrad": "AdagradOptimizer(rate)",
    "Adam": "AdamOptimizer(rate)",
    "Momentum": "MomentumOptimizer(rate, 0.9)",
    "RMSProp": "RMSPropOptimizer(rate)",
    "SGD": "GradientDescentOptimizer(rate)",
}
FLAT_STACK = Form("cells state_is_tuple?", "FlatStack")
"""For a `MultiRNNCell` whose state is no tuple."""
