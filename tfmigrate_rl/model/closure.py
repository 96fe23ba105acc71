"""All that can be reached from some items, step by step."""

from collections.abc import Callable, Iterable
from typing import TypeVar

_Item = TypeVar("_Item")


def closure(starts: Iterable[_Item], following: Callable[[_Item], Iterable[_Item]]) -> list[_Item]:
    """Each once: the starts, and then the nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for current in found:
        fresh = [each for each in dict.fromkeys(following(current)) if each not in seen]
        seen.update(fresh)
        found += fresh
    return found
