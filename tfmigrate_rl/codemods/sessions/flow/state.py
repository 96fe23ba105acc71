"""The interpreter's memory, and how it changes its mind about a statement or function."""

from __future__ import annotations

import abc
import ast
import contextlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NoReturn, TypeVar, cast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.codemods.sessions import refusals
from tfmigrate_rl.codemods.sessions.flow.records import Decisions, Effect, Flow, Frame, Record
from tfmigrate_rl.codemods.sessions.flow.values import (
    UNKNOWN,
    Function,
    Input,
    Instance,
    Kind,
    Role,
    Tensor,
    Value,
    holds_role,
    join,
    options,
    sources,
    tensors,
    walk,
)
from tfmigrate_rl.codemods.sessions.refusals import Declined
from tfmigrate_rl.findings import Refusal

_Made = TypeVar("_Made")
COMPOUND = (ast.If, ast.For, ast.While, ast.Try)


class Again(Exception):
    """Interpret the statement of `record` again, now that more is known about it."""

    def __init__(self, record: Record, *, as_graph: bool) -> None:
        self.record, self.as_graph = record, as_graph


class Skip(Exception):
    """The current statement cannot be followed any further in this pass."""


@dataclass
class Arguments:
    node: ast.AST
    args: list[Value] = field(default_factory=list)
    named: dict[str, Value] = field(default_factory=dict)
    rest: Value | None = None
    """What a `*` of unknown length adds."""

    @property
    def all(self) -> list[Value]:
        return [*self.args, *self.named.values(), *([self.rest] if self.rest else [])]

    def get(self, index: int, *names: str) -> Value | None:
        found = [self.named[name] for name in names if name in self.named]
        return self.args[index] if index < len(self.args) else next(iter(found), self.rest)


