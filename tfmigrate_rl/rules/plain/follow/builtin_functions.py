"""The functions of Python's own that make, convert and count containers."""

import ast
import itertools

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.evaluation.containers import Items
from tfmigrate_rl.rules.plain.actions import FindsVariables, Replaced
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

    def sorted_by_name(self, source: Sequence, call: ast.AST) -> Value | None:
        """`sorted(variables, key=lambda v: v.name)`, where that only serves to pair them."""
        match call:
            case ast.Call(
                _,
                [listed],
                [ast.keyword("key", ast.Lambda(body=ast.Attribute(ast.Name(), "name")))],
            ):
                order = _name_order(self.items_of(source).items)
                if order and self._is_only_zipped(call):
                    self.note(call, Replaced("{0}", (listed,)))
                    return Sequence([*source.items], order=order)
        return None

    def _is_only_zipped(self, call: ast.Call) -> bool:
        module, statement, uses = self.module, self.visit.node, list[ast.expr]([call])
        match statement:
            case ast.Assign([ast.Name(name)], value) if value is call:
                every = module.uses(module.namespace(statement), name)
                uses = [each for each in every if module.parent(each) is not call]
        outer = map(module.parent, uses)
        return all(isinstance(x, ast.Call) and ast.unparse(x.func) == "zip" for x in outer)

    def _length(self, counted: Sequence, call: ast.AST) -> Value:
        found = self.items_of(counted)
        node = call.args[0] if isinstance(call, ast.Call) else call
        if isinstance(self.visit.actions.get(node), FindsVariables):
            return Count(len(found.items))
        return Constant(len(found.items)) if found.exact and holds(counted, Variable) else Unknown()

    def _zipped(self, columns: list[Value]) -> Value:
        if len({each.order if isinstance(each, Sequence) else () for each in columns}) > 1:
            self.refuse(self.visit.node, "variables are paired by the order of their TF1 names")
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


def _name_order(items: list[Value]) -> tuple[int, ...]:
    """Their places once sorted. Empty if that depends on a part of a name that is not known."""
    paths = [each.path + ":0" for each in items if isinstance(each, Variable)]
    if len(paths) < len(items):
        return ()
    columns = zip(*(each.parts for each in paths), strict=False)
    shared = sum(1 for _ in itertools.takewhile(lambda parts: len({*parts}) == 1, columns))
    tails = [Text(each.parts[shared:]).known for each in paths]
    return () if None in tails else tuple(sorted(range(len(tails)), key=lambda at: str(tails[at])))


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
