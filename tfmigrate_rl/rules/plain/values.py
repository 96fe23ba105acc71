"""The Python values that following a program tells apart."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tfmigrate_rl.analysis.module import Function, Module
from tfmigrate_rl.analysis.names import Definition

if TYPE_CHECKING:
    from tfmigrate_rl.rules.plain.trace import Call, Slot


class Value:
    pass


class Unknown(Value):
    """Each is equal to itself alone, so that a scope's unknown name can be recognised."""

    def __init__(self, *, is_array: bool = False, is_index: bool = False) -> None:
        self.is_index = is_index
        """Whether it is known to come from a `range`."""
        self.is_array = is_array
        """Whether it is known to come from NumPy."""
        self._members: dict[object, Unknown] = {}

    def member(self, key: object) -> Unknown:
        if key not in self._members:
            self._members[key] = Unknown(is_array=key in ("high", "low"))
        return self._members[key]


@dataclass(frozen=True)
class Constant(Value):
    value: object


@dataclass(frozen=True)
class Text(Value):
    """A string of which some parts are unknown. Known parts are single characters."""

    parts: tuple[str | Value, ...] = ()

    @staticmethod
    def of(value: Value | str) -> Text:
        if isinstance(value, Text):
            return value
        if isinstance(value, Constant | str):
            return Text(tuple(str(value.value if isinstance(value, Constant) else value)))
        return Text((value,))

    def __add__(self, other: Value | str) -> Text:
        return Text(self.parts + Text.of(other).parts)

    def below(self, name: Value | str) -> Text:
        return (self + "/" if self.parts else self) + name

    @property
    def known(self) -> str | None:
        characters = [part for part in self.parts if isinstance(part, str)]
        return "".join(characters) if len(characters) == len(self.parts) else None

    def starts_with(self, prefix: Text) -> bool:
        return self.parts[: len(prefix.parts)] == prefix.parts

    def may_equal(self, other: Text) -> bool:
        """Unless they differ in a known character, counted from either end."""
        for step in (1, -1):
            for own, theirs in zip(self.parts[::step], other.parts[::step], strict=False):
                if own != theirs and isinstance(own, str) and isinstance(theirs, str):
                    return False
                if own != theirs:
                    break
            else:
                return self == other
        return True


@dataclass(eq=False, repr=False)
class Sequence(Value):
    items: list[Value]
    is_exact: bool = True
    """If not, `items` are what it may hold, any number of times."""
    is_tuple: bool = False
    hides_slots: bool = False
    """Whether TF1 had optimizers' variables at its end, which only `zip` may cut off."""
    made_in: object = None
    order: tuple[int, ...] = ()
    """How TF1 had its variables sorted, which a `zip` with a list sorted alike does not need."""


@dataclass(eq=False, repr=False)
class Dictionary(Value):
    entries: dict[Value, Value]
    is_exact: bool = True
    optional: set[Value] = field(default_factory=set)
    """The keys that it has at some times only."""
    made_in: object = None


@dataclass(eq=False, repr=False)
class Instance(Value):
    cls: Definition
    attributes: dict[str, Slot] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Record(Value):
    """The dict that a function which becomes a class returned. Its object takes its place."""

    call: Call
    entries: dict[Value, Value]


@dataclass(frozen=True)
class Closure(Value):
    module: Module
    node: Function
    outer: Call | None
    receiver: Value | None = None


@dataclass(frozen=True)
class Class(Value):
    definition: Definition


@dataclass(frozen=True)
class Library(Value):
    """Something outside the project, by its full name."""

    dotted: str


@dataclass(frozen=True)
class Imported(Value):
    """A module of the project, or a folder of them."""

    location: object
    module: Module | None


@dataclass(frozen=True)
class Member(Value):
    """A method of a value that is not of the project's own classes."""

    receiver: Value
    name: str


@dataclass(frozen=True)
class Either(Value):
    options: tuple[Value, ...]


NONE = Constant(None)
PART_OF_PLACE = ast.Attribute | ast.Subscript


_CONTAINERS = (Sequence, Dictionary, Either)


def leaves(value: Value) -> list[Value]:
    """What it holds, through any containers. The keys of a dict come first."""
    if not isinstance(value, _CONTAINERS):
        return [value]
    found: list[Value] = []
    queue: list[Value] = [value]
    seen: set[int] = set()
    while queue:
        current = queue.pop()
        if not isinstance(current, _CONTAINERS):
            found.append(current)
        elif id(current) not in seen:
            seen.add(id(current))
            queue += reversed(_contents(current))
    return found


def _contents(value: Sequence | Dictionary | Either) -> list[Value]:
    if isinstance(value, Dictionary):
        return [*value.entries, *value.entries.values()]
    return list(value.items if isinstance(value, Sequence) else value.options)


def holds(value: Value | None, *kinds: type) -> bool:
    if not isinstance(value, _CONTAINERS):
        return isinstance(value, kinds)
    return any(map(isinstance, leaves(value), itertools.repeat(kinds)))


def any_holds(values: Iterable[Value], *kinds: type) -> bool:
    return holds(Sequence([*values]), *kinds)


def options_of(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, Either) else (value,)


def objects_among(value: Value) -> list[Instance]:
    """If it is one of several objects of the program's own classes, those."""
    options = value.options if isinstance(value, Either) else ()
    objects = [each for each in options if isinstance(each, Instance)]
    return objects if len(objects) == len(options) else []


def tuple_of(items: Iterable[Value]) -> Sequence:
    return Sequence(list(items), is_tuple=True)


def truth(value: Value) -> bool | None:
    if isinstance(value, Constant):
        return bool(value.value)
    return True if isinstance(value, Closure | Class | Library) else None


def is_place(node: ast.AST) -> bool:
    """Whether the expression only names something: a variable, or an attribute or item of one."""
    while isinstance(node, PART_OF_PLACE):
        node = node.value
    return isinstance(node, ast.Name)
