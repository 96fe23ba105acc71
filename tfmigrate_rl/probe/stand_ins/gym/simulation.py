"""An environment with given spaces, whose seeded course depends on the actions taken."""

from typing import Any, Dict

import numpy as np

from ..unknown import Unknown, holds
from .core import Env, Spec
from .spaces import next_seed

# Short, so that the code at an episode's end is reached often.
SHORTEST, LONGEST = 12, 30


class Simulation(Env):
    """It has no memory of earlier states, so that rounding errors cannot grow in it."""

    def __init__(self, name: str, entry: Dict[str, Any], kinds: Any) -> None:
        """`entry` is the catalogue's, and `kinds` the module of the space classes."""
        self.spec = Spec(name, entry["steps"])
        self._max_episode_steps = entry["steps"]
        self.observation_space = _space(entry["observations"], kinds)
        self.action_space = _space(entry["actions"], kinds)
        self.np_random = np.random.RandomState(next_seed())
        for space in (self.observation_space, self.action_space):
            getattr(space, "seed", int)(next_seed())
        vars(self).update(entry["constants"], env=self)
        self._observations = entry["observations"]
        self._generator = np.random.RandomState(next_seed())
        self._unknown = Unknown(name)
        self._left = LONGEST
        self._pixels = np.zeros(0, np.uint8)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_unknown"), name)

    def _reset(self) -> Any:
        self._left = self._generator.randint(SHORTEST, LONGEST + 1)
        return self._observe(0.0)

    def _step(self, action: Any) -> Any:
        parts = np.ravel(0 if holds(action) else action).astype(float)
        push = float(np.sin(np.dot(parts, 1 / np.arange(1.0, parts.size + 1)) + 0.5))
        self._left -= 1
        reward = push / 2 + self._generator.uniform(-0.5, 1)
        return self._observe(push), float(reward), bool(self._left <= 0), {"ale.lives": 1}

    def _observe(self, push: float) -> Any:
        if isinstance(self._observations, int):
            return int(self._generator.randint(self._observations) + 3 * push) % self._observations
        shape, low, high = self._observations
        if high == 255:
            return self._screen(shape) + np.uint8(60 * (push + 1))
        low, high = np.maximum(low, -1), np.minimum(high, 1)
        share = self._generator.uniform(0.2, 0.8, shape) + push / 5
        return low + share * (high - low)

    def _screen(self, shape: Any) -> Any:
        """A stretch of one long draw. A draw for each screen took a third of a whole run."""
        size = int(np.prod(shape))
        if not self._pixels.size:
            self._pixels = self._generator.randint(0, 256, 2 * size, np.uint8)
        start = self._generator.randint(size)
        return self._pixels[start : start + size].reshape(shape)

    def get_action_meanings(self) -> Any:
        return ["NOOP", "FIRE", *["RIGHT"] * (self.action_space.n - 2)]

    def render(self, *_: Any, **__: Any) -> Any:
        return self._unknown.render()


def _space(described: Any, kinds: Any) -> Any:
    if isinstance(described, int):
        return kinds.Discrete(described)
    shape, low, high = described
    dtype = np.uint8 if high == 255 else np.float32
    return kinds.Box(np.full(shape, low, dtype), np.full(shape, high, dtype), dtype=dtype)