class State(abc.ABC):
    def __init__(self, project: Project, decisions: Decisions) -> None:
        self.project, self.decisions, self.flow = project, decisions, Flow()
        self.stack: list[Frame] = []
        self.records: list[Record] = []
        self.clock = 0
        self.turns: tuple[int, ...] = ()
        """Which turn of each unrolled loop this is."""
        self.dependencies: list[Tensor] = []
        self.sessions: list[Value] = []
        self.functions: list[Function] = []
        self.instances: list[Instance] = []
        self.called: set[ast.AST] = set()
        self.collections: dict[str, list[Tensor]] = {"updates": [], "summaries": []}
        self._journal: list[tuple[dict[str, Value], str, Value | None]] = []
        self._branching = 0

    @abc.abstractmethod
    def evaluate(self, node: ast.expr) -> Value: ...

    @abc.abstractmethod
    def call(self, callee: Value, arguments: Arguments) -> Value: ...

    @abc.abstractmethod
    def run_body(self, frame: Frame) -> None: ...

    @property
    def frame(self) -> Frame:
        return self.stack[-1]

    @property
    def module(self) -> Module:
        return self.stack[-1].module

    @property
    def record(self) -> Record:
        return self.records[-1]

    @property
    def builders(self) -> tuple[Frame, ...]:
        """The calls between the current record's statement and here."""
        start = max(i for i, frame in enumerate(self.stack) if frame is self.record.frame)
        return tuple(self.stack[start + 1 :])

    @property
    def in_statement(self) -> bool:
        """Whether the code that runs now is written inside the statement, and moves with it."""
        record = self.record
        return all(
            frame.function is not None
            and (frame.function.made_in is record or frame.node in record.companions)
            and frame.function.closure in (record.frame, *self.builders[:index])
            for index, frame in enumerate(self.builders)
        )

    def once(self, key: Hashable, make: Callable[[], _Made]) -> _Made:
        """The same object on each pass through a loop, so that a second pass adds nothing new."""
        made, key = self.frame.made, (key, self.turns)
        if key not in made:
            made[key] = make()
        return cast(_Made, made[key])

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def affect(self, effect: Effect) -> None:
        self.record.effects |= effect

    def link(self, *others: Module) -> None:
        """Graph values pass between the current file, its callers and `others`."""
        callers = [frame.module for frame in self.stack[self._import_depth() :]]
        self.flow.links.join(self.module, *callers, *others)

    def _import_depth(self) -> int:
        return max(i for i, frame in enumerate(self.stack) if isinstance(frame.node, ast.Module))

    # Cells and branches

    def put(self, cells: dict[str, Value], key: str, value: Value) -> None:
        if self._branching:
            self._journal.append((cells, key, cells.get(key)))
        cells[key] = value

    def alternatives(self, branches: Sequence[Callable[[], object]]) -> None:
        """Run each branch from the same state, and leave what any of them may leave."""
        since, outcomes, touched = self.clock, [], {}
        for branch in branches:
            mark = len(self._journal)
            self._branching += 1
            try:
                branch()
            finally:
                self._branching -= 1
                changes = self._journal[mark:]
                outcomes.append({(id(cells), key): cells.get(key) for cells, key, _ in changes})
                for cells, key, old in reversed(changes):
                    touched[id(cells), key] = cells
                    cells.pop(key, None) if old is None else cells.update({key: old})
                del self._journal[mark:]
        for (place, key), cells in touched.items():
            merged = join(outcome.get((place, key), cells.get(key)) for outcome in outcomes)
            self.put(cells, key, self.as_one_input(merged, since))

    def as_one_input(self, value: Value, since: int) -> Value:
        """Placeholders that different branches make for one purpose are one parameter."""
        new = [each for each in options(value) if isinstance(each, Input) and each.made > since]
        for other in new[1:]:
            if other.root is not new[0].root:
                other.root.twin = new[0].root
        return join(each.root if isinstance(each, Input) else each for each in options(value))

    # Tensors

    def tensor(self, node: ast.AST, kind: Kind, operands: Iterable[Value]) -> Tensor:
        operands = list(operands)
        self.need_opened(node, *operands)
        record = self.record
        made = self.once((node, kind, record), lambda: Tensor(kind, record, self.builders))
        made.inputs |= dict.fromkeys([*tensors(*operands), *self.dependencies])
        made.reads_variables |= any(
            holds_role(each, Role.VARIABLE, Role.FROZEN) or UNKNOWN in walk(each) for each in operands
        )
        made.is_stale |= any(holds_role(each, Role.FROZEN) for each in operands)
        if made not in record.tensors:
            record.tensors.append(made)
        return made

    def need_opened(self, node: ast.AST, *values: Value) -> None:
        """The values are computed with, which only a graph statement can do."""
        if sources(*values):
            self.become_graph(node)

    def become_graph(self, node: ast.AST) -> NoReturn:
        record = self.record
        if not record.is_graph and not record.is_header:
            raise Again(record, as_graph=True)
        if record.is_graph and not self.in_statement:
            self.make_owners(node, self.builders)
        self.refuse(node, refusals.TANGLED, "a graph value is used where no function can compute it")

    def make_owners(self, node: ast.AST, frames: Sequence[Frame]) -> NoReturn:
        if any(frame.is_callback or isinstance(frame.node, ast.ClassDef) for frame in frames):
            self.refuse(node, refusals.TANGLED, "TensorFlow calls this code, which needs the session")
        known = len(self.decisions.owners)
        self.decisions.owners.update(frame.node for frame in frames)
        if len(self.decisions.owners) == known:
            self.refuse(node, refusals.TANGLED, "a graph value is passed in a way that is not followed")
        raise Again(self.record, as_graph=False)

    def need_own_statement(self, node: ast.AST) -> None:
        """`node` runs a session or calls an owner, so it cannot move into a function."""
        record = self.record
        if self.builders:
            self.make_owners(node, self.builders)
        if isinstance(record.statement, COMPOUND) and not record.is_header and not record.is_outside:
            self.decisions.split.add(record.statement)
            raise Again(record, as_graph=False)

    def hoist(self, nodes: Iterable[ast.expr]) -> NoReturn:
        self.flow.hoists |= dict.fromkeys(nodes, self.record.module)
        self.link()
        raise Skip

    def refuse(self, node: ast.AST, refusal: Refusal, message: str) -> NoReturn:
        self.link()
        self.flow.problems.append(Declined(self.module, node, refusal, message))
        raise Skip

    @contextlib.contextmanager
    def recording(self, record: Record) -> Iterator[None]:
        self.records.append(record)
        try:
            yield
        finally:
            self.records.pop()

    @contextlib.contextmanager
    def turn(self, number: int) -> Iterator[None]:
        before, self.turns = self.turns, (*self.turns, number)
        try:
            yield
        finally:
            self.turns = before
