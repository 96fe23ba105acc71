"""What a session's program computes, as immutable data. Planning makes it, and a writer reads it.

It points into the source, and holds no new name or text: those are the writer's to choose.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait

Place = tuple[Module, ast.AST]
Uses = Mapping[ast.AST, frozenset[ast.AST]]
"""For each binding of a variable, the reads that it reaches."""
REST = "#*"

# Tensors


@dataclass(frozen=True)
class Ref:
    """A tensor as one scope sees it: where it defines it, or first mentions it."""

    node: ast.AST
    path: str = ""
    """The subscripts that lead to it from there. After `#` comes which of that tensor's inputs."""
    name: str = field(default="", compare=False)
    """What a feed dict calls it."""
    statement: ast.stmt | None = None
    """The statement that defines it, if that is in this scope. `x += y` has a ref of each kind."""
    is_placeholder: bool = field(default=False, compare=False)
    is_mentioned: bool = field(default=True, compare=False)
    is_void: bool = field(default=False, compare=False)
    acts: bool = field(default=False, compare=False)
    """Whether computing it changes something."""
    may_be_unset: bool = field(default=False, compare=False)
    holds_optimizer: bool = field(default=False, compare=False)

    @property
    def is_rest(self) -> bool:
        """Whether it stands for whichever placeholders the tensor at `node` has."""
        return self.path.endswith(REST)

    @property
    def text(self) -> str:
        return ast.unparse(self.node) + self.path


@dataclass(frozen=True)
class Structure:
    """Several tensors. A flat one is unpacked at once. A part that is a string is source text."""

    kind: Literal["flat", "list", "tuple", "dict"]
    parts: tuple[Ref | Structure | str, ...]
    keys: tuple[str, ...] = ()


NOTHING = Structure("flat", ())


def refs_in(part: Ref | Structure | str) -> list[Ref]:
    if isinstance(part, Structure):
        return [ref for each in part.parts for ref in refs_in(each)]
    return [part] if isinstance(part, Ref) else []


# Graph code


@dataclass(frozen=True)
class EarlierValue:
    holds_tensors: bool
    bindings: frozenset[ast.AST]


@dataclass(frozen=True, eq=False)
class GraphStatement:
    """A statement that builds graph. Its mappings go by the text of a variable or attribute."""

    node: ast.stmt
    reads: Mapping[str, Ref | Structure]
    defines: Mapping[str, Ref]
    kept: Mapping[str, EarlierValue | None]
    """What it defines only sometimes, or changes in place."""
    gathers: tuple[ast.stmt, ...]
    """The statements of its scope whose summaries or updates it collects."""
    traits: frozenset[Trait | Activity]

    @property
    def needs(self) -> list[Ref]:
        return [ref for each in self.reads.values() for ref in refs_in(each)]

    def has(self, *traits: Trait | Activity) -> bool:
        return not self.traits.isdisjoint(traits)


@dataclass(frozen=True, eq=False)
class Group:
    """Neighbouring graph code that the same runs need."""

    span: tuple[ast.stmt, ...]
    """Statements that follow one another in one block, plain Python included."""
    statements: tuple[GraphStatement, ...]
    hoisted: tuple[ast.stmt, ...] = ()
    """Plain Python inside the span that goes above the function."""
    sunk: tuple[ast.stmt, ...] = ()
    """Earlier statements that move down into the function."""

    def nodes(self) -> Iterator[ast.AST]:
        """All that ends up in the function's body."""
        queue: list[ast.AST] = [*self.sunk, *self.span]
        for node in queue:
            if node not in self.hoisted:
                queue += ast.iter_child_nodes(node)
                yield node

    @property
    def defined(self) -> list[Ref]:
        return [ref for each in self.statements for ref in each.defines.values()]

    def has(self, *traits: Trait | Activity) -> bool:
        return any(each.has(*traits) for each in self.statements)


