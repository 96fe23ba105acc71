"""What code that was written for Gym needs on Gymnasium."""

from __future__ import annotations

import hashlib
from typing import Any

import gymnasium
import numpy as np


def seeded_random_state(seed: int | None = None) -> tuple[Any, int]:
    """Gym's `seeding.np_random`: a `RandomState` that gives the numbers which it gave there."""
    seed = gymnasium.utils.seeding.np_random()[1] if seed is None else int(seed)
    digest = hashlib.sha512(str(seed).encode()).digest()
    return np.random.RandomState(np.frombuffer(digest[:8], "<u4")), seed


def seed_generator(env: Any, seed: int | None = None) -> list[int]:
    """Seed the generator that Gymnasium's own environments draw from."""
    env.np_random, seed = gymnasium.utils.seeding.np_random(seed)
    return [seed]


def seed_environment(env: Any, seed: int | None = None) -> Any:
    """Gym's `env.seed`. Unlike `reset(seed=...)`, it starts no episode."""
    while isinstance(env, gymnasium.Wrapper) and not hasattr(env, "seed"):
        env = env.env
    return env.seed(seed) if hasattr(env, "seed") else seed_generator(env, seed)


def with_done(results: tuple[Any, ...]) -> tuple[Any, Any, Any, Any]:
    """The four results of Gym's `step`, from the five of Gymnasium's."""
    observation, reward, terminated, truncated, info = results
    if truncated is True:
        info = {**info, "TimeLimit.truncated": not terminated}
    return observation, reward, terminated or truncated, info
