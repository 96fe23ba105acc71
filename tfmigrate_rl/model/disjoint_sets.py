"""Items gathered into groups by the pairs that are said to belong together."""

from collections.abc import Hashable
from typing import Generic, TypeVar

_Item = TypeVar("_Item", bound=Hashable)


class DisjointSets(Generic[_Item]):
    def __init__(self) -> None:
        self._leaders: dict[_Item, _Item] = {}

    def leader(self, item: _Item) -> _Item:
        """One item that stands for the whole group of `item`."""
        leaders = self._leaders
        while leaders.setdefault(item, item) != item:
            leaders[item] = leaders[leaders[item]]
            item = leaders[item]
        return item

    def join(self, first: _Item, *others: _Item) -> None:
        leader = self.leader(first)
        for other in others:
            self._leaders[self.leader(other)] = leader

    def groups(self) -> list[list[_Item]]:
        """The groups, and the items in each, in the order in which they were first seen."""
        found: dict[_Item, list[_Item]] = {}
        for item in list(self._leaders):
            found.setdefault(self.leader(item), []).append(item)
        return list(found.values())
