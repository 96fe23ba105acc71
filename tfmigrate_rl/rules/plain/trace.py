"""The record of following a program: each call, each statement's visits, and the runs."""

from __future__ import annotations

import ast
import functools
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tfmigrate_rl.analysis.evaluation.frames import Frame
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.plain.graph import Layer, Part, Piece, Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.kinds import Does, Kind
from tfmigrate_rl.rules.plain.values import Instance, Sequence, Text, Value

if TYPE_CHECKING:
    from tfmigrate_rl.rules.plain.actions import Run


class NotPlain(Exception):
    """The plain form cannot express this. `message` says what stands in the way at `node`."""

    def __init__(self, module: Module, node: ast.AST, message: str) -> None:
        super().__init__(message)
        self.module, self.node, self.message = module, node, message


@dataclass(eq=False, repr=False)
class Slot:
    """One binding of a variable or attribute."""

    value: Value
    name: str
    home: Call | Instance
    target: ast.AST | None
    """None where two bindings meet."""
    visit: Visit | None
    merges: tuple[Slot, ...] = ()

    @property
    def is_transient(self) -> bool:
        """Whether it belongs to a comprehension or local function, and ends with its statement."""
        return isinstance(self.home, Call) and self.home.is_transparent


@dataclass(eq=False, repr=False)
class Call(Frame[Value, Slot]):
    kind: Kind = Kind.INLINE
    caller: Visit | None = None
    site: ast.Call | None = None
    receiver: Instance | None = None
    part: Part | None = None
    is_bound: bool = False
    """Whether its first argument was not among those of the call."""
    is_transparent: bool = False
    """Whether it is a comprehension or local function, whose code counts as its user's."""
    is_self_contained: bool = False
    """Whether it is a method that runs the graph which it builds, and keeps none of it."""
    is_reuse: bool = False
    """Whether an earlier call has made its variables."""
    arguments: dict[str, Value] = field(default_factory=dict)
    visits: list[Visit] = field(default_factory=list)
    turns: Counter[ast.stmt] = field(default_factory=Counter)
    outside: dict[Symbol, Symbol] = field(default_factory=dict)
    """For a network: each tensor that it uses without being given it, and its own symbol."""
    parameters: dict[str, Symbol] = field(default_factory=dict)
    returned: list[tuple[Value, Slot]] = field(default_factory=list)
    """The variables that its `return` names, with their values."""
    shapes_read: set[str] = field(default_factory=set)
    """The parameters of a network whose shapes its weights depend on."""

    @property
    def is_opaque(self) -> bool:
        return self.kind in (Kind.PURE, Kind.NETWORK)

    @property
    def owner(self) -> Owner:
        """What holds its layers, and the functions that its graph code becomes."""
        if self.kind is Kind.INLINE and self.receiver and not self.is_self_contained:
            return self.receiver
        return self


Owner = Instance | Call


@dataclass(eq=False, repr=False)
class Placeholder:
    node: ast.Call
    arguments: dict[str, ast.expr]
    dtype: str
    shape: Value | None

    @property
    def is_scalar(self) -> bool:
        """One without a shape is taken for one."""
        shape = self.shape
        return shape is None or (isinstance(shape, Sequence) and shape.is_exact and not shape.items)

    @property
    def default(self) -> str | None:
        return ast.unparse(self.arguments["input"]) if "input" in self.arguments else None


@dataclass(eq=False, repr=False)
class Symbol:
    """A tensor that has a name, from the statement that gave it that name."""

    name: str
    visit: Visit | None
    """None for the parameter of a network or pure function."""
    gives: Yield = Yield.ARRAY
    aliases: list[str] = field(default_factory=list)
    """The attributes and then the variables that it was later put in."""
    placeholder: Placeholder | None = None
    origin: Symbol | None = None
    """For a parameter, the tensor that was passed, if that has a name."""
    call: Call | None = None
    """For a parameter, whose it is."""
    earlier: tuple[Symbol, ...] = ()
    """The values that its variable had before, where the statement may keep or extend them."""
    tensor: Tensor | None = None
    is_touched: bool = False
    """Whether code reads one of its attributes, which an array may not have."""


@dataclass(frozen=True)
class Guard:
    test: Visit
    is_true: bool


