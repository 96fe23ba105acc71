"""What a Python value is known to be, as far as graphs and sessions care."""

from __future__ import annotations

import ast
import enum
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tfmigrate_rl.analysis.evaluation.containers import Items
from tfmigrate_rl.analysis.module import Function, Module
from tfmigrate_rl.analysis.names import Definition, Target
from tfmigrate_rl.analysis.transitive import reachable
from tfmigrate_rl.rules.sessions.flow.traits import Trait

if TYPE_CHECKING:
    from tfmigrate_rl.rules.sessions.flow.records import Execution, Frame, Slot

Place = tuple[Module, ast.AST]
_serials = itertools.count()
_MOST_OPTIONS = 12


@dataclass(eq=False)
class Value:
    pass


UNKNOWN = Value()


@dataclass(eq=False)
class Const(Value):
    value: object


NONE = Const(None)


@dataclass(eq=False)
class Seq(Value, Items[Value]):
    literal: Place | None = None
    depth: int = 0
    """How many loops and branches were open where it was made."""
    was_fetched: bool = False
    set_call: Place | None = None
    """For a set, the call that made it."""


@dataclass(eq=False)
class Map(Value):
    entries: list[tuple[Value, Value]]
    exact: bool = True
    literal: Place | None = None
    depth: int = 0
    sometimes: tuple[Value, ...] = ()
    """The keys that a branch has added, or that may have been removed."""
    passes: tuple[object, ...] = ()
    was_fetched: bool = False


@dataclass(eq=False)
class Instance(Value):
    cls: Definition | None
    outer: Frame | None = None
    """Where its class was defined."""
    slots: dict[str, Slot] = field(default_factory=dict)
    is_tuple: bool = False
    passes: tuple[object, ...] = ()


@dataclass(eq=False)
class Closure(Value):
    module: Module
    node: Function
    outer: Frame | None = None
    defaults: dict[str, Value] | None = None
    execution: Execution | None = None


@dataclass(eq=False)
class Partial(Value):
    """A bound method too."""

    function: Value
    args: list[Value]
    named: dict[str, Value] = field(default_factory=dict)


@dataclass(eq=False)
class ClassRef(Value):
    cls: Definition
    outer: Frame | None = None


@dataclass(eq=False)
class TupleClass(Value):
    fields: list[str]


@dataclass(eq=False)
class Imported(Value):
    target: Target


@dataclass(eq=False)
class Either(Value):
    options: list[Value]


class Kind(enum.Enum):
    VARIABLE = enum.auto()
    CONSTANT = enum.auto()
    LAYER = enum.auto()
    SYMBOL = enum.auto()
    """What a Keras functional model is wired with."""
    OPTIMIZER = enum.auto()
    AVERAGE = enum.auto()
    SAVER = enum.auto()
    SAVED_GRAPH = enum.auto()
    WRITER = enum.auto()
    DATASET = enum.auto()
    ITERATOR = enum.auto()
    QUEUE = enum.auto()
    READER = enum.auto()
    NAME = enum.auto()
    """That of a variable, by which a run can fetch it."""
    INITIALIZER = enum.auto()
    ACTION = enum.auto()
    """An op that becomes a plain function, such as one that restarts an iterator."""
    SESSION = enum.auto()
    GRAPH = enum.auto()
    CONFIG = enum.auto()


SESSION_KINDS = (Kind.SESSION, Kind.GRAPH, Kind.CONFIG)


@dataclass(eq=False)
class TfObject(Value):
    kind: Kind
    origins: tuple[Place, ...] = ()
    traits: frozenset[Trait] = frozenset()
    execution: Execution | None = None


@dataclass(eq=False)
class Tensor(Value):
    """Anything that a graph holds: a tensor, an op, or an object made of them."""

    execution: Execution
    parents: tuple[Tensor, ...] = ()
    traits: frozenset[Trait] = frozenset()
    site: tuple[object, ...] = ()
    """The calls, and the passes of unrolled loops, that led to it."""
    builders: tuple[ast.AST, ...] = ()
    depth: int = 0
    serial: int = field(default_factory=lambda: next(_serials))


EFFECTS = frozenset({Trait.ASSIGNS, Trait.TRAINS, Trait.ACTS})
INHERITED = frozenset({Trait.VOID, Trait.OPTIMIZER, Trait.OP})
"""The traits that a tensor keeps when it is named, or taken out of a named container."""


@dataclass(eq=False)
class Placeholder(Tensor):
    name: str = ""
    many: bool = False
    """It stands for all the placeholders that a loop makes."""
    is_used: bool = False
    is_whole: bool = False
    """Graph code takes the list of them all, which is then one parameter."""
    may_be_unset: bool = False
    """Only a branch makes it, and only a branch uses it."""


@dataclass(eq=False)
class StoredTensor(Tensor):
    """What a statement that builds graph left in a variable or an attribute."""

    target: ast.expr = field(default_factory=lambda: ast.Name(""))
    inner: Value = UNKNOWN

    @property
    def text(self) -> str:
        return ast.unparse(self.target)


