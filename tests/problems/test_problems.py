"""Five public bug reports, each retold as a script, and what a default rewrite makes of it."""

import shutil
from pathlib import Path

import pytest

from tests.projects import migrate
from tests.rules.rllib.children import CURRENT
from tfmigrate_rl import api
from tfmigrate_rl.model.verdicts import Verdict
from tfmigrate_rl.verify.running.staging import StagedTree

SCRIPTS = Path(__file__).with_name("scripts")
costly = pytest.mark.exhaustive


@pytest.fixture
def copy_of(tmp_path):
    return lambda name: Path(shutil.copytree(SCRIPTS / name, tmp_path / name))


@pytest.fixture
def solved(copy_of, shared_pool):
    def run(name, verdict, **options):
        folder = copy_of(name)
        result = api.rewrite(folder, api.Options(**options))
        assert (result.exit_code, result.findings) == (0, ()), result.outcomes
        assert verdict in {each.verdict for each in result.outcomes.values()}
        assert api.check(folder).findings == ()
        models = [model for outcome in result.outcomes.values() for model in outcome.models]
        return folder, models

    return run


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("sharing", set()),
        ("transfer", set()),
        ("registration", set()),
        ("half-action", {"keyed-by-name", "missing-value", "static-batch"}),
    ],
)
def test_only_what_needs_a_run_is_left_without_one(copy_of, name, left):
    assert migrate(copy_of(name), faithful=False).refusals == left


@costly
@pytest.mark.rllib
def test_two_models_come_to_share_one_layer(solved):
    _, models = solved("sharing", Verdict.REPAIRED)
    tied = {name for model in models for name in model.tied}
    assert tied == {"shared/fc1/kernel", "shared/fc1/bias"}


@costly
@pytest.mark.tensorflow
def test_the_rollout_acts_on_the_network_that_is_trained(solved):
    _, models = solved("rollout", Verdict.REPAIRED)
    assert max(len(model.tied) for model in models) == 14


@costly
@pytest.mark.rllib
def test_a_restored_policy_starts_one_layer_over(solved, scripts):
    folder, _ = solved("transfer", Verdict.REPAIRED)
    code = """
        import types
        import tensorflow as tf
        tf.compat.v1.enable_eager_execution()
        from ray.rllib.algorithms.ppo import PPOConfig, PPOTF2Policy
        import main

        config = PPOConfig().update_from_dict(main.make_config())
        config.training(model={"custom_model": main.ConvNet}).validate()
        spaces = main.Screen.observation_space, main.Screen.action_space
        policy = PPOTF2Policy(*spaces, config.to_dict())
        before = policy.get_weights()
        main.reinitialise(types.SimpleNamespace(get_policy=lambda: policy))
        result = [bool((old != new).any()) for old, new in zip(before, policy.get_weights())]
    """
    with StagedTree(folder) as tree:
        assert scripts.result(code, tree=tree, **CURRENT) == [True] + [False] * 5


@costly
@pytest.mark.rllib
def test_a_script_that_registered_its_variables_trains_with_its_own_config(solved, scripts):
    folder, models = solved("registration", Verdict.EQUIVALENT)
    assert any("trained 8 of 8" in note for model in models for note in model.notes)
    code = """
        import main
        config = main.ppo.PPOConfig().update_from_dict(main.make_config(main.parser.parse_args([])))
        config.validate()
        result = [config.num_epochs, config.minibatch_size, config.model["vf_share_layers"]]
    """
    with StagedTree(folder) as tree:
        assert scripts.result(code, tree=tree, **CURRENT) == [4, 64, True]


@costly
@pytest.mark.rllib
def test_a_pretrained_model_is_told_of_its_lost_action(copy_of, shared_pool):
    messages = [each.message for each in api.rewrite(copy_of("half-action")).findings]
    assert any("[0.5, 0.6] becomes action [0.5, 0.5]" in each for each in messages)


@costly
@pytest.mark.rllib
def test_a_pretrained_model_gets_its_whole_action_on_request(solved):
    folder, _ = solved("half-action", Verdict.REPAIRED, add=["log-std", "value-head"])
    text = (folder / "main.py").read_text()
    assert "self.log_std" in text and "def value_function" in text
