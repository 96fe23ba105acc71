"""One function's graph code in terms of its source, whichever call of it is looked at."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.containers import many_inputs
from tfmigrate_rl.rules.sessions.flow.feeds import key_name
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.flow.records import Execution, Frame
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    EFFECTS,
    Const,
    Map,
    Placeholder,
    Seq,
    StoredTensor,
    Tensor,
    Value,
    ancestry,
    has,
    tensors,
)
from tfmigrate_rl.rules.sessions.naming import base_name
from tfmigrate_rl.rules.sessions.plan.slices import Slicer

_REST = "#*"


@dataclass(frozen=True)
class Ref:
    """A tensor as one function sees it: where it defines it, or first mentions it."""

    node: ast.AST
    path: str = ""
    """The subscripts that lead to it from there."""
    name: str = field(default="", compare=False)
    """What a feed dict calls it."""
    statement: ast.stmt | None = field(default=None, compare=False)
    """The statement that defines it, if that is in this function."""
    is_input: bool = field(default=False, compare=False)
    is_mentioned: bool = field(default=True, compare=False)
    is_void: bool = field(default=False, compare=False)
    acts: bool = field(default=False, compare=False)
    """Whether computing it changes something."""
    may_be_unset: bool = field(default=False, compare=False)

    @property
    def is_rest(self) -> bool:
        """Whether it stands for whichever placeholders the tensor at `node` has."""
        return self.path.endswith(_REST)

    @property
    def text(self) -> str:
        return ast.unparse(self.node) + self.path


@dataclass(frozen=True)
class Shape:
    """A list, tuple or dict of tensors. A part that is a string is source text."""

    kind: str
    parts: tuple[Ref | Shape | str, ...]
    keys: tuple[str, ...] = ()


def refs_in(shape: Ref | Shape | str) -> list[Ref]:
    if isinstance(shape, Shape):
        return [ref for part in shape.parts for ref in refs_in(part)]
    return [shape] if isinstance(shape, Ref) else []


@dataclass(eq=False)
class Row:
    """A statement that builds graph."""

    statement: ast.stmt
    execution: Execution
    entering: dict[str, Ref | Shape]
    defines: dict[str, Ref]
    collects: list[ast.stmt]

    @property
    def needs(self) -> list[Ref]:
        return [ref for shape in self.entering.values() for ref in refs_in(shape)]

    def has(self, *traits: Trait | Activity) -> bool:
        return self.execution.has(*traits)


@dataclass(eq=False)
class Sheet:
    module: Module
    node: ast.AST
    frames: list[Frame] = field(default_factory=list)
    rows: dict[ast.stmt, Row] = field(default_factory=dict)

    @cached_property
    def receiver(self) -> str | None:
        """The name of `self`."""
        has_instance = any(frame.instance for frame in self.frames)
        return self.node.args.args[0].arg if has_instance else None  # type: ignore[attr-defined]

    def executions(self, statement: ast.AST) -> list[Execution]:
        return [
            frame.executions[statement] for frame in self.frames if statement in frame.executions
        ]


class Sheets:
    def __init__(self, frames: list[Frame], slicer: Slicer) -> None:
        self._slicer = slicer
        self._refs: dict[Frame, dict[Tensor, Ref]] = {}
        self._spellings: dict[Ref, set[str | None]] = {}
        self.by_node: dict[ast.AST, Sheet] = {}
        for frame in frames:
            self.by_node.setdefault(frame.node, Sheet(frame.module, frame.node)).frames.append(
                frame
            )

    def __iter__(self) -> Iterator[Sheet]:
        return iter(self.by_node.values())

    def add_rows(self, eager: set[ast.stmt]) -> None:
        for sheet in self:
            for frame in sheet.frames:
                for execution in frame.built:
                    if execution.statement not in eager:
                        row = self._row(execution)
                        _agree(sheet, sheet.rows.setdefault(execution.statement, row), row)
            for statement in sheet.rows:
                if not all(execution.is_graph for execution in sheet.executions(statement)):
                    message = "it builds graph in one call, and computes a value in another"
                    raise Declined(sheet.module, statement, refusals.TANGLED, message)

    def knows(self, frame: Frame, tensor: Tensor) -> bool:
        return tensor.execution.frame is frame or tensor in self._mentioned(frame)

    def ref(self, frame: Frame, tensor: Tensor) -> Ref:
        if isinstance(tensor, StoredTensor) and tensor.execution.frame is frame:
            return _ref(tensor, tensor.target, "", tensor.execution.statement)
        known = self._mentioned(frame)
        if tensor in known:
            return known[tensor]
        for other, ref in known.items():
            if isinstance(other, StoredTensor) and isinstance(tensor, Placeholder):
                params = self._slicer.of(other.execution.frame, (other,)).params
                if tensor in params and (Decision.FORWARDING, frame.node) in self._slicer.decisions:
                    return Ref(ref.node, ref.path + _REST, "inputs", None, True, False)
                if tensor in params:
                    path = f"#{params.index(tensor)}"
                    found = Ref(ref.node, ref.path + path, key_name(tensor), None, True, False)
                    self._spellings.setdefault(found, set()).add(_spelling(frame, tensor))
                    return found
        place = tensor.target if isinstance(tensor, StoredTensor) else tensor.execution.statement
        return Ref(place, "#", key_name(tensor), None, isinstance(tensor, Placeholder), False)

    def refs(self, frame: Frame, found: list[Tensor]) -> tuple[Ref, ...]:
        """Neighbours that one reference stands for come once."""
        return tuple(ref for ref, _ in itertools.groupby(self.ref(frame, x) for x in found))

    def spelling(self, ref: Ref) -> str | None:
        """How a function could name a placeholder that it only reaches through another's."""
        found = self._spellings.get(ref, set())
        return next(iter(found)) if len(found) == 1 else None

    def _mentioned(self, frame: Frame) -> dict[Tensor, Ref]:
        if frame not in self._refs:
            found = self._refs[frame] = {}
            for execution in frame.built:
                for node, value in execution.reads.mentions.items():
                    for path, each in _paths(value):
                        if isinstance(each, Placeholder) or each.execution.frame is not frame:
                            found.setdefault(each, _ref(each, node, path, None))
        return self._refs[frame]

    def _row(self, execution: Execution) -> Row:
        frame = execution.frame
        entering = {
            ast.unparse(node): self._shape(frame, node, ast.unparse(node), value)
            for node, value in execution.reads.mentions.items()
        }
        defines = {text: self.ref(frame, named) for text, named in execution.writes.defines.items()}
        collects = [each.statement for each in execution.graph.gathered if each.frame is frame]
        return Row(execution.statement, execution, entering, defines, collects)  # type: ignore[arg-type]

    def _shape(self, frame: Frame, node: ast.expr, text: str, value: Value) -> Ref | Shape | str:
        value = many_inputs(value) or value
        if isinstance(value, Tensor):
            return self.ref(frame, value)
        if not tensors(value):
            return text
        if isinstance(value, Seq) and value.exact:
            parts = (self._shape(frame, node, f"{text}[{i}]", x) for i, x in enumerate(value.items))
            is_tuple = value.literal and isinstance(value.literal[1], ast.Tuple)
            return Shape("tuple" if is_tuple else "list", tuple(parts))
        if isinstance(value, Map) and all(isinstance(key, Const) for key, _ in value.entries):
            entries = {repr(key.value): item for key, item in value.entries}  # type: ignore[attr-defined]
            parts = (self._shape(frame, node, f"{text}[{k}]", x) for k, x in entries.items())
            return Shape("dict", tuple(parts), tuple(entries))
        literal = getattr(value, "literal", None)
        if literal and literal[0] is frame.module:
            # The list can be filled inside of the function that uses it.
            self._slicer.needs.decide(
                Decision.GRAPH, *{frame.module.statement(literal[1])} & {*frame.executions}
            )
        message = f"how many tensors `{text}` holds is known only when it runs"
        raise Declined(frame.module, node, refusals.TANGLED, message)


