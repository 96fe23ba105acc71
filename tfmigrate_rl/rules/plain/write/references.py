"""Spell a Python variable or attribute that graph code reads.

Graph code read its Python values once, while it was built. A function reads them when it is first
called, so whatever may have changed by then is kept in an attribute or variable of its own.
"""

import ast

from tfmigrate_rl.analysis.names import External
from tfmigrate_rl.rules.plain.graph import Average, Cell, Eager, Optimizer, Tensor, Variable
from tfmigrate_rl.rules.plain.kinds import Kind
from tfmigrate_rl.rules.plain.reading import is_inner
from tfmigrate_rl.rules.plain.trace import Call, Slot, Visit
from tfmigrate_rl.rules.plain.values import Class, Closure, Instance, Library, holds
from tfmigrate_rl.rules.plain.write.keeping import Keeping
from tfmigrate_rl.rules.plain.write.names import identifier
from tfmigrate_rl.rules.plain.write.routes import Place, is_object
from tfmigrate_rl.rules.plain.write.surroundings import is_module

_STATEFUL = Variable, Optimizer, Average, Cell


class References(Keeping):
    # Code that stays in its function

    def _unmoved(self, visit: Visit, node: ast.Name | ast.Attribute) -> str | None:
        slot, frame = visit.slots.get(node), visit.call
        if frame.kind is Kind.PURE or _is_called_again(frame):
            self._require_stable(visit, node)
        if frame.is_opaque and _is_read_late(visit, node):
            self.stability.require_unchanged(visit, node)
        if frame.kind is Kind.PURE and slot is None and isinstance(node, ast.Attribute):
            self.stability.require_not_set_later(visit, node)
        if name := self._outside_name(visit, node):
            return self._constructor_parameter(frame, name)
        if not isinstance(node, ast.Name) or slot is None:
            return None
        if is_object(frame) and slot.home is frame and isinstance(slot.target, ast.arg):
            return self._constructor_parameter(frame, node.id)
        return self.local(slot)

    def _require_stable(self, visit: Visit, node: ast.Name | ast.Attribute) -> None:
        if _is_foreign(visit, node) and not self.stability.is_stable(visit, node):
            message = f"`{ast.unparse(node)}` may change before the graph code is traced"
            raise visit.refuse(message, node)

    def _constructor_parameter(self, frame: Call, name: str) -> str:
        """A class that builds late has to keep them."""
        self.demands.used[frame.node].add(name)
        if frame.node in self.known.lazy:
            self.note_kept(frame, frame.arguments.get(name))
            return f"self.{self._parameter_attribute(frame, name)}"
        return name

    def _parameter_attribute(self, frame: Call, name: str) -> str:
        return self.name(frame, ("parameter", name), [name, f"{name}_value"])

    def _outside_name(self, visit: Visit, node: ast.Name | ast.Attribute) -> str | None:
        """The parameter through which a class gets what its function read from around it."""
        frame, root = visit.call, node.value if isinstance(node, ast.Attribute) else node
        if not (is_object(frame) and isinstance(root, ast.Name) and _is_around(visit, root)):
            return None
        name = root.id
        if isinstance(node, ast.Attribute):
            if not isinstance(visit.values.get(root), Instance):
                return None
            name = node.attr.lstrip("_")
        if frame.arguments.get(name) is visit.values[node]:
            return name
        if name == "self":
            name = "owner"
        elif name in frame.module.namespace_of(frame.node).bindings:
            name = f"outer_{name}"
        self.demands.outside[frame.node][name] = None
        self.outside_reads.setdefault((frame, name), (visit, node))
        return name

    # Code that moves

    def _moved(self, visit: Visit, node: ast.Name | ast.Attribute, place: Place) -> str | None:
        value = visit.values.get(node)
        if value is None or is_inner(visit, node) or holds(value, Tensor):
            return None
        self.stability.require_unchanged(visit, node)
        if _is_called_again(visit.call):
            self._require_stable(visit, node)
        if name := self._outside_name(visit, node):
            return self._kept_parameter(visit.call, name, place)
        if isinstance(node, ast.Attribute):
            return self._moved_attribute(visit, node, place)
        slot = visit.slots.get(node)
        is_library = isinstance(value, Library) and self.stability.is_stable(visit, node)
        if slot is None or (is_library and is_module(slot.home)):
            return self._library_name(visit, node, place)
        return self._moved_variable(visit, node, slot, place)

    def _moved_variable(self, visit: Visit, node: ast.Name, slot: Slot, place: Place) -> str:
        frame, home = visit.call, slot.home
        assert isinstance(home, Call)
        if slot.value is frame.owner:
            return self.member(place, frame.owner, "_").removesuffix("._")
        if is_object(home.owner):
            if isinstance(slot.target, ast.arg) and frame.kind is not Kind.INLINE:
                return self._kept_parameter(frame, node.id, place)
            return self.member(place, home.owner, self.kept(slot, visit))
        if self.stability.is_stable(visit, node):
            is_starred = is_module(home) and home.module is not visit.module
            if is_starred and self.home(place) is visit.module:
                return node.id
            return self.member(place, home, node.id)
        if holds(visit.values[node], *_STATEFUL) and self.stability.can_rename(slot):
            return self.member(place, home, self.kept(slot, visit))
        return self.computed_once(visit, node, place, f"initial_{node.id}")

    def _moved_attribute(self, visit: Visit, node: ast.Attribute, place: Place) -> str | None:
        receiver = visit.values.get(node.value)
        if holds(receiver, Tensor, *_STATEFUL):
            return None
        is_code = isinstance(visit.values[node], Library | Closure | Class)
        is_code &= node not in visit.slots
        if not is_code and not self.stability.is_stable(visit, node):
            return self.computed_once(visit, node, place, f"initial_{node.attr.lstrip('_')}")
        if isinstance(receiver, Instance) and receiver is visit.call.owner:
            return self.member(place, receiver, node.attr)
        if not _is_setting_of_another(visit, node):
            return None
        # An object keeps the number that it reads from another, and not all of that other.
        wishes = [identifier("_".join(ast.unparse(node).split(".")[-2:]))]
        if len(node.attr) > 4 and node.attr != "shape":
            wishes.insert(0, identifier(node.attr))
        return self.computed_once(visit, node, place, *wishes)

    def _library_name(self, visit: Visit, node: ast.Name, place: Place) -> str | None:
        home, target = self.home(place), self.project.resolve(visit.module, node)
        if home is visit.module:
            return None
        if not isinstance(target, External):
            raise visit.refuse(f"`{node.id}` is not known in the file where this has to move", node)
        package, _, name = target.dotted.rpartition(".")
        if not package:
            is_imported = visit.module.bindings(node)
            return self.step.library(home, name, node.id) if is_imported else None
        if package.endswith("tf2_support"):
            return self.step.support(home, name)
        return self.step.imported(home, package, name)

    def _kept_parameter(self, frame: Call, name: str, place: Place) -> str:
        if name in place.taken and frame.kind is Kind.NETWORK:
            return name
        self.demands.used[frame.node].add(name)
        self.demands.kept[frame.node].add(name)
        self.note_kept(frame, frame.arguments.get(name))
        return self.member(place, frame, self._parameter_attribute(frame, name))


