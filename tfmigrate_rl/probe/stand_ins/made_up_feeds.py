"""Puts unknown values in the place of fed expressions that both sides have."""

from typing import Any, Callable

import numpy as np

from ..steering import PATH
from . import ALL_FEEDS, PATH_FEED
from .unknown import Unknown, holds

NOTE = "made-up feeds"


class MadeUpFeeds:
    def __init__(self, level: int, use: Callable[[str], None]) -> None:
        self.level = level
        self._use = use

    def value(self, key: str, compute: Callable[[], Any]) -> Any:
        """`key` has to be the same on both sides, and another on each turn of a loop."""
        if not self.level:
            return compute()
        try:
            value = compute()
        except MemoryError:
            raise
        except Exception:
            value = self._unknown(key)
        if key.startswith(PATH_FEED):
            return value if value and isinstance(value, str) else PATH
        # A flag, a count or a tuple of states says how the others are to be read.
        is_data = value is None or isinstance(value, (np.ndarray, list)) or holds(value)
        return self._unknown(key) if self.level == ALL_FEEDS and is_data else value

    def _unknown(self, key: str) -> Unknown:
        self._use(NOTE)
        return Unknown("a feed", key)
