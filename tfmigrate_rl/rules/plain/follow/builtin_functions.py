"""The functions of Python's own that make, convert and count containers."""

import ast

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.evaluation.containers import Items
from tfmigrate_rl.rules.plain.actions import FindsVariables
from tfmigrate_rl.rules.plain.follow.containers import Containers, whole_number
from tfmigrate_rl.rules.plain.follow.strings import simplest
from tfmigrate_rl.rules.plain.graph import Count, Erased, Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.values import (
    Constant,
    Dictionary,
    Sequence,
    Text,
    Unknown,
    Value,
    holds,
    tuple_of,
)

_MOST_TURNS = 8


class BuiltinFunctions(Containers):
    def builtin(self, name: str, given: Arguments[Value]) -> Value | None:
        """None for one that gives nothing of interest."""
        match name, given.args:
            case "zip", columns if given.rest is None:
                return self._zipped(columns)
            case "zip", _ if holds(given.rest, Tensor):
                return self.computed(*given.all, gives=Yield.STRUCTURE)
            case "list", []:
                return Sequence([])
            case "list", [Sequence(hides_slots=True) as variables]:
                return variables
            case "list" | "tuple" | "reversed" | "enumerate", [source]:
                return _converted(name, self.items_of(source))
            case "dict", sources if all(isinstance(each, Dictionary) for each in sources):
                made = Dictionary({Constant(key): value for key, value in given.named.items()})
                for each in sources:
                    self.merge_into(made, each)
                return made
            case "dict", [Sequence() as pairs] if not given.named:
                return _dict_of(pairs)
            case "len", [Sequence() as counted, *_]:
                return self._length(counted, given.node)
            case "range", [_, *_]:
                return _short_range(given.args)
            case "str", [value] if not holds(value, Erased, Variable):
                return simplest(Text.of(value))
        return None

    def _length(self, counted: Sequence, call: ast.AST) -> Value:
        found = self.items_of(counted)
        node = call.args[0] if isinstance(call, ast.Call) else call
        if isinstance(self.visit.actions.get(node), FindsVariables):
            return Count(len(found.items))
        return Constant(len(found.items)) if found.exact and holds(counted, Variable) else Unknown()

    def _zipped(self, columns: list[Value]) -> Value:
        lists = [each for each in columns if isinstance(each, Sequence) and each.is_exact]
        shortest = min((len(each.items) for each in lists if not each.hides_slots), default=None)
        sources = [self._column(each, shortest) for each in columns]
        if all(each.exact for each in sources):
            rows = zip(*(each.items for each in sources), strict=False)
            return Sequence([tuple_of(row) for row in rows])
        row = tuple_of(self.any_of(each.items) if each.items else Unknown() for each in sources)
        return Sequence([row], is_exact=False)

    def _column(self, value: Value, shortest: int | None) -> Items[Value]:
        """A shorter list cuts off the optimizers' variables that this one may hide."""
        if isinstance(value, Sequence) and shortest is not None and shortest <= len(value.items):
            return Items(value.items, value.is_exact)
        return self.items_of(value)


def _converted(name: str, source: Items[Value]) -> Sequence:
    items = source.items[::-1] if name == "reversed" else source.items
    if name == "enumerate":
        items = [
            tuple_of([Constant(index) if source.exact else Unknown(), item])
            for index, item in enumerate(items)
        ]
    return Sequence(items, source.exact, is_tuple=name == "tuple")


def _dict_of(pairs: Sequence) -> Dictionary | None:
    rows = [x.items for x in pairs.items if isinstance(x, Sequence) and len(x.items) == 2]
    if not pairs.is_exact or len(rows) < len(pairs.items) or holds(pairs, Tensor):
        return None
    return Dictionary({row[0]: row[1] for row in rows})


def _short_range(bounds: list[Value]) -> Sequence | None:
    known = [number for number in map(whole_number, bounds) if number is not None]
    if len(known) < len(bounds) or len(numbers := range(*known)) > _MOST_TURNS:
        return None
    return Sequence([*map(Constant, numbers)])