def _is_read_late(visit: Visit, node: ast.Name | ast.Attribute) -> bool:
    """Whether a function that stays reads it from outside, and only once it is traced."""
    is_traced = visit.is_step or visit.call.kind is Kind.PURE
    return is_traced and _is_foreign(visit, node) and node in visit.values


def _is_foreign(visit: Visit, node: ast.Name | ast.Attribute) -> bool:
    slot = visit.slots.get(node)
    return slot is not None and slot.home is not visit.call and not is_inner(visit, node)


def _is_called_again(frame: Call) -> bool:
    """One object then serves all the calls, with the settings that it was made with."""
    return bool(frame.part and frame.part.later_calls)


def _is_around(visit: Visit, node: ast.Name) -> bool:
    """Whether it is the method's `self`, or a variable of a function around this one."""
    slot, frame = visit.slots.get(node), visit.call
    if slot is None or not isinstance(slot.home, Call) or slot.home.is_transparent:
        return False
    if slot.home is not frame:
        return not is_module(slot.home)
    if not isinstance(slot.target, ast.arg) or slot.value is not frame.receiver:
        return False
    return frame.arguments.get(node.id) is frame.receiver and node.id == next(iter(frame.arguments))


def _is_setting_of_another(visit: Visit, node: ast.Attribute) -> bool:
    """Whether a method reads it from some other object, which it has in a local variable."""
    root: ast.AST = node
    while isinstance(root, ast.Attribute):
        root = root.value
    slot, frame, outer = visit.slots.get(root), visit.call, visit.module.parent(node)
    if slot is None or slot.home is not frame or not is_object(frame.owner):
        return False
    if slot.value is frame.owner or (isinstance(outer, ast.Call) and outer.func is node):
        return False
    return not holds(visit.values[root], Variable, Eager, Tensor)