@dataclass(frozen=True, eq=False)
class Scope:
    """One of the user's functions, or a module, whose own statements build graph."""

    module: Module
    node: ast.AST
    receiver: str | None
    """The name of `self`."""
    owners: frozenset[ast.AST]
    """The classes that it is called on, or else the module."""
    targets: frozenset[ast.AST]
    """Where it stores tensors."""


@dataclass(frozen=True, eq=False)
class Function:
    """What some runs ask for, or a stage that several of those share."""

    scope: Scope
    place: Group
    """The group in whose stead, or after which, it is defined."""
    body: Group | None
    """None if it only combines what it calls."""
    params: tuple[Ref, ...]
    """Placeholders, fed tensors, and for a stage what its callers compute."""
    result: Ref | Structure
    fetches: tuple[Ref, ...] | None
    """What is asked of it, which may be more than it returns. None for a stage."""
    owner: Ref | None
    """The tensor whose variable now stands for this function."""
    takes_keywords: bool
    """Whether a feed dict calls its parameters by their `Ref.name`."""
    is_dependent: bool
    """Whether it takes gradients through what its caller computes, and so cannot run alone."""
    differentiated: frozenset[Ref]
    """The fed tensors through which gradients still flow to what is behind them."""

    @property
    def outputs(self) -> tuple[Ref, ...]:
        return tuple(refs_in(self.result))


class Access(Enum):
    """How an expression that was a tensor leads to a function."""

    OWNER = auto()
    """It is the function's owner."""
    NAME = auto()
    """The function is defined in sight of it."""
    MEMBER = auto()
    """It is an attribute of an object or module, which can hold the function too."""
    ATTACHED = auto()
    """It is the owner of another function, which has to carry this one."""


@dataclass(frozen=True)
class Route:
    function: Function
    access: Access
    node: ast.AST
    path: str
    carrier: Function | None


@dataclass(frozen=True, eq=False)
class Call:
    """Of one function by another. Its refs are the caller's."""

    callee: Function
    args: tuple[Ref, ...]
    outputs: tuple[Ref, ...]
    route: Route | None
    """None if both come from one execution of their scope."""


# Runs


@dataclass(frozen=True, eq=False)
class Fed:
    """A placeholder or tensor that a run may be given. Two may have one name."""

    name: str


@dataclass(frozen=True)
class Feeds:
    spelled: Mapping[Fed, ast.expr] | None
    """The values that the run itself lists. None if they have to stay a dict."""
    dicts: tuple[tuple[tuple[Fed, ...], ...], ...]
    """For each dict that it may be given, what each key may be."""
    has_dict: bool
    """Whether some come in a dict that stays."""


@dataclass(frozen=True)
class Invocation:
    """The call that one execution of a run amounts to."""

    route: Route
    inputs: Mapping[Fed, tuple[Function, int]]
    """The parameter that each one fills. It is a further function's where `Ref.is_rest`."""
    feeds: Feeds


class Way(Enum):
    """What gives the value of a fetch."""

    CALL = auto()
    JOINT = auto()
    """The functions that the fetches hold when the run is executed, as one step."""
    INSIDE = auto()
    """An expression around one call, which stands at `Route.node`."""
    EAGER = auto()
    """The expression itself, computed where it stands."""
    STATE = auto()
    """The expression itself, which is one variable or constant."""
    START = auto()
    """Nothing: it only gave variables their first values."""
    RESET = auto()
    """An initializer that is run after the variables were used."""
    ACTION = auto()
    """An op that becomes a plain function."""


@dataclass(frozen=True, eq=False)
class Piece:
    """Some of the elements of a run's fetches, which one expression gives."""

    way: Way
    elements: tuple[ast.expr, ...]
    returned: tuple[ast.expr, ...]
    """The elements whose values it gives, in that order."""
    invocations: tuple[Invocation, ...]
    """One text has to suit them all."""