def _ref(tensor: Tensor, node: ast.AST, path: str, statement: ast.stmt | None) -> Ref:
    name = key_name(tensor) or base_name(node)
    is_input, acts = isinstance(tensor, Placeholder), has(ancestry([tensor]), *EFFECTS)
    is_void = has([tensor], Trait.VOID) and isinstance(getattr(tensor, "inner", None), Tensor)
    may_be_unset = isinstance(tensor, Placeholder) and tensor.may_be_unset
    return Ref(node, path, name, statement, is_input, True, is_void, acts, may_be_unset)


def _spelling(frame: Frame, tensor: Placeholder) -> str | None:
    home = tensor.execution.frame
    for text, written in () if tensor.may_be_unset else tensor.execution.writes.stores.items():
        if (slot := written.read()) and slot.value is tensor:
            if text.startswith("self.") and frame.instance and home.instance is frame.instance:
                return text
            owner = frame.module.namespace_of(frame.node).owner_of(text)
            if owner and owner.node is home.node:
                return text
    return None


def _paths(value: Value, path: str = "") -> Iterator[tuple[str, Tensor]]:
    value = many_inputs(value) or value
    if isinstance(value, Tensor):
        yield path, value
    elif isinstance(value, Seq):
        for index, each in enumerate(value.items):
            yield from _paths(each, f"{path}[{index}]")
    elif isinstance(value, Map):
        for key, each in value.entries:
            yield from _paths(each, f"{path}[{getattr(key, 'value', None)!r}]")


def _agree(sheet: Sheet, first: Row, other: Row) -> None:
    def outline(row: Row) -> object:
        return row.entering, [ref.is_input for ref in row.needs], row.defines

    if outline(first) != outline(other):
        message = "it is given a placeholder in one call, and another kind of tensor in the next"
        raise Declined(sheet.module, first.statement, refusals.TANGLED, message)
