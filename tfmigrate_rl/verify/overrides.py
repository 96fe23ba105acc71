"""Gives a setting another value wherever either side reads it.

Forcing `if layout == "NHWC"` leaves the rest of the program with the other layout. A setting is
found by its last name, since programs copy it from flags to fields to parameters. The edits keep
every line's number.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tfmigrate_rl.probe.steering import BATCH_SIZE
from tfmigrate_rl.verify.reading.code import Code, dotted, last_name, words

SMALL_BATCH, SMALL_STORE, SMALL_WIDTH, FEW_WORKERS = 4, 200, 8, 2
_STORE = re.compile(r"(?i)(.*_)?(memory|buffer|replay)_?(size|capacity|len(gth)?)")
_WORKERS = re.compile(r"(?i)(n|num|nb)_?(workers|threads|process(es)?|procs|envs|actors|cpus?)")
_AGENTS = re.compile(r"(?i)(n|num|nb)_?agents")
_WIDTH = re.compile(
    r"(?i)n[gd]f|[gd]fc?_dim|(n|num)_(filters|hidden)|(rnn|hidden)_(size|dim|units)"
)


@dataclass(frozen=True)
class Override:
    name: str
    value: str | int
    """A text or a truth value takes the place of any other, and a number of a larger number."""

    def describe(self) -> str:
        how = "read as" if isinstance(self.value, str | bool) else "lowered to"
        return f"`{self.name}` {how} {self.value!r}"

    def around(self, read: str) -> str:
        if isinstance(self.value, str | bool):
            return f"({self.value!a} if isinstance({read}, {self.value!a}.__class__) else {read})"
        return f"({self.value} if isinstance({read}, int) and {read} > {self.value} else {read})"


def smaller_sizes(code: Code, script: str, *, with_widths: bool = False) -> tuple[Override, ...]:
    """For a script that is too heavy for this machine."""
    names = sorted({word for path in code.closure([script]) for word in words(code.tree(path))})
    limits = [(BATCH_SIZE, SMALL_BATCH), (_STORE, SMALL_STORE), (_WORKERS, FEW_WORKERS)]
    limits += [(_AGENTS, FEW_WORKERS)] * ("Process" in names)
    limits += [(_WIDTH, SMALL_WIDTH)] * with_widths
    return tuple(Override(x, most) for x in names for kind, most in limits if kind.fullmatch(x))


def overridden(text: bytes, overrides: Sequence[Override]) -> bytes:
    """`text` is UTF-8 with LF line ends."""
    by_name, lines = {each.name: each for each in overrides}, text.split(b"\n")
    reads = [node for node in _reads(ast.parse(text)) if last_name(node) in by_name]
    for node in sorted(reads, key=lambda node: -node.col_offset):
        line, read = lines[node.lineno - 1], by_name[last_name(node)].around(dotted(node))
        parts = line[: node.col_offset], read.encode(), line[node.end_col_offset :]
        lines[node.lineno - 1] = b"".join(parts)
    return b"\n".join(lines)


def _reads(node: ast.AST) -> Iterator[ast.Name | ast.Attribute]:
    """Whole dotted names on one line. Offsets in an f-string are not to be trusted."""
    if isinstance(node, ast.Name | ast.Attribute) and dotted(node):
        if isinstance(node.ctx, ast.Load) and node.lineno == node.end_lineno:
            yield node
    elif not isinstance(node, ast.JoinedStr | ast.pattern):
        skipped = [vars(node).get("func"), *vars(node).get("decorator_list", ())]
        for child in ast.iter_child_nodes(node):
            if not (child in skipped and dotted(child)):
                yield from _reads(child)
