"""The spaces of Gym's environments. A number is a discrete space; a box is shape, low and high."""

import contextlib
import importlib
import re
from typing import Any, Dict, Optional

import numpy as np

INF = float("inf")
SCREEN, MEMORY = [[210, 160, 3], 0, 255], [[128], 0, 255]
POLE = [4.8, 3.4e38, 0.419, 3.4e38]
HILL = [[2], [-1.2, -0.07], [0.6, 0.07]]


def _within(*bounds: float) -> Any:
    return [[len(bounds)], [-bound for bound in bounds], list(bounds)]


def _vector(size: int, bound: float = INF) -> Any:
    return [[size], -bound, bound]


# Observations, actions, and the longest episode.
KNOWN = {
    "CartPole": (_within(*POLE), 2, 200),
    "MountainCar": (HILL, 3, 200),
    "MountainCarContinuous": (HILL, _vector(1, 1), 999),
    "Pendulum": (_within(1, 1, 8), _vector(1, 2), 200),
    "Acrobot": (_within(1, 1, 1, 1, 12.566, 28.274), 3, 500),
    "FrozenLake": (16, 4, 100),
    "FrozenLake8x8": (64, 4, 200),
    "Taxi": (500, 6, 200),
    "CliffWalking": (48, 4, 200),
    "NChain": (5, 2, 1000),
    "LunarLander": (_vector(8), 4, 1000),
    "LunarLanderContinuous": (_vector(8), _vector(2, 1), 1000),
    "BipedalWalker": (_vector(24), _vector(4, 1), 1600),
    "BipedalWalkerHardcore": (_vector(24), _vector(4, 1), 2000),
    "CarRacing": ([[96, 96, 3], 0, 255], [[3], [-1, 0, 0], [1, 1, 1]], 1000),
    "InvertedPendulum": (_vector(4), _vector(1, 3), 1000),
    "InvertedDoublePendulum": (_vector(11), _vector(1, 1), 1000),
    "Reacher": (_vector(11), _vector(2, 1), 50),
    "Swimmer": (_vector(8), _vector(2, 1), 1000),
    "Hopper": (_vector(11), _vector(3, 1), 1000),
    "HalfCheetah": (_vector(17), _vector(6, 1), 1000),
    "Walker2d": (_vector(17), _vector(6, 1), 1000),
    "Ant": (_vector(111), _vector(8, 1), 1000),
    "Humanoid": (_vector(376), _vector(17, 0.4), 1000),
}
ATARI_ACTIONS = {
    "Freeway": 3,
    "Atlantis": 4,
    "Breakout": 4,
    "Pong": 6,
    "Qbert": 6,
    "SpaceInvaders": 6,
    "DemonAttack": 6,
    "Assault": 7,
    "Asterix": 9,
    "BeamRider": 9,
    "Enduro": 9,
    "MsPacman": 9,
    "Boxing": 18,
    "MontezumaRevenge": 18,
    "Seaquest": 18,
}
CONSTANTS = {
    "CartPole": {"x_threshold": 2.4, "theta_threshold_radians": 0.2094},
    "MountainCar": {"goal_position": 0.5},
    "FrozenLake": {"nS": 16, "nA": 4},
}
CONTINUOUS = re.compile(r"Continuous|Roboschool|Bullet|MuJoCo")
NAME = re.compile(r"(?:\w+[:/])?(\w+?)(-ram)?(?:Deterministic|NoFrameskip)?(?:-v\d+)?$")


def look_up(name: str, has_discrete_actions: bool) -> Dict[str, Any]:
    match = NAME.match(name)
    game = match.group(1) if match else name
    found: Any = KNOWN.get(game)
    if match and game in ATARI_ACTIONS:
        found = MEMORY if match.group(2) else SCREEN, ATARI_ACTIONS[game], 10000
    found = found or _installed(name)
    is_atari = "NoFrameskip" in name or "Deterministic" in name
    has_discrete_actions = has_discrete_actions and not CONTINUOUS.search(name)
    guess = SCREEN if is_atari else _vector(4), 4 if has_discrete_actions else _vector(2, 1), 200
    entry = dict(zip(("observations", "actions", "steps"), found or guess))
    return dict(entry, is_guess=not found, constants=CONSTANTS.get(game, {}))


def _installed(name: str) -> Optional[Any]:
    """From a Gymnasium that the original's interpreter has."""
    with contextlib.suppress(Exception):
        real = importlib.import_module("gymnasium").make(name)
        spaces = _described(real.observation_space), _described(real.action_space)
        return (*spaces, real.spec.max_episode_steps or 200)
    return None


def _described(space: Any) -> Any:
    if type(space).__name__ == "Discrete":
        return int(space.n)
    bounds = [x.tolist() if np.ptp(x) else x.flat[0].item() for x in (space.low, space.high)]
    return [list(space.shape), *bounds]
