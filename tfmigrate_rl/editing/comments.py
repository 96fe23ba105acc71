"""Put back the comments that went with the code which an edit replaced or removed."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from tfmigrate_rl.analysis.parsing import parse
from tfmigrate_rl.sources.line_map import LineMap

# These speak to a tool about their own line, and would do nothing, or harm, on another.
_DIRECTIVE = re.compile(r"#\s*(noqa|(type|pylint|pyright|pragma|fmt|isort|yapf|tfmigrate):)")


def with_comments_kept(path: Path, old: str, new: str, at_risk: Iterable[tuple[int, str]]) -> str:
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
    lines, moves, starts = new.split("\n"), LineMap(old, new), _statement_starts(path, new)
    old_lines = old.split("\n")
    above: dict[int, str] = defaultdict(str)
    for line, comment in lost:
        place = min(starts.get(moves[line], moves[line]), len(lines)) - 1
        margin = _margin(lines[place] if lines[place].strip() else old_lines[line - 1])
        above[place] += f"{margin}{comment}\n"
    return "\n".join(above.get(place, "") + text for place, text in enumerate(lines))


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
