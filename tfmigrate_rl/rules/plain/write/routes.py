"""How code in one place names what another object or function holds."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.arguments import positional
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.rules.plain.graph import Part, Tensor
from tfmigrate_rl.rules.plain.kinds import Kind
from tfmigrate_rl.rules.plain.reading import is_erased
from tfmigrate_rl.rules.plain.requests import kind_of
from tfmigrate_rl.rules.plain.trace import Call, Owner, Symbol, Trace, Visit
from tfmigrate_rl.rules.plain.values import Imported, Instance, Record, Value, holds
from tfmigrate_rl.rules.plain.write.edits import Edits, position
from tfmigrate_rl.rules.plain.write.names import Names, identifier, scope_words, stem
from tfmigrate_rl.rules.rule import Step


@dataclass
class Place:
    """Where a piece of text will stand."""

    visit: Visit
    """The statement that it is in or beside, or that it comes from."""
    owner: Owner | None = None
    """If it is in a new function, whose that is. Otherwise it runs while the program builds."""
    symbols: dict[Symbol, str] = field(default_factory=dict)
    """The text for each tensor."""
    allows_tensors: bool = False
    prelude: list[str] = field(default_factory=list)
    """Statements that have to come before it."""
    taken: set[str] = field(default_factory=set)
    """The names of the function's own variables."""
    layers: dict[ast.AST, str] = field(default_factory=dict)
    """In a loop, the variable for each of its layers."""
    instead: dict[ast.AST, str] = field(default_factory=dict)
    """The text for some nodes."""


