"""The values of TF1: tensors, variables, layers and the objects that work on them."""

from __future__ import annotations

import ast
import enum
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tfmigrate_rl.analysis.tf_api.forms import Layer as LayerForm
from tfmigrate_rl.rules.plain.values import Text, Value

if TYPE_CHECKING:
    from tfmigrate_rl.rules.plain.trace import Call, Slot, Symbol, Visit


class Erased(Value):
    """Nothing takes its place in TF2, so the code that hands it around goes."""


class Yield(enum.Enum):
    """What a run gives for a tensor."""

    ARRAY = enum.auto()
    NOTHING = enum.auto()
    STRUCTURE = enum.auto()
    """Several arrays, or something of which that is not known."""
    PYTHON = enum.auto()
    """It is no tensor, but a shape or the like that was read from one."""


@dataclass(eq=False, repr=False)
class Tensor(Erased):
    """A tensor or op, or any Python object that holds some."""

    gives: Yield = Yield.ARRAY
    weights: frozenset[Variable] = frozenset()
    """The variables that it has a gradient for."""
    through: frozenset[Symbol] = frozenset()
    """The named tensors that such a gradient passes."""
    symbol: Symbol | None = None
    """None until a statement stores it."""
    items: list[Value] | None = None
    """Its parts, where it is a list whose length is known."""
    dtype: str | None = None
    ends_linearly: bool = False
    """Whether the gradient of its last op does without that op's result."""
    acts: bool = False
    """Whether computing it changes something."""
    shapes: frozenset[ast.AST] = frozenset()
    """The reads of other tensors' shapes that it was computed from."""
    awaits: frozenset[object] = frozenset()
    """The `Visit.inner_updates` that TF1 surely ran to compute it."""
    is_picked: bool = False
    """Whether Python chose it among tensors that have names, of which one changes something."""


@dataclass(frozen=True)
class Label(Value):
    """The string that stands for a tensor among fetches that change. A `tf.no_op()` has none."""

    symbol: Symbol | None


class Outdated(Erased):
    """A tensor that a branch may have built anew for its own runs."""


class Rate(Value):
    """A schedule of the learning rate, as a function that an optimizer calls."""


