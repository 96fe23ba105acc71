"""What a call of the project's own function leaves to its caller."""

import ast
import dataclasses

from tfmigrate_rl.rules.plain.actions import AppliesPart
from tfmigrate_rl.rules.plain.follow.statements import Statements
from tfmigrate_rl.rules.plain.follow.tensors import as_tensor, common_yield, tensors_in
from tfmigrate_rl.rules.plain.graph import Optimizer, Part, Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.kinds import Does, Kind
from tfmigrate_rl.rules.plain.reading import is_alive, is_feed
from tfmigrate_rl.rules.plain.trace import Call, Visit
from tfmigrate_rl.rules.plain.values import (
    Closure,
    Constant,
    Dictionary,
    Either,
    Record,
    Sequence,
    Value,
    any_holds,
    holds,
    is_place,
    options_of,
    tuple_of,
)

_PASSED_UP = (
    Does.CREATES | Does.RUNS | Does.ASSIGNS | Does.DRAWS | Does.CALLS_OUT | Does.MOVES_AVERAGES
)
_DRAWING = ("normal", "uniform", "rand", "randn", "random", "standard_normal", "random_sample")
BUILDS_IN_PLACE = Does.DECLARES | Does.STORES | Does.DELEGATES
"""A function that does one of these is more than a computation on its arguments."""


def is_constructor(function: ast.AST) -> bool:
    return isinstance(function, ast.FunctionDef) and function.name == "__init__"