@dataclass(frozen=True, eq=False)
class RunSite:
    """A `sess.run`, `.eval()` or `.run()` in the source."""

    module: Module
    call: ast.Call
    fetches: ast.expr
    feeds: ast.expr | None
    may_lack_feeds: bool
    pieces: tuple[Piece, ...]
    """In the order in which they have to be computed."""
    targets: Mapping[ast.expr, ast.expr] | None
    """Where each element goes, if a statement unpacks or drops them all."""
    notes: tuple[str, ...]


# Functions that are put together at run time


@dataclass(frozen=True)
class Builder:
    """Statements that become the body of a function. Variables and attributes go by their text."""

    module: Module
    scope: ast.AST
    span: tuple[ast.stmt, ...]
    inputs: Mapping[str, list[ast.expr]]
    """Each with the reads that then mean its parameter."""
    outputs: tuple[str, ...]
    local: frozenset[str]
    """What is a variable of the new function, wherever the statements name it."""
    shared: tuple[str, ...]
    """The variables that other functions read while it runs."""


@dataclass(frozen=True)
class Inline:
    """An expression, or the operator of `x += y`, that becomes a lambda."""

    module: Module
    node: ast.expr | ast.AugAssign
    inputs: tuple[tuple[ast.expr, ...], ...]
    """For each parameter, the expressions that it stands for."""


@dataclass(frozen=True)
class Composition:
    builders: list[Builder]
    inlines: list[Inline]
    """Each after those inside of it."""
    looked_up: set[Place]
    """Where traced code reads functions that it is not passed."""
    waits: list[Place]
    """The calls of `control_dependencies` whose blocks are in no one function."""


# The code around them


class Purpose(Enum):
    """Why plain Python names a tensor."""

    PASSES = auto()
    READS_SHAPE = auto()
    TESTS = auto()
    """It asks whether there is one."""


@dataclass(frozen=True)
class Resets:
    initializers: tuple[Place, ...]
    """Those that are run again after their variables were used."""
    groups: Mapping[Place, ast.expr]
    """Each `tf.group` of initializers that resets, with the one of them that has variables."""
    redrawn: tuple[Place, ...]
    """The variables whose start a reset has to compute again."""


@dataclass(frozen=True, eq=False)
class Program:
    """The entry points that share graph code, and so change together."""

    functions: Mapping[Scope, tuple[Function, ...]]
    """In the order of their definitions."""
    calls: Mapping[Function, tuple[Call, ...]]
    """What each function calls before its own statements, in order."""
    runs: tuple[RunSite, ...]
    keys: Mapping[Place, str]
    """The keys of the feed dicts that stay, each with the name of its parameter."""
    resets: Resets
    removed: Mapping[ast.expr, Module]
    """Sessions, graphs, their configuration, and initializers that only give first values."""
    kept_calls: frozenset[ast.Call]
    """The calls in what is removed that do something else besides."""
    mentions: Mapping[Place, Purpose]
    """Where code outside of the functions names a tensor."""
    spellings: Mapping[Ref, str]
    """How a scope could name a placeholder that it only reaches through another's tensor."""
    uses: Uses
    references: tuple[tuple[Module, ast.expr, str], ...]
    """Each use of TensorFlow, with its name."""
    respellings: Mapping[ast.AST, tuple[Module, str]]
    """What following the program showed about a call or attribute that has to change."""
    lists_slots: bool
    """Whether the variables of optimizers and moving averages are saved, reset or listed."""
    feeds_iterators: bool
    saves_graph: bool
    """Whether some program loads the graph that its Savers wrote."""
    has_table: bool
    """Whether its variables are in the table of the added module."""
    changed: tuple[Module, ...]
    called: frozenset[Module]
    """The files whose functions it calls."""
    composition: Composition | None = None
    """In the place of `functions`, if no fixed set of those can stand for the runs."""
    doubts: tuple[Declined, ...] = ()
    """What only a run of the result can settle."""

    def callers(self, function: Function) -> list[Function]:
        """Those in the same execution of its scope."""
        found = self.functions[function.scope]
        return [
            x for x in found if any(c.callee is function and not c.route for c in self.calls[x])
        ]
