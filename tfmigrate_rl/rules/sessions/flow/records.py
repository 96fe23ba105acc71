"""What following a program records, and the decisions that it is followed under."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions.flow.values import Instance, Named, Place, Tensor, Thing, Value


@dataclass(eq=False)
class Fork:
    """One execution of an `if`, or of a call that may go to several functions."""

    node: ast.AST
    is_exclusive: bool
    """Whether what it builds on one side is never there beside what it builds on another."""


Sides = tuple[tuple[Fork, int], ...]
"""The forks that are open, each with the side that is being followed."""


@dataclass(frozen=True)
class Slot:
    """The content of a variable or an attribute."""

    value: Value
    work: Work | None = None
    bindings: frozenset[ast.AST] = frozenset()
    builders: tuple[ast.AST, ...] = ()
    """The builder functions that were running when it was set."""
    certain: bool = True


@dataclass(eq=False)
class Frame:
    """One call of a function, or one run of a module.

    The statements of a lifted frame are sorted into those that build graph and the others. A
    builder is left as it is, and runs as a part of the statement that calls it.
    """

    module: Module
    node: ast.AST
    outer: Frame | None
    lifted: bool
    instance: Instance | None = None
    inside: Work | None = None
    """For a comprehension or lambda, the statement in which it is written."""
    slots: dict[str, Slot] = field(default_factory=dict)
    results: list[Value] = field(default_factory=list)
    yields: list[Value] = field(default_factory=list)
    works: dict[ast.stmt, Work] = field(default_factory=dict)
    built: list[Work] = field(default_factory=list)
    """Every execution of a statement that builds graph."""
    in_atomic: bool = False
    loops: int = 0
    """How many loops were open when it began."""
    controls: list[ast.expr] = field(default_factory=list)


@dataclass
class Written:
    target: ast.expr
    read: Callable[[], Slot | None]
    write: Callable[[Value], None]
    before: Slot | None
    in_place: bool = False


@dataclass(eq=False)
class Work:
    """One execution of one statement of a lifted frame, with the builders that it calls."""

    frame: Frame
    statement: ast.stmt
    depth: int = 0
    sides: Sides = ()
    passes: tuple[object, ...] = ()
    """The open loops of which one pass is followed in the place of all."""
    mentions: dict[ast.expr, Value] = field(default_factory=dict)
    """The statement's own expressions that name tensors from before it."""
    own_reads: set[ast.expr] = field(default_factory=set)
    """Where it reads what it has set itself, such as the variable of its loop."""
    unsure: set[ast.expr] = field(default_factory=set)
    """The mentions that may never have been set."""
    peeks: set[ast.expr] = field(default_factory=set)
    """The mentions of which only the shape or dtype is read."""
    peekers: set[ast.AST] = field(default_factory=set)
    """The builders that read the shape or dtype of a named tensor."""
    made: list[Tensor] = field(default_factory=list)
    written: dict[str, Written] = field(default_factory=dict)
    defines: dict[str, Named] = field(default_factory=dict)
    kept: dict[str, Slot | None] = field(default_factory=dict)
    """What it defines only sometimes, or changes in place, with what was there before."""
    traits: set[str] = field(default_factory=set)
    """"python" and "variables" for what it does while building, "lists" if it lists variables,
    "traces" if it looks back through the graph, the pending things that it leaves, and
    "filters" or "selects" if it may want only some of the updates or summaries."""
    variables: set[Thing] = field(default_factory=set)
    collects: list[Work] = field(default_factory=list)
    """The statements whose summaries or batch norm updates it gathers."""
    routes: dict[Frame, tuple[ast.expr, Named]] = field(default_factory=dict)
    """How it can reach the other frames among those."""
    derivatives: list[tuple[list[Tensor], list[Tensor]]] = field(default_factory=list)
    lifted_calls: list[ast.expr] = field(default_factory=list)
    optimizers: list[ast.expr | None] = field(default_factory=list)
    unseen_read: Place | None = None
    is_graph: bool = False
    has_run: bool = False
    may_give_none: bool = False
    """Whether a builder that it calls returns a tensor only sometimes."""

    def is_conditional(self, mention: ast.expr) -> bool:
        """Whether the statement may be executed without evaluating it."""
        outer = [*self.frame.module.ancestors(mention)]
        inside = outer[: outer.index(self.statement) + 1] if self.statement in outer else []
        return any(isinstance(x, ast.If | ast.IfExp | ast.BoolOp | ast.Try) for x in inside)


@dataclass(eq=False)
class Fetch:
    """One expression among the fetches of a run."""

    node: ast.expr
    value: Value
    work: Work


