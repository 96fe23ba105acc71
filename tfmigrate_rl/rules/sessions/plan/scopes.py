"""One scope's graph code in terms of its source, whichever call of it is looked at."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from tfmigrate_rl.analysis.module import Function, Module
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import (
    REST,
    EarlierValue,
    GraphStatement,
    Ref,
    Structure,
)
from tfmigrate_rl.rules.sessions.flow.containers import many_inputs
from tfmigrate_rl.rules.sessions.flow.feeds import key_name
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.flow.records import Execution, Frame
from tfmigrate_rl.rules.sessions.flow.traits import Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    Const,
    Map,
    Placeholder,
    Seq,
    StoredTensor,
    Tensor,
    Value,
    has,
    tensors,
)
from tfmigrate_rl.rules.sessions.naming import base_name
from tfmigrate_rl.rules.sessions.plan.slices import Slicer
from tfmigrate_rl.rules.sessions.plan.tensors import acts, items_by_path


@dataclass(eq=False)
class FollowedScope:
    """A function or module, with every call of it."""

    module: Module
    node: ast.AST
    frames: list[Frame] = field(default_factory=list)
    statements: dict[ast.stmt, GraphStatement] = field(default_factory=dict)
    example: dict[GraphStatement, Execution] = field(default_factory=dict)
    """One execution of each. All of them agree on what is read and defined."""

    @cached_property
    def receiver(self) -> str | None:
        """The name of `self`."""
        if isinstance(self.node, Function) and any(frame.instance for frame in self.frames):
            return self.node.args.args[0].arg
        return None

    def executions(self, statement: ast.AST) -> list[Execution]:
        return [
            frame.executions[statement] for frame in self.frames if statement in frame.executions
        ]


class Scopes:
    def __init__(self, frames: list[Frame], slicer: Slicer) -> None:
        self._slicer = slicer
        self._refs: dict[Frame, dict[Tensor, Ref]] = {}
        self._spellings: dict[Ref, set[str | None]] = {}
        self.by_node: dict[ast.AST, FollowedScope] = {}
        for frame in frames:
            scope = self.by_node.setdefault(frame.node, FollowedScope(frame.module, frame.node))
            scope.frames.append(frame)

    def __iter__(self) -> Iterator[FollowedScope]:
        return iter(self.by_node.values())

    def add_statements(self, eager: set[ast.stmt]) -> None:
        for scope in self:
            for frame in scope.frames:
                for execution in frame.built:
                    if execution.statement not in eager:
                        built = self._statement(execution)
                        known = scope.statements.setdefault(execution.statement, built)
                        scope.example.setdefault(known, execution)
                        _agree(scope, known, built)
            for statement in scope.statements:
                if not all(execution.is_graph for execution in scope.executions(statement)):
                    message = "it builds graph in one call, and computes a value in another"
                    raise Declined(scope.module, statement, refusals.TANGLED, message)

    def executions(self) -> Iterator[Execution]:
        return (x for scope in self for frame in scope.frames for x in frame.executions.values())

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
                    return Ref(ref.node, ref.path + REST, "inputs", None, True, False)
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

    def spellings(self) -> dict[Ref, str]:
        """Those on which all the calls of a scope agree."""
        return {
            ref: x for ref, each in self._spellings.items() if len(each) == 1 for x in each if x
        }

    def _mentioned(self, frame: Frame) -> dict[Tensor, Ref]:
        if frame not in self._refs:
            found = self._refs[frame] = {}
            for execution in frame.built:
                for node, value in execution.reads.mentions.items():
                    for path, each in _paths(value):
                        if isinstance(each, Placeholder) or each.execution.frame is not frame:
                            found.setdefault(each, _ref(each, node, path, None))
        return self._refs[frame]

    def _statement(self, execution: Execution) -> GraphStatement:
        frame, writes, graph = execution.frame, execution.writes, execution.graph
        mentions = ((x, ast.unparse(x), value) for x, value in execution.reads.mentions.items())
        reads = {text: self._structure(frame, x, text, value) for x, text, value in mentions}
        return GraphStatement(
            execution.statement,
            reads={text: each for text, each in reads.items() if not isinstance(each, str)},
            defines={text: self.ref(frame, each) for text, each in writes.defines.items()},
            kept={
                text: EarlierValue(bool(tensors(old.value)), old.bindings) if old else None
                for text, old in writes.kept.items()
            },
            gathers=tuple(each.statement for each in graph.gathered if each.frame is frame),
            traits=frozenset(
                [*execution.activities, *(x for t in graph.tensors for x in t.traits)]
            ),
        )

    def _structure(
        self, frame: Frame, node: ast.expr, text: str, value: Value
    ) -> Ref | Structure | str:
        value = many_inputs(value) or value
        if isinstance(value, Tensor):
            return self.ref(frame, value)
        if not tensors(value):
            return text
        if isinstance(value, Seq) and value.exact:
            parts = (
                self._structure(frame, node, f"{text}[{i}]", x) for i, x in enumerate(value.items)
            )
            is_tuple = value.literal and isinstance(value.literal[1], ast.Tuple)
            return Structure("tuple" if is_tuple else "list", tuple(parts))
        if (entries := constant_entries(value)) is not None:
            parts = (self._structure(frame, node, f"{text}[{k}]", x) for k, x in entries.items())
            return Structure("dict", tuple(parts), tuple(entries))
        literal = getattr(value, "literal", None)
        if literal and literal[0] is frame.module:
            # The list can be filled inside of the function that uses it.
            self._slicer.needs.decide(
                Decision.GRAPH, *{frame.module.statement(literal[1])} & {*frame.executions}
            )
        message = f"how many tensors `{text}` holds is known only when it runs"
        raise Declined(frame.module, node, refusals.TANGLED, message)


def constant_entries(value: Value) -> dict[str, Value] | None:
    """By the text of each key, if it is a dict and all of those are known."""
    if not isinstance(value, Map):
        return None
    known = [(repr(key.value), each) for key, each in value.entries if isinstance(key, Const)]
    return dict(known) if len(known) == len(value.entries) else None


def _ref(tensor: Tensor, node: ast.AST, path: str, statement: ast.stmt | None) -> Ref:
    name = key_name(tensor) or base_name(node)
    is_placeholder = isinstance(tensor, Placeholder)
    is_void = has([tensor], Trait.VOID) and isinstance(getattr(tensor, "inner", None), Tensor)
    return Ref(
        node,
        path,
        name,
        statement,
        is_placeholder,
        is_void=is_void,
        acts=acts(tensor),
        may_be_unset=isinstance(tensor, Placeholder) and tensor.may_be_unset,
        holds_optimizer=has(tensors(getattr(tensor, "inner", tensor)), Trait.OPTIMIZER),
    )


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
    elif isinstance(value, Seq | Map):
        for subscript, each in items_by_path(value):
            yield from _paths(each, path + subscript)


def _agree(scope: FollowedScope, first: GraphStatement, other: GraphStatement) -> None:
    def outline(built: GraphStatement) -> object:
        return built.reads, [ref.is_placeholder for ref in built.needs], built.defines

    if outline(first) != outline(other):
        message = "it is given a placeholder in one call, and another kind of tensor in the next"
        raise Declined(scope.module, first.node, refusals.TANGLED, message)
