"""Gym as TF1-era code knew it: `reset` gives an observation, and `step` four values."""

import importlib
import sys
from typing import Any, Dict

import numpy as np

from ...context import wrap
from ...course import Course
from . import catalogue, core, spaces
from .simulation import Simulation

SPACES = ("Box", "Discrete", "MultiDiscrete", "MultiBinary", "Tuple", "Dict")
WRAPPERS = ("Wrapper", "ObservationWrapper", "RewardWrapper", "ActionWrapper")


def modules(job: Dict[str, Any], course: Course, real: Any = None) -> Dict[str, Dict[str, Any]]:
    """The names in each module of the stand-in. `real` makes all but the project's own."""
    registry: Dict[str, Any] = {}

    def register(id: str, entry_point: Any = None, **options: Any) -> None:
        registry[id] = entry_point, options

    def make(id: str, **options: Any) -> Any:
        if id in registry:
            return _own_environment(id, *registry[id], **options)
        return real(id, **options) if real else simulated(str(id), job, course, spaces)

    classes = {name: getattr(core, name) for name in ("Env", *WRAPPERS)}
    kinds = {name: getattr(spaces, name) for name in ("Space", *SPACES)}
    registration = {"make": make, "register": register}
    return {
        "gym": dict(classes, Space=spaces.Space, __version__="0.17.3", **registration),
        "gym.core": classes,
        "gym.envs": registration,
        "gym.envs.registration": registration,
        "gym.spaces": kinds,
        "gym.spaces.box": kinds,
        "gym.spaces.discrete": kinds,
        "gym.spaces.multi_discrete": kinds,
        "gym.utils": {"EzPickle": core.EzPickle},
        "gym.utils.seeding": {"np_random": _generator},
        "gym.wrappers": {"Monitor": core.Monitor, "TimeLimit": core.TimeLimit},
        "gym.wrappers.time_limit": {"TimeLimit": core.TimeLimit},
    }


def seed_real(gym: Any, job: Dict[str, Any], course: Course) -> None:
    """Where both sides have one real Gym, seed what it makes, and simulate what it cannot make."""
    if hasattr(gym.make, "__wrapped__"):
        return
    made = []

    def make(real_make: Any, id: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            environment = real_make(id, *args, **kwargs)
        except (gym.error.Error, ImportError, AttributeError):
            return simulated(str(id), job, course, sys.modules["gym.spaces"])
        made.append(id)
        for part in (environment, environment.action_space, environment.observation_space):
            getattr(part, "seed", int)(len(made))
        return environment

    wrap(gym, "make", make)


def simulated(name: str, job: Dict[str, Any], course: Course, kinds: Any) -> Any:
    if name not in course.spaces:
        course.spaces[name] = catalogue.look_up(name, job["has_discrete_actions"])
    entry = course.spaces[name]
    how = "guessed" if entry["is_guess"] else "its real"
    course.use("a simulated {} with {} spaces".format(name, how))
    return Simulation(name, entry, kinds)


def _own_environment(name: str, entry_point: Any, options: Dict[str, Any], **given: Any) -> Any:
    if isinstance(entry_point, str):
        module, _, attribute = entry_point.partition(":")
        entry_point = getattr(importlib.import_module(module), attribute)
    environment = entry_point(**dict(options.get("kwargs") or {}, **given))
    steps = options.get("max_episode_steps")
    environment.spec = core.Spec(name, steps)
    return core.TimeLimit(environment, steps) if steps else environment


def _generator(seed: Any = None) -> Any:
    seed = spaces.next_seed() if seed is None else seed
    return np.random.RandomState(seed % 2**32), seed
