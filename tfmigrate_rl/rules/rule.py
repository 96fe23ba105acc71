"""What a rule is, and the step through which it reads the project and reports its edits."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.stars import is_users_name, star_neighbours
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.editing.imports import Imports
from tfmigrate_rl.editing.support_placement import Placement
from tfmigrate_rl.model.findings import Finding, Note, Place, Refusal
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.sources.origins import MappedText

OUTSIDE_PATHS = Refusal(
    "outside-paths",
    "It must change together with a file that was not among the paths given.",
    "Run again with that file, or its folder, included.",
)


@dataclass(frozen=True)
class Rule:
    code: str
    name: str
    description: str
    """Markdown for the rule's page: what, why, and an example."""
    refusals: tuple[Refusal, ...]
    run: "Callable[[Step], None]"
    needs_tidying: bool = False
    """Whether the imports that earlier rules left without a use must be gone before it runs."""


class Step:
    """One rule's turn on one project. It sees the text that the earlier rules left.

    Its findings and notes are at the lines of the files on disk. Every version of a module knows
    those, so a node of a fork's project can be reported as it is, with its own module.
    """

    def __init__(
        self, rule: Rule, project: Project, target: Target, support: Placement, original: Project
    ) -> None:
        self.rule, self.project, self.target = rule, project, target
        self.original = original
        """The project before any rule, with an earlier fallback's stand-ins read as TF1."""
        self.withdrawn: dict[Path, Refusal] = {}
        self.left: dict[Path, tuple[Refusal, Place]] = {}
        self.findings: list[Finding] = []
        self.notes: list[Note] = []
        self.ties: list[list[Path]] = []
        self.obstacles: dict[Path, Note | None] = {}
        """For each file that was tried in the plain form, what kept it from that, if anything."""
        self._support = support
        self._editors: dict[Module, Editor] = {}
        self._imports: dict[Module, Imports] = {}
        self._taken: dict[Module, set[str]] = defaultdict(set)
        self._locals: dict[Module, set[str]] = defaultdict(set)
        self._neighbours: dict[Module, list[Module]] = {}

    def editor(self, module: Module) -> Editor:
        """Check `project.editable` first: a file that was not named is never changed."""
        if not self.project.editable(module):
            raise AssertionError(f"{self.rule.code} tried to edit {module.path}")
        if module not in self._editors:
            self._editors[module] = Editor(module)
        return self._editors[module]

    def fork(self, project: Project) -> "Step":
        """A step of the same rule on another version of the project, whose results stay its own."""
        return Step(self.rule, project, self.target, self._support, self.original)

    def adopt(self, fork: "Step", texts: Mapping[Path, str]) -> None:
        """End rounds of editing: take a fork's findings, notes and ties, and the last texts.

        Each round is `project = project.with_texts(fork.texts())` and `fork = step.fork(project)`.
        Change a text between rounds with its `sub`, which keeps its origins.
        """
        self.findings += fork.findings
        self.notes += fork.notes
        self.ties += fork.ties
        for path, text in texts.items():
            self.editor(self.project.modules[path]).replace_all(text)

    def fixed(self, module: Module, node: ast.AST, message: str, code: str | None = None) -> None:
        """Report TF1 code that this step's edits remove, under `code` if that is another rule's."""
        self._report(module, node, message, None, code=code)

    def decline(
        self,
        module: Module,
        node: ast.AST,
        refusal: Refusal,
        message: str,
        held_by: tuple[Module, ast.AST] | None = None,
    ) -> None:
        """Report TF1 code that stays. `message` says what stands in the way here."""
        if refusal not in self.rule.refusals:
            raise AssertionError(f"{self.rule.code} does not list {refusal.name}")
        place = held_by and _on_disk(*held_by)
        self._report(module, node, message, refusal, place)

    def note(self, module: Module, node: ast.AST, message: str) -> None:
        if self.project.editable(module):
            self.notes.append(Note(module.path, module.line_on_disk(node), message))

    def tie(self, *modules: Module) -> None:
        """These files are verified and written together, or not at all."""
        self.ties.append([module.path for module in modules])

    def withdraw(self, module: Module, refusal: Refusal) -> None:
        """Undo every rule's edits to this file and those tied to it: they counted on this one."""
        self.withdrawn[module.path] = refusal

    def leave(self, module: Module, refusal: Refusal, held_by: tuple[Module, ast.AST]) -> None:
        """Undo every rule's edits to this file alone: no code that changes was seen to call it."""
        self.left[module.path] = refusal, _on_disk(*held_by)

    # Each of the next three returns the name to write, and imports it if need be. They may be
    # called at render time, from a function edit.

    def tf(self, module: Module) -> str:
        """A name for TensorFlow 2 itself."""
        return self.library(module, "tensorflow", usually="tf")

    def library(self, module: Module, dotted: str, usually: str | None = None) -> str:
        return self._imports_of(module).module(dotted, usually)

    def support(self, module: Module, name: str) -> str:
        """A top-level name of `runtime/parts/`, or a member of one. It is added to the project."""
        return self._imports_of(module).name(self._support.dotted(module), name, last=True)

    def imported(self, module: Module, dotted: str, name: str) -> str:
        """`from dotted import name`. A member may follow the name."""
        return self._imports_of(module).name(dotted, name)

    def fresh_name(self, module: Module, wanted: str) -> str:
        """A name for the top of a file: `wanted`, numbered if anything there could meet it."""
        name, number = wanted, 1
        while (
            name in module.identifiers
            or name in self._taken[module]
            or name in self._locals[module]
            or self.is_starred(module, name)
        ):
            number += 1
            name = f"{wanted}_{number}"
        self._taken[module].add(name)
        return name

    def is_starred(self, module: Module, name: str) -> bool:
        """Whether a star import joins the file to one in which the user has this name."""
        if module not in self._neighbours:
            self._neighbours[module] = star_neighbours(self.project, module)
        return any(is_users_name(self.project, other, name) for other in self._neighbours[module])

    def imported_names(self, module: Module) -> set[str]:
        """What a variable that a rule makes up must not hide."""
        bindings = module.globals.bindings.items()
        found = {name for name, nodes in bindings if any(type(x) is ast.alias for x in nodes)}
        return found | self._taken[module]

    def reserve(self, module: Module, names: Iterable[str]) -> None:
        """Keep later imports clear of the variables that a rule has made up."""
        self._locals[module].update(names)

    def texts(self) -> dict[Path, MappedText]:
        """The new text of each file that this step changed."""
        results = {module: editor.result() for module, editor in list(self._editors.items())}
        return {
            module.path: self._imports[module].added_to(text) if module in self._imports else text
            for module, text in results.items()
            if text != module.text
        }

    def _imports_of(self, module: Module) -> Imports:
        if module not in self._imports:
            self._imports[module] = Imports(
                self.project, module, lambda wanted: self.fresh_name(module, wanted)
            )
        return self._imports[module]

    def _report(
        self,
        module: Module,
        node: ast.AST,
        message: str,
        why: Refusal | None,
        held_by: tuple[Path, int] | None = None,
        code: str | None = None,
    ) -> None:
        if self.project.editable(module):
            line, code = module.line_on_disk(node), code or self.rule.code
            self.findings.append(Finding(module.path, line, code, message, why, held_by))


def _on_disk(module: Module, node: ast.AST) -> Place:
    return module.path, module.line_on_disk(node)
