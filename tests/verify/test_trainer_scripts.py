"""Scripts that end in Tune, on the default baseline. No cluster or trainer is ever started."""

import pytest

from tests.projects import clean
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.rllib

OLD = clean("""
    import ray
    import ray.rllib.agents.ppo as ppo
    from ray import tune

    if __name__ == "__main__":
        ray.init()
        config = ppo.DEFAULT_CONFIG.copy()
        config.update({"env": "CartPole-v0", "evaluation_num_episodes": 3})
        config["train_batch_size"] = config["num_workers"] * config["rollout_fragment_length"]
        config["multiagent"]["policies_to_train"] = None
        config["model"].update({"fcnet_hiddens": [5]})
        tune.run(ppo.PPOTrainer, config=config, local_dir="out")
    """)
NEW = clean("""
    import ray
    import ray.rllib.algorithms.ppo as ppo
    from ray import tune

    if __name__ == "__main__":
        ray.init()
        config = ppo.PPOConfig().framework("tf2", eager_tracing=False).environment("CartPole-v0")
        config.training(model={"fcnet_hiddens": [5]})
        config.api_stack(False, False)
        tune.run_experiments({"pole": {"run": "PPO", "config": config.to_dict()}})
    """)


def test_a_copy_of_the_old_defaults_builds_the_same_policy(compare):
    outcome = compare(OLD, NEW)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome.cause
    assert (4, 5) in [row.shape for row in outcome.models[0].variables]


@pytest.mark.exhaustive
def test_another_network_differs(compare):
    assert compare(OLD, NEW.replace("[5]", "[6]")).verdict is Verdict.DIFFERS


def test_an_environment_that_overrides_and_logs_from_a_folder_of_its_own(compare):
    game = """
        import gym
        import numpy as np
        from ray.rllib.env import MultiAgentEnv
        from ray.rllib.utils.annotations import override

        log = open("logs/game.txt", "w")

        class Game(MultiAgentEnv):
            @override(MultiAgentEnv)
            def reset(self):
                return {}
    """
    script = """
        import tensorflow as tf
        from duel import Game

        print(tf.Variable({}).shape, tf.keras.backend.eval(tf.exp(1.0)), Game().reset())
    """
    old, new = ({"games/duel.py": game, "main.py": script.format(x)} for x in ("[1.0]", "[1.]*1"))
    assert compare(old, new).verdict is Verdict.EQUIVALENT


TEAMS = clean("""
    from gymnasium.spaces import Box, Dict, Discrete
    from ray import tune
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.env import MultiAgentEnv

    class Game(MultiAgentEnv):
        def __init__(self, config=None):
            super().__init__()
            self.possible_agents = self.agents = ["a", "b"]
            self.observation_space = Dict(a=Box(0, 1, (3,)), b=Box(0, 1, (7,)))
            self.action_space = Dict(a=Discrete(2), b=Discrete(2))

    if __name__ == "__main__":
        config = PPOConfig().api_stack(False, False).framework("tf2").environment(Game)
        config.multi_agent(policies=["a", "b"], policy_mapping_fn=lambda agent, *_, **__: agent)
        config.training(model={"fcnet_hiddens": [5], "use_lstm": True, "lstm_cell_size": 2})
        tune.run("PPO", config=config.to_dict(), name="first")
    """)


@pytest.mark.exhaustive
def test_each_agent_has_its_own_space_and_no_earlier_action(compare):
    outcome = compare(TEAMS, TEAMS.replace('"first"', '"second"'))
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)
    assert {(3, 5), (7, 5), (5, 8)} <= {row.shape for row in outcome.models[0].variables}
