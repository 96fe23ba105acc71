"""One use of a TensorFlow name, and the description of what it becomes."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tfmigrate_rl.analysis.arguments import bind
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import is_tf1_name
from tfmigrate_rl.analysis.tf_api.uses import tf1_arguments
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.spellings.dialect import Dialect, Dialects
from tfmigrate_rl.rules.spellings.refusals import HIDDEN_ARGUMENTS, Declined
from tfmigrate_rl.rules.spellings.tensors import Tensors

Edit = Callable[[EditableCall], str | None]


@dataclass(frozen=True)
class Respelling:
    target: str
    """`tf.math.log`, `support.where_rows`, `absl.flags`, or any other text to write as it is."""
    parameters: Sequence[str] = ()
    edit: Edit | None = None
    """A change to the call's arguments, which go by the names in `parameters`."""
    portable: bool = False
    """Whether the result means the same through `compat.v1`, so that it can stay under it."""
    wrapper: str | None = None
    """A function, written like `target`, to pass the call's result through."""
    elsewhere: tuple[Callable[[], None], ...] = ()
    """Edits to other code that go with this one."""
    why: str = ""


class File:
    """A module on its way through the rule."""

    def __init__(self, step: Step, module: Module, dialects: Dialects) -> None:
        self.step, self.module, self._dialects = step, module, dialects
        self.project: Project = step.project
        self.tensors = Tensors(step.project, module)

    @cached_property
    def dialect(self) -> Dialect:
        return self._dialects.of(self.module.path)

    @cached_property
    def tf(self) -> str:
        return self.step.tf(self.module)

    def spell(self, target: str) -> str:
        """The text for a `Respelling.target`, with the import that it needs."""
        home, _, name = target.partition(".")
        first, dot, rest = name.partition(".")
        if home == "tf":
            return f"{self.tf}.{name}"
        if home == "support":
            return self.step.support(self.module, first) + dot + rest
        if home == "absl":
            return self.step.imported(self.module, "absl", first) + dot + rest
        return target

    def string(self, value: str) -> str:
        return self._reader.string(value)

    @cached_property
    def _reader(self) -> Editor:
        return Editor(self.module)

    def project_uses(self, *names: str) -> bool:
        references = (self.project.tf_references(module) for module in self.project)
        return any(name in names for found in references for _, name in found)


@dataclass
class Site:
    file: File
    node: ast.expr
    name: str
    """Below `tf.`, however it was reached."""

    @cached_property
    def dotted(self) -> str:
        return self.file.project.qualified(self.file.module, self.node) or ""

    @cached_property
    def call(self) -> ast.Call | None:
        parent = self.file.module.parent(self.node)
        return parent if isinstance(parent, ast.Call) and parent.func is self.node else None

    @cached_property
    def root(self) -> ast.expr:
        node = self.node
        while isinstance(node, ast.Attribute):
            node = node.value
        return node

    @cached_property
    def start(self) -> str:
        """The TensorFlow name that the leftmost part stands for: "" for `tf`, `nn` for an alias."""
        node, name = self.node, self.name
        while isinstance(node, ast.Attribute):
            node = node.value
            inner = self.file.project.tf(self.file.module, node)
            name = name if inner is None else inner
        return name

    @cached_property
    def fails_on_tf2(self) -> bool:
        """Whether `check` would list it as it stands."""
        return is_tf1_name(self.dotted) or bool(self.call and tf1_arguments(self.name, self.call))

    @cached_property
    def means_tf1(self) -> bool:
        if ".compat.v2" in self.dotted or self.dotted.startswith("tf_keras"):
            return False
        if ".compat.v1" in self.dotted:
            return True
        if self.fails_on_tf2 and not self.name.startswith("keras."):
            return True
        return self.file.dialect is Dialect.TF1

    @property
    def unchanged(self) -> Respelling:
        return Respelling(f"tf.{self.name}", portable=True)

    def arguments(self, parameters: Sequence[str]) -> dict[str, ast.expr]:
        """The call's arguments by name, if all of them can be seen."""
        bound = bind(self.call, parameters) if self.call else None
        if bound is None or "**" in bound:
            raise Declined(HIDDEN_ARGUMENTS, f"the arguments of `tf.{self.name}` are not visible")
        return bound


Handler = Callable[[Site], Respelling | None]
"""Gives None for a use that is not this rule's to change, and raises `Declined`."""


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def operand(text: str) -> str:
    """An argument's text, in brackets unless an operator or a dot can stand beside it."""
    parsed = ast.parse(f"({text}\n)", mode="eval").body
    atoms = ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Constant | ast.List
    bracketed = text.startswith("(") and parsed.col_offset > 1
    return text if isinstance(parsed, atoms) or bracketed else f"({text})"


def take(call: EditableCall, name: str, default: str = "") -> str:
    """Remove an argument and give its text."""
    value = call.pop(name)
    return default if value is None else value
