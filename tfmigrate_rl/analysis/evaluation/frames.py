"""The variables of one call, and the search for the frame that holds a name."""

import ast
from dataclasses import dataclass, field
from typing import Generic, Self, TypeVar

from tfmigrate_rl.analysis.module import Comprehension, Function, Module

_Value = TypeVar("_Value")
_Slot = TypeVar("_Slot")
_HAS_LOCALS = Function | Comprehension


@dataclass(eq=False)
class Frame(Generic[_Value, _Slot]):
    """One call of a function, or one run of a comprehension or a module."""

    module: Module
    node: ast.AST
    outer: Self | None = None
    """The frame in which its function was defined."""
    slots: dict[str, _Slot] = field(default_factory=dict)
    results: list[_Value] = field(default_factory=list)
    """What each `return` that was reached gave."""

    def holder_of(self, name: str) -> Self | None:
        """The frame whose variable this name is here, set or not. None for a global."""
        if not isinstance(self.node, _HAS_LOCALS):
            return None
        space = self.module.namespace_of(self.node)
        if name in space.bindings:
            return self
        is_global = isinstance(space.declared.get(name), ast.Global)
        return self.outer.holder_of(name) if self.outer and not is_global else None