@dataclass(eq=False, repr=False)
class Visit:
    """One execution of a statement, or of the head of a compound one.

    A loop that builds graph is one visit with all of its body.
    """

    call: Call
    node: ast.stmt
    number: int
    guards: tuple[Guard, ...]
    scope: Text
    turn: int = 0
    """How often its call had visited the statement before."""
    does: Does = Does.NOTHING
    values: dict[ast.AST, Value] = field(default_factory=dict)
    slots: dict[ast.AST, Slot] = field(default_factory=dict)
    """For each name and attribute, the binding that it read or made."""
    actions: dict[ast.AST, Action] = field(default_factory=dict)
    callees: dict[ast.Call, list[Call]] = field(default_factory=dict)
    helper_calls: dict[ast.AST, Call] = field(default_factory=dict)
    """The calls and properties in it that run the project's code, and give a Python value."""
    writes: dict[str, Symbol] = field(default_factory=dict)
    """By the text of the target."""
    reads: dict[Symbol, None] = field(default_factory=dict)
    after: list[Visit] = field(default_factory=list)
    """What has to be computed first, although none of its results is read."""
    variables: set[Variable] = field(default_factory=set)
    branches: list[Visit] = field(default_factory=list)
    """For an `if` that chooses between tensors: the statements that compute them."""
    inside: Visit | None = None
    """The `if` whose `branches` it is among."""
    graph_statements: set[ast.stmt] = field(default_factory=set)
    """In a loop, those that compute."""
    placeholders: list[Symbol] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    inner_updates: set[object] = field(default_factory=set)
    """One for each update that a tensor waits for: a batch norm's, or one in a called function."""
    finds: list[Variable] = field(default_factory=list)
    """The variables that it asked for by name, and that were there."""
    calls_out: set[ast.AST] = field(default_factory=set)
    """The calls in it that may give another result the next time."""
    helpers: list[ast.stmt] = field(default_factory=list)
    """The local functions that have to move with it."""
    batch_size: ast.expr | None = None
    """That of a recurrent state which it makes, and which the inputs therefore need too."""
    builds_at_once: bool = False
    """Whether the very next statement needs its layers' weights."""
    unbuilt: bool = False
    """Whether it calls layers whose weights wait for a first call."""

    @property
    def module(self) -> Module:
        return self.call.module

    @property
    def is_step(self) -> bool:
        """Whether it builds graph, and so moves into a function."""
        return Does.COMPUTES in self.does

    @property
    def unit(self) -> Visit:
        return self.inside.unit if self.inside else self

    def needs(self) -> list[Visit]:
        return [*(symbol.visit for symbol in self.reads if symbol.visit), *self.after]

    def refuse(self, message: str, node: ast.AST | None = None) -> NotPlain:
        return NotPlain(self.module, node or self.node, message)


class Action:
    """What a call of TensorFlow amounts to, where its text has to change."""

    reads_arguments = True


@dataclass
class Building:
    """The place by which some layers must have their weights."""

    steps: list[Visit]
    anchor: Visit
    is_before: bool


@dataclass
class Fetching:
    """What a run was asked for, on one occasion."""

    visit: Visit
    node: ast.expr
    value: Value


@dataclass
class Trace:
    visits: list[Visit] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    calls_of: dict[ast.AST, list[Call]] = field(default_factory=lambda: defaultdict(list))
    """By their function or module."""
    runs: list[Run] = field(default_factory=list)
    fetchings: list[Fetching] = field(default_factory=list)
    buildings: list[Building] = field(default_factory=list)
    instances: list[Instance] = field(default_factory=list)
    instances_of: dict[object, list[Instance]] = field(default_factory=lambda: defaultdict(list))
    """By their class and each of its bases."""
    pieces: list[Piece] = field(default_factory=list)
    """The names of scopes that are no literals."""
    variables: list[Variable] = field(default_factory=list)
    """Of all its graphs, without the optimizers' own."""
    modules: dict[Module, Call] = field(default_factory=dict)
    branches: dict[ast.If, set[bool | None]] = field(default_factory=dict)
    """The ways that each test went. None is both."""
    attribute_stores: list[tuple[Visit, Value, str]] = field(default_factory=list)
    mutations: list[tuple[Visit, Value, Value]] = field(default_factory=list)
    """Each change of a container or array in place, with the key."""
    resets_graph: bool = False
    failure: NotPlain | None = None

    def add_call(self, call: Call) -> None:
        self.calls.append(call)
        self.calls_of[call.node].append(call)

    @functools.cached_property
    def readers(self) -> dict[Symbol, list[Visit]]:
        """The steps that read each tensor, once the program has been followed."""
        found = defaultdict(list)
        for visit in (each for each in self.visits if each.is_step and not each.inside):
            for symbol in visit.reads:
                found[symbol].append(visit)
        return found


def with_callers(visit: Visit) -> list[Visit]:
    """Innermost first."""
    found = [visit]
    while found[-1].call.caller:
        found.append(found[-1].call.caller)
    return found


def with_needs(steps: list[Visit]) -> list[Visit]:
    """These, and all that has to be computed before them."""
    queue, seen = [*steps], {*steps}
    for step in queue:
        fresh = [each for each in dict.fromkeys(step.needs()) if each not in seen]
        seen.update(fresh)
        queue += fresh
    return queue


def inputs_behind(symbol: Symbol) -> list[Symbol]:
    """The parameters of its function that a tensor was computed from."""
    steps = with_needs([symbol.visit] if symbol.visit else [])
    return [*dict.fromkeys(each for step in steps for each in step.reads if each.visit is None)]


def scalar_behind(parameter: Symbol) -> Symbol | None:
    """The placeholder for one number, such as a rate of dropout, that was passed for it."""
    while parameter.origin:
        parameter = parameter.origin
    return parameter if parameter.placeholder and parameter.placeholder.is_scalar else None