class Results(Statements):
    def kind_of(self, closure: Closure, does: Does) -> Kind:
        if Does.COMPUTES not in does or Does.RUNS in does or is_constructor(closure.node):
            return Kind.INLINE
        if does & BUILDS_IN_PLACE:
            is_apart = closure.receiver is None or closure.node in self.known.repeated
            return Kind.MODEL if is_apart and Does.RETURNS_TENSORS in does else Kind.INLINE
        return Kind.NETWORK if Does.CREATES in does else Kind.PURE

    def any_result(self, results: list[Value]) -> Value:
        """One value for the several returns of a function that computes tensors."""
        rows = [each.items for each in results if isinstance(each, Sequence) and each.is_exact]
        if len(rows) == len(results) and len({len(row) for row in rows}) == 1:
            return tuple_of(self.any_result([*column]) for column in zip(*rows, strict=True))
        if not any_holds(results, Tensor):
            return self.any_of(results)
        found = as_tensor(Sequence(results, is_exact=False))
        if all(isinstance(each, Tensor) for each in results):
            found.gives = common_yield(results)
        return found

    def returned(self, frame: Call, closure: Closure, result: Value, made: list[Variable]) -> Value:
        """The result as the caller sees it. `made` are the call's new variables."""
        if frame.site:
            self.visit.callees.setdefault(frame.site, []).append(frame)
        is_divided = frame.node in self.known.divided
        deeds = _deeds(frame, result) | (Does.DECLARES if is_divided else Does.NOTHING)
        self._pass_up(frame, closure, deeds)
        if frame.site and frame.kind is Kind.INLINE:
            for each in options_of(result):
                if isinstance(each, Variable | Optimizer):
                    each.results.append((self.visit, frame.site))
        if frame.part:
            self._keep_part(frame, frame.part, made)
        if frame.kind is Kind.MODEL and isinstance(result, Dictionary):
            return _as_record(frame, result)
        return self._leave_opaque(frame, result) if frame.is_opaque else result

    def _pass_up(self, frame: Call, closure: Closure, does: Does) -> None:
        caller, functions = self.visit, self.seen.functions
        functions[frame.node] = functions.get(frame.node, Does.NOTHING) | does
        caller.does |= does & _PASSED_UP
        if Does.CALLS_OUT in does and frame.site:
            caller.calls_out.add(frame.site)
        if self.kind_of(closure, functions[frame.node]) in (Kind.PURE, Kind.NETWORK):
            caller.does |= does & (Does.COMPUTES | Does.CAPTURES)
        elif does & (Does.COMPUTES | BUILDS_IN_PLACE):
            caller.does |= Does.DELEGATES
            if frame.receiver and Does.COMPUTES in does:
                self._note_repetition(frame)

    def _note_repetition(self, frame: Call) -> None:
        others = (each for each in self.trace.calls_of[frame.node] if each is not frame)
        if any(each.receiver is frame.receiver for each in others):
            self.seen.repeated.add(frame.node)
            if frame.owner is frame.receiver:
                place = frame.site or self.visit.node
                self.refuse(place, "one object builds the same graph several times")

    def _keep_part(self, frame: Call, part: Part, made: list[Variable]) -> None:
        inner = self.trace.visits[frame.visits[0].number :]
        shared = {each for visit in inner for each in visit.finds}.difference(made)
        if shared and not made and frame.kind is Kind.NETWORK:
            self._reuse(frame, part, shared)
            if any(self._draws_in_python(visit, x) for visit in inner for x in visit.calls_out):
                self.refuse(part.node, "a call that reuses weights also draws numbers in Python")
        elif shared:
            self.refuse(part.node, "a function shares some of its variables with other code")
        part.variables = [each for each in made if not each.is_slot]
        for variable in made:
            variable.part = variable.part or part
        self.note(part.node, AppliesPart(frame.part or part, frame))

    def _draws_in_python(self, visit: Visit, call: ast.AST) -> bool:
        """From a lasting generator. Leaving that out would shift all its later numbers."""
        match call:
            case ast.Call(ast.Attribute(source, method)) if method in _DRAWING:
                return is_place(source) and not self.project.tf(visit.module, call.func)
        return False

    def _reuse(self, frame: Call, part: Part, shared: set[Variable]) -> None:
        """The call belongs to the part that an earlier call of its function has made."""
        for other in (each.part for each in self.trace.calls_of[frame.node]):
            if other and other is not part and shared.issubset(other.variables):
                frame.part, frame.is_reuse = other, True
                other.later_calls.append(frame)
                return
        inner = (x for visit in frame.visits for calls in visit.callees.values() for x in calls)
        if any(each.is_reuse for each in inner) and frame.node not in self.known.divided:
            self.seen.divided.add(frame.node)  # it only leads to a network that is made elsewhere
        else:
            self.refuse(part.node, "two functions share variables by name")

    def _leave_opaque(self, frame: Call, result: Value) -> Value:
        caller = self.visit
        for visit in frame.visits:
            caller.variables |= visit.variables
            caller.unbuilt |= visit.unbuilt
            for symbol in visit.reads:
                if (symbol.visit.call if symbol.visit else symbol.call) is not frame:
                    frame.outside.setdefault(symbol, symbol)
        caller.reads |= dict.fromkeys(frame.outside)
        caller.unbuilt |= bool(frame.shapes_read) and not frame.is_reuse
        caller.builds_at_once |= holds(result, Variable) or bool(frame.shapes_read)
        return self._unnamed(result)

    def _unnamed(self, value: Value) -> Value:
        if isinstance(value, Tensor):
            self.visit.does |= Does.COMPUTES
            return dataclasses.replace(value, symbol=None)
        if isinstance(value, Sequence) and holds(value, Tensor):
            return Sequence([*map(self._unnamed, value.items)], value.is_exact, value.is_tuple)
        if isinstance(value, Dictionary | Either) and holds(value, Tensor):
            return self.computed(value, gives=Yield.STRUCTURE)
        return value


def _deeds(frame: Call, result: Value) -> Does:
    """What the call as a whole did."""
    does = Does.NOTHING
    for visit in frame.visits:
        does |= visit.does
    assignments = (each for each in frame.visits if Does.ASSIGNS in each.does)
    if frame.is_opaque and not any(map(is_alive, assignments)):
        does &= ~Does.ASSIGNS
    if Does.ASSIGNS in does and len({each.acts for each in tensors_in(result)}) > 1:
        does |= Does.DECLARES  # a caller may want one result without the other's effect
    if is_feed(result):
        does &= ~Does.RETURNS_TENSORS
    return does


def _as_record(frame: Call, result: Dictionary) -> Value:
    """A model's dict with constant keys. They name the tensors that have no name yet."""
    keys = [each for each in result.entries if isinstance(each, Constant)]
    if len(keys) < len(result.entries):
        return result
    for key in keys:
        value = result.entries[key]
        if isinstance(value, Tensor) and value.symbol:
            value.symbol.name = value.symbol.name or str(key.value)
    return Record(frame, result.entries)
