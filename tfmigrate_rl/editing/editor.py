"""Collect edits to one module, addressed by `ast` node, and render the new text.

Edits nest. One that is given as a function runs at render time and receives its node's text
with the inner edits applied, so rules may edit a call and its arguments in any order.
"""

import ast
import bisect
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing import layout
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.editing.comments import with_comments_kept

Span = tuple[int, int]
Change = str | Callable[[str], str]
Lines = str | Callable[[], str]
"""Whole statements, written from column 0. The editor indents them."""


@dataclass
class _StatementEdit:
    before: list[Lines] = field(default_factory=list)
    after: list[Lines] = field(default_factory=list)
    instead: Lines | None = None
    unwrapped: bool = False


class Editor:
    def __init__(self, module: Module) -> None:
        self.module = module
        self._source = module.text
        self._lines = module.text.split("\n")
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self._lines)]
        self._changes: dict[Span, list[Change]] = {}
        self._order: list[Span] = []
        self._statements: dict[ast.stmt, _StatementEdit] = {}
        self._lines_to_forget: set[int] = set()

    # Reading

    def span(self, node: ast.AST) -> Span:
        first, last = node.lineno, node.end_lineno  # type: ignore[attr-defined]
        return self._offset(first, node.col_offset), self._offset(last, node.end_col_offset)  # type: ignore[attr-defined]

    def original(self, node: ast.AST) -> str:
        return self._source[slice(*self.span(node))]

    def text(self, node: ast.AST) -> str:
        """The text of `node` with the edits made so far. Call it from a function edit."""
        return self._render(self.span(node))

    def operand(self, node: ast.expr) -> str:
        """`text`, in brackets unless an operator or a dot can safely follow it."""
        text = self.text(node)
        try:
            parsed = ast.parse(text, mode="eval").body
        except SyntaxError:
            return f"({text})"
        atoms = ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.List | ast.ListComp
        return text if isinstance(parsed, atoms | ast.Dict | ast.Constant) else f"({text})"

    def margin(self, node: ast.AST) -> str:
        """The indentation of the line on which `node` starts."""
        line = self._lines[node.lineno - 1]  # type: ignore[attr-defined]
        # Python counts indentation from the last form feed.
        return line[: len(line) - len(line.lstrip(" \t\f"))].rpartition("\f")[2]

    def statement_text(self, statement: ast.stmt, *, with_comments: bool = True) -> str:
        """A statement's edited lines from column 0, for moving it elsewhere."""
        if not self._is_alone(statement):
            return self._render(self.span(statement), own=False) + "\n"
        start, end = self._line_span(statement)
        above = self._source[self._comment_start(statement) : start] if with_comments else ""
        return layout.dedent(above + self._render((start, end), own=False), self.margin(statement))

    @cached_property
    def unit(self) -> str:
        """One level of indentation, as this file writes it."""
        for node in self.module.tree.body:
            body = getattr(node, "body", None)
            if body and self._is_alone(body[0]):
                return self.margin(body[0])
        return "    "

    @cached_property
    def quote(self) -> str:
        """The quotation mark that this file prefers."""
        plain = re.sub(r"\"\"\"|'''", "", self._source)
        return "'" if plain.count("'") > plain.count('"') else '"'

    def string(self, value: str) -> str:
        plain = not set(value) & set("'\"\\") and value.isprintable()
        return f"{self.quote}{value}{self.quote}" if plain else repr(value)

    # Expressions

    def replace(self, node: ast.AST, change: Change) -> None:
        self.replace_span(self.span(node), change)

    def replace_span(self, span: Span, change: Change) -> None:
        if span not in self._changes:
            bisect.insort(self._order, (span[0], -span[1]))
        self._changes.setdefault(span, []).append(change)

    def edit_call(
        self, node: ast.Call, parameters: Sequence[str], edit: Callable[[EditableCall], str | None]
    ) -> None:
        """Let `edit` change the call in place, or return the text that replaces it."""

        def change(text: str) -> str:
            call = EditableCall(text, parameters, node.col_offset, self.margin(node), self.unit)
            result = edit(call)
            return call.code() if result is None else result

        self.replace(node, change)

    # Statements

    def insert_before(self, statement: ast.stmt, lines: Lines) -> None:
        """Insert above the statement and below its comments, which then cover both."""
        self._statement(statement).before.append(lines)

    def insert_above(self, statement: ast.stmt, lines: Lines) -> None:
        """Insert above the statement's comments."""
        if not self._is_alone(statement) or not (above := self._comment_span(statement)):
            self._statement(statement).before.append(lines)
            return
        margin = self.margin(statement)
        self.replace_span(above, lambda text: layout.indent(_lines(lines), margin) + text)

    def insert_after(self, statement: ast.stmt, lines: Lines) -> None:
        self._statement(statement).after.append(lines)

    def replace_statement(self, statement: ast.stmt, lines: Lines) -> None:
        """Replace the statement. Its comments are kept."""
        self._statement(statement).instead = lines

    def remove(self, statement: ast.stmt, *, with_comments: bool = False) -> None:
        """Delete the statement. A block that this leaves empty gets a `pass`.

        Comments in it stay, unless it is a definition or goes `with_comments`.
        """
        self._statement(statement).instead = ""
        if with_comments or isinstance(statement, ast.FunctionDef | ast.ClassDef):
            first = bisect.bisect_right(self._starts, self._comment_start(statement))
            self._lines_to_forget.update(range(first, (statement.end_lineno or 0) + 1))
        if with_comments and self._is_alone(statement) and (above := self._comment_span(statement)):
            self._changes.get(above, []).insert(0, "")
            if above not in self._changes:
                self.replace_span(above, "")

    def close_gap(self, removed: ast.stmt, *, with_comments: bool = False) -> None:
        """Where a removed statement stood between blank lines, keep only the larger gap."""
        first, last = self._first_line(removed) - 1, removed.end_lineno or 0
        if with_comments:
            first = bisect.bisect_left(self._starts, self._comment_start(removed))
        above = sum(1 for _ in itertools.takewhile(_is_blank, reversed(self._lines[:first])))
        below = sum(1 for _ in itertools.takewhile(_is_blank, self._lines[last:-1]))
        if above and (below or last == len(self._lines) - 1):
            surplus = min(above, below) or above
            self.replace_span((self._starts[first - surplus], self._starts[first]), "")
        elif below and not first:
            self.replace_span((self._starts[last], self._starts[last + below]), "")

    def is_removed(self, statement: ast.stmt) -> bool:
        edit = self._statements.get(statement)
        if edit is None or edit.before or edit.after:
            return False
        if edit.unwrapped and edit.instead is None:
            return all(map(self.is_removed, statement.body))  # type: ignore[attr-defined]
        return edit.instead == ""

    def unwrap(self, statement: ast.With | ast.If) -> None:
        """Drop the header, and move the body one level out."""
        self._statement(statement).unwrapped = True

    def remove_with_items(self, statement: ast.With, items: Iterable[ast.withitem]) -> None:
        dropped = set(items)
        kept = [item for item in statement.items if item not in dropped]
        if not kept:
            self.unwrap(statement)
            return

        def rest(_: str) -> str:
            parts = ([item.context_expr, item.optional_vars] for item in kept)
            return ", ".join(" as ".join(self.text(n) for n in nodes if n) for nodes in parts)

        first, last = statement.items[0], statement.items[-1]
        end = self.span(last.optional_vars or last.context_expr)[1]
        self.replace_span((self.span(first.context_expr)[0], end), rest)

    def result(self) -> str:
        if not self._changes:
            return self._source
        text = self._render((0, len(self._source)))
        return with_comments_kept(self.module.path, self._source, text, self._comments_at_risk())

    def _comments_at_risk(self) -> Iterator[tuple[int, str]]:
        position = 0
        for start, negated_stop in self._order:
            if start >= position:
                position, first = -negated_stop, bisect.bisect_right(self._starts, start)
                for line, comment in layout.numbered_comments(self._source[start:position]):
                    if first + line not in self._lines_to_forget:
                        yield first + line, comment

    # Rendering

    def _render(self, span: Span, *, own: bool = True) -> str:
        changes = self._changes.get(span, []) if own else []
        fixed = [index for index, change in enumerate(changes) if isinstance(change, str)]
        text = "" if fixed else self._render_inside(span)
        for change in changes[fixed[-1] if fixed else 0 :]:
            text = change if isinstance(change, str) else change(text)
        return text

    def _render_inside(self, span: Span) -> str:
        position, end = span
        pieces = []
        index = bisect.bisect_right(self._order, (position, -end))
        for start, negated_stop in map(self._order.__getitem__, range(index, len(self._order))):
            if start >= end:
                break
            if start >= position and -negated_stop <= end:
                pieces += [self._source[position:start], self._render((start, -negated_stop))]
                position = -negated_stop
        return "".join([*pieces, self._source[position:end]])

    def _statement(self, node: ast.stmt) -> _StatementEdit:
        if node not in self._statements:
            self._statements[node] = _StatementEdit()
            if self._is_alone(node):
                self.replace_span(self._line_span(node), lambda text: self._on_lines(node, text))
            else:
                self.replace(node, lambda text: self._on_shared_line(node, text))
        return self._statements[node]

    def _on_lines(self, node: ast.stmt, text: str) -> str:
        edit, margin = self._statements[node], self.margin(node)
        if edit.instead is not None:
            text = layout.indent(self._with_comments(node, _lines(edit.instead)), margin)
        elif edit.unwrapped:
            text = self._body(node)
        if self.is_removed(node) and self._needs_pass(node):
            text += f"{margin}pass\n"
        before, after = ("".join(map(_lines, part)) for part in (edit.before, edit.after))
        return layout.indent(before, margin) + text + layout.indent(after, margin)

    def _on_shared_line(self, node: ast.stmt, text: str) -> str:
        edit = self._statements[node]
        parts = [*edit.before, text if edit.instead is None else edit.instead, *edit.after]
        return "; ".join(filter(None, (_lines(part).strip() for part in parts))) or "pass"

    def _with_comments(self, node: ast.stmt, new: str) -> str:
        if not new:
            return new
        old = layout.comments(self._source[slice(*self._line_span(node))])
        lost = [comment for comment in old if comment not in layout.comments(new)]
        if len(lost) == 1 and new.count("\n") == 1:
            return f"{new[:-1]}  {lost[0]}\n"
        return "".join(f"{comment}\n" for comment in lost) + new

    def _body(self, node: ast.stmt) -> str:
        body: list[ast.stmt] = node.body  # type: ignore[attr-defined]
        start, end = self._line_span(node)
        margin = self.margin(node)
        if not self._is_alone(body[0]):
            return margin + self._render((self.span(body[0])[0], end - 1)) + "\n"
        first = self._first_line(body[0])
        while self._lines[first - 2].strip()[:1] in ("", "#"):
            first -= 1
        header = layout.comments(self._source[start : self._starts[first - 1]])
        text = self._render((self._starts[first - 1], end)).lstrip("\n")
        kept = "".join(f"{margin}{comment}\n" for comment in header)
        return kept + layout.dedent(text, self.margin(body[0]), margin)

    def _needs_pass(self, node: ast.stmt) -> bool:
        block, parent = self.module.block(node), self.module.parent(node)
        outer = self._statements.get(parent) if isinstance(parent, ast.stmt) else None
        if isinstance(parent, ast.Module) or (outer and outer.unwrapped):
            return False
        return node is block[-1] and all(map(self.is_removed, block))

    # Positions

    def _offset(self, line: int, byte: int) -> int:
        text = self._lines[line - 1]
        return self._starts[line - 1] + (
            byte if text.isascii() else len(text.encode()[:byte].decode())
        )

    def _first_line(self, node: ast.stmt) -> int:
        return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))

    def _line_span(self, node: ast.stmt) -> Span:
        return self._starts[self._first_line(node) - 1], self._starts[node.end_lineno or 0]

    def _is_alone(self, node: ast.stmt) -> bool:
        start, end = self.span(node)
        before = self._source[self._starts[node.lineno - 1] : start]
        after = self._source[end : self._starts[node.end_lineno or 0]]
        return not before.strip() and after.lstrip("; \t")[:1] in "#\n"

    def _comment_start(self, node: ast.stmt) -> int:
        block = self.module.block(node)
        index = block.index(node)
        floor = (block[index - 1].end_lineno or 0) if index else 0
        line = self._first_line(node) - 1
        while line > floor and self._lines[line - 1].lstrip().startswith("#"):
            line -= 1
        # Comments that open the file are its header: a shebang, a coding line or a licence.
        return self._starts[line] if line else self._line_span(node)[0]

    def _comment_span(self, node: ast.stmt) -> Span | None:
        start, end = self._comment_start(node), self._line_span(node)[0]
        return (start, end) if start < end else None


def _lines(lines: Lines) -> str:
    text = lines if isinstance(lines, str) else lines()
    return text if not text or text.endswith("\n") else text + "\n"


def _is_blank(line: str) -> bool:
    return not line.strip(" \t")
