"""The new text of each statement. Every visit of a statement has to agree on it."""

import ast
import contextlib
import enum
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.plain.trace import NotPlain, Owner, Visit


class Disagreement(NotPlain):
    pass


class Role(enum.Enum):
    """What a text is to its node."""

    STATEMENT = enum.auto()
    """What is left of a simple statement, or of the items of a `with`."""
    WHOLE = enum.auto()
    """A mark: the text of this loop replaces its body too."""
    HEAD = enum.auto()
    STAYS = enum.auto()
    """A mark: the head has an effect, so the statement stays although its body goes."""
    LAMBDA = enum.auto()
    CALL = enum.auto()
    """Its form in the `call` of a network."""


@dataclass
class Function:
    """A new function or method."""

    owner: Owner
    name: str
    anchor: Visit
    """Its last statement, where a function that is no method is defined."""
    lines: list[str]
    is_compiled: bool = False
    is_property: bool = False


_Beside = dict[ast.stmt, dict[object, tuple[tuple[int, ...], str]]]
"""For each statement, the order and the text of new lines, by a key of their own."""


@dataclass
class Edits:
    texts: dict[tuple[ast.AST, Role | str], str] = field(default_factory=dict)
    """A role that is a string is the name of a new method."""
    before: _Beside = field(default_factory=lambda: defaultdict(dict))
    after: _Beside = field(default_factory=lambda: defaultdict(dict))
    functions: dict[tuple[int, object], Function] = field(default_factory=dict)
    """By their owners and their keys."""
    methods: dict[ast.AST, dict[str, Function]] = field(default_factory=lambda: defaultdict(dict))
    """Those of them that go into each class, by name."""
    call_methods: dict[ast.AST, list[str]] = field(default_factory=dict)
    """For each function that becomes a network, the lines of its `call`."""
    moved: set[ast.stmt] = field(default_factory=set)
    """The statements whose comments have gone with them into a function."""
    moved_into: dict[ast.AST, dict[ast.stmt, None]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """The same, by the class, function or module that has the new function."""
    taken_lines: dict[Module, set[int]] = field(default_factory=lambda: defaultdict(set))
    """The lines that hold only a comment, which has moved or is about code that goes."""
    notes: dict[ast.AST, tuple[Module, str]] = field(default_factory=dict)
    failure: NotPlain | None = None

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """An obstacle counts only in the last pass, since an earlier one knows too little."""
        try:
            yield
        except NotPlain as obstacle:
            self.failure = self.failure or obstacle

    def text(self, node: ast.AST, role: Role = Role.STATEMENT) -> str | None:
        return self.texts.get((node, role))

    def has(self, node: ast.AST, role: Role) -> bool:
        return (node, role) in self.texts

    def agree(
        self, module: Module, node: ast.AST, text: str, role: Role | str = Role.STATEMENT
    ) -> None:
        if self.texts.setdefault((node, role), text) != text:
            self._disagree(module, node)

    def add(
        self,
        module: Module,
        statement: ast.stmt,
        key: object,
        text: str,
        order: tuple[int, ...],
        *,
        is_after: bool = False,
    ) -> None:
        """New lines beside a statement, which are sorted by `order`."""
        found = (self.after if is_after else self.before)[statement]
        _, agreed = found.setdefault(key, (order, text))
        if agreed != text:
            self._disagree(module, statement)

    def _disagree(self, module: Module, node: ast.AST) -> None:
        message = "it would have to be written differently for different callers"
        self.failure = self.failure or Disagreement(module, node, message)

    def beside(self, statement: ast.stmt, *, is_after: bool) -> list[str]:
        found = (self.after if is_after else self.before).get(statement, {})
        return [text for _, text in sorted(found.values(), key=lambda each: each[0])]


def position(node: ast.AST) -> tuple[int, ...]:
    """Sorts the nodes of a statement as Python evaluates them."""
    if not isinstance(node, ast.expr | ast.stmt | ast.keyword | ast.arg):
        return 1, 0, 0, 0
    return 1, node.end_lineno or 0, node.end_col_offset or 0, -node.col_offset
