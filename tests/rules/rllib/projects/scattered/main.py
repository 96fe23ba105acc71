import copy

import ray
from ray import tune
from ray.rllib.agents import dqn, ppo
from ray.rllib.agents.callbacks import DefaultCallbacks
from ray.rllib.agents.sac import DEFAULT_CONFIG, SACTrainer

from settings import BASE, for_dqn


class Progress(DefaultCallbacks):
    def on_train_result(self, trainer, result):
        result["best"] = (trainer.iteration, result["episode_reward_max"])


def count_steps(info):
    info["episode"].custom_metrics["steps"] = info["episode"].length


def ppo_config(epochs):
    config = copy.deepcopy(ppo.DEFAULT_CONFIG)
    config.update(BASE)
    config["num_sgd_iter"] = epochs
    config.update({"vf_share_layers": True, "train_batch_size": 250, "sample_async": False})
    config["model"]["lstm_use_prev_action_reward"] = True
    config["multiagent"]["policies"] = {"left": (None, None, None, {"sgd_minibatch_size": 16})}
    config["multiagent"]["policy_mapping_fn"] = lambda agent, side="left": side
    config["evaluation_config"]["explore"] = False
    config["callbacks"] = Progress
    print("epochs:", config["num_sgd_iter"])
    return config


def sac_config():
    config = DEFAULT_CONFIG.copy()
    config.update(env="Pendulum-v1", horizon=50, no_done_at_end=True, buffer_size=300)
    config["Q_model"] = {"fcnet_hiddens": [4]}
    config["optimization"] = {"actor_learning_rate": 0.5}
    config["callbacks"] = {"on_episode_end": tune.function(count_steps)}
    return config


class Runner:
    def __init__(self):
        self.trainer = dqn.DQNTrainer(for_dqn(500, False), env="CartPole-v1")

    def step(self):
        result = self.trainer.train()
        return result["episode_reward_mean"], result["timesteps_total"], self.trainer.save("out")


def report(config, reporter):
    reporter(**SACTrainer(config=config).train())


if __name__ == "__main__":
    ray.init(include_webui=False, local_mode=False)
    Runner().step()
    tune.run(report, config=sac_config(), queue_trials=True)
    found = tune.run_experiments({
        "first": {
            "run": "PPO",
            "env": "CartPole-v1",
            "config": ppo_config(3),
            "stop": {"episode_reward_mean": 150, "training_iteration": 2},
            "checkpoint_freq": 5,
            "local_dir": "results",
        },
    })
    print(found[0].last_result["episode_len_mean"])
