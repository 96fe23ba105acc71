"""A file as logical lines: simple statements, and the heads of compound ones."""

import bisect
import contextlib
import io
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass, field

_LAYOUT = (tokenize.NL, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)


@dataclass(eq=False)
class Statement:
    first: int = 0
    last: int = 0
    scope: str = ""
    """The classes and functions around it, as `Agent.build`."""
    text: str = ""
    """On one line, and without comments."""
    comments: list[tuple[int, str]] = field(default_factory=list)
    """Those on its lines, and those that stand alone since the statement before it."""


class Statements:
    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self.all: list[Statement] = []
        # The planner reports a file that cannot be parsed.
        with contextlib.suppress(tokenize.TokenError, SyntaxError):
            for statement in self._split(text):
                self.all.append(statement)
        self._ends = [statement.last for statement in self.all]

    def at(self, line: int) -> Statement:
        """The statement that holds a line, or else the next one."""
        index = bisect.bisect_left(self._ends, line)
        return self.all[index] if index < len(self.all) else Statement(line, line)

    def _split(self, text: str) -> Iterator[Statement]:
        scopes: list[str] = []
        statement, opened = Statement(), ""
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.INDENT:
                scopes.append(opened)
            elif token.type == tokenize.DEDENT:
                scopes.pop()
            elif token.type == tokenize.COMMENT:
                statement.comments.append((token.start[0], token.string))
            elif token.type == tokenize.NEWLINE and statement.first:
                statement.last = token.start[0]
                statement.scope = ".".join(filter(None, scopes))
                statement.text = self._text(statement)
                yield statement
                statement, opened = Statement(), _defined_name(statement.text)
            elif token.type not in (*_LAYOUT, tokenize.NEWLINE):
                statement.first = statement.first or token.start[0]

    def _text(self, statement: Statement) -> str:
        comments = dict(statement.comments)
        lines = (
            self._lines[number - 1].removesuffix(comments.get(number, "")).removesuffix("\\")
            for number in range(statement.first, statement.last + 1)
        )
        return " ".join(" ".join(lines).split())


def _defined_name(head: str) -> str:
    keyword, _, rest = head.removeprefix("async ").partition(" ")
    return rest.partition("(")[0].strip(" :") if keyword in ("def", "class") else ""
