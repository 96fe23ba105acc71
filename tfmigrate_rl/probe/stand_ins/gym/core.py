"""The classes that projects derive their own environments and wrappers from."""

from typing import Any, Dict


class Spec:
    def __init__(self, name: str, steps: Any) -> None:
        self.id = name
        self.max_episode_steps = self.timestep_limit = steps
        self.tags = {"wrapper_config.TimeLimit.max_episode_steps": steps}
        self.reward_threshold, self.trials = 195.0, 100


class Env:
    """Before Gym 0.10 a subclass defined `_step` and `_reset`."""

    metadata: Dict[str, Any] = {"render.modes": []}  # noqa: RUF012
    reward_range = (-float("inf"), float("inf"))
    spec: Any = None

    def step(self: Any, action: Any) -> Any:
        return self._step(action)

    def reset(self: Any, **options: Any) -> Any:
        return self._reset(**options)

    def render(self, *_: Any, **__: Any) -> Any:
        return None

    def seed(self, seed: Any = None) -> Any:
        return [seed]

    def close(self) -> None:
        return None

    @property
    def unwrapped(self) -> Any:
        return self


class Wrapper(Env):
    def __init__(self, env: Any) -> None:
        self.env, self.spec = env, getattr(env, "spec", None)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "env"), name)

    def _step(self, action: Any) -> Any:
        return self.env.step(action)

    def _reset(self, **options: Any) -> Any:
        return self.env.reset(**options)

    def seed(self, seed: Any = None) -> Any:
        return self.env.seed(seed)

    @property
    def unwrapped(self) -> Any:
        return self.env.unwrapped


class ObservationWrapper(Wrapper):
    def _step(self, action: Any) -> Any:
        observation, *rest = self.env.step(action)
        return (self.observation(observation), *rest)

    def _reset(self, **options: Any) -> Any:
        return self.observation(self.env.reset(**options))

    def observation(self, observation: Any) -> Any:
        return self._observation(observation)


class RewardWrapper(Wrapper):
    def _step(self, action: Any) -> Any:
        observation, reward, *rest = self.env.step(action)
        return (observation, self.reward(reward), *rest)

    def reward(self, reward: Any) -> Any:
        return self._reward(reward)


class ActionWrapper(Wrapper):
    def _step(self, action: Any) -> Any:
        return self.env.step(self.action(action))

    def action(self, action: Any) -> Any:
        return self._action(action)


class Monitor(Wrapper):
    def __init__(self, env: Any, *_: Any, **__: Any) -> None:
        super().__init__(env)


class TimeLimit(Wrapper):
    def __init__(self, env: Any, max_episode_steps: Any = None) -> None:
        super().__init__(env)
        self._max_episode_steps, self._elapsed_steps = max_episode_steps or float("inf"), 0

    def _step(self, action: Any) -> Any:
        observation, reward, done, info = self.env.step(action)
        self._elapsed_steps += 1
        if self._elapsed_steps >= self._max_episode_steps:
            return observation, reward, True, {**info, "TimeLimit.truncated": not done}
        return observation, reward, done, info

    def _reset(self, **options: Any) -> Any:
        self._elapsed_steps = 0
        return self.env.reset(**options)


class EzPickle:
    def __init__(self, *_: Any, **__: Any) -> None:
        pass