@dataclass(eq=False, repr=False)
class Graph(Erased):
    variables: list[Variable] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    by_path: dict[Text, Variable] = field(default_factory=dict)
    unlisted: set[Variable] = field(default_factory=set)
    """Those of `by_path` that `tf.Variable` made, and that `get_variable` does not find."""
    vague_paths: list[Text] = field(default_factory=list)
    """Those of `by_path` that have an unknown part."""
    switched: set[Text] = field(default_factory=set)
    """The scopes whose `reuse_variables` has been called."""
    opened: Counter[Text] = field(default_factory=Counter)
    """How often each variable scope has been entered, which numbers the unnamed ones."""
    names: Counter[Text] = field(default_factory=Counter)
    """How often each name of an op has been asked for."""
    numbered: list[Text] = field(default_factory=list)
    """The stem of each name that TF1 numbered on from the last, such as `dense` or `Variable`."""
    miscounted: set[Text] = field(default_factory=set)
    """The stems that one side of a test uses more often than the other."""
    guessed: set[Text] = field(default_factory=set)
    """The names that were numbered on from those, and so hang on that test."""
    optimizers: list[Optimizer] = field(default_factory=list)
    summaries: dict[object, list[Tensor]] = field(default_factory=lambda: defaultdict(list))
    """By their collections."""
    terms: dict[object, list[tuple[Tensor, Visit]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """The terms of losses in each collection, with the statements that added them."""
    updates: list[tuple[Layer, Visit]] = field(default_factory=list)
    """The batch norms that have left the update of their averages for a run to ask for."""
    listings: dict[ast.AST, list[Variable]] = field(default_factory=dict)
    """What each reader of one of the user's own collections last found."""
    global_step: Variable | None = None
    untrained: set[Variable] = field(default_factory=set)
    """Those that the program has taken out of the collection of trainable ones."""
    sifted: set[Variable] = field(default_factory=set)
    """Those that a list of trainable ones has held, which leaves them out if they are not."""

    @property
    def lists(self) -> tuple[list[Any], ...]:
        """What a Saver or a collection finds in it."""
        return (
            self.variables,
            self.layers,
            self.optimizers,
            self.updates,
            self.summaries["summaries"],
        )


@dataclass(eq=False, repr=False)
class Session(Erased):
    changed: dict[Variable, bool] = field(default_factory=dict)
    """The variables that it has used, which a new start would therefore change."""
    started_by: dict[Variable, ast.Call] = field(default_factory=dict)
    """The run that last initialized each variable."""
    lost: set[Variable] = field(default_factory=set)
    """Those that another session has started again since."""


@dataclass(eq=False, repr=False)
class Initializer(Erased):
    """The op that gives variables their first values."""

    variables: list[Variable]


@dataclass(frozen=True)
class Piece:
    """The end of `path`, from `start` on, which the expression `node` has given."""

    visit: Visit
    node: ast.expr
    path: Text
    start: int


@dataclass(frozen=True)
class Scope(Erased):
    path: Text
    initializer: tuple[Visit, ast.expr] | None = None
    is_name: bool = False
    """Whether it is only the scope's name, a string."""
    reuse: bool | None = field(default=False, compare=False)
    """Whether its variables must be there already. None if they may be, as with `AUTO_REUSE`."""


@dataclass(frozen=True)
class Count(Erased):
    """How many variables there were, which only says where a later list of them is cut."""

    value: int


@dataclass(frozen=True)
class Key(Erased):
    """The name of one of TF1's own collections."""

    name: str


@dataclass(eq=False, repr=False)
class Variable(Value):
    path: Text
    is_trainable: bool | None
    """None if that is decided at run time."""
    made_by: Visit
    collections: frozenset[object] = frozenset({"variables"})
    layer: Layer | None = None
    role: str = ""
    """The attribute that holds it in its layer."""
    part: Part | None = None
    """The innermost one that made it."""
    is_keras: bool = False
    dtype: str | None = None
    """Known only where its first value is a literal number."""
    slot_of: Optimizer | None = None
    average_of: tuple[Average, Variable] | None = None
    is_repeated: bool = False
    """Whether a loop made it, and so an unknown number like it."""
    is_optional: bool = False
    """Whether a branch made it that may not be taken."""
    holders: list[tuple[Slot, str]] = field(default_factory=list)
    """Where the program keeps it, each with the subscripts that lead to it."""
    results: list[tuple[Visit, ast.Call]] = field(default_factory=list)
    """The calls that returned it."""
    cell: Cell | None = None
    penalty: ast.expr | None = None
    """Its regularizer, in the statement that made it."""
    sources: frozenset[Variable] = frozenset()
    """The variables from which it has its first value."""

    @property
    def is_slot(self) -> bool:
        return self.slot_of is not None


@dataclass(eq=False, repr=False)
class Layer(Value):
    """The object that takes the place of one call of a layer function."""

    form: LayerForm
    made_by: Visit
    node: ast.Call
    arguments: dict[str, ast.expr]
    scope: Scope
    variables: list[Variable] = field(default_factory=list)
    is_repeated: bool = False
    has_penalty: bool = False
    moves_averages: bool = False
    """Whether a batch norm updates them in the call itself."""
    may_infer: bool = False
    """Whether a call of this batch norm may normalize by its averages."""
    is_updated: bool = False
    """Whether some op asks for the updates that it puts off."""


@dataclass(eq=False, repr=False)
class Part(Value):
    """The object that takes the place of one call of a function which makes variables."""

    call: Call
    made_by: Visit
    node: ast.Call
    scope: Text
    variables: list[Variable] = field(default_factory=list)
    is_repeated: bool = False
    later_calls: list[Call] = field(default_factory=list)
    """Those that found its variables again."""


@dataclass(eq=False, repr=False)
class Optimizer(Value):
    kind: str
    made_by: Visit
    node: ast.Call
    arguments: dict[str, ast.expr]
    rate: Value | None = None
    """Its learning rate, where a run computes that."""
    uses: list[tuple[Visit, frozenset[Variable]]] = field(default_factory=list)
    scopes: list[tuple[Text, Text]] = field(default_factory=list)
    """For each use, the variable scope and the name scope, which name its state."""
    holders: list[tuple[Slot, str]] = field(default_factory=list)
    results: list[tuple[Visit, ast.Call]] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    needs_own_rules: bool = False
    """Whether Keras's would give other numbers, or would not give up its state."""


@dataclass(eq=False, repr=False)
class Average(Value):
    node: ast.Call
    name: str
    shadows: dict[Variable, Variable] = field(default_factory=dict)
    holders: list[tuple[Slot, str]] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class Cell(Value):
    """A recurrent cell, which gets its weights where it is first run."""

    target: str
    name: Text
    weights: tuple[str, ...] = ()
    inner: list[Cell] = field(default_factory=list)
    has_pairs: bool = False
    """Whether its state is several tensors."""
    variables: list[Variable] = field(default_factory=list)
    initializer: tuple[Visit, ast.expr] | None = None
    """That of the scope in which it was first run."""
    holders: list[tuple[Slot, str]] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class Saver(Value):
    variables: list[Variable]


class Writer(Value):
    pass


class Eager(Value):
    """A tensor that is computed where it stands, such as a variable's first value."""

    def __init__(self, *, varies: bool, sources: frozenset[Variable] = frozenset()) -> None:
        self.sources = sources
        """The variables that it reads."""
        self.varies = varies
        """Whether TF1 computed it anew in each run."""