@dataclass
class Demands:
    """What one pass of writing has found that other statements must provide."""

    renamed: dict[ast.AST, tuple[ast.AST, list[str]]] = field(default_factory=dict)
    """The targets of local variables that become attributes, with the space and the wishes."""
    borrowed: dict[ast.AST, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """For a function, the new names of parameters that carried tensors, and now carry an object."""
    outside: dict[ast.AST, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    """For a function that becomes a class, what it read from around it."""
    lazy: set[ast.AST] = field(default_factory=set)
    """The functions whose weights depend on the shapes of their inputs."""
    used: dict[ast.AST, set[str]] = field(default_factory=lambda: defaultdict(set))
    """For a function that becomes a class, the names that its constructor reads."""
    kept: dict[ast.AST, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Those of them that its methods read."""
    called_with: dict[ast.AST, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The parameters that its `call` reads."""
    emptied: set[ast.AST] = field(default_factory=set)
    """The functions of which nothing is left."""
    read: set[ast.AST] = field(default_factory=set)
    """The calls whose results a new function reads."""


def is_object(owner: Owner) -> bool:
    return isinstance(owner, Instance) or owner.kind in (Kind.NETWORK, Kind.MODEL)


def same_owner(owner: Owner) -> Owner:
    """All the calls that share a network's weights are one object."""
    return owner.part.call if isinstance(owner, Call) and owner.part else owner


class Routes:
    def __init__(self, step: Step, traces: list[Trace], names: Names, known: Demands) -> None:
        self.step, self.project, self.traces = step, step.project, traces
        self.names, self.known, self.demands = names, known, Demands()
        self.edits = Edits()
        self.passed: dict[tuple[Call, str], str] = {}
        """What the caller gives for a borrowed parameter."""

    def space(self, owner: Owner) -> ast.AST:
        """Classes with a common base share their names."""
        if isinstance(owner, Instance):
            return [x for x in self.project.lineage(owner.cls) if isinstance(x, Definition)][
                -1
            ].node
        return owner.node

    def name(self, owner: Owner, key: object, wishes: Iterable[str]) -> str:
        return self.names.get(self.space(owner), key, wishes)

    def self_name(self, frame: Call) -> str:
        if frame.kind is Kind.INLINE and frame.receiver and isinstance(frame.node, ast.FunctionDef):
            return positional(frame.node.args)[0].arg
        return "self"

    def own(self, frame: Call, name: str) -> str:
        """How a function spells a member of its owner while it builds."""
        return f"{self.self_name(frame)}.{name}" if is_object(frame.owner) else name

    def define(self, visit: Visit, node: ast.AST, name: str, value: str) -> None:
        """Have the statement's owner keep a value, from just before that statement on."""
        if not visit.call.is_reuse:
            text = f"{self.own(visit.call, name)} = {value}"
            self.edits.add(
                visit.module, self.anchor(visit, node), (node, name), text, position(node)
            )

    def anchor(self, visit: Visit, node: ast.AST) -> ast.stmt:
        return visit.node

    def part_name(self, part: Part) -> str:
        visit, function = part.made_by, stem(getattr(part.call.node, "name", ""))
        if isinstance(visit.values.get(part.node), Record) and isinstance(visit.node, ast.Assign):
            return ast.unparse(visit.node.targets[0]).rpartition(".")[2]
        first = next((each.path for each in part.variables), part.scope)
        inner = [x for x in part.variables if x.path.starts_with(first)]
        around = scope_words(part.scope, self.base_scope(visit.call))
        shared = [scope_words(each.path, part.scope)[:-1] for each in part.variables]
        below = shared[0][:1] if inner and all(x[:1] == shared[0][:1] for x in shared) else []
        given = [
            x
            for x in below
            if any(
                identifier(str(getattr(visit.values.get(y), "value", ""))) == x
                for y in ast.walk(part.node)
            )
        ]
        by_scope = "_".join([*around, *given])
        target = next((identifier(each.name) for each in visit.writes.values()), "")
        wishes = [by_scope, f"{by_scope}_{function}" * bool(by_scope)] if len(by_scope) > 1 else []
        wishes += [
            function * (len(function) > 2),
            f"{target}_{function}" * bool(target),
            f"{function}_layer",
        ]
        return self.name(
            visit.call.owner, part.node, [x + "s" * part.is_repeated for x in wishes if x]
        )

    def base_scope(self, frame: Call) -> object:
        """The scope that was open when the frame's owner began to be built."""
        while frame.caller and frame.caller.call.owner is frame.owner:
            frame = frame.caller.call
        return frame.caller.scope if frame.caller else type(frame.visits[0].scope)()

    # From one owner to another

    def member(self, place: Place, owner: Owner, name: str) -> str:
        owner = same_owner(owner)
        if place.owner is None or not is_object(place.owner):
            frame = place.owner if isinstance(place.owner, Call) else place.visit.call
            return self._while_building(frame, place.visit, owner, name)
        if found := self._inside(same_owner(place.owner), owner, name):
            return f"self.{found}"
        if (
            isinstance(owner, Call)
            and isinstance(owner.node, ast.Module)
            and owner.module is place.visit.module
        ):
            return name
        return self._kept(place, owner, name)

    def holder(self, place: Place, part: Part) -> str:
        if part.node in place.layers:
            return place.layers[part.node]
        return self.member(place, part.made_by.call.owner, self.part_name(part))

    def _inside(self, start: Owner, owner: Owner, name: str, depth: int = 3) -> str | None:
        """The attributes that lead from one object to a member of another."""
        if start is owner:
            return name
        if isinstance(owner, Call) and owner.part and not owner.part.is_repeated:
            outer = same_owner(owner.part.made_by.call.owner)
            return self._inside(start, outer, f"{self.part_name(owner.part)}.{name}", depth)
        for attribute, slot in (
            start.attributes.items() if isinstance(start, Instance) and depth else ()
        ):
            if isinstance(slot.value, Instance) and (
                rest := self._inside(slot.value, owner, name, depth - 1)
            ):
                return f"{attribute}.{rest}"
        return None

    def _kept(self, place: Place, owner: Owner, name: str) -> str:
        """A method has no way to it, so the statement that built this has its object keep one."""
        visit = place.visit
        if place.owner is None or same_owner(visit.call.owner) is not same_owner(place.owner):
            raise visit.refuse("a function would need an object that is out of its reach")
        text = self._while_building(visit.call, visit, owner, name)
        root, dot, rest = text.partition(".")
        if (
            visit.call.holder_of(root) is None
            and not self.known.borrowed[visit.call.node].keys()
            and root not in self.demands.borrowed[visit.call.node].values()
        ):
            if len(visit.module.globals.bindings.get(root, [None])) == 1:
                return text
        kept = self.name(place.owner, ("kept", root), [root, f"other_{root}"])
        first = (
            visit.call.visits[0]
            if root in self.demands.borrowed[visit.call.node].values()
            or root in visit.call.arguments
            else visit
        )
        first = next(
            (
                each
                for each in visit.call.visits
                if each.number >= first.number and not _is_docstring(each.node)
            ),
            visit,
        )
        self.edits.add(
            visit.module, first.node, ("kept", root), f"{self.own(visit.call, kept)} = {root}", (0,)
        )
        return f"self.{kept}{dot}{rest}"

    def _while_building(self, frame: Call, visit: Visit, owner: Owner, name: str) -> str:
        if is_object(frame.owner) and (found := self._inside(same_owner(frame.owner), owner, name)):
            return self.own(frame, found)
        if frame.kind in (Kind.NETWORK, Kind.MODEL) and not (
            isinstance(owner, Call) and isinstance(owner.node, ast.Module)
        ):
            raise visit.refuse("a network would need an object that is out of its reach")
        if (
            isinstance(owner, Call)
            and not is_object(owner)
            and owner in _lexical(frame, self.traces, visit)
        ):
            return name
        for spelling, value in self._in_sight(frame, visit):
            if isinstance(value, Record) and (found := self._inside(value.call, owner, name)):
                return f"{spelling}.{found}"
        if isinstance(owner, Call) and owner.part:
            maker = same_owner(owner.part.made_by.call.owner)
            return f"{self._while_building(frame, visit, maker, self.part_name(owner.part))}.{name}"
        for spelling, value in self._in_sight(frame, visit):
            if isinstance(value, Instance) and (found := self._inside(value, owner, name)):
                return f"{spelling}.{found}"
            if (
                isinstance(value, Imported)
                and isinstance(owner, Call)
                and owner.node is getattr(value.module, "tree", None)
            ):
                return f"{spelling}.{name}"
        return self._borrow(frame, visit, owner, name)

    def _in_sight(self, frame: Call, visit: Visit) -> Iterator[tuple[str, Value]]:
        """First what the statement itself names, which is surely what it means."""
        if visit.call is frame:
            for node, value in visit.values.items():
                if isinstance(value, Instance | Imported | Record) and isinstance(
                    node, ast.Name | ast.Attribute | ast.Subscript
                ):
                    if not any(
                        isinstance(each, ast.Call) for each in ast.walk(node)
                    ) and not isinstance(node.ctx, ast.Store):
                        yield ast.unparse(node), value
        for outer in _lexical(frame, self.traces, visit):
            is_global = isinstance(outer.node, ast.Module) and outer is not frame
            if is_global and self._can_borrow(frame):
                return
            for name, slot in outer.slots.items():
                bindings = outer.module.namespace_of(outer.node).bindings.get(name, [])
                if len(bindings) == 1 and (
                    outer is frame or frame.holder_of(name) in (outer, None)
                ):
                    if outer is not frame or not slot.visit or slot.visit.number < visit.number:
                        yield name, slot.value

    def _can_borrow(self, frame: Call) -> bool:
        return bool(frame.site) and any(
            is_erased(x) and holds(x, Tensor) for x in frame.arguments.values()
        )

    def _borrow(self, frame: Call, visit: Visit, owner: Owner, name: str) -> str:
        """A parameter that carried a tensor carries the tensor's owner instead."""
        spare = sorted(
            (k for k, x in frame.arguments.items() if is_erased(x)),
            key=lambda k: not holds(frame.arguments[k], Tensor),
        )
        if not (spare and frame.caller and frame.site and frame.kind is Kind.INLINE):
            raise visit.refuse("it would need an object that is out of its reach")
        text = self._while_building(frame.caller.call, frame.caller, owner, name)
        given, rest = (
            (text.removesuffix(f".{name}"), f".{name}") if is_object(owner) else (text, "")
        )
        wanted = identifier(given.rpartition(".")[2].partition("[")[0]).replace(
            "self", identifier(getattr(kind_of(owner), "name", ""))
        )
        taken = self.demands.borrowed[frame.node]
        parameter = next(
            (
                k
                for k in spare
                if taken.get(k, wanted) == wanted and self.passed.get((frame, k), given) == given
            ),
            None,
        )
        bound = frame.module.namespace_of(frame.node).bindings
        if parameter is None or (wanted in bound and wanted not in spare):
            raise visit.refuse("it would need more objects than its parameters can carry")
        taken[parameter], self.passed[frame, parameter] = wanted, given
        return wanted + rest


def _lexical(frame: Call, traces: list[Trace], visit: Visit) -> list[Call]:
    """The frame, those that it is defined in, and its module's."""
    found = [frame]
    while found[-1].outer:
        found.append(found[-1].outer)
    trace = trace_of(traces, visit)
    return [*dict.fromkeys([*found, trace.modules[frame.module]])]


def trace_of(traces: list[Trace], visit: Visit) -> Trace:
    return next(
        x for x in traces if visit.number < len(x.visits) and x.visits[visit.number] is visit
    )


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def module_of(owner: Owner) -> Module:
    return owner.cls.module if isinstance(owner, Instance) else owner.module
