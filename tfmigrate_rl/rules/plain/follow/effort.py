"""Give up on a program whose following grows much faster than its text.

It counts statements and not time, so that every machine gives the same answer.
"""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.plain.trace import NotPlain

_STEPS_OF_A_PASS, _STEPS_FOR_A_LINE = 10_000, 4
_STEPS_WITH_OBSTACLE = 6_000
_FULL_PASSES = 5


class Effort:
    """One serves all the entry points, passes and fresh starts of a program."""

    def __init__(self, files: list[Module]) -> None:
        lines = sum(each.text.count("\n") for each in files)
        self._most = _STEPS_OF_A_PASS + _STEPS_FOR_A_LINE * lines
        self._left, self._spent = _FULL_PASSES * self._most, 0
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
            raise NotPlain(module, node, "the program is too long to follow")
