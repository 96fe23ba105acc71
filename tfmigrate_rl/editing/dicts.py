"""Write dict displays, and take entries out of them or add others, keeping their layout."""

import ast
from collections.abc import Collection, Sequence

from tfmigrate_rl.editing import layout


def display(entries: Sequence[str], column: int, margin: str, unit: str) -> str:
    """On one line if it fits. The entries' own further lines are indented as if by `margin`."""
    line = f"{{{', '.join(entries)}}}"
    if "\n" not in line and column + len(line) <= layout.WIDTH:
        return line
    moved = (layout.indent(entry, unit) for entry in entries)
    return "{\n" + "".join(f"{margin}{entry},\n" for entry in moved) + margin + "}"


def with_entries(
    text: str, removed: Collection[int], added: Sequence[str], column: int, margin: str, unit: str
) -> str:
    """`added` is written from column 0. It goes last, or before a `**` that may override it."""
    source = f"({text})"
    node = ast.parse(source, mode="eval").body
    assert isinstance(node, ast.Dict)
    pairs = list(zip(node.keys, node.values, strict=True))
    place = next((at for at, key in enumerate(node.keys) if at and key is None), len(pairs))
    lines = text.split("\n")
    starts = [(key or value).lineno - 1 for key, value in pairs]
    ends = [(value.end_lineno or 0) - 1 for value in node.values]
    edges = zip([0, *ends], [*starts, len(lines) - 1], strict=True)
    if not pairs or any(above >= below for above, below in edges):
        old = [_entry(source, key, value) for key, value in pairs]
        for at, line in enumerate(starts):
            shift = len(margin) - len(_margin(lines[line])) if line else 0
            old[at] = layout.shift_continuations(old[at], shift)
        new = [layout.indent(entry, margin).lstrip() for entry in added]
        kept = [[entry] * (at not in removed) for at, entry in enumerate(old)]
        kept.insert(place, new)
        return display([entry for each in kept for entry in each], column, margin, unit)
    inner = _margin(lines[starts[0]])
    # A closing bracket or the comma may follow a value on a line of its own.
    for at, limit in enumerate([*starts[1:], len(lines) - 1]):
        ends[at] = max(line for line in range(ends[at], limit) if _code(lines[line]).strip())
    if added and not (code := _code(lines[ends[-1]])).endswith(","):
        lines[ends[-1]] = f"{code},{lines[ends[-1]][len(code) :]}"
    blocks = [[line] for line in lines]
    for at in removed:
        for line in range(starts[at], ends[at] + 1):
            blocks[line] = [inner + comment for comment in layout.comments(lines[line])]
    blocks[ends[place - 1]] += [layout.indent(f"{entry},", inner) for entry in added]
    return "\n".join(line for block in blocks for line in block)


def _entry(source: str, key: ast.expr | None, value: ast.expr) -> str:
    text = ast.get_source_segment(source, value) or ""
    is_open = value.lineno != value.end_lineno and not text.endswith(tuple(")]}"))
    if is_open or isinstance(value, ast.NamedExpr) or (not key and isinstance(value, ast.IfExp)):
        text = f"({text})"
    return f"{ast.get_source_segment(source, key)}: {text}" if key else f"**{text}"


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _code(line: str) -> str:
    return line.removesuffix("".join(layout.comments(line))).rstrip()
