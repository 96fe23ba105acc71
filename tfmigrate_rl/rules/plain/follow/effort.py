"""Give up on a program whose following grows much faster than its text.

It counts statements and not time, so that every machine gives the same answer.
"""

import ast
from collections.abc import Iterable

from tfmigrate_rl.analysis.evaluation.containers import outgrows
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.plain.trace import NotPlain
from tfmigrate_rl.rules.plain.values import NONE, Constant, Dictionary, Sequence, Text, Value

_STEPS_OF_A_PASS, _STEPS_FOR_A_LINE = 6_000, 4
_STEPS_WITH_OBSTACLE = 4_000
_FULL_PASSES = 5
_SIZE_BEYOND_TEXT = 1_500
_TOO_LONG = "the program is too long to follow"


class Effort:
    """One serves all the entry points, passes and fresh starts of a program."""

    def __init__(self, files: list[Module]) -> None:
        lines = sum(each.text.count("\n") for each in files)
        self._most = _STEPS_OF_A_PASS + _STEPS_FOR_A_LINE * lines
        self._left, self._spent = _FULL_PASSES * self._most, 0
        self._largest = _SIZE_BEYOND_TEXT + sum(len(each.text) for each in files)
        self.obstacle: NotPlain | None = None
        """The first of this pass. The next seldom gets round it, so less is spent to find out."""

    def start_pass(self) -> None:
        self._left -= self._spent
        self._spent, self.obstacle = 0, None

    def spend(self, module: Module, node: ast.AST) -> None:
        self._spent += 1
        if self.obstacle and self._spent > _STEPS_WITH_OBSTACLE:
            raise self.obstacle
        if self._spent > self._most or self._spent > self._left:
            raise NotPlain(module, node, _TOO_LONG)

    def admit(self, module: Module, node: ast.AST, value: Value, variables: int) -> None:
        """One step can double a list or a string, and naming a layer passes all the others."""
        match value:
            case Constant(str(parts)) | Text(parts):
                is_large = len(parts) > self._largest
            case _:
                is_large = outgrows(value, self._largest, _inside)
        if is_large or variables > self._largest:
            raise NotPlain(module, node, _TOO_LONG)


def _inside(value: Value) -> Iterable[Value]:
    """A list whose items are not known one by one may seem to hold itself."""
    if isinstance(value, Dictionary):
        return value.entries.values()
    if isinstance(value, Sequence):
        return value.items if value.is_exact else [NONE] * len(value.items)
    return ()
