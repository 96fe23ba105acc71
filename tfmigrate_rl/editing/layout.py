"""Lay out and move pieces of source text."""

import contextlib
import io
import tokenize
from collections.abc import Callable, Sequence

WIDTH = 100


def indent(text: str, prefix: str) -> str:
    """Put `prefix` before every line that is neither blank nor inside a string."""
    return _map_lines(text, lambda line: prefix + line)


def dedent(text: str, prefix: str, replacement: str = "") -> str:
    """Swap the leading `prefix` of every line that has it, except inside strings."""

    def moved(line: str) -> str:
        if not line.startswith(prefix):
            return line
        code = line.lstrip(" \t")
        margin = line[: len(line) - len(code)]
        # A tab after spaces would come to another column.
        margin = margin.expandtabs() if prefix.startswith(" ") and "\t" not in prefix else margin
        return replacement + margin[len(prefix) :] + code

    return _map_lines(text, moved)


def shift_continuations(text: str, columns: int) -> str:
    """Move the lines of an expression, after its first, right or left."""
    first, newline, rest = text.partition("\n")
    if not newline or not columns:
        return text
    moved = indent(text, " " * columns) if columns > 0 else dedent(text, " " * -columns)
    return first + newline + moved.partition("\n")[2] if rest else text


def call(
    function: str,
    arguments: Sequence[str],
    *,
    column: int = 0,
    margin: str = "",
    unit: str = "    ",
) -> str:
    """A call that starts at `column` of a line indented by `margin`, wrapped only if it must be."""
    line = f"{function}({', '.join(arguments)})"
    if not arguments or ("\n" not in line and column + len(line) <= WIDTH):
        return line
    inner = margin + unit
    together = inner + ", ".join(arguments)
    if "\n" not in together and len(together.expandtabs(4)) < WIDTH:
        return f"{function}(\n{together})"
    return f"{function}(\n" + ",\n".join(inner + argument for argument in arguments) + ")"


def comments(text: str) -> list[str]:
    return [comment for _, comment in numbered_comments(text)]


def numbered_comments(text: str) -> list[tuple[int, str]]:
    """Each with its line, from 0."""
    tokens = _tokens(text) if "#" in text else []
    return [(each.start[0] - 1, each.string) for each in tokens if each.type == tokenize.COMMENT]


def _map_lines(text: str, change: Callable[[str], str]) -> str:
    in_string: set[int] = set()
    if "'''" in text or '"""' in text or "\\\n" in text:
        opened = []
        for token in _tokens(text):
            kind = tokenize.tok_name[token.type]
            if kind == "FSTRING_START":
                opened.append(token.start[0])
            elif kind in ("STRING", "FSTRING_END"):
                first = opened.pop() if kind == "FSTRING_END" else token.start[0]
                in_string.update(range(first, token.end[0]))
    return "\n".join(
        line if number in in_string or not line.strip() else change(line)
        for number, line in enumerate(text.split("\n"))
    )


def _tokens(text: str) -> list[tokenize.TokenInfo]:
    # Inside brackets the tokenizer ignores indentation, which a fragment may not have right.
    found = []
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(f"({text}\n)").readline):
            found.append(token)
    return found
