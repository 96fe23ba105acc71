"""What the interpreter knows about a Python value."""

from __future__ import annotations

import ast
import enum
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tfmigrate_rl.analysis.module import Module

if TYPE_CHECKING:
    from tfmigrate_rl.codemods.sessions.flow.records import Frame, Record

MAX_OPTIONS = 24


class Value:
    """Compared by identity, unless a subclass is frozen."""


UNKNOWN = Value()
"""Comes from outside the project, and so may be a variable."""
PLAIN = Value()
"""Has nothing to do with TensorFlow."""


@dataclass(frozen=True)
class Const(Value):
    value: object


NONE = Const(None)


@dataclass(frozen=True)
class Foreign(Value):
    dotted: str


@dataclass(frozen=True)
class Imported(Value):
    location: Path


@dataclass(frozen=True)
class Either(Value):
    options: tuple[Value, ...]


@dataclass(eq=False)
class Class(Value):
    module: Module
    node: ast.ClassDef
    bases: list[Value]
    attrs: dict[str, Value]


@dataclass(eq=False)
class Instance(Value):
    cls: Class
    attrs: dict[str, Value] = field(default_factory=dict)
    history: list[tuple[int, str, Value]] = field(default_factory=list)


@dataclass(eq=False)
class Function(Value):
    module: Module
    node: ast.FunctionDef | ast.Lambda
    closure: Frame
    made_in: Record
    defaults: dict[str, Value] = field(default_factory=dict)
    cls: Class | None = None


@dataclass(frozen=True)
class Bound(Value):
    """A method with its receiver, or a `functools.partial`."""

    function: Value
    args: tuple[Value, ...]
    named: tuple[tuple[str, Value], ...] = ()


@dataclass(frozen=True)
class Super(Value):
    cls: Class
    receiver: Value


@dataclass(frozen=True)
class Method(Value):
    """An attribute of a container or of a TensorFlow object, which is about to be called."""

    receiver: Value
    name: str


@dataclass(eq=False)
class Container(Value):
    writers: list[Record] = field(default_factory=list, kw_only=True)


@dataclass(eq=False)
class Items(Container):
    """A list or tuple: its first items in order, then any number that are like `rest`."""

    items: list[Value] = field(default_factory=list)
    rest: Value | None = None
    fields: tuple[str, ...] = ()


@dataclass(eq=False)
class Entry:
    key: Value
    value: Value
    module: Module | None = None
    site: ast.AST | None = None
    """The expression of the key, or the call of `dict` or `update` that pairs keys and values."""


@dataclass(eq=False)
class Table(Container):
    entries: list[Entry] = field(default_factory=list)
    open: bool = False
    """Whether it may have entries that are not listed."""


class Role(enum.Enum):
    VARIABLE = enum.auto()
    CONSTANT = enum.auto()
    FROZEN = enum.auto()
    """A tensor that is computed once, because a variable starts from it."""
    LAYER = enum.auto()
    RANDOM_LAYER = enum.auto()
    NORMALIZATION = enum.auto()
    KERAS_INPUT = enum.auto()
    FUNCTION = enum.auto()
    INITIALIZER = enum.auto()
    OPTIMIZER = enum.auto()
    AVERAGE = enum.auto()
    SAVER = enum.auto()
    DATASET = enum.auto()
    ITERATOR = enum.auto()
    RESTARTABLE = enum.auto()
    RESTART = enum.auto()
    SESSION = enum.auto()
    GRAPH = enum.auto()
    CONFIG = enum.auto()
    CONTEXT = enum.auto()
    """What `as_default()` returns."""
    INIT_ALL = enum.auto()
    INIT_NOTHING = enum.auto()
    WRITER = enum.auto()
    RECORD_TYPE = enum.auto()


@dataclass(eq=False)
class Thing(Value):
    """An object of TensorFlow's that exists as soon as its statement has run."""

    role: Role
    record: Record | None = None
    parts: list[Value] = field(default_factory=list)


VARIABLE = Thing(Role.VARIABLE)


class Kind(enum.Enum):
    PURE = enum.auto()
    GROUP = enum.auto()
    RANDOM = enum.auto()
    NEXT = enum.auto()
    ASSIGN = enum.auto()
    UPDATE = enum.auto()
    """Writes to variables and has no value."""
    TRAIN = enum.auto()


WRITES = (Kind.ASSIGN, Kind.UPDATE, Kind.TRAIN)
VALUELESS = (Kind.GROUP, Kind.UPDATE, Kind.TRAIN)


