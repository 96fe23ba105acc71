"""Settings as data, and what is decided about them. Neither Python's syntax nor YAML's is here."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field

from tfmigrate_rl.model.findings import Refusal

Key = tuple[str, ...]
"""The sections that a setting is in, and its name."""
Tree = dict[str, object]
"""Settings, with a `Tree` for each section."""


class Value(enum.Enum):
    COMPUTED = enum.auto()
    """Not known here, or one of several."""
    SAME = enum.auto()
    """In an edit, the value that the setting has."""


def key(path: str) -> Key:
    return tuple(path.split("/"))


def plant(tree: Tree, name: Key, value: object) -> None:
    for section in name[:-1]:
        inner = tree.setdefault(section, {})
        assert isinstance(inner, dict)
        tree = inner
    tree.setdefault(name[-1], value)


def shown(name: Key) -> str:
    return f"`{'.'.join(name)}`"


@dataclass(eq=False)
class Setting:
    key: Key
    value: object
    is_certain: bool = True
    """Whether it is made whenever its config is."""
    words: tuple[str, ...] = ()
    """The strings that its value spells out, as each branch of a choice does."""


@dataclass(frozen=True)
class ByTruth:
    """A new value for each outcome of testing the old one."""

    if_true: object
    if_false: object


@dataclass(frozen=True)
class Reworded:
    """The old value, with some of its strings replaced."""

    words: Mapping[str, str]


@dataclass(frozen=True)
class AbsolutePath:
    """The old value, which may be relative or start with `~`, made absolute."""


@dataclass(frozen=True)
class Edit:
    message: str
    keys: tuple[Key, ...]
    """Where the value goes. With none, the setting is deleted."""
    value: object = Value.SAME


@dataclass
class Decisions:
    edits: dict[Setting, Edit] = field(default_factory=dict)
    additions: dict[Key, object] = field(default_factory=dict)
    """What the config must say wherever none of its own settings does."""
    apart: dict[str, dict[Key, object]] = field(default_factory=dict)
    """By algorithm, the additions that do not suit the others which share the config."""
    findings: list[tuple[Setting | None, Refusal, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def move(self, setting: Setting, *keys: Key, value: object = Value.SAME) -> None:
        message = f"{shown(setting.key)} is now {' and '.join(map(shown, keys))}"
        self.edits[setting] = Edit(message, keys, value)

    def change(self, setting: Setting, value: object, why: str) -> None:
        self.edits[setting] = Edit(why, (setting.key,), value)

    def drop(self, setting: Setting) -> None:
        self.edits[setting] = Edit(f"{shown(setting.key)} is gone, and is not needed here", ())

    def decline(self, setting: Setting | None, refusal: Refusal, message: str) -> None:
        self.findings.append((setting, refusal, message))

    def summary(self) -> str:
        return f"the config must now say {', '.join(map(shown, self.additions))} to mean the same"
