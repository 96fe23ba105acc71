"""Experiments and configs that are written in YAML."""

import pytest
import yaml

from tests.projects import clean, migrate, write
from tfmigrate_rl.engine import planner
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.model.verdicts import Candidate, Verdict

STACK = {
    "framework": "tf2",
    "enable_rl_module_and_learner": False,
    "enable_env_runner_and_connector_v2": False,
}
EXPERIMENT = """
    # Balances in a minute.
    cart:
      env: CartPole-v1
      run: DQN
      checkpoint_freq: 2
      stop:
        episode_reward_mean: 150  # half of the best
      config:
        # Small, to fit a laptop.
        buffer_size: {grid_search: [100, 200]}
        prioritized_replay: no
        model:
          lstm_use_prev_action_reward: false

    # The end.
"""
SHARED = """
    first:
      run: PPO
      env: CartPole-v1
      config: &base
        num_sgd_iter: &epochs 3
        model: &model {fcnet_hiddens: [8]}
    second:
      run: PPO
      env: CartPole-v1
      config:
        <<: *base
        vf_share_layers: true
        evaluation_num_episodes: *epochs
    third: {run: PPO, env: CartPole-v1, config: {vf_share_layers: true, model: {dim: 42}}}
"""


def loaded(folder, files):
    return yaml.safe_load(migrate(folder, files).files["run.yaml"])


def test_an_experiment_keeps_its_comments_and_its_meaning(tmp_path):
    assert migrate(tmp_path, {"run.yaml": EXPERIMENT}).files["run.yaml"] == clean("""
        # Balances in a minute.
        cart:
          env: CartPole-v1
          run: DQN
          stop:
            env_runners/episode_reward_mean: 150  # half of the best
          config:
            # Small, to fit a laptop.
            model:
              lstm_use_prev_action: false
              lstm_use_prev_reward: false
            replay_buffer_config:
              capacity: {grid_search: [100, 200]}
              type: MultiAgentReplayBuffer
            framework: tf2
            enable_rl_module_and_learner: false
            enable_env_runner_and_connector_v2: false
            rollout_fragment_length: 4
            min_time_s_per_iteration: 1
          checkpoint_config:
            checkpoint_frequency: 2

        # The end.
    """)


def test_an_edit_to_one_experiment_does_not_reach_those_that_share_its_parts(tmp_path):
    first, second, third = (x["config"] for x in loaded(tmp_path, {"run.yaml": SHARED}).values())
    assert first["model"] == {"fcnet_hiddens": [8]}
    assert second["model"] == {"fcnet_hiddens": [8], "vf_share_layers": True}
    assert third["model"] == {"dim": 42, "vf_share_layers": True}
    assert (second["num_epochs"], second["evaluation_duration"]) == (3, 3)
    assert all(each.items() >= STACK.items() for each in (first, second, third))


def test_a_config_by_itself_changes_with_the_script_that_loads_it(tmp_path):
    script = """
        import yaml
        from ray.rllib.agents.ppo import PPOTrainer

        trainer = PPOTrainer(yaml.safe_load(open("run.yaml")))
    """
    result = migrate(tmp_path, {"run.yaml": "lr: 0.1\nnum_sgd_iter: 3\n", "main.py": script})
    assert yaml.safe_load(result.files["run.yaml"]).items() >= {"num_epochs": 3, **STACK}.items()
    assert len(result.plan.changes) == 1


@pytest.mark.parametrize(
    "files",
    [
        {"run.yaml": "steps:\n  - run: LINT\n"},
        {"run.yaml": "a:\n  run: PPO\n  config: {framework: torch, num_sgd_iter: 3}\n"},
        {"run.yaml": "num_sgd_iter: 3\nmy_own_key: 4\n"},
        {"run.yaml": "lr: 1\nnum_sgd_iter: 3\n", "a.py": "import yaml\nf(c['num_sgd_iter'])\n"},
    ],
)
def test_other_yaml_is_not_touched(tmp_path, files):
    result = migrate(tmp_path, files)
    assert (result.files, result.plan.findings) == ({}, [])


def test_an_environment_gets_the_version_that_gymnasium_has(tmp_path):
    files = {"run.yaml": "a:\n  run: PPO\n  env:\n    grid_search: [Pendulum-v0, CartPole-v0]\n"}
    assert loaded(tmp_path, files)["a"]["env"] == {"grid_search": ["Pendulum-v1", "CartPole-v0"]}


def test_an_algorithm_that_is_gone_is_a_finding_and_nothing_else(tmp_path):
    result = migrate(tmp_path, {"run.yaml": EXPERIMENT.replace("DQN", "APEX")})
    assert (result.files, result.refusals) == ({}, {"removed-algorithm"})


def test_broken_yaml_is_an_error_at_its_line(tmp_path):
    write(tmp_path, {"run.yaml": "a:\n  run: PPO\n  config: [1\n"})
    (error,) = planner.plan([tmp_path], Target()).errors
    assert (error.path.name, error.line) == ("run.yaml", 4) and "not valid YAML" in error.cause


@pytest.mark.rllib
@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("extra", "verdict"), [("", Verdict.EQUIVALENT), ("n_step: 9\n    ", Verdict.UNVERIFIED)]
)
def test_the_verifier_has_ray_validate_it(tmp_path, verifier, extra, verdict):
    text = migrate(tmp_path, {"run.yaml": EXPERIMENT}).files["run.yaml"]
    files = {tmp_path / "run.yaml": text.replace("model:", extra + "model:").encode()}
    (outcome,) = verifier.changes([Candidate(tmp_path, files)])
    assert outcome.verdict is verdict, outcome
