"""How code in one place names what another object or function holds."""

import ast
import contextlib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.arguments import positional
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.rules.plain.actions import FindsVariables, fetched
from tfmigrate_rl.rules.plain.graph import Part, Tensor, Variable
from tfmigrate_rl.rules.plain.kinds import Kind
from tfmigrate_rl.rules.plain.reading import is_erased
from tfmigrate_rl.rules.plain.requests import kind_of
from tfmigrate_rl.rules.plain.trace import Call, Guard, NotPlain, Owner, Symbol, Trace, Visit
from tfmigrate_rl.rules.plain.values import (
    Imported,
    Instance,
    Record,
    Value,
    holds,
    leaves,
    objects_among,
)
from tfmigrate_rl.rules.plain.write.edits import Edits, position
from tfmigrate_rl.rules.plain.write.names import Names, identifier, last_name
from tfmigrate_rl.rules.plain.write.surroundings import (
    is_docstring,
    is_module,
    name_of,
    runs_whenever,
    trace_of,
)
from tfmigrate_rl.rules.plain.write.wishes import for_part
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
    conditions: dict[Visit, str] = field(default_factory=dict)
    """The test under which each optional statement runs."""
    tapes: dict[Visit, str] = field(default_factory=dict)
    """The name of the tape for each statement that takes gradients."""
    assumed: tuple[Guard, ...] | None = None
    """The branches that are known to be taken, if they are not those around `visit`."""
    open_size: str = "1"
    """In a call that makes weights, the text for each size that a placeholder left open."""

    @property
    def guards(self) -> tuple[Guard, ...]:
        return self.visit.guards if self.assumed is None else self.assumed

    def is_sure_of(self, visit: Visit) -> bool:
        """Whether that statement has run whenever this does."""
        return all(each in self.guards for each in visit.guards)


@dataclass
class Supply:
    """What a function found through TF1's graph, and its caller now has to pass."""

    wanted: FindsVariables | tuple[Owner, str]
    """A list of weights, or an owner and one of its members."""
    replaces: str = ""
    """The parameter that only named the scope of that list."""


