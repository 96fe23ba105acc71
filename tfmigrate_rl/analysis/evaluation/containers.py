"""What iterating over a value gives, and how it is taken apart."""

import ast
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

_Value = TypeVar("_Value")
VIEWS = ("keys", "values", "items")


@dataclass(eq=False)
class Items(Generic[_Value]):
    items: list[_Value]
    exact: bool = True
    """If not, `items` are what it may hold, any number of times."""

    def at(self, index: int) -> _Value | None:
        """None if it is out of range, or the places are not known."""
        count = len(self.items)
        return self.items[index] if self.exact and -count <= index < count else None

    def unpacked(
        self, targets: Sequence[ast.expr], as_list: Callable[[list[_Value]], _Value]
    ) -> list[_Value] | None:
        """What each target of an assignment gets, if that is known and they fit."""
        star = next((i for i, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
        surplus = len(self.items) - len(targets)
        if not self.exact or surplus < -1:
            return None
        if star is None:
            return None if surplus else [*self.items]
        end = star + surplus + 1
        return [*self.items[:star], as_list(self.items[star:end]), *self.items[end:]]


def outgrows(value: _Value, limit: int, inside: Callable[[_Value], Iterable[_Value]]) -> bool:
    """Whether it has more parts than that when written out. Each `x = [x, x]` doubles them."""
    queue = [value]
    for each in queue:
        queue += inside(each)
        if len(queue) > limit:
            return True
    return False


def view(
    name: str, entries: Iterable[tuple[_Value, _Value]], as_list: Callable[[list[_Value]], _Value]
) -> list[_Value]:
    """What one of a dict's `VIEWS` holds."""
    if name == "items":
        return [as_list([key, value]) for key, value in entries]
    return [key if name == "keys" else value for key, value in entries]
