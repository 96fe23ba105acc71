"""What the table says about one name, and how its topics declare that."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass

from tfmigrate_rl.analysis.tf_api import signatures, tables
from tfmigrate_rl.analysis.tf_api.forms import Carried, Form, Renamed
from tfmigrate_rl.analysis.tf_api.signatures import Signature


class Role(enum.Enum):
    OPERATION = "computes tensors, as any name does of which the table says nothing else"
    CONSTANT = "makes a tensor from Python values"
    HOST = "is plain Python, and adds nothing to a graph"
    INITIALIZER = "gives a variable's first value"
    REGULARIZER = "gives a function that prices a weight"
    LOSS = "is a loss of `tf.losses`"
    DISTRIBUTION = "is a probability distribution"

    SESSION = "opens a session"
    CURRENT_SESSION = "gives a session that other code opened"
    SESSION_CONFIG = "sets a session up"
    SESSION_USER = "is given a session, and runs it"
    PLACEHOLDER = "stands for a value that is fed"
    GRAPH = "makes a graph"
    CURRENT_GRAPH = "gives the default graph"
    GRAPH_RESET = "replaces the default graph"
    LOADS_GRAPH = "adds the ops of a saved graph to the default one"
    SWITCH = "chooses between TF1's and TF2's behaviour"
    CONTROL_DEPENDENCIES = "makes the ops in its block wait for others"
    GROUP = "joins ops into one"
    INITIALIZES_ALL = "is the op that initializes every variable"
    INITIALIZES_SOME = "is the op that initializes the variables given"
    INITIALIZES_NOTHING = "is an initializing op that has no work in TF2"
    CHECKS_START = "asks whether variables have their first values yet"
    DATASET = "makes a dataset"
    ITERATOR = "steps through a dataset"

    QUEUE = "fills an input queue, or reads from one"
    OPTIMIZER = "is a TF1 optimizer"
    SLOT = "makes a variable for an optimizer's state"
    KERNEL = "applies one gradient as an optimizer does"
    SCHEDULE = "computes a learning rate from the step"
    GLOBAL_STEP = "gives the step counter"
    GRADIENTS = "differentiates a graph"
    GRADIENT_OVERRIDE = "gives the ops in its block other gradients"
    MOVING_AVERAGE = "keeps averages of variables"
    ASSIGNMENT = "sets a whole variable"
    SCATTER = "sets some entries of a variable"
    SAVER = "saves and restores variables"
    METRIC = "keeps a running metric, or lists the variables of those"
    SUMMARY = "makes a summary, and adds it to a collection"
    ALL_SUMMARIES = "merges a collection of summaries"
    SUMMARY_WRITER = "writes summaries to a log"

    SCOPE = "opens a variable scope"
    SCOPE_OBJECT = "gives a variable scope without opening it"
    ARG_SCOPE = "gives slim's layers their defaults"
    TEMPLATE = "wraps a function so that its calls share variables"
    VARIABLE = "makes a variable"
    NAMED_VARIABLE = "gets or creates a variable by its name"
    COLLECTION = "reads the collection that an argument names"
    VARIABLE_LIST = "lists variables"
    PENALTY_LIST = "lists the regularizers' penalties"
    PENALTY_SUM = "adds up the regularizers' penalties"
    UPDATE_LIST = "lists the pending updates of moving averages"
    TERM = "leaves a tensor for a later statement to add up"
    TERM_LIST = "lists the tensors that were left to be added up"
    KEEPER = "keeps tensors, in order, for code that asks by a key"
    COLLECTION_USER = "does something else with a collection"

    LAYER_FUNCTION = "makes a layer and applies it"
    LAYER_CLASS = "makes a layer or a cell"
    LAYER_LOOKUP = "gives the layer that a table has under the current scope"
    LAYER_WRAPPER = "gives a layer that its caller goes on to own"
    REPEAT = "applies a layer function several times"
    CELL_WRAPPER = "makes a cell out of others"
    CELL_BASE = "is what a project's own cells derive from"
    CELL_STATE = "holds a cell's state"
    RNN_LOOP = "runs a cell over a sequence"

    KERAS_INPUT = "makes a symbolic Keras tensor"
    KERAS_LAYER = "makes a Keras layer that may have weights"
    KERAS_STATELESS = "makes a Keras layer without weights"
    KERAS_MODEL = "makes a Keras model"
    KERAS_APPLICATION = "makes one of Keras's ready models"
    KERAS_METRIC = "makes a Keras metric"
    KERAS_HELPER = "is any other name among Keras's layers and models"
    RESTORED_OBJECT = "gives an object that may hold any variables"

    DECORATOR = "gives back the function that it is given, with something around it"
    MAIN = "parses the flags and calls `main`"
    STAND_IN = "takes the place of a TF1 name in a program that keeps its graph"


class Effect(enum.Flag):
    NONE = 0
    RANDOM = enum.auto()
    SIDE_EFFECT = enum.auto()
    """Running it does something outside TensorFlow, or raises."""
    CALLS_BACK = enum.auto()
    """It calls the functions that it is given while the graph is built."""
    STOPS_GRADIENT = enum.auto()
    CREATES_VARIABLES = enum.auto()
    BY_SCOPE = enum.auto()
    """It names its variables, or finds them, by TF1's current variable scope."""
    BY_TABLE = enum.auto()
    """It keeps its weights in the added module's table of layers."""
    LOADS_WEIGHTS = enum.auto()
    MOVES_AVERAGES = enum.auto()
    """A call in training mode updates its averages at once."""
    UPDATES_AT_ONCE = enum.auto()
    """It is the added batch norm, which does so too unless it is given another `update`."""
    DEFERS_UPDATES = enum.auto()
    """It leaves the updates of averages for a later statement to collect."""
    GRAPH_MODE = enum.auto()
    """It turns eager execution off."""


