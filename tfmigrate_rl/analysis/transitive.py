"""Follow a relation as far as it leads: callers, imports, bases, the parts of a value."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

_Item = TypeVar("_Item", bound=Hashable)


def reachable(
    starts: Iterable[_Item], following: Callable[[_Item], Iterable[_Item]]
) -> list[_Item]:
    """The starts and all that follows from them, each once, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for current in found:
        for each in following(current):
            if each not in seen:
                seen.add(each)
                found.append(each)
    return found
