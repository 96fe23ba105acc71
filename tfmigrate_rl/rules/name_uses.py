"""Each use of a TensorFlow name in a file, and what its spelling shows."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tfmigrate_rl.analysis.arguments import bind
from tfmigrate_rl.analysis.dialect import Dialect, Dialects
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tensors import Tensors
from tfmigrate_rl.analysis.tf_api import Entry, entry, is_tf1_name, tables
from tfmigrate_rl.analysis.tf_api.forms import Spelling
from tfmigrate_rl.analysis.tf_api.uses import tf1_arguments
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.editing.syntax import call_of
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step

HIDDEN_ARGUMENTS = Refusal(
    "hidden-arguments",
    "TF2 reads this function's arguments differently, and they cannot be seen here: it is passed "
    "as a value, or called with `*` or `**`.",
    "Write the call out with its arguments, in a `lambda` if need be, and run again.",
)


class File:
    """A module on its way through a rule."""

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
        if home == "tf":
            return f"{self.tf}.{name}"
        if home == "support":
            return self.step.support(self.module, name)
        if home == "absl":
            return self.step.imported(self.module, "absl", name)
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

    @property
    def entry(self) -> Entry:
        return entry(self.name)

    @cached_property
    def dotted(self) -> str:
        return self.file.project.qualified(self.file.module, self.node) or ""

    @cached_property
    def call(self) -> ast.Call | None:
        return call_of(self.file.module, self.node)

    @property
    def keywords(self) -> dict[str | None, ast.expr]:
        return {each.arg: each.value for each in self.call.keywords} if self.call else {}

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

    def declined(self, refusal: Refusal, message: str) -> Declined:
        return Declined(self.file.module, self.node, refusal, message)

    def arguments(self) -> dict[str, ast.expr]:
        """The call's arguments by their names in TF1, if all of them can be seen."""
        bound = bind(self.call, self.entry.parameters) if self.call else None
        if bound is None or "**" in bound:
            raise self.hidden_arguments()
        return bound

    def hidden_arguments(self) -> Declined:
        return self.declined(HIDDEN_ARGUMENTS, f"the arguments of `tf.{self.name}` are not visible")


def sites(file: File) -> Iterator[Site]:
    for node, name in file.project.tf_references(file.module):
        if name and isinstance(getattr(node, "ctx", None), ast.Load):
            public = tables.private_homes().get(f"tensorflow.{name}")
            yield Site(
                file, node, public if public and isinstance(entry(public).form, Spelling) else name
            )
