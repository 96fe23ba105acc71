"""Keep in an attribute or variable of its own what a new function reads after building is over."""

import ast
from abc import ABC, abstractmethod
from collections import defaultdict

from tfmigrate_rl.rules.plain.graph import Optimizer, Tensor
from tfmigrate_rl.rules.plain.reading import is_inner
from tfmigrate_rl.rules.plain.trace import Call, Slot, Trace, Visit
from tfmigrate_rl.rules.plain.values import Constant, Instance, holds
from tfmigrate_rl.rules.plain.write.names import Names, identifier, last_name, scope_words, stem
from tfmigrate_rl.rules.plain.write.routes import Demands, Place, Routes, is_object
from tfmigrate_rl.rules.plain.write.stability import Stability
from tfmigrate_rl.rules.plain.write.surroundings import (
    base_scope,
    is_docstring,
    is_loop,
    name_of,
    runs_whenever,
)
from tfmigrate_rl.rules.plain.write.wishes import optimizer_of, under_scopes
from tfmigrate_rl.rules.rule import Step


class Keeping(Routes, ABC):
    def __init__(self, step: Step, traces: list[Trace], names: Names, known: Demands) -> None:
        super().__init__(step, traces, names, known)
        self.stability = Stability(self.project, traces)
        self._readers: dict[tuple[Call, str], dict[Visit, tuple[ast.AST, str]]] = defaultdict(dict)
        """For each value that is computed once, who reads it, with its node and text there."""

    @abstractmethod
    def render(self, visit: Visit, node: ast.AST, place: Place) -> str: ...

    # Local variables

    def local(self, slot: Slot) -> str | None:
        """The attribute that has taken a local variable's place, if any has."""
        if slot.target not in self.known.renamed or not isinstance(slot.home, Call):
            return None
        space, wishes = self.known.renamed[slot.target]
        return self.own(slot.home, self.names.get(space, slot.target, wishes))

    def kept(self, slot: Slot, visit: Visit) -> str:
        """The attribute in which an object has what one of its methods had in a variable."""
        frame = slot.home
        assert isinstance(frame, Call)
        owner, setter = frame.owner, slot.visit or visit
        if isinstance(owner, Instance):
            for name, attribute in owner.attributes.items():
                if _has_same_value(attribute, slot, visit) and self.stability.is_settled(name):
                    return name
        self.note_kept(frame, slot.value)
        scopes = scope_words(setter.scope, base_scope(frame))
        wishes = [*under_scopes(slot.name, scopes), _last_resort(frame, slot.name)]
        if slot.target and self.stability.can_rename(slot):
            self.demands.renamed[slot.target] = self.space(owner), wishes
            return self.name(owner, slot.target, wishes)
        name = self.name(owner, slot.target or (slot.name, setter.node), wishes)
        line = f"{self.own(frame, name)} = {slot.name}"
        if slot.target and not slot.visit:  # a parameter
            opening = next(x.node for x in frame.visits if not _stays_first(x.node))
            self.edits.add(frame.module, opening, name, line, (0, 1))
        elif is_loop(setter.node) or (not frame.is_reuse and setter.call is not frame):
            message = f"`{slot.name}` is set by a loop or another function, and read by the graph"
            raise visit.refuse(message)
        elif not frame.is_reuse:
            self.edits.add(frame.module, setter.node, name, line, (0,), is_after=True)
        return name

    # Expressions

    def computed_once(self, visit: Visit, node: ast.AST, place: Place, *wishes: str) -> str:
        """The value that the expression had when the graph was built."""
        names = (x for x in ast.walk(node) if isinstance(x, ast.Name))
        if isinstance(visit.node, ast.For) or any(is_inner(visit, x) for x in names):
            raise visit.refuse(
                "a loop that builds graph calls Python whose result may change", node
            )
        if holds(visit.values.get(node), Tensor):
            message = "a function that builds graph calls Python whose result may change"
            raise visit.refuse(message, node)
        key = node if node in visit.calls_out else (ast.unparse(node), visit.call.node)
        name = self.name(visit.call.owner, key, wishes or _result_wishes(visit, node))
        self.demands.read.add(node)
        self.note_kept(visit.call, visit.values.get(node))
        self._readers[visit.call, name][visit] = node, self.render(visit, node, Place(visit))
        return self.member(place, visit.call.owner, name)

    def define_kept_values(self) -> None:
        """Each before the first statement that reads it, in every branch."""
        for (_, name), readers in self._readers.items():
            for visit, (node, value) in readers.items():
                others = (x for x in readers if x.node is not visit.node)
                if not any(_comes_before(x, visit) for x in others):
                    self.define(visit, node, name, value)


def _comes_before(first: Visit, second: Visit) -> bool:
    return first.number < second.number and runs_whenever(first, second)


def _has_same_value(attribute: Slot, variable: Slot, reader: Visit) -> bool:
    setter = attribute.visit
    if setter is None or not _comes_before(setter, reader):
        return False
    if attribute.value is variable.value and not isinstance(variable.value, Constant):
        return True
    assigned = setter.module.assigned(attribute.target) if attribute.target else None
    is_copy = assigned is not None and setter.slots.get(assigned) is variable
    return is_copy and setter.call is variable.home


def _last_resort(frame: Call, variable: str) -> str:
    function = name_of(frame.node)
    if isinstance(frame.owner, Instance) and function != "__init__":
        return f"{identifier(function)}_{variable}"
    return f"{variable}_value" if is_object(frame.owner) else f"first_{variable}"


def _result_wishes(visit: Visit, node: ast.AST) -> list[str]:
    target = next((each.name for each in visit.writes.values() if each.name), "")
    called = last_name(ast.unparse(node.func if isinstance(node, ast.Call) else node))
    name = f"{target}_{stem(identifier(called))}".strip("_")
    if holds(visit.values.get(node), Optimizer):
        return ["optimizer", optimizer_of(target), name]
    return [name]


def _stays_first(node: ast.AST) -> bool:
    calls_super = isinstance(node, ast.Expr) and ast.unparse(node).startswith("super(")
    return calls_super or is_docstring(node)
