"""Spell an expression for the place where it will stand.

Graph code read its Python values once, while it was built. A function reads them when it is first
called, so whatever may have changed by then is kept in an attribute or variable of its own.
"""

import ast
import functools
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Mapping

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import External
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.rules.plain.graph import Average, Cell, Eager, Optimizer, Tensor, Variable
from tfmigrate_rl.rules.plain.reading import is_erased, is_feed, is_inner, is_tensor_read
from tfmigrate_rl.rules.plain.trace import Action, Call, Kind, Slot, Visit
from tfmigrate_rl.rules.plain.values import (
    Class,
    Closure,
    Constant,
    Dictionary,
    Imported,
    Instance,
    Library,
    Sequence,
    Value,
    holds,
    is_place,
)
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.names import identifier, scope_words, stem
from tfmigrate_rl.rules.plain.write.routes import Place, Routes, is_object, module_of, same_owner, trace_of


class Expressions(Routes, ABC):
    @abstractmethod
    def action(self, visit: Visit, node: ast.AST, action: Action, place: Place) -> str | None: ...

    @abstractmethod
    def feed_dict(self, visit: Visit, node: ast.AST, place: Place) -> str | None: ...

    @abstractmethod
    def project_call(self, visit: Visit, node: ast.Call, place: Place) -> str | None: ...

    def render(self, visit: Visit, node: ast.AST, place: Place) -> str:
        found = self._replacement(visit, node, place)
        return self.below(visit, node, place) if found is None else found

    def below(self, visit: Visit, node: ast.AST, place: Place) -> str:
        return text.with_children(visit.module, node, lambda x: self._replacement(visit, x, place))

    def editable(self, visit: Visit, node: ast.Call, place: Place, dropped: tuple[ast.AST, ...] = (), instead: Mapping[ast.expr, str] | None = None) -> EditableCall:
        """The call, with its arguments under their positions or keywords, less those `dropped`."""

        def replace(child: ast.AST) -> str | None:
            if isinstance(child, ast.expr) and child in (instead or {}):
                return (instead or {})[child]
            return "None" if child in dropped else self._replacement(visit, child, place)

        call = EditableCall(text.with_children(visit.module, node, replace), (), node.col_offset, "", "    ")
        places = [*(f"#{at}" for at in range(len(node.args))), *(x.arg or "**" for x in node.keywords)]
        for name, value in zip(places, [*node.args, *(x.value for x in node.keywords)], strict=True):
            if value in dropped:
                call.pop(name, shift=True)
        return call

    def spelled(self, module: Module, target: str) -> str:
        """For `tf.` and a name, or `support.` and a name."""
        home, _, name = target.partition(".")
        head, dot, rest = name.partition(".")
        return f"{self.step.tf(module)}.{name}" if home == "tf" else self.step.support(module, head) + dot + rest

    def home(self, place: Place) -> Module:
        return module_of(place.owner) if place.owner else place.visit.module

    def _replacement(self, visit: Visit, node: ast.AST, place: Place) -> str | None:
        value, is_moved = visit.values.get(node), place.owner is not None or place.visit.call is not visit.call
        if node in place.instead:
            return place.instead[node]
        if node in visit.actions and (found := self.action(visit, node, visit.actions[node], place)) is not None:
            return found
        if place.owner is not None or place.symbols:
            if written := self._written(visit, node, place):
                return written
            if value is not None and is_tensor_read(visit, node):
                return self.tensors(visit, node, value, place)
        if (found := self.feed_dict(visit, node, place)) is not None:
            return found
        if is_erased(value) and not (holds(value, Tensor) and (place.owner or place.allows_tensors)):
            if not isinstance(getattr(node, "ctx", None), ast.Store):
                raise visit.refuse(f"`{ast.unparse(node)[:40]}` is used in a way that needs a graph", node)
        if is_moved and node in visit.calls_out:
            return self._computed_once(visit, node, place)
        if isinstance(node, ast.Call) and node in visit.callees:
            return self.project_call(visit, node, place)
        if isinstance(node, ast.Name | ast.Attribute):
            return self._moved(visit, node, place) if is_moved else self._unmoved(visit, node, place)
        return None

    def _written(self, visit: Visit, node: ast.AST, place: Place) -> str | None:
        """A variable or attribute that the statement itself sets."""
        if not isinstance(node, ast.Name | ast.Attribute):
            return None
        symbol = visit.writes.get(ast.unparse(node))
        slot = visit.slots.get(node)
        if symbol is None or (slot and isinstance(slot.home, Call) and slot.home.is_transparent):
            return None
        if isinstance(node.ctx, ast.Store) or symbol.earlier or (slot and slot.visit is visit):
            return place.symbols.get(symbol, symbol.name)
        return None

    def tensors(self, visit: Visit, node: ast.AST, value: Value, place: Place) -> str:
        if isinstance(value, Tensor) and value.symbol:
            if value.symbol not in place.symbols and not visit.call.is_opaque:
                raise visit.refuse(f"`{value.symbol.name}` is not at hand here", node)
            is_parked = isinstance(node, ast.Attribute) and visit.slots[node].home is visit.call
            return place.symbols.get(value.symbol) or (node.attr if is_parked and isinstance(node, ast.Attribute) else text.source(visit.module, node))
        if isinstance(value, Constant):
            return repr(value.value)
        if visit.call.is_opaque and isinstance(node, ast.Name) and visit.slots[node].home is visit.call:
            return node.id
        if isinstance(value, Sequence) and value.is_exact:
            items = ", ".join(self.tensors(visit, node, each, place) for each in value.items)
            return f"({items}{',' * (len(value.items) == 1)})" if value.is_tuple else f"[{items}]"
        if isinstance(value, Dictionary) and value.is_exact and not value.optional and not is_feed(value):
            pairs = (f"{self.tensors(visit, node, k, place)}: {self.tensors(visit, node, v, place)}" for k, v in value.entries.items())
            return f"{{{', '.join(pairs)}}}"
        raise visit.refuse("a list of tensors is not the same each time, or holds other things too", node)

    # Code that stays in its function

    def _unmoved(self, visit: Visit, node: ast.Name | ast.Attribute, place: Place) -> str | None:
        slot, frame = visit.slots.get(node), visit.call
        if frame.kind is Kind.PURE and slot and not self._is_stable(visit, node, slot) and slot.home is not frame and not is_inner(visit, node):
            raise visit.refuse(f"`{ast.unparse(node)}` may change before the graph code is traced", node)
        if frame.kind in (Kind.NETWORK, Kind.MODEL):
            if name := self.outside_name(visit, node):
                return self._parameter(frame, name)
            if isinstance(node, ast.Name) and slot and isinstance(slot.target, ast.arg) and slot.home is frame:
                return self._parameter(frame, node.id)
        return self.local(slot) if isinstance(node, ast.Name) and slot else None

    def _parameter(self, frame: Call, name: str) -> str:
        """Of a class's constructor. One that builds late has to keep them."""
        self.demands.used[frame.node].add(name)
        return f"self.{self.name(frame, ('parameter', name), [name, f'{name}_value'])}" if frame.node in self.known.lazy else name

    def local(self, slot: Slot) -> str | None:
        """The attribute that has taken a local variable's place, if any has."""
        if slot.target not in self.known.renamed or not isinstance(slot.home, Call):
            return None
        space, wishes = self.known.renamed[slot.target]
        return self.own(slot.home, self.names.get(space, slot.target, wishes))

    def outside_name(self, visit: Visit, node: ast.AST) -> str | None:
        """The parameter through which a class gets what its function read from around it."""
        frame, slot = visit.call, visit.slots.get(node)
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and self._is_around(visit, node.value):
            if not isinstance(visit.values.get(node.value), Instance):
                return None
            name, spelling = node.attr.lstrip("_"), ast.unparse(node)
        elif isinstance(node, ast.Name) and slot and self._is_around(visit, node):
            name, spelling = node.id, node.id
        else:
            return None
        if frame.arguments.get(name) is visit.values[node]:
            return name
        if name == "self" or name in frame.module.namespace_of(frame.node).bindings:
            name = "owner" if name == "self" else f"outer_{name}"
        self.demands.outside[frame.node][name] = None
        self.outside_reads.setdefault((frame, name), (visit, node))
        return name

    @functools.cached_property
    def outside_reads(self) -> dict[tuple[Call, str], tuple[Visit, ast.AST]]:
        return {}

    def _is_around(self, visit: Visit, node: ast.Name) -> bool:
        slot, frame = visit.slots.get(node), visit.call
        if slot is None or not isinstance(slot.home, Call) or slot.home.is_transparent:
            return False
        if slot.home is frame:
            return isinstance(slot.target, ast.arg) and frame.receiver is not None and slot.value is frame.receiver and frame.arguments.get(node.id) is frame.receiver and node.id == next(iter(frame.arguments))
        return not isinstance(slot.home.node, ast.Module)

    # Code that moves

    def _moved(self, visit: Visit, node: ast.Name | ast.Attribute, place: Place) -> str | None:
        slot, frame, value = visit.slots.get(node), visit.call, visit.values.get(node)
        if node not in visit.values or is_inner(visit, node) or holds(value, Tensor):
            return None
        self._require_unchanged(visit, node)
        if frame.kind in (Kind.NETWORK, Kind.MODEL) and (name := self.outside_name(visit, node)):
            return self._kept_parameter(visit, name, place)
        if isinstance(node, ast.Attribute):
            receiver = visit.values.get(node.value)
            if holds(receiver, Tensor, Variable, Optimizer, Average, Cell):
                return None
            is_stable = isinstance(value, Library | Closure | Class) or self._is_stable(visit, node, slot)
            if not is_stable:
                return self._computed_once(visit, node, place, [f"initial_{node.attr.lstrip('_')}"])
            if isinstance(receiver, Instance) and receiver is frame.owner:
                return self.member(place, receiver, node.attr)
            return self._off_parameter(visit, node, place)
        if slot is None or isinstance(value, Library) and isinstance(slot.home, Call) and isinstance(slot.home.node, ast.Module):
            return self._library_name(visit, node, place)
        assert isinstance(slot.home, Call)
        if slot.value is frame.owner:
            return self.member(place, frame.owner, "_").removesuffix("._")
        is_shared = isinstance(slot.home.node, ast.Module) or not is_object(slot.home.owner)
        if is_shared and self._is_stable(visit, node, slot):
            return self.member(place, slot.home, node.id)
        if is_shared and self._can_rename(slot) and holds(value, Variable, Optimizer, Average, Cell):
            return self.member(place, slot.home, self.kept(slot, visit))
        if is_shared:
            return self._computed_once(visit, node, place, [f"initial_{node.id}"])
        if isinstance(slot.target, ast.arg) and frame.kind is not Kind.INLINE:
            return self._kept_parameter(visit, node.id, place)
        return self._attribute_for(visit, node, slot, place)

    def _off_parameter(self, visit: Visit, node: ast.Attribute, place: Place) -> str | None:
        """An object keeps the number that it reads from another, and not all of that other."""
        root: ast.AST = node
        while isinstance(root, ast.Attribute):
            root = root.value
        slot, outer = visit.slots.get(root), visit.module.parent(node)
        is_local = slot is not None and isinstance(slot.home, Call) and slot.home is visit.call and is_object(slot.home.owner)
        if not is_local or slot is None or slot.value is visit.call.owner or getattr(outer, "func", None) is node or holds(visit.values[root], Variable, Eager, Tensor) or holds(visit.values[node], Tensor):
            return None
        parts = ast.unparse(node).split(".")
        long = identifier("_".join(parts[-2:]))
        return self._computed_once(visit, node, place, [identifier(node.attr) * (len(node.attr) > 4 and node.attr != "shape"), long])

    def _library_name(self, visit: Visit, node: ast.Name, place: Place) -> str | None:
        home, target = self.home(place), self.project.resolve(visit.module, node)
        if home is visit.module or (isinstance(target, External) and "." not in target.dotted and not visit.module.bindings(node)):
            return None
        if not isinstance(target, External):
            raise visit.refuse(f"`{node.id}` is not known in the file where this has to move", node)
        package, _, name = target.dotted.rpartition(".")
        if package.endswith("tf2_support"):
            return self.step.support(home, name)
        return self.step.imported(home, package, name) if package else self.step.library(home, name, node.id)

    def _kept_parameter(self, visit: Visit, name: str, place: Place) -> str:
        frame = visit.call
        if name in place.taken and frame.kind is Kind.NETWORK:
            return name
        self.demands.used[frame.node].add(name)
        self.demands.kept[frame.node].add(name)
        return self.member(place, frame, self.name(frame, ("parameter", name), [name, f"{name}_value"]))

    def _attribute_for(self, visit: Visit, node: ast.Name, slot: Slot, place: Place) -> str:
        assert isinstance(slot.home, Call)
        return self.member(place, slot.home.owner, self.kept(slot, visit))

    def kept(self, slot: Slot, visit: Visit) -> str:
        """The attribute in which an object has what one of its methods had in a variable."""
        frame = slot.home
        assert isinstance(frame, Call)
        owner = frame.owner
        for name, each in owner.attributes.items() if isinstance(owner, Instance) else ():
            is_same = each.value is slot.value and not isinstance(slot.value, Constant)
            assigned = each.visit.module.assigned(each.target) if each.visit and each.target else None
            is_copy = each.visit and each.visit.call is frame and each.visit.slots.get(assigned or frame.node) is slot
            is_set = each.visit and each.visit.number < visit.number and each.visit.guards == visit.guards[: len(each.visit.guards)]
            if (is_same or is_copy) and is_set and (self._stores[name] == 1 or not self._is_set_later(name)):
                return name
        scopes = scope_words((slot.visit or visit).scope, self.base_scope(frame))
        wishes = [slot.name, *("_".join([*scopes[:count], slot.name]) for count in range(1, len(scopes) + 1))]
        wishes += [f"{identifier(getattr(frame.node, 'name', ''))}_{slot.name}" if self._is_rivalled(slot) else f"{slot.name}_value" if is_object(owner) else f"first_{slot.name}"]
        if slot.target and self._can_rename(slot):
            self.demands.renamed[slot.target] = self.space(owner), wishes
            return self.name(owner, slot.target, wishes)
        name = self.name(owner, slot.target or (slot.name, (slot.visit or visit).node), wishes)
        first = visit if slot.target is None and slot.visit is None else slot.visit
        line = f"{self.own(frame, name)} = {slot.name}"
        if first is None:
            opening = next(each for each in frame.visits if not _is_docstring(each.node) and not _calls_super(each.node))
            self.edits.add(frame.module, opening.node, name, line, (0, 1))
        elif isinstance(first.node, ast.For | ast.While) or not frame.is_reuse and first.call is not frame:
            raise visit.refuse(f"`{slot.name}` is set by a loop or another function, and read by the graph")
        elif not frame.is_reuse:
            self.edits.add(frame.module, first.node, name, line, (0,), is_after=True)
        return name

    def _is_rivalled(self, slot: Slot) -> bool:
        return isinstance(slot.home, Call) and isinstance(slot.home.owner, Instance) and getattr(slot.home.node, "name", "") != "__init__"

    @functools.cached_property
    def _bindings_seen(self) -> dict[ast.AST, set[ast.AST | None]]:
        """For each name that is read, the targets whose values it was seen to have."""
        found: dict[ast.AST, set[ast.AST | None]] = defaultdict(set)
        for visit in (each for trace in self.traces for each in trace.visits):
            for node, slot in visit.slots.items():
                queue = [slot]
                for each in queue:
                    found[node].add(each.target)
                    queue += each.merges
        return found

    def _can_rename(self, slot: Slot) -> bool:
        frame, target = slot.home, slot.target
        if not isinstance(frame, Call) or not isinstance(target, ast.Name) or not slot.visit:
            return False
        if not isinstance(slot.visit.node, ast.Assign) or any(isinstance(x, ast.For | ast.While) for x in frame.module.ancestors(target)):
            return False
        uses = frame.module.uses(frame.module.namespace_of(frame.node), slot.name)
        seen = [self._bindings_seen.get(each) for each in uses]
        is_augmented = any(isinstance(x, ast.AugAssign) and ast.unparse(x.target) == slot.name for x in ast.walk(frame.node))
        return not is_augmented and all(each and (target not in each or each == {target}) for each in seen)

    def _computed_once(self, visit: Visit, node: ast.AST, place: Place, wishes: list[str] | None = None) -> str:
        """The value that the expression had when the graph was built."""
        if any(is_inner(visit, x) for x in ast.walk(node) if isinstance(x, ast.Name)) or isinstance(visit.node, ast.For):
            raise visit.refuse("a loop that builds graph calls Python whose result may change", node)
        if holds(visit.values.get(node), Tensor):
            raise visit.refuse("a function that builds graph calls Python whose result may change", node)
        target = next((each.name for each in visit.writes.values() if each.name), "")
        called = identifier(ast.unparse(getattr(node, "func", node)).rpartition(".")[2])
        made = visit.values.get(node)
        wishes = wishes or [*["optimizer"] * holds(made, Optimizer), f"{target}_{stem(called)}".strip("_")]
        key = node if node in visit.calls_out else (ast.unparse(node), visit.call.node)
        name = self.name(visit.call.owner, key, wishes)
        self.demands.read.add(node)
        self._readers[visit.call, name][visit] = node, self.render(visit, node, Place(visit))
        return self.member(place, visit.call.owner, name)

    @functools.cached_property
    def _readers(self) -> dict[tuple[Call, str], dict[Visit, tuple[ast.AST, str]]]:
        return defaultdict(dict)

    def define_kept_values(self) -> None:
        """Each before the first statement that reads it, in every branch."""
        for (_, name), readers in self._readers.items():
            for visit, (node, value) in readers.items():
                earlier = (x for x in readers if x.number < visit.number and x.node is not visit.node)
                if not any(x.guards == visit.guards[: len(x.guards)] for x in earlier):
                    self.define(visit, node, name, value)

    # Whether a value may change

    @functools.cached_property
    def _stores(self) -> Counter[str]:
        """For each attribute's name, at most how many places of one class, or of none, set it."""
        counts: Counter[tuple[str, object]] = Counter()
        for module in self.project:
            for node in (x for x in module.nodes(ast.Attribute) if isinstance(x.ctx, ast.Store)):
                function = module.function(node)
                is_start = getattr(function, "name", "") == "__init__" and ast.unparse(node.value) == "self"
                is_update = isinstance(module.parent(node), ast.AugAssign)
                counts[node.attr, function if is_start else None] += 1 + is_update
        names = {name for name, _ in counts}
        return Counter({x: counts[x, None] + max((n for (y, f), n in counts.items() if y == x and f), default=0) for x in names})

    def _is_stable(self, visit: Visit, node: ast.AST, slot: Slot | None) -> bool:
        if isinstance(node, ast.Attribute):
            if slot and self._stores[node.attr] > 1 and slot.target:
                return self._is_last_store(visit, node, slot)
            return self._stores[node.attr] <= (slot is not None) or not self._is_set_later(node.attr)
        if slot is None or not isinstance(slot.home, Call) or isinstance(slot.value, Closure | Class | Library | Imported):
            return True
        module, home = slot.home.module, slot.home
        space = module.namespace_of(home.node)
        bindings = space.bindings.get(slot.name, [])
        if len(bindings) <= 1:
            return True
        if any(module.namespace(each) is not space for each in bindings):
            return False
        later = (x for x in home.visits if x.number > visit.number for y in x.slots.values() if y.visit is x and y.home is home and y.name == slot.name and not is_erased(y.value))
        return all(each.node.lineno <= getattr(slot.target, "lineno", 0) for each in later)

    def _is_last_store(self, visit: Visit, node: ast.Attribute, slot: Slot) -> bool:
        return not self._is_set_later(node.attr) and isinstance(slot.home, Instance) and slot.home.attributes.get(node.attr) is slot

    def _is_set_later(self, attribute: str) -> bool:
        """Whether code outside of a constructor sets an attribute of this name."""
        return any(
            node.attr == attribute and isinstance(node.ctx, ast.Store) and getattr(module.function(node), "name", "") != "__init__"
            for module in self.project
            for node in module.nodes(ast.Attribute)
        )

    def _require_unchanged(self, visit: Visit, node: ast.AST) -> None:
        value, outer = visit.values[node], visit.module.parent(node)
        key = visit.values.get(outer.slice) if isinstance(outer, ast.Subscript) and outer.value is node else None
        for later, changed, at in trace_of(self.traces, visit).mutations:
            if changed is value and later.number > visit.number and is_place(node):
                if not (isinstance(key, Constant) and isinstance(at, Constant) and key != at):
                    raise visit.refuse(f"`{ast.unparse(node)}` is changed after the graph has read it", node)


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _calls_super(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and ast.unparse(node).startswith("super(")
