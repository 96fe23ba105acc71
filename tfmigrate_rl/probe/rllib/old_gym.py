"""Lets code for Gym 0.17 run on Gymnasium, and gives both libraries the same random numbers.

The spaces are Gymnasium's own, since a current RLlib takes no others.
"""

import functools
import hashlib
import importlib
import importlib.machinery
import importlib.util
import sys
import types
from typing import Any, Dict

import numpy as np

from ..context import project_path, wrap
from ..course import Course
from ..legacy.namespaces import Namespace
from ..stand_ins import gym as stand_in
from ..stand_ins.gym import core

UNSEEDED = 0
_ONLY_OLD = ("rand", "randn", "random_integers", "randint", "random_sample", "seed", "get_state")
_FROM_THE_STAND_IN = ("Env", *stand_in.WRAPPERS, "TimeLimit", "Monitor", "register")


def install(job: Dict[str, Any], course: Course) -> None:
    """`job["old_gym"]` says for each side whether its interpreter has a real one."""
    side = job["side"]
    if importlib.util.find_spec("gymnasium"):
        gymnasium: Any = importlib.import_module("gymnasium")
        gymnasium.utils.seeding.np_random = functools.partial(_generator, side == "original")
        wrap(gymnasium, "make", functools.partial(_make_or_simulate, job, course))
    if job["old_gym"][side]:
        gym: Any = importlib.import_module("gym")
        wrap(gym.utils.seeding, "np_random", lambda real, seed=None: real(seed or UNSEEDED))
        wrap(gym, "make", functools.partial(_make_or_simulate, job, course))
    else:
        sys.meta_path.insert(0, _Finder(job, course))
        if side == "original" and "gymnasium" in sys.modules:
            wrap(sys.modules["gymnasium"].spaces.Dict, "__init__", _with_sorted_keys)


def _with_sorted_keys(construct: Any, *args: Any, **named: Any) -> None:
    construct(*args, **dict(sorted(named.items())))


class _Generator(np.random.RandomState):
    """Gym's numbers for a seed, by the methods of both libraries."""

    def integers(self, low: Any, high: Any = None, size: Any = None, **named: Any) -> Any:
        low, high = (0, low) if high is None else (low, high)
        return self.randint(low, high + named.get("endpoint", False), size)

    def random(self, size: Any = None, **_: Any) -> Any:
        return self.random_sample(size)


class _CurrentGenerator(_Generator):
    def __getattribute__(self, name: str) -> Any:
        is_asked = project_path(sys._getframe(1).f_code.co_filename)
        if is_asked and name in _ONLY_OLD:
            raise AttributeError("'Generator' object has no attribute {!r}".format(name))
        return super().__getattribute__(name)


def _generator(is_old: bool, seed: Any = None) -> Any:
    """Gym seeds when it makes a thing and Gymnasium when it draws, so no order can be shared."""
    seed = UNSEEDED if seed is None else int(seed)
    key = np.frombuffer(hashlib.sha512(str(seed).encode()).digest()[:8], "<u4")
    return (_Generator if is_old else _CurrentGenerator)(key), seed


def _make_or_simulate(
    job: Dict[str, Any], course: Course, make: Any, id: Any, *args: Any, **kwargs: Any
) -> Any:
    package = sys.modules[make.__module__.partition(".")[0]]
    try:
        return make(id, *args, **kwargs)
    except (package.error.Error, ImportError) as error:
        if type(error).__name__ == "DeprecatedEnv" and package.__name__ == "gymnasium":
            raise
    simulated = stand_in.simulated(str(id), job, course, package.spaces)
    return simulated if package.__name__ == "gym" else as_current(simulated)


def as_current(old: Any) -> Any:
    """An environment of the old kind, behind Gymnasium's interface."""
    gymnasium: Any = sys.modules["gymnasium"]

    class Current(gymnasium.Env):
        observation_space, action_space, adapted = old.observation_space, old.action_space, old

        def __getattr__(self, name: str) -> Any:
            return getattr(old, name)

        def reset(self, *, seed: Any = None, options: Any = None) -> Any:
            if seed is not None:
                old.seed(seed)
            return old.reset(), {}

        def step(self, action: Any) -> Any:
            observation, reward, done, info = old.step(action)
            return observation, reward, done, False, info

        def render(self) -> Any:
            return old.render()

    return Current()


@functools.lru_cache(maxsize=None)
def _old_class(real: Any) -> Any:
    """One of Gymnasium's environments or wrappers, with the old interface."""
    is_wrapper = issubclass(real, sys.modules["gymnasium"].Wrapper)

    class Old(real):
        has_old_interface = True

        def __init__(self, *args: Any, **kwargs: Any) -> None:
            given = (as_current(args[0]), *args[1:]) if is_wrapper else args
            real.__init__(self, *given, **kwargs)

        def seed(self, seed: Any = None) -> Any:
            if is_wrapper:
                return self.env.adapted.seed(seed)
            self.np_random, seed = _generator(True, seed)
            return [seed]

        def reset(self) -> Any:
            return real.reset(self)[0]

        def step(self, action: Any) -> Any:
            observation, reward, terminated, truncated, info = real.step(self, action)
            return observation, reward, terminated or truncated, info

        def render(self, *_: Any, **__: Any) -> None:
            return None

    Old.__name__ = real.__name__
    return Old


class _View(Namespace):
    def __getattr__(self, name: str) -> Any:
        found = super().__getattr__({"FrameStack": "FrameStackObservation"}.get(name, name))
        if isinstance(found, types.ModuleType) and found.__name__.startswith("gymnasium."):
            return importlib.import_module(found.__name__.replace("gymnasium", "gym", 1))
        is_environment = isinstance(found, type) and issubclass(found, sys.modules["gymnasium"].Env)
        return _old_class(found) if is_environment else found


class _Finder:
    """Gives for each module of `gym` a view of Gymnasium's."""

    def __init__(self, job: Dict[str, Any], course: Course) -> None:
        self._job, self._course = job, course
        self._own = stand_in.modules(job, course, self._make)

    def find_spec(self, name: str, *_: Any) -> Any:
        is_ours = name.partition(".")[0] == "gym" and "gymnasium" in sys.modules
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: Any) -> Any:
        own = self._own.get(spec.name, {})
        names = {name: own[name] for name in (*_FROM_THE_STAND_IN, "make") if name in own}
        if spec.name == "gym.utils.seeding":
            names["np_random"] = functools.partial(_generator, True)
        if spec.name == "gym.logger":
            names["set_level"] = lambda level: None
        current = spec.name.replace("gym", "gymnasium", 1)
        if spec.name.startswith("gym.wrappers."):
            current = "gymnasium.wrappers"
        return _View(spec.name, [importlib.import_module(current)], __path__=[], **names)

    def exec_module(self, module: Any) -> None:
        pass

    def _make(self, id: str, **options: Any) -> Any:
        """The newest version of it, if Gymnasium has dropped this one."""
        gymnasium: Any = sys.modules["gymnasium"]
        newest = id if id in gymnasium.registry else id.rpartition("-v")[0] or id
        made = gymnasium.make(newest, **options)
        if hasattr(made, "adapted"):
            return stand_in.simulated(id, self._job, self._course, gymnasium.spaces)
        bare = _old_class(made.unwrapped.__class__)(**made.spec.kwargs)
        bare.spec = core.Spec(id, made.spec.max_episode_steps)
        return core.TimeLimit(bare, made.spec.max_episode_steps)
