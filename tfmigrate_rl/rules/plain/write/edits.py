"""The new text of each statement. Every visit of a statement has to agree on it."""

import ast
import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.plain.trace import NotPlain


class Disagreement(NotPlain):
    pass


@dataclass
class Edits:
    texts: dict[tuple[ast.AST, object], str] = field(default_factory=dict)
    before: dict[ast.stmt, dict[object, tuple[tuple[int, ...], str]]] = field(default_factory=lambda: defaultdict(dict))
    after: dict[ast.stmt, dict[object, tuple[tuple[int, ...], str]]] = field(default_factory=lambda: defaultdict(dict))
    moved: set[ast.stmt] = field(default_factory=set)
    """The statements whose comments have gone with them into a function."""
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

    def agree(self, module: Module, node: ast.AST, text: str, role: object = "") -> None:
        if self.texts.setdefault((node, role), text) != text:
            if __import__("os").environ.get("RAW2"): print(self.texts[node, role], text, sep="\n")
            self._disagree(module, node)

    def add(self, module: Module, statement: ast.stmt, key: object, text: str, order: tuple[int, ...], *, is_after: bool = False) -> None:
        """New lines beside a statement, which are sorted by `order`."""
        if (self.after if is_after else self.before)[statement].setdefault(key, (order, text))[1] != text:
            self._disagree(module, statement)

    def _disagree(self, module: Module, node: ast.AST) -> None:
        message = "it would have to be written differently for different callers"
        self.failure = self.failure or Disagreement(module, node, message)

    def beside(self, statement: ast.stmt, *, is_after: bool) -> list[str]:
        found = (self.after if is_after else self.before).get(statement, {})
        return [text for _, text in sorted(found.values(), key=lambda each: each[0])]


def position(node: ast.AST) -> tuple[int, ...]:
    """Sorts the nodes of a statement as Python evaluates them."""
    end = getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)
    return 1, *end, -getattr(node, "col_offset", 0)
