"""What is known of a tensor, and of the statement that builds it, beyond its dependencies."""

from enum import Enum, auto


class Trait(Enum):
    """Of a tensor, or of the layer or constant that will give one."""

    ASSIGNS = auto()
    TRAINS = auto()
    ACTS = auto()
    """It has some other effect, as printing, taking a batch or moving a batch norm's averages."""
    ADVANCES = auto()
    """It takes the next batch of an iterator that each session begins anew."""
    RANDOM = auto()
    READS = auto()
    """It reads a variable."""
    STOPS_GRADIENTS = auto()
    OP = auto()
    """It is the assignment or training step itself."""
    VOID = auto()
    """Running it gives None."""
    OPTIMIZER = auto()
    """It is an optimizer that has a tensor among its settings."""
    DATASET = auto()
    """It is a dataset that is made from tensors."""
    PART = auto()
    """It was taken out of a stored container."""
    PENDING = auto()
    """It waits in a collection."""
    UPDATES_LATER = auto()
    """A layer whose calls leave updates in a collection."""
    MOVES_AVERAGES = auto()
    """A layer that TF2 updates on every training call."""
    KEEPS_STATE = auto()
    """A stateful recurrent layer, which TF2 updates on every call."""


OF_EACH_CALL = frozenset({Trait.RANDOM, Trait.ACTS})
"""The traits that a layer passes on to its results."""


class Activity(Enum):
    """What a statement does while it builds, which decides where it may be moved."""

    RUNS_PYTHON = auto()
    MAKES_VARIABLES = auto()
    MAKES_SLOTS = auto()
    LISTS_VARIABLES = auto()
    LISTS_SLOTS = auto()
    """Its list has the variables of optimizers and moving averages too, as a Saver's has."""
    TRACES_BACK = auto()
    """It looks back through the graph, for gradients or for what waits in a collection."""
    LEAVES_UPDATES = auto()
    LEAVES_SUMMARIES = auto()
    FILTERS_UPDATES = auto()
    """It may want only some of them."""
    SELECTS_SUMMARIES = auto()
    """It may want only some of them."""