def bag(items: Iterable[Value]) -> Seq:
    found = list(dict.fromkeys(items))
    named = [each for each in found[_MOST_OPTIONS:] if isinstance(each, Placeholder | StoredTensor)]
    return Seq(found[:_MOST_OPTIONS] + named, exact=False)


def options(value: Value) -> list[Value]:
    return value.options if isinstance(value, Either) else [value]


def are_twins(values: list[Value]) -> bool:
    """Whether one statement made them all, in different calls of its function."""
    made = [each for each in values if isinstance(each, StoredTensor | Placeholder)]
    sources = {
        each.target if isinstance(each, StoredTensor) else each.execution.statement for each in made
    }
    return len(made) == len(values) > 1 and len(sources) == 1


def _likeness(value: Value) -> object:
    """The same for values that need not be told apart."""
    match value:
        case TfObject(kind) if kind not in (Kind.INITIALIZER, Kind.LAYER):
            return kind
        case Placeholder(name=""):
            return Placeholder
        case Const() if value is not NONE:
            return UNKNOWN
    return value


def join(values: Iterable[Value]) -> Value:
    found = list(dict.fromkeys(each for value in values for each in options(value)))
    if len(found) == 1:
        return found[0]
    kinds: dict[object, Value] = {}
    for each in found:
        kinds.setdefault(_likeness(each), each)
    if UNKNOWN in kinds and len(found) > 1:
        kinds[UNKNOWN] = UNKNOWN
    merged = list(kinds.values())
    if (
        len(merged) == 2
        and NONE in merged
        and any(isinstance(each, Placeholder) for each in merged)
    ):
        merged.remove(NONE)  # a spec may be None, and so is its parameter then
    sequences = [each for each in merged if isinstance(each, Seq)]
    lengths = {len(each.items) if each.exact else None for each in sequences}
    if len(sequences) == len(merged) > 1 and len(lengths) == 1 and None not in lengths:
        return Seq([join(items) for items in zip(*(s.items for s in sequences), strict=True)])
    if len(merged) > _MOST_OPTIONS:
        merged = [each for each in merged if tensors(each)] or merged[:_MOST_OPTIONS]
    return merged[0] if len(merged) == 1 else Either(merged) if merged else UNKNOWN


def leaves(value: Value) -> list[Value]:
    """What it holds or may be, through containers. Objects are not opened."""
    queue = [value]
    if not isinstance(value, (Seq, Map, Either)):
        return queue
    found, seen = [], set()
    while queue:
        current = queue.pop()
        if current not in seen:
            seen.add(current)
            if isinstance(current, Seq):
                queue += current.items[::-1]
            elif isinstance(current, Map):
                queue += [each for _, each in current.entries[::-1]]
            elif isinstance(current, Either):
                queue += current.options[::-1]
            else:
                found.append(current)
    return found


def containers_in(value: Value) -> list[Seq | Map]:
    def inner(outer: Value) -> list[Value]:
        if isinstance(outer, Map):
            return [each for _, each in outer.entries]
        return outer.items if isinstance(outer, Seq) else getattr(outer, "options", [])

    return [each for each in reachable([value], inner) if isinstance(each, Seq | Map)]


def tensors(*values: Value) -> list[Tensor]:
    return [each for value in values for each in leaves(value) if isinstance(each, Tensor)]


def new_tensors(*values: Value) -> list[Tensor]:
    """Those that are no placeholder, and that no finished statement has stored."""
    return [each for each in tensors(*values) if type(each) is Tensor]


def tf_objects(values: Value | Iterable[Value], *kinds: Kind) -> list[TfObject]:
    held = leaves(values) if isinstance(values, Value) else (x for v in values for x in leaves(v))
    return [each for each in held if isinstance(each, TfObject) and each.kind in kinds]


def constant_from(
    inputs: Iterable[Value], traits: Iterable[Trait] = (), execution: Execution | None = None
) -> TfObject:
    """The result of an eager op. A variable that starts from it has to know how it came about."""
    given = tf_objects(inputs, Kind.CONSTANT, Kind.VARIABLE)
    found = (each.traits if each.kind is Kind.CONSTANT else {Trait.READS} for each in given)
    return TfObject(Kind.CONSTANT, traits=frozenset(traits).union(*found), execution=execution)


def is_a(value: Value, *kinds: Kind) -> bool:
    return any(isinstance(each, TfObject) and each.kind in kinds for each in options(value))


def is_tensor_like(value: Value) -> bool:
    """Whether it may be one tensor or variable, which TF2 compares by its elements."""
    kinds = (x for each in options(value) for x in options(getattr(each, "inner", each)))
    return any(isinstance(x, Tensor) or is_a(x, Kind.VARIABLE, Kind.CONSTANT) for x in kinds)


def ancestry(roots: Iterable[Tensor], stops: Iterable[Tensor] = ()) -> set[Tensor]:
    """The roots and all that they depend on, short of `stops`."""
    ends = set(stops)
    found = reachable(roots, lambda tensor: () if tensor in ends else tensor.parents)
    return set(found) - ends


def has(found: Iterable[Tensor], *traits: Trait) -> bool:
    return any(not each.traits.isdisjoint(traits) for each in found)
