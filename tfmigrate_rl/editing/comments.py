"""Put back the comments that went with the code which an edit replaced or removed."""

import ast
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tfmigrate_rl.analysis.parsing import parse
from tfmigrate_rl.sources.origins import MappedText, beside

# These speak to a tool about their own line, and would do nothing, or harm, on another.
_DIRECTIVE = re.compile(r"#\s*(noqa|(type|pylint|pyright|pragma|fmt|isort|yapf|tfmigrate):)")


def with_comments_kept(
    path: Path, old: MappedText, new: MappedText, at_risk: Iterable[tuple[int, str]]
) -> MappedText:
    """`new`, with each comment that it lost on a line of its own, where its code was.

    `at_risk` gives the comments to look for, with their lines in `old`.
    """
    lost, seen = [], Counter[str]()
    for line, comment in at_risk:
        if not _DIRECTIVE.match(comment) and new.count(comment) + seen[comment] < old.count(
            comment
        ):
            seen[comment] += 1
            lost.append((line, comment))
    if not lost:
        return new
    lines, starts = new.split("\n"), _statement_starts(path, new)
    old_lines = old.split("\n")
    placed = []
    for line, comment in lost:
        now = new.line_now(old.line_on_disk(line))
        place = min(starts.get(now, now), len(lines)) - 1
        margin = _margin(lines[place] if lines[place].strip() else old_lines[line - 1])
        restored = MappedText(f"{margin}{comment}\n", [beside(old.origins[line - 1])] * 2)
        placed.append((new.line_starts[place], restored))
    parts, position = [], 0
    for offset, restored in sorted(placed, key=lambda each: each[0]):
        parts += [new.part(position, offset), restored]
        position = offset
    return MappedText.joined([*parts, new.part(position, len(new))])


def _statement_starts(path: Path, text: str) -> dict[int, int]:
    """For each line that continues a statement, where no comment may be safe, its first line."""
    starts: dict[int, int] = {}
    for node in ast.walk(parse(path, text)):
        if isinstance(node, ast.stmt):
            body = getattr(node, "body", None)
            last = body[0].lineno - 1 if body else node.end_lineno or 0
            first = starts.get(node.lineno, node.lineno)
            starts |= dict.fromkeys(range(node.lineno, last + 1), first)
    return starts


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
