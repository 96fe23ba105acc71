"""Read variables and attributes."""

import ast
import functools
from abc import abstractmethod

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.evaluation.methods import MethodKind, method_kind
from tfmigrate_rl.analysis.names import Definition, External, Package
from tfmigrate_rl.analysis.project import tf_name
from tfmigrate_rl.rules.plain.follow.operators import Operators
from tfmigrate_rl.rules.plain.graph import Key, Session, Tensor
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.trace import Slot
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Class,
    Closure,
    Constant,
    Either,
    Imported,
    Instance,
    Library,
    Member,
    Record,
    Unknown,
    Value,
    holds,
)

_KEYS = {"GLOBAL_VARIABLES": "variables", "VARIABLES": "variables"}


def is_session_name(name: str) -> bool:
    return name.strip("_") in ("sess", "session")


@functools.lru_cache(maxsize=1 << 12)
def _of_library(dotted: str) -> Value | None:
    if dotted.startswith("None"):
        return None
    owner, _, name = (tf_name(dotted) or "").partition(".")
    return Key(_KEYS.get(name, name.lower())) if owner == "GraphKeys" and name else Library(dotted)


class Names(Operators):
    @abstractmethod
    def call(self, callee: Value, given: Arguments[Value]) -> Value: ...

    @abstractmethod
    def graph_attribute(self, owner: Value, node: ast.Attribute) -> Value | None:
        """For a tensor, a variable or another of TF1's objects."""

    def _library(self, node: ast.expr) -> Value | None:
        target = self.project.resolve(self.module, node)
        return _of_library(target.dotted) if isinstance(target, External) else None

    def load(self, node: ast.Name) -> Value:
        if node.id == "__name__":
            return Constant("__main__" if self.module is self.main else "")
        slot = self.frame_of(node.id).slots.get(node.id)
        if slot is None:
            return self._library(node) or self._starred(node)
        if isinstance(slot.value, Unknown) and (found := self._library(node)):
            return found
        return self._read(node, slot)

    def _starred(self, node: ast.Name) -> Value:
        target = self.project.resolve(self.module, node)
        if isinstance(target, Definition) and target.module is not self.module:
            slot = self.module_frame(target.module).slots.get(node.id)
            return self._read(node, slot) if slot else Unknown()
        return Unknown()

    def _read(self, node: ast.expr, slot: Slot) -> Value:
        self.visit.slots.setdefault(node, slot)
        is_own = slot.home is self.visit.call or slot.is_transient
        if not is_own and holds(slot.value, Tensor):
            self.visit.does |= Does.CAPTURES
        return slot.value

    def evaluate_attribute(self, node: ast.Attribute) -> Value:
        if (found := self._library(node)) is not None:
            return found
        if slot := self.frame.slots.get(self.module.unparsed(node)):
            return self._read(node, slot)
        return self.attribute(self.evaluate(node.value), node)

    def attribute(self, owner: Value, node: ast.Attribute) -> Value:
        name = node.attr
        match owner:
            case Either():
                return self.any_of([self.attribute(x, node) for x in owner.options if x != NONE])
            case Instance() if name in owner.attributes:
                return self._read(node, owner.attributes[name])
            case Instance() | Class():
                return self._class_member(owner, node)
            case Record():
                return self.refuse(node, "the dict that holds a model is used as a whole")
            case Library():
                return Library(f"{owner.dotted}.{name}")
            case Imported():
                return self._module_member(owner, node)
            case Unknown() if not self.is_called(node):
                return owner.member(name)
        return self.graph_attribute(owner, node) or Member(owner, name)

    def _class_member(self, owner: Instance | Class, node: ast.Attribute) -> Value:
        cls = owner.cls if isinstance(owner, Instance) else owner.definition
        method = self.project.method(cls, node.attr)
        if method is None or not isinstance(method.node, ast.FunctionDef):
            if is_session_name(node.attr):
                return Session()
            return Member(Unknown(), node.attr) if self.is_called(node) else Unknown()
        kind = method_kind(method.node)
        receiver: Value | None = None
        if kind is MethodKind.CLASS:
            receiver = Class(cls)
        elif kind is not MethodKind.STATIC and isinstance(owner, Instance):
            receiver = owner
        found = Closure(method.module, method.node, None, receiver)
        return self.call(found, Arguments(node)) if kind is MethodKind.PROPERTY else found

    def _module_member(self, owner: Imported, node: ast.Attribute) -> Value:
        slot = self.module_frame(owner.module).slots.get(node.attr) if owner.module else None
        if slot:
            return self._read(node, slot)
        target = self.project.resolve(self.module, node)
        return self.imported(target) if isinstance(target, Package) else Unknown()

    def imported(self, package: Package) -> Imported:
        path = self.project.imports.file(package.location)
        module = self.project.modules.get(path) if path else None
        if module:
            self.module_frame(module)
        return Imported(package.location, module)
