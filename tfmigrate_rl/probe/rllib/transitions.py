"""Steps an environment with fixed seeds and actions, by either interface, and notes the results."""

import contextlib
import inspect
import sys
from typing import Any, Callable, Dict, Iterator, List, Optional, Tuple

import numpy as np

from ..observers.values import as_array, leaves
from ..seeding import determinism
from ..stand_ins.gym import core
from . import checks, spaces

STEPS = 400
SECONDS = 5
# Episodes are cut short at first, so that many are started. The last may reach a time limit.
SHORT_EPISODE, SHORT_EPISODES_UNTIL = 40, 160
# The episodes that start from a seed. Those between must go on from the numbers before them.
SEEDS = {0: 7, 3: 11}
WIDTH = 8
NAMES = ("observations", "rewards", "ends of episodes", "terminations", "infos")
TIME_LIMIT = "TimeLimit.truncated"

Plan = Dict[str, Any]
"""How many steps the original took, and whether it has a seed that means anything."""


def is_environment_class(value: Any) -> bool:
    return inspect.isclass(value) and all(
        callable(getattr(value, name, None)) for name in ("reset", "step")
    )


def rehearse(env: Any, action_space: Any, horizon: Any = None) -> Tuple[Plan, Dict[str, Any]]:
    """On the original: go as far as it can. An error is raised only if it can take no step."""
    walk = _Walk(env, _takes_a_seed(env), action_space, horizon)
    deadline = determinism.cpu_time() + SECONDS
    try:
        walk.run(lambda: len(walk.rows) < STEPS and determinism.cpu_time() < deadline)
    except Exception:
        if not walk.rows:
            raise
    return {"steps": len(walk.rows), "seeds": walk.seeds}, walk.columns()


def follow(env: Any, plan: Plan, action_space: Any, horizon: Any = None) -> Dict[str, Any]:
    walk = _Walk(env, plan["seeds"], action_space, horizon)
    walk.run(lambda: len(walk.rows) < plan["steps"])
    return walk.columns()


def _layers(env: Any) -> Iterator[Any]:
    """It, and what it wraps."""
    yield env
    if any(each.__name__ == "Wrapper" for each in type(env).__mro__):
        yield from _layers(env.env)


def _takes_a_seed(env: Any) -> bool:
    """A port may well give `seed` a meaning where it had none."""
    if not _is_old(env):
        return True
    methods = (getattr(type(each), "seed", None) for each in _layers(env))
    owners = (getattr(method, "__qualname__", "Env.").partition(".")[0] for method in methods)
    return any(owner not in ("Env", "Wrapper") for owner in owners)


def _is_old(env: Any) -> bool:
    """One that says it is Gymnasium's is held to that. Others are asked as their `reset` allows."""
    packages = {each.__module__.partition(".")[0] for each in type(env).__mro__}
    if isinstance(env, core.Env) or "gym" in packages or hasattr(type(env), "has_old_interface"):
        return True
    is_multi_agent = any(each.__name__ == "MultiAgentEnv" for each in type(env).__mro__)
    if "gymnasium" in packages and not is_multi_agent:
        return False
    return not {"options", "kwargs"} & set(inspect.signature(env.reset).parameters)


