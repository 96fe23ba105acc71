"""What each call of TensorFlow amounts to, as far as its new text depends on that."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from tfmigrate_rl.rules.plain.graph import (
    Average,
    Cell,
    Layer,
    Optimizer,
    Part,
    Tensor,
    Variable,
    Yield,
)
from tfmigrate_rl.rules.plain.trace import Action, Call, Symbol, Visit
from tfmigrate_rl.rules.plain.values import Text, Value


@dataclass
class Renamed(Action):
    """The call's function gets another name, and loses its session or graph."""

    target: str
    """`tf.` and a name, or `support.` and a name, or "" to keep it."""
    dropped: tuple[ast.expr, ...] = ()


@dataclass
class Replaced(Action):
    """By this text, in which `{0}` is the first of `parts`."""

    template: str
    parts: tuple[ast.expr, ...] = ()


@dataclass
class MakesVariable(Action):
    variable: Variable
    arguments: dict[str, ast.expr]
    initializer: tuple[Visit, ast.expr] | None
    start: Value | None


@dataclass
class FindsVariables(Action):
    variables: list[Variable]
    is_list: bool = True
    trainable_only: bool = False
    collection: str = ""
    earlier: list[Variable] = field(default_factory=list)
    """Those at its start that the same line found for an earlier object."""


@dataclass
class FiltersByName(Action):
    """A comprehension that computes something for the variables whose names pass its tests."""

    chosen: FindsVariables


@dataclass
class MakesCell(Action):
    cell: Cell
    arguments: dict[str, ast.expr]


@dataclass
class AppliesLayer(Action):
    layer: Layer
    arguments: dict[str, ast.expr]
    is_new: bool


@dataclass
class AppliesPart(Action):
    part: Part
    call: Call


@dataclass
class Differentiates(Action):
    method: str
    """`gradients`, `compute_gradients` or `minimize`."""
    arguments: dict[str, ast.expr]
    variables: list[Variable]
    """Those that it means, if the call does not say."""
    sources: list[Symbol]
    """The tensors that it differentiates with respect to."""
    optimizer: Optimizer | None
    target: Tensor


@dataclass
class AppliesGradients(Action):
    optimizer: Optimizer
    arguments: dict[str, ast.expr]


@dataclass
class MakesOptimizer(Action):
    optimizer: Optimizer


@dataclass
class MakesSaver(Action):
    variables: list[Variable] | None
    """None if it was given a dict of names."""
    optimizers: list[Optimizer]
    arguments: dict[str, ast.expr]


@dataclass
class Summarizes(Action):
    kind: str
    tag: Text
    value: ast.expr


@dataclass
class Gathers(Action):
    """A collection's tensors, as a list, or as the argument of `function`."""

    symbols: list[Symbol]
    function: str = ""


@dataclass
class UsesLayers(Action):
    member: str
    """`losses` or `update_averages()`."""
    layers: list[Layer]
    adds_up: bool = False
    variables: list[Variable] = field(default_factory=list)
    """Those with a regularizer that belong to no layer."""


@dataclass
class ReadsShape(Action):
    symbol: Symbol
    """A placeholder, or the parameter of a network."""
    reads_arguments = False


Fetch = Symbol | Variable | list["Fetch"] | tuple["Fetch", ...] | dict[object, "Fetch"]


def fetched(fetch: Fetch | None) -> list[Symbol | Variable]:
    if isinstance(fetch, list | tuple | dict):
        parts = fetch.values() if isinstance(fetch, dict) else fetch
        return [each for part in parts for each in fetched(part)]
    return [fetch] if fetch else []


@dataclass(eq=False, repr=False)
class Run(Action):
    visit: Visit
    node: ast.Call
    fetches: Fetch | None
    """None if its expression needs no function, and is computed where it stands."""
    fetch_node: ast.expr
    feeds: dict[Symbol, bool]
    """Each with whether it is always given."""
    feed_node: ast.expr | None
    gives: Yield = Yield.STRUCTURE
    inner: ast.AST | None = None
    """Where the one tensor stands, if the run computes an expression around it."""
    items: set[Symbol] = field(default_factory=set)
    """The lists of placeholders of which it feeds one item only."""
    is_labelled: bool = False
    """Whether it is given names, and `fetches` lists all that they may stand for."""


class FeedsItem(Action):
    """A key that is one item of a list of placeholders. The list's symbol stands for it."""


@dataclass
class Labels(Action):
    symbol: Symbol | None
    reads_arguments = False


@dataclass
class Restarts(Action):
    variables: list[Variable]


@dataclass
class DropsGradients(Action):
    """Pairs of gradients and variables, of which the statement uses only the variables."""

    variables: list[Variable]
    is_bare: bool
    """Whether its reader has been changed to take the variables by themselves."""
    reads_arguments = False


@dataclass
class Assigns(Action):
    method: str
    arguments: tuple[ast.expr, ...]
    """The variable comes first."""


@dataclass
class Averages(Action):
    """`apply` of a moving average, which made the averages as well as the op."""

    average: Average


@dataclass
class MakesAverage(Action):
    average: Average
    arguments: dict[str, ast.expr]


@dataclass
class Schedules(Action):
    target: str
    arguments: dict[str, ast.expr]
    is_called_later: bool


@dataclass
class ReadsEntry(Action):
    """Of a `Record`, where that entry is no tensor."""

    call: Call
    value: Value


@dataclass
class Draws(Action):
    """A random op with a seed, which had a stream of its own."""

    method: str
    seed: ast.expr


@dataclass
class ComparesIdentity(Action):
    """A tensor was never equal to a number, whatever its elements."""

    outcome: bool
    reads_arguments = False


@dataclass
class ReadsName(Action):
    """A variable's TF1 name, which only a choice among variables or a `print` can do without."""

    is_printed: bool = False


@dataclass
class Vanishes(Action):
    """A call that has no work in TF2, and no result."""

    note: str = ""
    reads_arguments = False


@dataclass
class MeasuresShape(Action):
    """The shape of a computed tensor, which variables need. A call on a sample tells it."""

    symbol: Symbol
    reads_arguments = False
