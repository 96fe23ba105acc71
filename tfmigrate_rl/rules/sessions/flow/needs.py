"""The decisions that a program is followed under, and the report of what else it needs.

Whoever reads a `Needs` adds to the decisions or edits the source, and follows the program again.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from enum import Enum, auto

from tfmigrate_rl.analysis.module import Module


class Decision(Enum):
    """How one node is to be taken."""

    __hash__ = object.__hash__  # `Enum`'s is written in Python, and each statement asks for two

    LIFTED = auto()
    """A function that cannot stay a builder."""
    ATOMIC = auto()
    """A compound statement that builds graph as a whole."""
    SPLIT = auto()
    """A `control_dependencies` block whose statements each get the dependencies."""
    EAGER = auto()
    """A statement that computes an initial value."""
    GRAPH = auto()
    """A statement that builds graph and computes nothing: a list of fetches, a fed constant."""
    FORWARDING = auto()
    """A function that builds on tensors whose placeholders differ from call to call."""
    SHAPED = auto()
    """A tensor that needs a function of its own: for its spec, or to make variables in time."""
    CASES = auto()
    """A fork whose sides build rival graphs. The program is followed once for each side."""
    JOINT = auto()
    """A run that is given a function for each tensor, and joins those when it is executed."""
    APART = auto()
    """A statement that cannot be, or need not be, in one function with its neighbours."""
    FED = auto()
    """An entry point in which some iterator depends on a feed."""
    REPLACED = auto()
    """A tensor that is fed only sometimes. Its function is the key, and such runs are joint."""


Decisions = frozenset[tuple[Decision, ast.AST]]


@dataclass
class Edits:
    """Changes of the source that keep its meaning, and have to be made before it is lifted."""

    hoists: dict[ast.AST, Module] = field(default_factory=dict)
    """Expressions that need a statement of their own."""
    moves: dict[ast.stmt, tuple[Module, ast.stmt]] = field(default_factory=dict)
    """Placeholders that have to be made before a compound statement."""
    joins: dict[ast.For, Module] = field(default_factory=dict)
    """Loops that run each op of a list, which can run the list."""
    substitutions: dict[ast.Name, Module] = field(default_factory=dict)
    """Lists of fetches and feed dicts that are better written in the run itself."""
    callbacks: dict[ast.expr, tuple[Module, ast.FunctionDef]] = field(default_factory=dict)
    """Functions that read tensors from around them, where they are passed to a branch or loop."""
    identities: dict[ast.expr, Module] = field(default_factory=dict)
    """Placeholders that are fetched, and so need an op that gives them."""
    overrides: dict[ast.Call, tuple[Module, list[ast.expr]]] = field(default_factory=dict)
    """Runs that feed variables, with those keys."""
    choices: dict[ast.Call, tuple[Module, ast.IfExp]] = field(default_factory=dict)
    """Runs with a conditional expression among their fetches."""


@dataclass
class Needs:
    decisions: set[tuple[Decision, ast.AST]] = field(default_factory=set)
    """They may have been made already."""
    last_resorts: set[tuple[Decision, ast.AST]] = field(default_factory=set)
    """The decisions to make if nothing else helps."""
    edits: Edits = field(default_factory=Edits)

    def decide(self, decision: Decision, *nodes: ast.AST) -> None:
        self.decisions.update((decision, node) for node in nodes)

    def add(self, other: Needs) -> None:
        self.decisions |= other.decisions
        self.last_resorts |= other.last_resorts
        for kind, edits in vars(other.edits).items():
            vars(self.edits)[kind].update(edits)
