"""What the interpreter notes about each call, statement and run."""

from __future__ import annotations

import ast
import enum
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.codemods.sessions.flow.values import (
    Function,
    Handle,
    Input,
    Role,
    Table,
    Tensor,
    Value,
)
from tfmigrate_rl.codemods.sessions.refusals import Declined
from tfmigrate_rl.disjoint import DisjointSets


class Effect(enum.Flag):
    """What running a statement does at once, while the graph is built."""

    NONE = 0
    VARIABLES = enum.auto()
    """Creates variables."""
    LISTS = enum.auto()
    """Depends on which variables exist."""
    SLOTS = enum.auto()
    """Creates an optimizer's state."""
    PYTHON = enum.auto()
    RUNS = enum.auto()
    EXITS = enum.auto()
    GRADIENTS = enum.auto()


ONCE = Effect.VARIABLES | Effect.SLOTS | Effect.PYTHON


@dataclass(eq=False)
class Frame:
    """One call of a function, or the top level of a module or class."""

    module: Module
    node: ast.AST
    closure: Frame | None
    is_owner: bool
    """An owner's graph statements move into functions. Any other runs whole, inside a trace."""
    function: Function | None = None
    names: dict[str, Value] = field(default_factory=dict)
    records: dict[ast.AST, Record] = field(default_factory=dict)
    made: dict[Hashable, object] = field(default_factory=dict)
    returned: list[Value] = field(default_factory=list)
    bound_by: dict[str, list[Record]] = field(default_factory=dict)
    is_callback: bool = False


@dataclass(eq=False)
class Record:
    """One statement of an owner, with all that happens in the builders that it calls."""

    frame: Frame
    statement: ast.stmt
    is_graph: bool = False
    is_outside: bool = False
    """It stands for a caller outside the project."""
    is_header: bool = False
    """Of a compound statement whose body has records of its own."""
    started: int = 0
    ended: int = 0
    names: dict[str, Value] = field(default_factory=dict)
    """The frame's names as it starts."""
    reads: dict[ast.expr, Value] = field(default_factory=dict)
    """The expressions through which it uses placeholders and other statements' results."""
    carried: list[Handle] = field(default_factory=list)
    """Results that it needs without naming them."""
    mentions: list[Handle] = field(default_factory=list)
    handles: dict[str, Handle] = field(default_factory=dict)
    tensors: list[Tensor] = field(default_factory=list)
    computed: list[ast.expr] = field(default_factory=list)
    stored: dict[str, ast.expr] = field(default_factory=dict)
    filled: set[str] = field(default_factory=set)
    companions: list[ast.FunctionDef] = field(default_factory=list)
    """Functions that TensorFlow calls back, which read its names and so must move with it."""
    loads: set[Hashable] = field(default_factory=set)
    stores: set[Hashable] = field(default_factory=set)
    effects: Effect = Effect.NONE
    keeps_tensors: bool = False
    collected: frozenset[str] = frozenset()
    """The collections that it adds to."""
    collects: list[Tensor] = field(default_factory=list)
    """What it takes from a collection, and other functions put there."""

    @property
    def module(self) -> Module:
        return self.frame.module


@dataclass(eq=False)
class Fetch:
    node: ast.expr
    value: Value
    inline: Record | None
    """Set if the ops are built right here."""


@dataclass(eq=False)
class Run:
    """A call of `Session.run`, `Tensor.eval` or `Operation.run`."""

    record: Record
    call: ast.Call
    fetched: ast.expr
    fetches: list[Fetch]
    feed: ast.expr | None
    fed: Value
    session: Value

    @property
    def module(self) -> Module:
        return self.record.module


@dataclass(frozen=True)
class Event:
    """Something that happens to variables, in the order in which the program does it."""

    what: str
    session: Value | None = None
    run: Run | None = None


@dataclass
class Decisions:
    """What earlier passes have learnt. Each set only grows, so that the passes end."""

    owners: set[ast.AST] = field(default_factory=set)
    split: set[ast.stmt] = field(default_factory=set)
    """Compound statements that stay where they are, while the statements in them move."""
    graph: set[ast.stmt] = field(default_factory=set)
    """Statements that move although they only pass values on."""
    eager: set[ast.stmt] = field(default_factory=set)
    """Statements that stay, since a variable starts from them."""

    def __len__(self) -> int:
        return len(self.owners) + len(self.split) + len(self.graph) + len(self.eager)


@dataclass
class Flow:
    """The result of interpreting a project."""

    owners: list[Frame] = field(default_factory=list)
    runs: dict[Hashable, Run] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    problems: list[Declined] = field(default_factory=list)
    links: DisjointSets[Module] = field(default_factory=DisjointSets)
    """Files that share graph values."""
    roles: dict[ast.expr, tuple[Module, Role]] = field(default_factory=dict)
    """Expressions whose value is a session, a graph or another thing that goes away."""
    methods: dict[ast.Call, tuple[Module, Value]] = field(default_factory=dict)
    """Calls of methods of TensorFlow's objects, with the receiver."""
    mentions: dict[ast.expr, list[Handle]] = field(default_factory=lambda: defaultdict(list))
    """Expressions that give a handle without computing anything from it."""
    described: dict[ast.expr, tuple[Module, Handle]] = field(default_factory=dict)
    """Handles of which only the shape or dtype is read."""
    lookups: list[tuple[Module, ast.expr, Table, Value]] = field(default_factory=list)
    """Uses of a placeholder as the key of a dict."""
    gradients: list[tuple[Tensor, list[Tensor]]] = field(default_factory=list)
    updates: dict[Record, set[Record]] = field(default_factory=lambda: defaultdict(set))
    """For the statement that makes an optimizer from tensors, those that apply it."""
    settings: dict[Handle, Record] = field(default_factory=dict)
    """Handles that are passed to an optimizer as functions, with the statement that does it."""
    hoists: dict[ast.expr, Module] = field(default_factory=dict)
    """Expressions that need a statement of their own."""
    separations: dict[ast.stmt, Module] = field(default_factory=dict)
    """Compound statements whose placeholders must be made apart from their other work."""
    values: dict[ast.expr, Value] = field(default_factory=dict)
    """The lists of placeholders that expressions give."""

    def graph_records(self) -> list[Record]:
        return [r for frame in self.owners for r in frame.records.values() if r.is_graph]
