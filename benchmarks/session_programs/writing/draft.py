"""A program before it has a layout.

Its code is text with three marks, which the layout spells out:

- `@loss` is a value of the part's graph: a local, an attribute or an entry of a dict.
  `@policy/loss` is that of another instance.
- `$states` is a parameter or a result of an action.
- `<<3>>`, on a line of its own, is the fourth call of an action.
"""

import random
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

_Option = TypeVar("_Option")
STAGES = ("inputs", "network", "loss", "penalty", "training", "extras")


def lines(*pieces: str) -> str:
    """Joins pieces of code, of which the empty ones are left out."""
    return "\n".join(textwrap.dedent(piece).strip("\n").rstrip() for piece in pieces if piece)


def block(header: str, *body: str) -> str:
    return f"{header}:\n{textwrap.indent(lines(*body), '    ')}"


@dataclass
class Action:
    """Something done with the session: a method, a function, or statements where it is called."""

    body: str
    results: Sequence[str]

    @property
    def parameters(self) -> list[str]:
        names = dict.fromkeys(re.findall(r"\$(\w+)", self.body))
        return [name for name in names if name not in self.results]


@dataclass(eq=False)
class Part:
    """A piece of graph and its actions: a class, a function, or a stretch of a script."""

    name: str
    parameters: Sequence[str] = ()
    stages: dict[str, str] = field(default_factory=lambda: dict.fromkeys(STAGES, ""))
    builders: dict[str, str] = field(default_factory=dict)
    actions: dict[str, Action] = field(default_factory=dict)

    def add(self, stage: str, *code: str) -> None:
        self.stages[stage] = lines(self.stages[stage], *code)

    def action(self, name: str, *body: str, results: Sequence[str] = ()) -> None:
        self.actions[name] = Action(lines(*body), results)


@dataclass(eq=False)
class Instance:
    name: str
    part: Part
    arguments: Sequence[str] = ()


@dataclass
class Call:
    instance: Instance
    action: str
    names: Mapping[str, str]
    """What the caller has for parameters and results, where it is not their own name."""


@dataclass
class Learner:
    """The model that a task trains, for the features that suit any task."""

    instance: Instance
    output: str
    """A tensor that its `@loss` is computed from."""
    feeds: Mapping[str, str]
    """All that the loss needs, from values that the loop leaves behind."""
    evaluation: str
    """Calls that print what the model has learnt, and change nothing."""


class Draft:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.features: set[str] = set()
        self.constants: dict[str, object] = {}
        self.helpers: dict[str, str] = {}
        """Top-level definitions by name. Only those that the program uses are written."""
        self.instances: list[Instance] = []
        self.top = Instance("", Part(""))
        """Graph that is built beside the instances, after them."""
        self.calls: list[Call] = []
        self.before_loop: list[str] = []
        self.loop: list[str] = []
        self.after_loop: list[str] = []
        self.second_session: list[str] = []
        self._habits: dict[str, str] = {}

    def chance(self, share: float, feature: str = "") -> bool:
        happens = self.random.random() < share
        if happens and feature:
            self.features.add(feature)
        return happens

    def one_of(self, *options: _Option) -> _Option:
        return self.random.choice(options)

    def pick(self, topic: str, **weights: float) -> str:
        (choice,) = self.random.choices(list(weights), list(weights.values()))
        self.features.add(f"{topic}={choice}")
        return choice

    def habit(self, topic: str, **weights: float) -> str:
        """A choice that the author makes once for the whole program."""
        if topic not in self._habits:
            self._habits[topic] = self.pick(topic, **weights)
        return self._habits[topic]

    def has(self, *features: str) -> bool:
        return not self.features.isdisjoint(features)

    def constant(self, name: str, *values: object) -> str:
        self.constants.setdefault(name, self.one_of(*values))
        return name

    def helper(self, *code: str) -> str:
        text = lines(*code)
        name = re.findall(r"\w+", text.removeprefix("def ").removeprefix("class "))[0]
        self.helpers.setdefault(name, text)
        return str(name)

    def instance(self, name: str, part: Part, *arguments: str) -> Instance:
        self.instances.append(Instance(name, part, arguments))
        return self.instances[-1]

    def call(self, instance: Instance, action: str, /, **names: str) -> str:
        self.calls.append(Call(instance, action, names))
        return f"<<{len(self.calls) - 1}>>"

    @property
    def home(self) -> Instance:
        """Where what concerns the whole graph goes, such as a Saver."""
        return self.instances[0] if len(self.instances) == 1 else self.top

    @property
    def session_kind(self) -> str:
        return self.habit("session", assigned=58, block=27, interactive=15)
