"""Each recorded call of TF 1.15, as the tool migrates it, gives TF 1.15's answer or is declined."""

import pytest

from tests.api_table import coverage, migrating, record, specs
from tests.api_table.observing import agree
from tfmigrate_rl.analysis.tf_api import Role, entry, names_of, tables

# TF 1.15 ran these on a GPU only. Their users get the note on what was not compared.
NEED_A_GPU = {"keras.layers.CuDNNGRU", "keras.layers.CuDNNLSTM"}
OWN_TEST = {  # in tests/rules/test_mnist.py
    "examples.tutorials.mnist.input_data.read_data_sets",
    "contrib.learn.python.learn.datasets.mnist.read_data_sets",
    "Summary.FromString",  # in tests/rules/sessions/idioms/shorthands.txt
    "train.Optimizer",  # its case has a subclass, which passes these arguments on
    # In corpus/sessions/: composed-containers, found-by-name and input-queues.
    *names_of(Role.QUEUE, Role.SLOT, Role.KERNEL, Role.CHECKS_START),
    # There too: running-metrics, rarer-optimizers, contrib-shorthands and fed-iterators.
    *names_of(Role.METRIC),
    "train.FtrlOptimizer",
    *(f"contrib.opt.{name}Optimizer" for name in ("Nadam", "LazyAdam", "AdamW")),
    *(f"contrib.crf.{name}" for name in ("crf_log_likelihood", "crf_decode", "viterbi_decode")),
    "data.Iterator.from_string_handle",
    # In tests/rules/sessions/test_saved_graphs.py.
    *names_of(Role.LOADS_GRAPH),
    "GraphDef",
    "sparse_placeholder",
    "sparse.placeholder",
    "graph_util.convert_variables_to_constants",
    "train.start_queue_runners",
    "train.queue_runner.start_queue_runners",
}


@pytest.fixture(scope="module")
def groups():
    return record.read()


@pytest.fixture(scope="module")
def trials(groups, tmp_path_factory):
    found = list(migrating.trials_of(groups, in_full=False))
    migrating.carry_out(tmp_path_factory.mktemp("api"), found, in_full=False)
    return found


def test_the_record_is_of_todays_specs(groups):
    stamps = {name: record.stamp_of(name, own) for name, own in specs.read().items()}
    assert {name: group.stamp for name, group in groups.items()} == stamps


def test_users_are_told_of_all_that_has_no_case(groups):
    assert record.UNCOMPARED.read_text() == record.uncompared_table(groups)


def test_each_declared_mapping_and_each_of_its_arguments_has_a_case():
    assert {name for name in tables.uncompared() if entry(name).form} == NEED_A_GPU | OWN_TEST


@pytest.mark.tensorflow
def test_what_the_tool_writes_gives_tf1s_answers(trials):
    assert len(trials) > 4000
    assert [str(each) for each in trials if each.is_wrong] == []


@pytest.mark.tensorflow
def test_nothing_more_is_declined_than_is_listed(trials):
    """Else a rule could pass by declining."""
    listed = coverage.DECLINED.read_text().splitlines()
    assert sorted({*coverage.not_agreeing(trials)} - {*listed}) == []


@pytest.mark.tensorflow
def test_no_argument_of_a_declared_mapping_could_be_dropped_unseen(groups, trials):
    assert list(coverage.unproven(groups, trials)) == []


@pytest.mark.tf1
def test_a_sample_of_the_record_is_what_tf1_answers(groups, tf1_python):
    cases = [(name, *item) for name, group in groups.items() for item in group.answers.items()]
    sample = [each for each in cases[::197] if each[2] not in (record.UNASKED, "raises")]
    answers = record.ask(tf1_python, [(name, case) for name, case, _ in sample])
    assert [x for x, got in zip(sample, answers, strict=True) if not agree(got, x[2])] == []


@pytest.mark.parametrize(
    "got",
    [
        "f32[3]1.002~2 d f32[3]0.5~1",
        "f64[3]1~2 d f32[3]0.5~1",
        "f32[1x3]1~2 d f32[3]0.5~1",
        "f32[3]1~2 d -",
        "f32[3]1~2",
        "raises TypeError: no",
    ],
)
def test_another_value_dtype_shape_or_gradient_does_not_agree(got):
    wanted = "f32[3]1~2 d f32[3]0.5~1"
    assert agree("f32[3]1.00001~2 d f32[3]0.5~1", wanted) and not agree(got, wanted)
