"""Another run of both sides, with the edits to their staged copies that lead it elsewhere.

A condition that they share is made constant, or a loop that they share is cut short. Both edits
keep every line's number.
"""

from __future__ import annotations

import ast
import importlib.util
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any

from tfmigrate_rl.model.verdicts import SUPPORT_MODULE
from tfmigrate_rl.verify.overrides import Override, overridden
from tfmigrate_rl.verify.reading.code import Code, words
from tfmigrate_rl.verify.running.traces import Trace

TURNS = 3
_Choice = ast.If | ast.IfExp
Head = _Choice | ast.For | ast.While
_NO_STEERING = {"argv", "ends_after", "likely_resets", "likely_noisy", "race_order"}


@dataclass(frozen=True)
class Forcing:
    """Another run of both sides, which is led elsewhere."""

    description: str
    job: Mapping[str, Any] = field(default_factory=dict)
    """What the probe is told besides, if it runs a script."""
    edits: tuple[Edit, ...] = ()
    overrides: tuple[Override, ...] = ()
    is_for_its_own_sake: bool = False
    """Whether it is run for what it compares, and not to reach some line."""
    is_in_full: bool = False
    """Whether it takes the place of a first run that gave nothing, and so is as long as that."""
    may_give_up: bool = False
    """Whether it is stopped early if it is slow, to be run again with smaller sizes."""
    known: Set[str] = frozenset()
    """The original's lines that passing runs have shown, if it is run only to reach others."""
    is_one_sided: bool = False
    """Whether a difference may come from the forcing, as where the migration dropped a test."""

    def is_idle(self, old: Trace) -> bool:
        """Whether the migrated code need not follow this run of the original."""
        return bool(self.known) and old.executed_by(()) <= self.known

    @property
    def is_a_choice(self) -> bool:
        """Whether it differs from the first run only in modes, as a user's run might."""
        modes = [isinstance(each.value, str) for each in self.overrides]
        steering = self.job.keys() - _NO_STEERING
        return bool(modes) and all(modes) and not (self.edits or steering)

    @property
    def makes_visits(self) -> bool:
        return not self.job.keys().isdisjoint({"visits", "sites", "substitute"})

    def after(self, base: Forcing) -> Forcing:
        """With the edits too without which the script does nothing."""
        edits, overrides = (*base.edits, *self.edits), (*base.overrides, *self.overrides)
        flags = {**base.job.get("flags", {}), **self.job.get("flags", {})}
        job = {**base.job, **self.job, **({"flags": flags} if flags else {})}
        return replace(self, job=job, edits=edits, overrides=overrides)

    def files(self, code: Code) -> dict[str, bytes]:
        """Those to run in place of one side's own."""
        files = _edited(code, self.edits)
        names = {each.name for each in self.overrides}
        for path in (x for x in code.files if names and not x.endswith(SUPPORT_MODULE)):
            if not names.isdisjoint(words(code.tree(path))):
                text = files.get(path) or b"\n".join(_utf8_lines(code, path))
                files[path] = overridden(text, self.overrides)
        return files


@dataclass(frozen=True)
class Edit:
    path: str
    head: Head
    value: bool = True
    """What an `if` is made to find. A loop is cut short, or else given a turn if it has none."""

    def describe(self) -> str:
        if isinstance(self.head, _Choice):
            return f"`{ast.unparse(self.head.test)}` made {self.value}"
        how = f"cut to {TURNS} turns" if self.value else "given a turn"
        return f"the loop at {self.path}:{self.head.lineno} {how}"

    def around(self, expression: bytes) -> bytes:
        if isinstance(self.head, _Choice):
            return b"(%a%s)" % (self.value, b"\n" * expression.count(b"\n"))
        if not self.value:
            item = b"0" if b"range(" in expression else b"_verifier_pilot.unknown('a turn')"
            return b"((%s) or [%s])" % (expression, item)
        if isinstance(self.head, ast.For):
            return b"__import__('itertools').islice((%s), %d)" % (expression, TURNS)
        turns = b"globals().setdefault('_turns_%d', __import__('itertools').count(1))"
        return b"(next(%s) %% %d and (%s))" % (turns % self.head.lineno, TURNS + 1, expression)


def subject_of(head: Head) -> ast.expr:
    return head.iter if isinstance(head, ast.For) else head.test


def same_heads(code: Code, edit: Edit) -> list[Head]:
    def key(head: Head) -> list[str]:
        target = [ast.dump(head.target)] if isinstance(head, ast.For) else []
        # A forced pick takes the `if` statements on its setting along.
        is_alike = isinstance(edit.head, ast.IfExp) and isinstance(head, _Choice)
        return ["" if is_alike else type(head).__name__, ast.dump(subject_of(head)), *target]

    heads = [node for node in ast.walk(code.tree(edit.path)) if isinstance(node, Head)]
    return [head for head in heads if key(head) == key(edit.head)]


def _edited(code: Code, edits: Sequence[Edit]) -> dict[str, bytes]:
    files = {}
    for path in {edit.path for edit in edits}:
        lines = _utf8_lines(code, path)
        own = {h: e for e in edits if e.path == path for h in same_heads(code, e)}
        for head in sorted(own, key=lambda x: (-subject_of(x).lineno, -subject_of(x).col_offset)):
            node = subject_of(head)
            first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
            text = b"\n".join(lines[first : last + 1])
            end = len(text) - len(lines[last]) + (node.end_col_offset or 0)
            middle = Edit(path, head, own[head].value).around(text[node.col_offset : end])
            lines[first : last + 1] = (text[: node.col_offset] + middle + text[end:]).split(b"\n")
        files[path] = b"\n".join(lines)
    return files


def _utf8_lines(code: Code, path: str) -> list[bytes]:
    lines = importlib.util.decode_source(code.files[path]).encode().split(b"\n")
    lines[:2] = [b"#" if x.startswith(b"#") and b"coding" in x else x for x in lines[:2]]
    return lines
