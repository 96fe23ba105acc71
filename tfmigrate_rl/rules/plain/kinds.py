"""What statements and functions do, and what passes over a program have decided about them."""

from __future__ import annotations

import ast
import enum
from dataclasses import dataclass, field


class Does(enum.Flag):
    """What a statement or a function was seen to do, in the functions that it calls too."""

    NOTHING = 0
    COMPUTES = enum.auto()
    CREATES = enum.auto()
    """It makes variables or layers, or finds them by name."""
    DECLARES = enum.auto()
    """It makes a placeholder, an optimizer's step or a summary."""
    RUNS = enum.auto()
    ASSIGNS = enum.auto()
    """What it computes changes something."""
    DRAWS = enum.auto()
    CALLS_OUT = enum.auto()
    """It calls Python that may give another result the next time."""
    CAPTURES = enum.auto()
    """It uses a tensor that it was not given."""
    RETURNS_TENSORS = enum.auto()
    MOVES_AVERAGES = enum.auto()
    STORES = enum.auto()
    """It keeps a tensor in an attribute or a global."""
    DELEGATES = enum.auto()
    """It calls a function that builds graph and stays."""


class Kind(enum.Enum):
    """What becomes of a function."""

    INLINE = enum.auto()
    """It stays. If it builds graph, its statements join those of its object, or its own runs."""
    PURE = enum.auto()
    """It computes tensors from tensors, and stays as it is."""
    NETWORK = enum.auto()
    """It has weights too, and becomes a layer class with one `call`."""
    MODEL = enum.auto()
    """It makes placeholders and hands tensors out, and becomes a class with methods."""


@dataclass
class Decisions:
    """What earlier passes over the program have shown. A pass that adds to them is repeated."""

    functions: dict[ast.AST, Does] = field(default_factory=dict)
    repeated: set[ast.AST] = field(default_factory=set)
    """The methods that build graph more than once for one object."""
    computed: set[ast.AST] = field(default_factory=set)
    """Statements that belong to the graph although they make no tensor, such as `ops = []`."""
    eager: set[ast.AST] = field(default_factory=set)
    """Statements whose tensors are only the first values of variables."""
    loops: dict[ast.AST, Does] = field(default_factory=dict)
    divided: set[ast.AST] = field(default_factory=set)
    """Functions that cannot be one call: a run needs a part only, or they use another's network."""
    labelled: set[ast.AST] = field(default_factory=set)
    """Expressions that give a tensor's name in the place of the tensor."""
    restarts: set[ast.AST] = field(default_factory=set)
    """Runs of initializers that come after a use."""
    rates: set[ast.AST] = field(default_factory=set)
    """Schedules that an optimizer calls, since no one function has both them and its step."""
    measured: set[ast.AST] = field(default_factory=set)
    """Reads of a tensor's shape that variables or layers need before any run."""
    unused: set[ast.AST] = field(default_factory=set)
    """Functions and classes that nothing calls, and that could not be followed."""
    open_branches: set[ast.AST] = field(default_factory=set)
    """Tests that are followed both ways, although this program's constants decide them."""
