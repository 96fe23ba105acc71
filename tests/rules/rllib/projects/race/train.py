import random

import gym
import numpy as np
import ray
from gym.spaces import Box, Dict, Discrete
from ray.rllib.agents.ppo import PPOTrainer
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from ray.rllib.utils.framework import try_import_tf

tf1, tf, tfv = try_import_tf()


class Clock:
    def reset(self):
        self.now = 0
        return self.now

    def step(self):
        self.now += 1
        return self.now


class Runner:
    observation_space = Dict(speed=Box(-1.0, 1.0, (1,)), place=Discrete(4))
    action_space = Discrete(2)

    def reset(self):
        self.place = 0
        return self.observe()

    def observe(self):
        return {"place": self.place, "speed": np.array([random.random()], np.float32)}

    def step(self, action):
        self.place += action
        return self.observe(), action - 0.5, self.place == 3, {}


class Race(gym.Env, MultiAgentEnv):
    def __init__(self, config):
        self.num_agents = config.get("runners", 2)
        self.runners = [Runner() for _ in range(self.num_agents)]
        self.clock = Clock()
        self.observation_space = Runner.observation_space
        self.action_space = Runner.action_space

    def reset(self):
        self.start = self.clock.reset()
        self.home = set()
        return {i: runner.reset() for i, runner in enumerate(self.runners)}

    def step(self, actions):
        obs, rewards, dones, infos = {}, {}, {}, {}
        for i, action in actions.items():
            obs[i], rewards[i], dones[i], infos[i] = self.runners[i].step(action)
            if dones[i]:
                self.home.add(i)
        dones["__all__"] = len(self.home) == self.num_agents or self.clock.step() > 20
        return obs, rewards, dones, infos


if __name__ == "__main__":
    ray.init()
    race = Race({})
    seen = race.reset()
    seen, rewards, dones, infos = race.step({0: 1, 1: 0})
    print(rewards[0], dones["__all__"])
    config = {"env_config": {"runners": 3}, "framework": "tfe", "model": {"fcnet_hiddens": [4]}}
    PPOTrainer(env=Race, config=config)