class _Walk:
    def __init__(self, env: Any, seeds: bool, action_space: Any, horizon: Any) -> None:
        self.env, self.seeds, self.is_old = env, seeds, _is_old(env)
        self.rows: List[Tuple[Any, ...]] = []
        self._action_space, self._horizon = action_space, horizon
        self._is_at_limit = False

    def run(self, goes_on: Callable[[], bool]) -> None:
        determinism.seed(1)
        with contextlib.ExitStack() as stack:
            if not self.is_old and "gymnasium" in sys.modules:
                limit = sys.modules["gymnasium"].wrappers.TimeLimit
                stack.enter_context(checks.patched(limit, "step", self._note_limit))
            episode = 0
            while goes_on():
                self._episode(episode, goes_on)
                episode += 1

    def columns(self) -> Dict[str, Any]:
        return {name: np.array(rows, float) for name, rows in zip(NAMES, zip(*self.rows))}

    def _note_limit(self, step: Any, *args: Any) -> Any:
        results = step(*args)
        self._is_at_limit |= bool(results[3])
        return results

    def _episode(self, number: int, goes_on: Callable[[], bool]) -> None:
        """Its first row is the start, with no reward."""
        observation = self._reset(SEEDS.get(number) if self.seeds else None)
        rows = [(_summed(observation), *[_summed(None)] * (len(NAMES) - 1))]
        done: Any = False
        is_multi_agent = any(x.__name__ == "MultiAgentEnv" for x in type(self.env).__mro__)
        length = SHORT_EPISODE if len(self.rows) < SHORT_EPISODES_UNTIL else STEPS
        for turn in range(length):
            # Every other episode holds each action for a while, to get further from the start.
            label = number, turn // 10 if number % 2 else turn
            agents = (
                [x for x in observation if not (done and done.get(x))] if is_multi_agent else ()
            )
            actions = {agent: self._action(agent, *label) for agent in agents}
            results = self._step(actions if is_multi_agent else self._action(None, *label))
            if turn + 1 == self._horizon:  # where the old RLlib ended the episode itself
                ended = {**results[2], "__all__": True} if is_multi_agent else True
                results = (*results[:2], ended, ended, results[4])
            observation, done = results[0], results[2]
            self.rows += [*rows, tuple(map(_summed, results))]
            rows = []
            if not goes_on() or (done["__all__"] if is_multi_agent else done):
                return

    def _reset(self, seed: Optional[int]) -> Any:
        if not self.is_old:
            observation, info = self.env.reset(seed=seed)
            if not isinstance(info, dict):
                raise TypeError("`reset` must give an observation and a dict")
            return observation
        if seed is not None:
            self.env.seed(seed)
        return self.env.reset()

    def _action(self, agent: Any, *labels: Any) -> Any:
        stated = (getattr(self.env, name, None) for name in ("action_spaces", "action_space"))
        space = next((each for each in stated if each is not None), self._action_space)
        by_agent = getattr(space, "spaces", space)
        if agent is not None and isinstance(by_agent, dict) and agent in by_agent:
            space = by_agent[agent]
        if space is None:
            raise AttributeError("it has no `action_space`")
        return spaces.sample(space, str(agent), *labels)

    def _step(self, action: Any) -> Tuple[Any, ...]:
        """The old RLlib took each end as final. Only a time limit may now be told from that."""
        self._is_at_limit = False
        if self.is_old:
            observation, reward, done, info = self.env.step(action)
            return observation, reward, done, done, _without_limit(info)
        observation, reward, terminated, truncated, info = self.env.step(action)
        done = terminated or truncated
        if isinstance(terminated, dict):
            done = {x: terminated.get(x) or truncated.get(x) for x in {*terminated, *truncated}}
            done["__all__"] = terminated["__all__"] or truncated["__all__"]
        may_truncate = self._is_at_limit or (isinstance(info, dict) and info.get(TIME_LIMIT))
        return observation, reward, done, done if may_truncate else terminated, _without_limit(info)


def _without_limit(info: Any) -> Any:
    is_dict = isinstance(info, dict)
    return {key: value for key, value in info.items() if key != TIME_LIMIT} if is_dict else info


def _summed(value: Any) -> Any:
    """A few numbers as they are, and more as sums. Each key adds its own weight."""
    row = np.zeros(WIDTH)
    for path, leaf in leaves(value):
        array = as_array(np.array(leaf) if hasattr(leaf, "_frames") else leaf)
        numbers = np.nan_to_num(np.ravel(0 if array is None else array).astype(float))
        weights = 1 + np.sin(np.arange(numbers.size) // WIDTH + sum(path.encode())) / 2
        np.add.at(row, np.arange(numbers.size) % WIDTH, np.clip(numbers, -1e30, 1e30) * weights)
    return row
