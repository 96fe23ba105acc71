"""What following a program records."""

from __future__ import annotations

import ast
import enum
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.evaluation import frames
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    Instance,
    Kind,
    Place,
    StoredTensor,
    Tensor,
    TfObject,
    Value,
    tf_objects,
)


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
    execution: Execution | None = None
    bindings: frozenset[ast.AST] = frozenset()
    builders: tuple[ast.AST, ...] = ()
    """The builder functions that were running when it was set."""
    certain: bool = True


@dataclass(eq=False)
class Frame(frames.Frame[Value, Slot]):
    """The statements of a lifted frame are sorted into those that build graph and the others.

    A builder is left as it is, and runs as a part of the statement that calls it.
    """

    lifted: bool = False
    instance: Instance | None = None
    inside: Execution | None = None
    """For a comprehension or lambda, the statement in which it is written."""
    yields: list[Value] = field(default_factory=list)
    executions: dict[ast.stmt, Execution] = field(default_factory=dict)
    built: list[Execution] = field(default_factory=list)
    """Every execution of a statement that builds graph."""
    in_atomic: bool = False
    loops: int = 0
    """How many loops were open when it began."""
    controls: list[ast.expr] = field(default_factory=list)


@dataclass(frozen=True)
class Nesting:
    """The loops and branches that are open around a statement."""

    depth: int = 0
    sides: Sides = ()
    passes: tuple[object, ...] = ()
    """The open loops of which one pass is followed in the place of all."""


@dataclass
class Reads:
    """How a statement uses tensors from before it."""

    mentions: dict[ast.expr, Value] = field(default_factory=dict)
    """Its own expressions that name them."""
    unsure: set[ast.expr] = field(default_factory=set)
    """The mentions that may never have been set."""
    peeks: set[ast.expr] = field(default_factory=set)
    """The mentions of which only the shape or dtype is read."""
    peeking_builders: set[ast.AST] = field(default_factory=set)
    """The builders that read the shape or dtype of a stored tensor."""
    own: set[ast.expr] = field(default_factory=set)
    """Where it reads what it has set itself, such as the variable of its loop."""
    from_afar: Place | None = None
    """Where a builder that it calls reads a stored tensor that it was not given."""


@dataclass
class Store:
    """A variable, attribute or item that a statement sets."""

    target: ast.expr
    read: Callable[[], Slot | None]
    write: Callable[[Value], None]
    before: Slot | None
    in_place: bool = False


@dataclass
class Writes:
    """What a statement sets, by the text of each target."""

    stores: dict[str, Store] = field(default_factory=dict)
    defines: dict[str, StoredTensor] = field(default_factory=dict)
    """The stores that hold tensors."""
    kept: dict[str, Slot | None] = field(default_factory=dict)
    """What it defines only sometimes, or changes in place, with what was there before."""


@dataclass
class Subgraph:
    """What a statement adds to the graph, and what that hangs on besides its mentions."""

    tensors: list[Tensor] = field(default_factory=list)
    variables: set[TfObject] = field(default_factory=set)
    derivatives: list[tuple[list[Tensor], list[Tensor]]] = field(default_factory=list)
    optimizers: list[ast.AST | None] = field(default_factory=list)
    """The calls that make them, or None for one in a builder."""
    collections: set[str] = field(default_factory=set)
    """Those that it adds summaries to."""
    gathered: list[Execution] = field(default_factory=list)
    """The statements whose summaries or batch norm updates it gathers."""
    routes: dict[Frame, tuple[ast.expr, StoredTensor]] = field(default_factory=dict)
    """How it can reach the other frames among those."""
    may_give_none: bool = False
    """Whether a builder that it calls returns a tensor only sometimes."""


@dataclass(eq=False)
class Execution:
    """One execution of one statement of a lifted frame, with the builders that it calls."""

    frame: Frame
    statement: ast.stmt
    nesting: Nesting = Nesting()
    reads: Reads = field(default_factory=Reads)
    writes: Writes = field(default_factory=Writes)
    graph: Subgraph = field(default_factory=Subgraph)
    activities: set[Activity] = field(default_factory=set)
    lifted_calls: list[ast.AST] = field(default_factory=list)
    """The calls that cannot be inside a traced function: of lifted functions, or placeholders."""
    has_run: bool = False
    is_graph: bool = False

    def has(self, *wanted: Trait | Activity) -> bool:
        """Whether it, or a tensor that it makes, has one of these."""
        found = (self.activities, *(each.traits for each in self.graph.tensors))
        return any(not each.isdisjoint(wanted) for each in found)

    def declined(self, refusal: Refusal, message: str) -> Declined:
        return Declined(self.frame.module, self.statement, refusal, message)

    def is_conditional(self, mention: ast.expr) -> bool:
        """Whether the statement may be executed without evaluating it."""
        outer = [*self.frame.module.ancestors(mention)]
        inside = outer[: outer.index(self.statement) + 1] if self.statement in outer else []
        return any(isinstance(x, ast.If | ast.IfExp | ast.BoolOp | ast.Try) for x in inside)


@dataclass(frozen=True)
class Read:
    """Of a variable or attribute that holds tensors from outside of a `Stretch`."""

    module: Module
    anchor: ast.AST
    """The stretch's own expression that was being evaluated."""
    is_level: bool
    is_certain: bool


