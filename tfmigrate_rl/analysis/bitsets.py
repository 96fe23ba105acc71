"""Sets as the bits of an integer, for fixed points that join the same large sets very often."""

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

_Item = TypeVar("_Item", bound=Hashable)


class BitSets(Generic[_Item]):
    def __init__(self) -> None:
        self._bits: dict[_Item, int] = {}
        self._items: list[_Item] = []
        self._unpacked: dict[int, frozenset[_Item]] = {}

    def pack(self, items: Iterable[_Item]) -> int:
        bits = 0
        for item in items:
            if item not in self._bits:
                self._bits[item] = 1 << len(self._items)
                self._items.append(item)
            bits |= self._bits[item]
        return bits

    def unpack(self, bits: int) -> frozenset[_Item]:
        if bits not in self._unpacked:
            found, rest = [], bits
            while rest:
                place = rest.bit_length() - 1
                found.append(self._items[place])
                rest ^= 1 << place
            self._unpacked[bits] = frozenset(found)
        return self._unpacked[bits]
