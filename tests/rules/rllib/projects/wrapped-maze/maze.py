"""Environments and wrappers, as they were written for gym 0.17."""
from typing import Tuple

import gym
import numpy as np
from gym import spaces
from gym.envs.classic_control import CartPoleEnv
from gym.utils import seeding


class Maze(gym.Env):
    metadata = {"render.modes": ["ansi"]}

    def __init__(self, config):
        self.length = config["length"]
        self.observation_space = spaces.Box(0.0, self.length, (1,), np.float32)
        self.action_space = spaces.Discrete(3)
        self.seed()

    def seed(self, seed=None):
        self.np_random, seed = seeding.np_random(seed)
        return [seed]

    def reset(self) -> np.ndarray:
        """Start anywhere but at the goal."""
        self.place = self.np_random.randint(self.length - 1)
        return self.observe()

    def observe(self):
        return np.array([self.place], np.float32)

    def step(self, action) -> Tuple[np.ndarray, float, bool, dict]:
        if action == 2:
            return self._wait()
        self.place = max(0, self.place + (1 if action else -1))
        reward = self.np_random.rand() - 1
        return (
            self.observe(),
            reward,
            (self.place == self.length),  # the goal
            {"place": self.place},
        )

    def _wait(self):
        return self.observe(), -0.5, False, {}


class Repeat(gym.Wrapper):
    def step(self, action):
        total = 0.0
        done = None
        for _ in range(2):
            obs, reward, done, info = self.env.step(action)
            total += reward / self.length
            if done:
                break
        return obs, total, done, info

    def reset(self, **kwargs):
        return self.env.reset(**kwargs)


class Impatient(gym.Wrapper):
    def reset(self):
        self.steps = 0
        obs = self.env.reset()
        return obs

    def step(self, action):
        obs, reward, done, info = self.env.step(action)
        self.steps += 1
        if self.steps == 7:
            done = True
        return obs, reward, done, info


class Blind(CartPoleEnv):
    """Without the velocities."""

    def __init__(self, config=None):
        super().__init__()
        self.observation_space = spaces.Box(-5.0, 5.0, (2,), np.float32)

    def reset(self):
        return super().reset()[::2]

    def step(self, action):
        obs, reward, done, info = super().step(action)
        return obs[::2], reward, done, info


def make(config):
    return Impatient(Repeat(gym.wrappers.TimeLimit(Maze(config), 12)))