@dataclass
class Demands:
    """What one pass of writing has found that other statements must provide."""

    renamed: dict[ast.AST, tuple[ast.AST, list[str]]] = field(default_factory=dict)
    """The targets of local variables that become attributes, with the space and the wishes."""
    borrowed: dict[ast.AST, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """For a function, the new names of parameters that carried tensors, and now carry an object."""
    supplied: dict[Call, dict[str, Supply]] = field(default_factory=lambda: defaultdict(dict))
    """For a call of a function that stays, what it gets in each new parameter."""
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
    listing: set[tuple[ast.AST, str]] = field(default_factory=set)
    """The classes that get a property for their weights, each with its kind."""
    aliasing: set[ast.AST] = field(default_factory=set)
    """The functions whose objects keep others' weights, which Keras then lists as their own."""
    emptied: set[ast.AST] = field(default_factory=set)
    """The functions of which nothing is left."""
    read: set[ast.AST] = field(default_factory=set)
    """The calls whose results a new function reads."""


def is_object(owner: Owner) -> bool:
    return isinstance(owner, Instance) or owner.kind in (Kind.NETWORK, Kind.MODEL)


def same_owner(owner: Owner) -> Owner:
    """All the calls that share a network's weights are one object."""
    return owner.part.call if isinstance(owner, Call) and owner.part else owner


def module_of(owner: Owner) -> Module:
    return owner.cls.module if isinstance(owner, Instance) else owner.module


class Routes:
    def __init__(self, step: Step, traces: list[Trace], names: Names, known: Demands) -> None:
        self.step, self.project, self.traces = step, step.project, traces
        self.names, self.known, self.demands = names, known, Demands()
        self.edits = Edits()
        self.passed: dict[tuple[Call, str], str] = {}
        """What the caller gives for a borrowed parameter."""
        self.outside_reads: dict[tuple[Call, str], tuple[Visit, ast.AST]] = {}
        """Where a function that becomes a class first read each thing from around it."""
        self._imported: dict[Module, set[str]] = {}
        self._named: list[tuple[str, Value]] = []

    @contextlib.contextmanager
    def naming(self, spelling: str, value: Value) -> Iterator[None]:
        """Around text in which an object goes by a name that the program does not have for it."""
        self._named.append((spelling, value))
        try:
            yield
        finally:
            self._named.pop()

    def imported_names(self, module: Module) -> set[str]:
        if module not in self._imported:
            self._imported[module] = self.step.imported_names(module)
        return self._imported[module]

    def space(self, owner: Owner) -> ast.AST:
        """Classes with a common base share their names."""
        if isinstance(owner, Instance):
            bases = [x for x in self.project.lineage(owner.cls) if isinstance(x, Definition)]
            return bases[-1].node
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

    def home(self, place: Place) -> Module:
        return module_of(place.owner) if place.owner else place.visit.module

    def define(self, visit: Visit, node: ast.AST, name: str, value: str) -> None:
        """Have the statement's owner keep a value, from just before that statement on."""
        if not visit.call.is_reuse:
            line = f"{self.own(visit.call, name)} = {value}"
            self.edits.add(visit.module, visit.node, (node, name), line, position(node))

    def note_kept(self, frame: Call, value: Value | None) -> None:
        """The frame's object gets an attribute for this."""
        found = (x for x in leaves(value) if isinstance(x, Variable)) if value else ()
        if frame.part and any(x.layer or x.part is not frame.part for x in found):
            self.demands.aliasing.add(frame.node)

    def part_name(self, part: Part) -> str:
        visit = part.made_by
        if isinstance(visit.values.get(part.node), Record) and isinstance(visit.node, ast.Assign):
            return last_name(ast.unparse(visit.node.targets[0]))
        return self.name(visit.call.owner, part.node, for_part(part))

    # From one owner to another

    def member(self, place: Place, owner: Owner, name: str) -> str:
        owner = same_owner(owner)
        if place.owner is None or not is_object(place.owner):
            frame = place.owner if isinstance(place.owner, Call) else place.visit.call
            return self._while_building(frame, place.visit, owner, name)
        if found := self._inside(same_owner(place.owner), owner, name):
            return f"self.{found}"
        if is_module(owner) and module_of(owner) is place.visit.module:
            return name
        if same_owner(place.visit.call.owner) is not same_owner(place.owner):
            raise place.visit.refuse("a function would need an object that is out of its reach")
        return self._kept_route(place.visit, place.owner, owner, name)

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
        if not isinstance(start, Instance) or not depth:
            return None
        for attribute, slot in start.attributes.items():
            inner = slot.value
            if isinstance(inner, Instance) and (
                rest := self._inside(inner, owner, name, depth - 1)
            ):
                return f"{attribute}.{rest}"
        return None

    def _kept_route(self, visit: Visit, keeper: Owner, owner: Owner, name: str) -> str:
        """A method has no way to it, so the statement that built this has its object keep one."""
        frame = visit.call
        route = self._while_building(frame, visit, owner, name)
        root, dot, rest = route.partition(".")
        is_borrowed = root in self.demands.borrowed[frame.node].values()
        is_borrowed |= root in self.demands.supplied[frame]
        if not is_borrowed and self._is_fixed_global(frame, root):
            return route
        kept = self.name(keeper, ("kept", root), [root, f"other_{root}"])
        start = frame.visits[0] if is_borrowed or root in frame.arguments else visit
        later = (x for x in frame.visits if x.number >= start.number and not is_docstring(x.node))
        line = f"{self.own(frame, kept)} = {root}"
        self.edits.add(visit.module, next(later, visit).node, ("kept", root), line, (0,))
        return f"self.{kept}{dot}{rest}"

    def _is_fixed_global(self, frame: Call, name: str) -> bool:
        if frame.holder_of(name) is not None or self.known.borrowed[frame.node]:
            return False
        return len(frame.module.globals.bindings.get(name, [None])) == 1

    def _while_building(self, frame: Call, visit: Visit, owner: Owner, name: str) -> str:
        if is_object(frame.owner) and (found := self._inside(same_owner(frame.owner), owner, name)):
            return self.own(frame, found)
        if is_object(frame) and not is_module(owner):
            raise visit.refuse("a network would need an object that is out of its reach")
        if not is_object(owner) and owner in self._lexical(frame, visit):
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
            if isinstance(value, Imported) and value.module and kind_of(owner) is value.module.tree:
                return f"{spelling}.{name}"
        try:
            return self._borrow(frame, visit, owner, name)
        except NotPlain:
            if not (frame.caller and frame.site) or isinstance(frame.node, ast.Lambda):
                raise
            return self._supply(frame, frame.caller, owner, name)

    def _supply(self, frame: Call, caller: Visit, owner: Owner, name: str) -> str:
        """The function gains a parameter, which is called what its caller calls the object."""
        route = self._while_building(caller.call, caller, owner, name)
        holder = route.removesuffix(f".{name}") if is_object(owner) else route
        wanted = identifier(last_name(holder).partition("[")[0])
        wanted = wanted.replace("self", identifier(name_of(kind_of(owner))))
        supplied, supply = self.demands.supplied[frame], Supply((owner, name))
        used = {x.id for x in ast.walk(frame.node) if isinstance(x, ast.Name)} | {*frame.arguments}
        for each in (x for x in (wanted, f"shared_{wanted}") if x not in used):
            match supplied.setdefault(each, supply).wanted:
                case (other, member) if other is owner and (is_object(owner) or member == name):
                    return f"{each}.{name}" if is_object(owner) else each
        raise caller.refuse(f"no name is left for `{wanted}` as a parameter")

    def _lexical(self, frame: Call, visit: Visit) -> list[Call]:
        """The frame, those that it is defined in, and its module's."""
        found = [frame]
        while found[-1].outer:
            found.append(found[-1].outer)
        return [*dict.fromkeys([*found, trace_of(self.traces, visit).modules[frame.module]])]

    def _in_sight(self, frame: Call, visit: Visit) -> Iterator[tuple[str, Value]]:
        """First what the statement itself names, which is surely what it means."""
        yield from self._named
        if visit.call is frame:
            for node, value in visit.values.items():
                if isinstance(value, Instance | Imported | Record) and _is_plain_read(node):
                    yield ast.unparse(node), value
        for outer in self._lexical(frame, visit):
            if outer is not frame and is_module(outer) and _can_borrow(frame):
                return
            bindings = outer.module.namespace_of(outer.node).bindings
            for name, slot in outer.slots.items():
                if outer is frame:
                    is_visible = not slot.visit or slot.visit.number < visit.number
                else:
                    is_visible = frame.holder_of(name) in (outer, None)
                if is_visible and len(bindings.get(name, [])) == 1:
                    yield name, slot.value
                elif (
                    is_visible
                    and slot.merges
                    and len(bindings.get(name, [])) == len(objects_among(slot.value))
                ):
                    yield from ((name, each) for each in objects_among(slot.value))
        yield from _bound_until_reset(trace_of(self.traces, visit), frame, visit)

    def _borrow(self, frame: Call, visit: Visit, owner: Owner, name: str) -> str:
        """A parameter that carried a tensor carries the tensor's owner instead."""
        spare = [parameter for parameter, value in frame.arguments.items() if is_erased(value)]
        spare.sort(key=lambda parameter: not holds(frame.arguments[parameter], Tensor))
        if not (spare and frame.caller and frame.site and frame.kind is Kind.INLINE):
            raise visit.refuse("it would need an object that is out of its reach")
        rest = f".{name}" if is_object(owner) else ""
        route = self._while_building(frame.caller.call, frame.caller, owner, name)
        given = route.removesuffix(rest)
        wanted = identifier(last_name(given).partition("[")[0])
        wanted = wanted.replace("self", identifier(name_of(kind_of(owner))))
        taken = self.demands.borrowed[frame.node]
        free = [
            x
            for x in spare
            if taken.get(x, wanted) == wanted and self.passed.get((frame, x), given) == given
        ]
        bound = frame.module.namespace_of(frame.node).bindings
        if not free or (wanted in bound and wanted not in spare):
            raise visit.refuse("it would need more objects than its parameters can carry")
        taken[free[0]], self.passed[frame, free[0]] = wanted, given
        return wanted + rest


def _bound_until_reset(trace: Trace, frame: Call, visit: Visit) -> Iterator[tuple[str, Value]]:
    """The variables that a script sets again only once it is done with the present graph."""
    stores = [
        slot
        for each in frame.visits
        for node, slot in each.slots.items()
        if slot.target is node and slot.home is frame and slot.visit is each
    ]
    current = {x.name: x for x in stores if x.visit and x.visit.number < visit.number}
    later = (x for x in reversed(stores) if x.visit and x.visit.number >= visit.number)
    replaced = {x.name: x.visit.number for x in later if x.visit}
    for name, slot in current.items():
        runs = (run for run in trace.runs if run.visit.number >= replaced.get(name, math.inf))
        makers = (x.visit for run in runs for x in fetched(run.fetches) if isinstance(x, Symbol))
        is_certain = slot.visit is not None and runs_whenever(slot.visit, visit)
        if is_certain and all(each and each.number > visit.number for each in makers):
            yield name, slot.value


def _can_borrow(frame: Call) -> bool:
    has_tensors = any(is_erased(x) and holds(x, Tensor) for x in frame.arguments.values())
    return frame.site is not None and has_tensors


def _is_plain_read(node: ast.AST) -> bool:
    """Whether it can be repeated without calling anything."""
    return (
        isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
        and not isinstance(node.ctx, ast.Store)
        and not any(isinstance(each, ast.Call) for each in ast.walk(node))
    )
