"""Train two policies on two carts."""
import argparse

import gym
import ray
from ray import tune
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from ray.rllib.models import ModelCatalog

from models import First, Second

parser = argparse.ArgumentParser()
parser.add_argument("--stop-reward", type=float, default=300)


class TwoCarts(MultiAgentEnv):
    def __init__(self, config):
        self.carts = [gym.make("CartPole-v0") for _ in range(2)]
        self.observation_space = self.carts[0].observation_space
        self.action_space = self.carts[0].action_space
        self.fallen = set()

    def reset(self):
        self.fallen = set()
        return {i: cart.reset() for i, cart in enumerate(self.carts)}

    def step(self, actions):
        obs, rewards, dones, infos = {}, {}, {}, {}
        for i, action in actions.items():
            obs[i], rewards[i], dones[i], infos[i] = self.carts[i].step(action)
            if dones[i]:
                self.fallen.add(i)
        dones["__all__"] = len(self.fallen) == len(self.carts)
        return obs, rewards, dones, infos


if __name__ == "__main__":
    args = parser.parse_args()
    ray.init()
    ModelCatalog.register_custom_model("first", First)
    ModelCatalog.register_custom_model("second", Second)
    cart = gym.make("CartPole-v0")
    policies = {
        name: (None, cart.observation_space, cart.action_space, {"model": {"custom_model": name}})
        for name in ("first", "second")
    }
    config = {
        "env": TwoCarts,
        "num_sgd_iter": 10,
        "multiagent": {
            "policies": policies,
            "policy_mapping_fn": lambda agent_id: ["first", "second"][agent_id],
        },
        "framework": "tf",
    }
    tune.run("PPO", stop={"episode_reward_mean": args.stop_reward}, config=config)
    ray.shutdown()