@dataclass(eq=False)
class Stretch:
    """One execution of neighbouring statements, or of one that is `Decision.APART`."""

    execution: Execution
    statements: tuple[ast.stmt, ...]
    is_apart: bool
    anchors: list[ast.AST] = field(default_factory=list)
    """Its own statement and expressions that are being evaluated."""
    building: dict[Tensor, ast.AST] = field(default_factory=dict)
    """What it makes, each with its anchor."""
    starts: dict[Tensor, ast.AST] = field(default_factory=dict)
    """What it makes only to start a variable."""
    lifting: set[ast.AST] = field(default_factory=set)
    """The anchors of what cannot be inside a traced function."""
    reads: dict[ast.expr, list[Read]] = field(default_factory=lambda: defaultdict(list))
    own: dict[ast.expr, tuple[frozenset[ast.AST], bool]] = field(default_factory=dict)
    """The reads of what it has set itself: the bindings, and whether they are written in it."""
    set_from_afar: set[str] = field(default_factory=set)
    """The attributes that the functions which it calls set."""
    left: dict[ast.expr, tuple[Slot | None, Slot | None]] = field(default_factory=dict)
    """What each of its targets held before and after it."""


@dataclass(eq=False)
class Fetch:
    """One expression among the fetches of a run."""

    node: ast.expr
    value: Value
    execution: Execution


@dataclass(eq=False)
class Run:
    module: Module
    call: ast.Call
    frame: Frame
    session: TfObject | None
    node: ast.expr
    fetches: list[Fetch]
    feed_node: ast.expr | None = None
    feeds: list[Value] = field(default_factory=list)
    """What the feed dict may be."""
    keys: dict[ast.expr, Value] = field(default_factory=dict)
    """The keys that the call itself spells out."""
    is_made_up: bool = False
    """Whether it was reached from a call whose arguments are not in sight."""
    graph_start: int = 0


@dataclass(eq=False)
class Restore:
    """A `load` or a `restore`."""

    module: Module
    call: ast.AST
    session: TfObject


class GraphUse(enum.Enum):
    STARTS = enum.auto()
    LOADS = enum.auto()
    GETS_SAVER = enum.auto()
    SEARCHES = enum.auto()


@dataclass(frozen=True, eq=False)
class GraphEvent:
    use: GraphUse
    module: Module
    node: ast.AST
    moment: int
    """How many stretches had begun."""
    may_repeat: bool
    way: str
    """The function that loads."""


@dataclass(eq=False)
class Trace:
    """What one entry point did."""

    entry: Place
    case: dict[ast.AST, int] = field(default_factory=dict)
    """The side that it takes at each fork that is split into `Decision.CASES`."""
    other_cases: list[dict[ast.AST, int]] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    stretches: list[Stretch] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    events: list[Run | Restore] = field(default_factory=list)
    """In order."""
    hidden_calls: set[int] = field(default_factory=set)
    """The places among the events where a function may be called out of sight."""
    executed: dict[ast.AST, Module] = field(default_factory=dict)
    values: dict[ast.AST, list[Value]] = field(default_factory=lambda: defaultdict(list))
    """Of the expressions through which a tensor was reached as an attribute."""
    uses: dict[ast.AST, set[ast.AST]] = field(default_factory=lambda: defaultdict(set))
    session_expressions: dict[ast.expr, Module] = field(default_factory=dict)
    """The expressions that are a session, a graph or their configuration."""
    calls: set[tuple[ast.AST, ast.AST]] = field(default_factory=set)
    """Each call of a function of the project's, with that function."""
    initializers: dict[ast.expr, tuple[Module, TfObject]] = field(default_factory=dict)
    respellings: dict[ast.AST, tuple[Module, str]] = field(default_factory=dict)
    keys: dict[ast.expr, tuple[Module, set[str]]] = field(default_factory=dict)
    """Expressions that are keys of a feed dict, with the parameters that they stand for."""
    listed: dict[ast.AST, set[Place]] = field(default_factory=lambda: defaultdict(set))
    """The lists of tensors that a loop's variable goes through."""
    redrawn: list[Place] = field(default_factory=list)
    """The variables whose start is random or reads other variables, and is no function."""
    unlisted: list[Place] = field(default_factory=list)
    """Variables and layers that the table does not know of."""
    hashed: Place | None = None
    """Where a variable is put in a set, or is a key."""
    loaded: Place | None = None
    """Where Keras has been given weights."""
    abandoned: set[Module] = field(default_factory=set)
    """If it was too long to follow, the files with graph code that it imports."""
    has_state: bool = False
    """Whether an optimizer or a moving average has made variables yet."""
    lists_state: bool = False
    """Whether all the variables of some scope were listed after that."""
    doubts: list[Declined] = field(default_factory=list)
    """What would have been its failure, if it were not to be verified."""
    sessions: int = 0
    graph_start: int = 0
    """How many runs came before the present graph was begun."""
    listed_at: dict[int, int] = field(default_factory=dict)
    """By a graph's start: how many runs came before the last list of its variables."""
    graph_events: list[GraphEvent] = field(default_factory=list)
    kept: dict[object, list[Value]] = field(default_factory=lambda: defaultdict(list))
    searched: set[Instance] = field(default_factory=set)
    """The objects of which `getattr` may have given any method."""
    has_metrics: bool = False
    feeds_iterators: bool = False
    saves_graph: bool = False
    """Whether some program loads the graph that it saves."""
    is_session: bool = False
    failure: Declined | None = None

    def note_hidden_call(self) -> None:
        self.hidden_calls.add(len(self.events))

    def initializes_since(self, runs: int) -> bool:
        """Whether an initializer has been fetched after that many runs."""
        fetched = (fetch.value for run in self.runs[runs:] for fetch in run.fetches)
        return bool(tf_objects(fetched, Kind.INITIALIZER))
