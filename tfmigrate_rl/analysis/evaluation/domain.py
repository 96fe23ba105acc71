"""What an analysis has to say about its own values for the evaluator to work with them."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from tfmigrate_rl.analysis.evaluation.containers import Items
from tfmigrate_rl.analysis.evaluation.frames import Frame
from tfmigrate_rl.analysis.module import Comprehension, Module

V = TypeVar("V")
F = TypeVar("F", bound=Frame[Any, Any])


class Domain(ABC, Generic[V, F]):
    """The methods that take a statement tell whether control may go on after it."""

    @abstractmethod
    def constant(self, value: object) -> V: ...

    @abstractmethod
    def sequence(self, items: Items[V], display: ast.expr | None = None) -> V: ...

    @abstractmethod
    def any_of(self, values: list[V]) -> V: ...

    @abstractmethod
    def items_of(self, value: V) -> Items[V]: ...

    @abstractmethod
    def keywords_of(self, value: V) -> tuple[dict[str, V], bool]:
        """What `**value` passes, and whether that is all."""

    @abstractmethod
    def keyword_dict(self, parameter: ast.arg, named: dict[str, V], *, exact: bool) -> V:
        """What a `**parameter` receives."""

    @abstractmethod
    def scatter(self, value: V, source: Items[V], targets: list[ast.expr]) -> list[V]:
        """What each target gets of a value whose items cannot be matched to them."""

    @abstractmethod
    def operate(self, left: V, right: V, operator: ast.operator) -> V: ...

    @abstractmethod
    def module_frame(self, module: Module) -> F: ...

    @abstractmethod
    def load(self, node: ast.Name) -> V: ...

    @abstractmethod
    def store_single(self, target: ast.expr, value: V) -> None:
        """Into a name, an attribute or an item."""

    @abstractmethod
    def iterate(self, loop: ast.comprehension, over: V, body: Callable[[], bool]) -> bool:
        """Follow a comprehension's passes. Like `body`, it tells whether they are exactly those."""

    @abstractmethod
    def evaluate_attribute(self, node: ast.Attribute) -> V: ...

    @abstractmethod
    def evaluate_subscript(self, node: ast.Subscript) -> V: ...

    @abstractmethod
    def evaluate_call(self, node: ast.Call) -> V: ...

    @abstractmethod
    def evaluate_comprehension(self, node: Comprehension) -> V: ...

    @abstractmethod
    def evaluate_other(self, node: ast.expr) -> V: ...

    @abstractmethod
    def augment(self, node: ast.AugAssign, old: V, added: V) -> None: ...

    @abstractmethod
    def execute_if(self, node: ast.If) -> bool: ...

    @abstractmethod
    def execute_loop(self, node: ast.For | ast.While) -> bool: ...

    @abstractmethod
    def execute_with(self, node: ast.With) -> bool: ...

    @abstractmethod
    def execute_try(self, node: ast.Try) -> bool: ...

    @abstractmethod
    def execute_other(self, node: ast.stmt) -> bool: ...