@dataclass(eq=False)
class Run:
    module: Module
    call: ast.Call
    frame: Frame
    session: Thing | None
    node: ast.expr
    fetches: list[Fetch]
    feed_node: ast.expr | None = None
    feeds: list[Value] = field(default_factory=list)
    """What the feed dict may be."""
    keys: dict[ast.expr, Value] = field(default_factory=dict)
    """The keys that the call itself spells out."""


@dataclass(eq=False)
class Write:
    """A `load` or a `restore`."""

    module: Module
    call: ast.expr
    session: Thing


@dataclass(eq=False)
class Trace:
    """What one entry point did."""

    entry: Place
    case: dict[ast.AST, int] = field(default_factory=dict)
    """The side that it takes at each of `Decisions.cases`."""
    other_cases: list[dict[ast.AST, int]] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    events: list[Run | Write] = field(default_factory=list)
    """In order."""
    executed: dict[ast.AST, Module] = field(default_factory=dict)
    values: dict[ast.AST, list[Value]] = field(default_factory=lambda: defaultdict(list))
    """Of the expressions through which a tensor was reached as an attribute."""
    uses: dict[ast.AST, set[ast.AST]] = field(default_factory=lambda: defaultdict(set))
    gone: dict[ast.expr, Module] = field(default_factory=dict)
    """The expressions that are a session, a graph or their configuration."""
    initializers: dict[ast.expr, tuple[Module, Thing]] = field(default_factory=dict)
    respellings: dict[ast.AST, tuple[Module, str]] = field(default_factory=dict)
    keys: dict[ast.expr, tuple[Module, set[str]]] = field(default_factory=dict)
    """Expressions that are keys of a feed dict, with the parameters that they stand for."""
    listed: dict[ast.AST, set[Place]] = field(default_factory=lambda: defaultdict(set))
    """The lists of tensors that a loop's variable goes through."""
    redrawn: list[Place] = field(default_factory=list)
    """The initial values of variables that are random and not given as a function."""
    unlisted: list[Place] = field(default_factory=list)
    """Variables and layers that the table does not know of."""
    loaded: Place | None = None
    """Where Keras has been given weights."""
    abandoned: set[Module] = field(default_factory=set)
    """If it was too long to follow, the files with graph code that it imports."""
    has_state: bool = False
    """Whether an optimizer or a moving average has made variables yet."""
    lists_state: bool = False
    """Whether all the variables of some scope were listed after that."""
    is_session: bool = False
    failure: Declined | None = None


@dataclass
class Decisions:
    """Each is found to be needed while following the program, which then starts again."""

    lifted: set[ast.AST] = field(default_factory=set)
    atomic: set[ast.AST] = field(default_factory=set)
    """Compound statements that build graph as a whole."""
    split: set[ast.AST] = field(default_factory=set)
    """`control_dependencies` blocks whose statements each get the dependencies."""
    eager: set[ast.AST] = field(default_factory=set)
    """Statements that compute initial values."""
    graph: set[ast.AST] = field(default_factory=set)
    """Statements that build graph and compute nothing: lists of fetches, fed constants."""
    forwarding: set[ast.AST] = field(default_factory=set)
    """Functions that build on tensors whose placeholders differ from call to call."""
    shaped: set[ast.AST] = field(default_factory=set)
    """Tensors that need a function of their own: for their spec, or to make variables in time."""
    cases: set[ast.AST] = field(default_factory=set)
    """Forks whose sides build rival graphs. The program is followed once for each side."""
    hoists: dict[ast.AST, Module] = field(default_factory=dict)
    """Expressions that need a statement of their own."""
    moves: dict[ast.stmt, tuple[Module, ast.stmt]] = field(default_factory=dict)
    """Placeholders that have to be made before a compound statement."""
    joins: dict[ast.For, Module] = field(default_factory=dict)
    """Loops that run each op of a list, which can run the list."""
    substitutions: dict[ast.Name, Module] = field(default_factory=dict)
    """Lists of fetches and feed dicts that are better written in the run itself."""
    overrides: dict[ast.Call, tuple[Module, list[ast.expr]]] = field(default_factory=dict)
    """Runs that feed variables, with those keys."""
    choices: dict[ast.Call, tuple[Module, ast.IfExp]] = field(default_factory=dict)
    """Runs with a conditional expression among their fetches."""

    @property
    def count(self) -> int:
        return sum(map(len, vars(self).values()))

    @property
    def lasting(self) -> int:
        """How many there are that need no edit of the source."""
        kinds = self.lifted, self.atomic, self.split, self.eager, self.graph, self.forwarding
        return sum(map(len, (*kinds, self.shaped, self.cases)))

    def forget_edits(self) -> None:
        self.hoists, self.moves, self.substitutions, self.joins = {}, {}, {}, {}
        self.overrides, self.choices = {}, {}