class Result(enum.Enum):
    SINGLE = enum.auto()
    NOTHING = enum.auto()
    """An op, whose run gives None."""
    LIST = enum.auto()
    PAIR = enum.auto()
    LIST_AND_SINGLE = enum.auto()
    OUTPUTS_AND_STATE = enum.auto()


@dataclass(frozen=True)
class Entry:
    name: str
    """Below `tf.`, or `support.` and a name of the added module."""
    role: Role = Role.OPERATION
    form: Form | None = None
    """What it becomes, where TensorFlow's own API does not tell: see `successor`."""
    effects: Effect = Effect.NONE
    result: Result = Result.SINGLE

    @property
    def is_added(self) -> bool:
        return self.name.startswith("support.")

    @property
    def signature(self) -> Signature | None:
        """As TF 1.15, or the added module, defines it. None if it is no function or class there."""
        return (signatures.of_target if self.is_added else signatures.in_tf1)(self.name)

    @property
    def parameters(self) -> tuple[str, ...]:
        """Those that can be given by position."""
        return self.signature.positional if self.signature else ()

    @property
    def successor(self) -> Renamed | Carried | None:
        """What TF2 itself has in its place, unless that is the same thing by the same name."""
        if counterpart := tables.counterparts().get(self.name):
            return Carried(f"tf.{counterpart}")
        for prefix in tables.prefixes(self.name):
            if renamed := tables.renames().get(prefix):
                return Renamed(f"tf.{renamed}{self.name[len(prefix) :]}")
        return None

    @property
    def target(self) -> str:
        """The name that is written for it, or "" if there is none."""
        form = self.form or self.successor
        return form.target if form else ""


@dataclass(frozen=True)
class NamePattern:
    """All the names that match, and have no entry of their own.

    A name gets the role of the first of its patterns that has one, and the effects of them all.
    """

    regex: str
    role: Role | None = None
    effects: Effect = Effect.NONE


def declare(
    names: str,
    role: Role = Role.OPERATION,
    form: Form | None = None,
    effects: Effect = Effect.NONE,
    result: Result = Result.SINGLE,
    *,
    below: Iterable[str] = ("",),
) -> list[Entry]:
    """The same entry for each of the words in `names`, under each of the prefixes `below`."""
    return [
        Entry(home + name, role, form, effects, result) for home in below for name in names.split()
    ]
