"""Migrated libraries against what they did on real TF 1.15."""

import copy

import pytest

from tests.projects import migrate
from tests.rules.sharing.generator import generate
from tests.rules.sharing.oracle import first_difference, try_programs
from tests.rules.sharing.samples import SAMPLES

real_tf1 = pytest.mark.tf1, pytest.mark.tensorflow


@pytest.fixture(scope="module")
def trials(tmp_path_factory, tf1_python):
    return try_programs(tmp_path_factory.mktemp("samples"), SAMPLES, tf1_python)


@pytest.mark.parametrize("name", [pytest.param(name, marks=real_tf1) for name in SAMPLES])
def test_outputs_variables_and_listings_are_tf1s(trials, name):
    assert trials[name].outcome == "right", trials[name].detail


@pytest.mark.tf1
@pytest.mark.tensorflow
@pytest.mark.exhaustive
def test_the_table_works_under_keras_2_as_rllib_needs(tmp_path, tf1_python):
    names = (
        "convolutions-keyed",
        "batch-norm-keyed",
        "slim-norms-keyed",
        "lstm-keyed",
        "penalties",
    )
    chosen = {name: SAMPLES[name] for name in names}
    trials = try_programs(tmp_path, chosen, tf1_python, env={"TF_USE_LEGACY_KERAS": "1"})
    assert {name: trial.detail for name, trial in trials.items() if trial.outcome != "right"} == {}


@pytest.mark.tf1
@pytest.mark.tensorflow
def test_random_programs_keep_their_sharing(tmp_path, tf1_python):
    programs = {seed: generate(seed) for seed in range(12)}
    trials = try_programs(tmp_path, programs, tf1_python, may_drop=True)
    valid = {seed: trial for seed, trial in trials.items() if trial.outcome != "invalid"}
    assert len(valid) >= 6
    assert {seed: trial.detail for seed, trial in valid.items() if trial.outcome != "right"} == {}


@pytest.mark.parametrize("seed", range(20, 32))
def test_a_random_program_is_migrated_whole(tmp_path, seed):
    result = migrate(tmp_path, generate(seed).files)
    assert result.files and result.refusals == set()


def test_the_oracle_tells_one_variable_from_two_with_equal_values():
    def variable(gradients):
        return {"name": "w", "start": [1.0], "gradients": gradients}

    shared = {"outputs": [[1.0]] * 2, "variables": [variable({0: 1, 1: 2})], "listings": []}
    apart = shared | {"variables": [variable({0: 1}), variable({1: 2})]}
    assert first_difference(shared, copy.deepcopy(shared)) is None
    assert first_difference(shared, apart) and first_difference(apart, shared)
