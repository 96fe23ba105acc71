"""Gym's spaces. Each draws from a stream of its own, seeded by the order of first use."""

import collections
import itertools
import typing
from typing import Any

import numpy as np

from ..unknown import is_unknown

_kinds: typing.Dict[str, type] = {}
next_seed = itertools.count(1).__next__


class _Kind(type):
    def __instancecheck__(cls, value: Any) -> bool:
        """An unknown environment's space is the first plain kind that it is asked to be."""
        if is_unknown(value) and cls in (Box, Discrete) and value._source.endswith("space"):
            return _kinds.setdefault(value._source, cls) is cls
        return super().__instancecheck__(value)


class Space(metaclass=_Kind):
    def __init__(self, shape: Any = None, dtype: Any = None) -> None:
        self.shape: Any = None if shape is None else tuple(shape)
        self.dtype: Any = None if dtype is None else np.dtype(dtype)

    @property
    def np_random(self) -> Any:
        if "_generator" not in vars(self):
            self.seed()
        return self._generator

    def seed(self, seed: Any = None) -> Any:
        self._generator = np.random.RandomState(next_seed() if seed is None else seed % 2**32)
        return [seed]

    def contains(self, value: Any) -> bool:
        return bool(self.shape is None or np.shape(value) == self.shape)

    def __contains__(self, value: Any) -> bool:
        return self.contains(value)

    def __repr__(self) -> str:
        return "{}{}".format(type(self).__name__, self.shape or "")


class Box(Space):
    def __init__(self, low: Any, high: Any, shape: Any = None, dtype: Any = np.float32) -> None:
        super().__init__(np.shape(low) if shape is None else shape, dtype)
        self.low, self.high = (np.full(self.shape, bound, dtype) for bound in (low, high))

    def sample(self) -> Any:
        low, high = (np.clip(bound, -1e3, 1e3).astype(float) for bound in (self.low, self.high))
        return self.np_random.uniform(low, high, self.shape).astype(self.dtype)


class Discrete(Space):
    def __init__(self, n: int) -> None:
        super().__init__((), np.int64)
        self.n = n

    def sample(self) -> int:
        return int(self.np_random.randint(self.n))

    def contains(self, value: Any) -> bool:
        return bool(np.size(value) == 1 and 0 <= value < self.n)

    def __repr__(self) -> str:
        return "Discrete({})".format(self.n)


class MultiDiscrete(Space):
    def __init__(self, nvec: Any) -> None:
        self.nvec = np.asarray(nvec, np.int64)
        super().__init__(self.nvec.shape, np.int64)

    def sample(self) -> Any:
        return (self.np_random.random_sample(self.shape) * self.nvec).astype(self.dtype)


class MultiBinary(MultiDiscrete):
    def __init__(self, n: int) -> None:
        super().__init__(np.full(n, 2))
        self.n = n


class Tuple(Space):
    def __init__(self, spaces: Any) -> None:
        super().__init__()
        self.spaces = spaces

    def sample(self) -> Any:
        return tuple(space.sample() for space in self.spaces)

    def __getitem__(self, key: Any) -> Any:
        return self.spaces[key]

    def __len__(self) -> int:
        return len(self.spaces)


class Dict(Space):
    def __init__(self, spaces: Any = None, **named: Any) -> None:
        super().__init__()
        items = dict(spaces or {}, **named).items()
        is_ordered = isinstance(spaces, collections.OrderedDict)
        self.spaces = collections.OrderedDict(items if is_ordered else sorted(items))

    def sample(self) -> Any:
        return collections.OrderedDict((key, space.sample()) for key, space in self.spaces.items())

    def __getitem__(self, key: Any) -> Any:
        return self.spaces[key]
