"""What the trials show of each argument, and which of them did not end in TF1's answer."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tests.api_table.cases import signature_of
from tests.api_table.migrating import Trial
from tests.api_table.record import Group, given_in
from tfmigrate_rl.analysis.tf_api import entry
from tfmigrate_rl.analysis.tf_api.tables import words

DECLINED = Path(__file__).with_name("declined.txt")
# They name things, check things or tune the graph, so no value of theirs can change an answer.
WITHOUT_EFFECT = frozenset(
    words(
        "name scope default_name name_scope values shared_name use_locking validate_indices "
        "validate_args allow_nan_stats verify_shape expected_shape optimize use_cudnn_on_gpu "
        "parallel_iterations swap_memory caching_device use_resource synchronization aggregation "
        "colocate_gradients_with_ops gate_gradients aggregation_method _sentinel "
        "shape_invariants implementation unroll conv_dims validate_shape max_queue flush_secs "
        "config op_input_list"
    )
)
# A case gives each of these and agrees, but would agree without it too.
_UNSEEN = {
    "TF 1.15 ignored it": (
        "contrib.framework.argsort(stable) nn.sampled_softmax_loss(seed) "
        "contrib.rnn.LayerNormBasicLSTMCell(input_size) "
        "glorot_normal_initializer(dtype) glorot_uniform_initializer(dtype)"
    ),
    "it acts only beside `renorm`, which is declined": (
        "layers.batch_normalization(renorm_momentum) layers.BatchNormalization(renorm_momentum) "
        "contrib.layers.batch_norm(renorm_decay)"
    ),
    "it only checks what it is given": (
        "placeholder(shape) Variable(shape) assert_variables_initialized(var_list) "
        "nest.assert_same_structure(expand_composites)"
    ),
    "it changes how a checkpoint is written or read, and not what it holds": (
        "train.Saver(restore_sequentially) train.Saver(save_relative_paths) "
        "train.Saver(write_version)"
    ),
    "it shapes a message on stderr": "Print(message) Print(first_n) Print(summarize)",
    "it names the graph, of which the case has one": (
        "Session(graph) InteractiveSession(graph) summary.FileWriter(graph) "
        "summary.FileWriter(graph_def) "
        + " ".join(
            f"{home}.{verb}_global_step(graph)"
            for home in ("train", "contrib.framework")
            for verb in ("get", "create", "get_or_create")
        )
    ),
    "TF1's cells took their input's dtype": " ".join(
        f"nn.rnn_cell.{kind}Cell(dtype)" for kind in ("BasicRNN", "BasicLSTM", "GRU", "LSTM")
    ),
    "it is passed on as written, and shows only in a second call or with other inputs": (
        "py_func(stateful) get_static_value(partial) make_tensor_proto(allow_broadcast) "
        "nest.pack_sequence_as(expand_composites) contrib.eager.Variable(shape) "
        "contrib.eager.GradientTape(persistent) "
        "contrib.eager.GradientTape(watch_accessed_variables) "
        "keras.layers.LSTM(stateful) keras.layers.GRU(stateful) keras.layers.ConvLSTM2D(stateful)"
    ),
}
UNSEEN = frozenset(words(" ".join(_UNSEEN.values())))
# Only a reader shows these. Readers are tested with the rules that rewrite or decline them.
OF_COLLECTIONS = frozenset(words("collections loss_collection outputs_collections"))


def unproven(groups: dict[str, Group], trials: list[Trial]) -> Iterator[str]:
    """The optional arguments of declared mappings that a rule could drop unseen.

    One is proven if it changes TF1's answer in a case that agrees, or if it alone is declined.
    """
    of_name = defaultdict(list)
    for trial in trials:
        of_name[trial.name].append(trial)
    for first, group in groups.items():
        if not any(entry(name).form for name in group.names):
            continue
        own = [(each, given_in(first, each.case)) for each in of_name[first]]
        honoured = {name for each, given in own if not each.declined for name in given}
        # A default that only fills a gap between positions was not honoured.
        alone = [given - (honoured & group.telling) for each, given in own if each.declined]
        alone += [given - honoured for each, given in own if each.declined]
        declined = {name for given in alone if len(given) == 1 for name in given}
        proven = (honoured & group.telling) | declined | WITHOUT_EFFECT | OF_COLLECTIONS
        for name, default in signature_of(first).defaults.items() if honoured else ():
            if default is not None and name not in proven and f"{first}({name})" not in UNSEEN:
                yield f"{first}({name})"


def not_agreeing(trials: list[Trial]) -> list[str]:
    """A line for each case that is declined or has a note, under the first name that has it."""
    lines = {}
    for each in trials:
        if each.outcome != "agrees":
            line = f"{each.outcome}: {each.case.code.replace('$', f'tf.{each.name}')}"
            lines.setdefault((each.name.rpartition(".")[2], each.case, each.outcome), line)
    return sorted(set(lines.values()))