@dataclass(eq=False)
class Tensor(Value):
    """A node of the TF1 graph, or any object that is made of such nodes."""

    kind: Kind
    record: Record
    builders: tuple[Frame, ...] = ()
    """The calls between the record's statement and the place where it is made."""
    inputs: dict[Tensor, None] = field(default_factory=dict)
    source: Source | None = None
    """Set if it only stands for the use of a placeholder or of another statement's result."""
    reads_variables: bool = False
    is_stale: bool = False
    """It uses a tensor that was computed once, which TF1 would compute again."""


@dataclass(eq=False)
class Input(Value):
    """A placeholder. Afterwards its name holds a `TensorSpec`."""

    module: Module
    call: ast.Call
    made: int
    default: ast.expr | None = None
    name: str = ""
    twin: Input | None = None
    """The one that another branch makes in its place."""
    member: Input | None = None
    """Set if this stands for a whole list of placeholders, which are made in a loop."""
    whole: Input | None = None

    @property
    def root(self) -> Input:
        return self.twin.root if self.twin else self


@dataclass(eq=False)
class Handle(Value):
    """The graph value that a statement gives to a name. Afterwards the name holds a function."""

    record: Record
    target: ast.expr
    value: Value
    in_place: bool = False
    """It is a container from elsewhere, which the statement fills."""

    @property
    def path(self) -> str:
        return ast.unparse(self.target)

    @property
    def key(self) -> tuple[ast.stmt, str]:
        """The same in every call of the function."""
        return self.record.statement, self.path


Source = Input | Handle


@dataclass(eq=False)
class Leak(Value):
    """A tensor that a builder function stored outside itself."""

    value: Value
    record: Record
    builders: tuple[Frame, ...]


def options(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, Either) else (value,)


def present(value: Value) -> list[Value]:
    """The options other than None."""
    return [option for option in options(value) if option != NONE]


def join(values: Iterable[Value | None]) -> Value:
    found = list(dict.fromkeys(o for value in values if value is not None for o in options(value)))
    simple = [v for v in found if v is PLAIN or (isinstance(v, Const) and v != NONE)]
    if len(simple) > 1:
        found = [*(v for v in found if v not in simple), PLAIN]
    if len(found) > MAX_OPTIONS:
        found = [*(v for v in found if not isinstance(v, Container) or _matters(v)), PLAIN]
    return found[0] if len(found) == 1 else Either(tuple(dict.fromkeys(found))) if found else PLAIN


def _matters(value: Value) -> bool:
    return any(leaf is not PLAIN and not isinstance(leaf, Const) for leaf in leaves(value))


def walk(value: Value) -> list[Value]:
    """`value` and all that it holds, but for the attributes of objects."""
    if not isinstance(value, Container | Either | Thing):
        return [value]
    found, seen = [value], {id(value)}
    for current in found:
        for child in _children(current):
            if id(child) not in seen:
                seen.add(id(child))
                found.append(child)
    return found


def _children(value: Value) -> Iterable[Value]:
    match value:
        case Either():
            return value.options
        case Items():
            return [*value.items, value.rest] if value.rest else value.items
        case Table():
            return [entry.value for entry in value.entries]
        case Thing(role=Role.OPTIMIZER | Role.AVERAGE):
            return [part for part in value.parts if isinstance(part, Tensor)]
    return ()


def leaves(value: Value) -> list[Value]:
    return [each for each in walk(value) if not isinstance(each, Container | Either)]


def tensors(*values: Value) -> list[Tensor]:
    return [each for value in values for each in walk(value) if isinstance(each, Tensor)]


def sources(*values: Value) -> list[Source]:
    return [each for value in values for each in walk(value) if isinstance(each, Source)]


def has_role(value: Value, *roles: Role) -> bool:
    return any(isinstance(each, Thing) and each.role in roles for each in options(value))


def holds_role(value: Value, *roles: Role) -> bool:
    return any(isinstance(each, Thing) and each.role in roles for each in walk(value))


def mapped(value: Value, change: Callable[[Value], Value], depth: int = 0) -> Value:
    """A copy of the containers in `value`, with `change` applied to the rest."""

    def inner(child: Value) -> Value:
        return mapped(child, change, depth + 1) if depth < 8 else join(map(change, leaves(child)))

    match value:
        case Either():
            return join(map(inner, value.options))
        case Items():
            rest = inner(value.rest) if value.rest else None
            return Items([inner(item) for item in value.items], rest, value.fields)
        case Table():
            return Table([Entry(e.key, inner(e.value)) for e in value.entries], value.open)
    return change(value)


def ancestors(
    ends: Iterable[Tensor], stop: Callable[[Tensor], bool] = lambda _: False
) -> Iterator[Tensor]:
    """The tensors and all that they are computed from, up to those at which `stop` holds."""
    queue = list(dict.fromkeys(ends))
    seen = set(queue)
    for tensor in queue:
        yield tensor
        if not stop(tensor):
            queue += [each for each in tensor.inputs if each not in seen]
            seen.update(tensor.inputs)
