"""What an expression in an RLlib model stands for, as far as weights are concerned."""

import ast
import enum
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfmigrate_rl.analysis import arguments
from tfmigrate_rl.analysis.evaluation import frames
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.transitive import reachable


class Kind(enum.Enum):
    PLAIN = enum.auto()
    """Holds no weights."""
    OPAQUE = enum.auto()
    """Comes from outside. Taken to hold no weights until it is used as if it did."""
    TENSOR = enum.auto()
    """Its parts are the layers that it was computed with."""
    LAYER = enum.auto()
    MODEL = enum.auto()
    VARIABLE = enum.auto()
    NESTED = enum.auto()
    """Another RLlib model."""
    UNCERTAIN = enum.auto()
    """May hold weights, but which ones, or whether RLlib would find them, is not known."""
    HOLDER = enum.auto()
    """An ordinary object, which RLlib does not look into."""
    CONTAINER = enum.auto()
    WEIGHTS = enum.auto()
    """A list of the variables of its one part."""
    COLLECTION = enum.auto()
    FUNCTION = enum.auto()
    SELF = enum.auto()


OWNERS = frozenset({Kind.LAYER, Kind.MODEL, Kind.VARIABLE, Kind.NESTED})
LISTS = (Kind.CONTAINER, Kind.WEIGHTS, Kind.COLLECTION)
UNKNOWN = object()


@dataclass(eq=False)
class Value:
    kind: Kind
    label: str = ""
    """Equal for values that are sure to be equal, such as one parameter read twice."""
    parts: "list[Value]" = field(default_factory=list)
    keys: "list[Value] | None" = None
    """For a dict, the key of each part."""
    constant: object = UNKNOWN
    built: bool = True
    variable_names: tuple[str, ...] = ()
    """Labels of the names of its own variables, where those are not made unique by Keras."""
    trainable_only: bool = False
    source: Definition | None = None
    """The call that made it, or the function that it is."""
    closure: "Frame | None" = None

    def flat(self) -> "list[Value]":
        """The items of nested lists, or the value itself."""
        is_list = self.kind is Kind.CONTAINER
        return [item for part in self.parts for item in part.flat()] if is_list else [self]

    def leaves(self) -> "Iterator[Value]":
        """What RLlib's search would list the variables of, in order."""
        if self.kind in (Kind.CONTAINER, Kind.WEIGHTS):
            for part in self.parts:
                yield from part.leaves()
        elif self.kind in OWNERS or self.kind in (Kind.UNCERTAIN, Kind.COLLECTION):
            yield self

    def within(self) -> "list[Value]":
        """This value and all that it is made of, each once."""
        return reachable([self], lambda value: value.parts)

    def repeats_a_name(self) -> bool:
        """RLlib keys a Keras model's variables by name, and keeps one of each name."""
        names = [name for value in self.within() for name in value.variable_names]
        return len(set(names)) < len(names)


def constant(value: object) -> Value:
    return Value(Kind.PLAIN, repr(value), constant=value)


def container(parts: list[Value], keys: list[Value] | None = None) -> Value:
    return Value(Kind.CONTAINER, f"[{', '.join(part.label for part in parts)}]", parts, keys)


Arguments = arguments.Arguments[Value]


class Frame(frames.Frame[Value, Value]):
    @property
    def self_name(self) -> str:
        """The name that the model has here."""
        names = (name for name, value in self.slots.items() if value.kind is Kind.SELF)
        return next(names, self.outer.self_name if self.outer else "")


@dataclass(frozen=True, eq=False)
class Binding:
    """One execution of a statement that names a value."""

    time: int
    module: Module
    statement: ast.stmt
    expression: str
    value: Value
    self_name: str


@dataclass(frozen=True, eq=False)
class Registration:
    """One execution of `register_variables`. RLlib's own have no call."""

    call: Definition | None
    entries: list[Value]
    self_name: str = ""
    mentioned: tuple[Binding, ...] = ()
    """The parts of the argument that name something with weights."""
    unbuilt: bool = False
    trainable_only: bool = False
    from_collection: bool = False


@dataclass(eq=False)
class Trace:
    """One way through a model's constructor and then its forward pass."""

    attributes: dict[str, Value] = field(default_factory=dict)
    first_set: dict[str, int] = field(default_factory=dict)
    inherited: set[str] = field(default_factory=set)
    """The attributes that RLlib's base class set."""
    computed_names: set[str] = field(default_factory=set)
    registrations: list[Registration] = field(default_factory=list)
    bindings: list[Binding] = field(default_factory=list)
    built: list[Value] = field(default_factory=list)
    """Owners of weights, in the order in which their variables were made."""
    late: dict[Value, str] = field(default_factory=dict)
    """Those built after the constructor, and the method that built each."""
    remade: list[Definition] = field(default_factory=list)
    """Calls that make new weights in every forward pass."""
    registers_in_every_pass: bool = False
    base_calls: list[Binding] = field(default_factory=list)
    """Each call of a base class's constructor, innermost first."""
    called: set[Value] = field(default_factory=set)
    """Values from outside that were called, as a Keras model would be."""
    entered: set[ast.AST] = field(default_factory=set)
    forward_functions: set[Definition] = field(default_factory=set)

    @property
    def named_values(self) -> list[Binding]:
        """Each place at which a value could be put into an attribute."""
        return [*self.bindings, *(x for each in self.registrations for x in each.mentioned)]

    @property
    def registered(self) -> list[Value]:
        entries = (entry for each in self.registrations for entry in each.entries)
        return list(dict.fromkeys(entries))
