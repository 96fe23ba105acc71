"""What a TF1 name becomes in TF2.

A `target` is `tf.` and a TF2 name, or `support.` and a name of the added module. The class of a
form says which rule writes it.
"""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Spelling:
    """A form that the call alone decides, whatever becomes of the program around it."""

    target: str


class Renamed(Spelling):
    """The target takes the call as it stands."""


@dataclass(frozen=True)
class Carried(Spelling):
    """Each argument goes to the target's parameter of the same meaning."""

    renames: Mapping[str, str] = field(default_factory=dict)
    adds: Mapping[str, str] = field(default_factory=dict)
    """Arguments to spell out, as source, where the call relied on TF1's default."""


class Recipe(enum.Enum):
    """The rewrites that have to look at the arguments. The spelling rule has a function each."""

    AFFINE = enum.auto()
    APPLY_REGULARIZATION = enum.auto()
    CAST = enum.auto()
    COND = enum.auto()
    DIMENSION = enum.auto()
    DISTRIBUTION = enum.auto()
    DIV = enum.auto()
    DROPOUT = enum.auto()
    EMBEDDING_LOOKUP = enum.auto()
    INITIALIZER = enum.auto()
    KERAS_CONSTANT = enum.auto()
    KEYWORDS_ONLY = enum.auto()
    LOGGER = enum.auto()
    LOG_LEVEL = enum.auto()
    LOSS = enum.auto()
    NAME_SCOPE = enum.auto()
    REDUCTION = enum.auto()
    REGULARIZER = enum.auto()
    RESIZE = enum.auto()
    SOFTMAX_CROSS_ENTROPY = enum.auto()
    SOFTMAX_CROSS_ENTROPY_V2 = enum.auto()
    WHERE = enum.auto()
    WHERE_V2 = enum.auto()
    WHILE_LOOP = enum.auto()
    XAVIER = enum.auto()


@dataclass(frozen=True)
class Adapted(Spelling):
    """The target is what the recipe usually writes, or "" if that is no call."""

    recipe: Recipe
    adds: Mapping[str, str] = field(default_factory=dict)
    detail: str = ""
    """What tells the names of one recipe apart: a dtype, a method, a constant."""


@dataclass(frozen=True)
class KerasCall:
    """A Keras name that moved, or whose defaults did. Defaults are given as source."""

    target: str
    tf1_defaults: Mapping[str, str] = field(default_factory=dict)
    """Those that changed with TF 2.0."""
    keras2_defaults: Mapping[str, str] = field(default_factory=dict)
    """Those that changed with Keras 3."""


@dataclass(frozen=True)
class Unlike:
    """TF2 has the name, but the same arguments give other results, or results of another kind."""

    target = ""


@dataclass(frozen=True)
class Scoped:
    """It changes with the variable scopes: to this, where the variables go into the table."""

    target: str = ""
    collection: str | None = None
    """The one that it reads unless an argument says."""


class Style(enum.Enum):
    FUNCTION = "tf.layers function"
    CLASS = "tf.layers class"
    SLIM = "contrib.layers or slim function"
    CELL = "RNN cell"
    KERAS = "Keras layer"


@dataclass(frozen=True)
class Layer:
    """It changes with the variable scopes, to a layer object."""

    style: Style
    class_name: str
    """In `tf.keras.layers`, or in the added module. "" if only the input's rank would tell."""
    default_name: str
    weights: tuple[str, ...] = ()
    same_order: int = 1
    """How many leading arguments, after the inputs, the class takes in the same places."""
    renames: Mapping[str, str] = field(default_factory=dict)
    adapter: str = ""
    """For slim: the added module's function with the same signature."""

    @property
    def in_support(self) -> bool:
        if (self.style, self.class_name) == (Style.CLASS, "Dropout"):
            return True
        is_norm = self.class_name in ("BatchNormalization", "LayerNorm")
        return self.style is Style.CELL or (self.style is not Style.KERAS and is_norm)

    @property
    def target(self) -> str:
        if not self.class_name:
            return f"support.{self.adapter}"
        return f"{'support' if self.in_support else 'tf.keras.layers'}.{self.class_name}"


@dataclass(frozen=True)
class Lifted:
    """It changes along with the session. Without a target it goes, or becomes plain Python."""

    target: str = ""


Form = Spelling | KerasCall | Unlike | Scoped | Layer | Lifted
