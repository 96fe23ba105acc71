"""Lists, dicts and strings: what is known of their items, and the builtins that work on them."""

import ast
import dataclasses
import operator
import re
import string
from collections.abc import Callable

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.evaluation.containers import VIEWS, Items, view
from tfmigrate_rl.rules.plain.follow.state import State
from tfmigrate_rl.rules.plain.graph import Count, Eager, Erased, Scope, Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.trace import FindsVariables
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Constant,
    Dictionary,
    Either,
    Instance,
    Record,
    Sequence,
    Text,
    Unknown,
    Value,
    holds,
)

_ARITHMETIC: dict[type, Callable[[object, object], object]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
}
_MOST_TURNS = 8
_MUTATORS = ("append", "extend", "insert", "pop", "remove", "clear", "update", "sort", "fill")


def as_text(value: Value) -> Text:
    return value.path if isinstance(value, Scope) else Text.of(value)


def simplest(text: Text) -> Value:
    return text if text.known is None else Constant(text.known)


class Containers(State):
    def constant(self, value: object) -> Value:
        return Constant(value)

    def sequence(self, items: Items[Value], display: ast.expr | None = None) -> Value:
        return Sequence(list(items.items), items.exact, isinstance(display, ast.Tuple))

    def any_of(self, values: list[Value]) -> Value:
        flat = (x for each in values for x in (each.options if type(each) is Either else [each]))
        options = tuple(dict.fromkeys(flat))
        if len(options) == 1:
            return options[0]
        telling = tuple(x for x in options if not isinstance(x, Constant | Text | Unknown))
        if not telling:
            return Unknown()
        is_partly_unknown = any(x not in telling and x != NONE for x in options)
        return Either(telling + ((Unknown(),) if is_partly_unknown else (NONE,) * (NONE in options)))

    def items_of(self, value: Value) -> Items[Value]:
        match value:
            case Sequence():
                if value.hides_slots:
                    self.refuse(self.visit.node, "a list of variables has an optimizer's among them")
                return Items(list(value.items), value.is_exact)
            case Dictionary():
                return Items(list(value.entries), value.is_exact and not value.optional)
            case Tensor(items=list(items)):
                return Items([self.part_of(value, each) for each in items])
            case Tensor():
                return Items([self.part_of(value)], exact=False)
            case Record():
                self.refuse(self.visit.node, "the dict that holds a model is used as a whole")
            case Either():
                return Items([x for y in value.options for x in self.items_of(y).items], exact=False)
        return Items([Unknown()], exact=False)

    def part_of(self, whole: Tensor, part: Value | None = None) -> Value:
        """Taking a tensor out of a named list is an op like any other."""
        found = self.computed(whole)
        assert isinstance(found, Tensor)
        if isinstance(part, Sequence):
            return Sequence([self.part_of(whole, x) for x in part.items], part.is_exact, True)
        if isinstance(part, Tensor):
            return dataclasses.replace(part, through=found.through, symbol=None)
        is_list_of_inputs = whole.symbol is not None and whole.symbol.placeholder is not None
        found.gives = Yield.ARRAY if is_list_of_inputs else whole.gives
        return found if part is None else part

    def scatter(self, value: Value, source: Items[Value], targets: list[ast.expr]) -> list[Value]:
        if isinstance(value, Either) and all(isinstance(x, Sequence) for x in value.options):
            rows = [self.items_of(each) for each in value.options]
            if all(row.exact and len(row.items) == len(targets) for row in rows):
                return [self.any_of([row.items[i] for row in rows]) for i in range(len(targets))]
        if isinstance(value, Tensor):
            return [self.part_of(value) for _ in targets]
        return [self.any_of(source.items) if holds(value, *_TELLING) else Unknown() for _ in targets]

    def keywords_of(self, value: Value) -> tuple[dict[str, Value], bool]:
        if not isinstance(value, Dictionary):
            return {}, False
        named = {str(k.value): v for k, v in value.entries.items() if isinstance(k, Constant)}
        return named, value.is_exact and len(named) == len(value.entries)

    def keyword_dict(self, parameter: ast.arg, named: dict[str, Value], *, exact: bool) -> Value:
        return Dictionary({Constant(name): value for name, value in named.items()}, exact)

    def operate(self, left: Value, right: Value, operator: ast.operator) -> Value:
        pair = left, right
        if isinstance(operator, ast.Add) and any(isinstance(x, Sequence) for x in pair):
            first, second = map(self.items_of, pair)
            return Sequence(first.items + second.items, first.exact and second.exact)
        if any(holds(x, Tensor, Variable, Eager) for x in pair):
            if isinstance(left, Sequence) and isinstance(operator, ast.Mult):
                return Sequence(left.items, is_exact=False)
            if any(_is_string(x) for x in pair):
                return self.refuse(self.visit.node, "a tensor is made into text")
            kinds = {x.gives for x in pair if isinstance(x, Tensor)}
            gives = next(iter(kinds)) if len(kinds) == 1 else Yield.STRUCTURE
            for one, other in (pair, pair[::-1]):
                if isinstance(one, Tensor) and (isinstance(other, Sequence) or getattr(other, "is_array", False)) and not one.weights:
                    self.touch(one)  # NumPy would choose another type
            result = self.computed(*pair, gives=Yield.ARRAY if Yield.ARRAY in kinds or not kinds else gives)
            if isinstance(result, Tensor):
                result.dtype = next(filter(None, (getattr(x, "dtype", None) for x in pair)), None) if not isinstance(operator, ast.Div) else None
                result.ends_linearly = isinstance(operator, ast.Add | ast.Sub | ast.Mult)
            return result
        if isinstance(operator, ast.Add) and any(map(_is_string, pair)):
            joined = as_text(left) + as_text(right)
            return Scope(joined, is_name=True) if holds(Sequence([*pair]), Scope) else simplest(joined)
        if isinstance(operator, ast.Mod) and isinstance(left, Constant) and _is_string(left):
            fields = right.items if isinstance(right, Sequence) else [right]
            return _filled(re.split(r"%[sdi]", str(left.value)), fields)
        if type(operator) in _ARITHMETIC and all(_is_whole(x) for x in pair):
            assert isinstance(left, Constant) and isinstance(right, Constant)
            return Constant(_ARITHMETIC[type(operator)](left.value, right.value))
        return Unknown()

    def item(self, whole: Value, key: Value, node: ast.expr) -> Value:
        match whole:
            case Either():
                return self.any_of([self.item(x, key, node) for x in whole.options if x != NONE])
            case Variable() | Eager():
                return self.computed(whole, key)
            case Tensor(items=list(items)) if _is_whole(key) and isinstance(key, Constant):
                assert isinstance(key.value, int)
                self.picked(whole)
                return self.part_of(whole, Items(items).at(key.value))
            case Tensor():
                self.picked(*[whole] * (whole.gives is not Yield.ARRAY))
                found = self.computed(whole, key, gives=whole.gives)
                return dataclasses.replace(found, dtype=whole.dtype) if isinstance(found, Tensor) else found
            case Dictionary() if key in whole.entries:
                return whole.entries[key]
            case Dictionary() if holds(whole, *_TELLING) and not holds(key, Tensor):
                return self.any_of(list(whole.entries.values()))
            case Unknown() if isinstance(key, Constant):
                return whole.member(key)
            case Sequence():
                return self._item_of_list(whole, key, node)
        return self.computed(key) if holds(key, Tensor) else Unknown()

    def _item_of_list(self, whole: Sequence, key: Value, node: ast.expr) -> Value:
        items = self.items_of(whole)
        if isinstance(node, ast.Slice):
            bounds = [self.visit.values.get(x, NONE) if x else NONE for x in _bounds(node)]
            if items.exact and all(isinstance(each, Constant | Count) for each in bounds):
                cut = slice(*(each.value for each in bounds if isinstance(each, Constant | Count)))
                return Sequence(items.items[cut], is_tuple=whole.is_tuple)
            return Sequence(items.items, is_exact=False)
        found = items.at(key.value) if isinstance(key, Constant) and type(key.value) is int else None
        return found or (self.any_of(items.items) if holds(whole, *_TELLING) else Unknown())

    def put_item(self, whole: Value, key: Value, value: Value) -> None:
        self.trace.mutations.append((self.visit, whole, key))
        if isinstance(whole, Dictionary):
            old = whole.entries.get(key)
            if self.doubts and old is None:
                whole.optional.add(key)
            whole.entries[key] = self.any_of([old, value]) if old and self.doubts else value
            whole.is_exact &= isinstance(key, Constant | Tensor)
        elif isinstance(whole, Sequence):
            whole.items.append(value)
            whole.is_exact = False
        elif holds(value, Variable) or isinstance(whole, Record):
            self.refuse(self.visit.node, "a variable is put where it cannot be followed")

    def container_method(self, whole: Value, name: str, given: Arguments[Value]) -> Value | None:
        """None if it is not known here."""
        first = given.get(0, "") or NONE
        if name in _MUTATORS:
            self.trace.mutations.append((self.visit, whole, Unknown()))
        if isinstance(whole, Sequence):
            if name in ("append", "extend"):
                added = Items([first]) if name == "append" else self.items_of(first)
                whole.items += added.items
                whole.is_exact &= added.exact and not self.doubts
                return NONE
            if name == "copy":
                return Sequence(list(whole.items), whole.is_exact)
            whole.items += given.all
            whole.is_exact &= name in ("index", "count")
            return self.any_of(whole.items) if holds(whole, *_TELLING) else Unknown()
        if isinstance(whole, Dictionary):
            return self._dict_method(whole, name, first, given)
        if isinstance(whole, Constant) and isinstance(whole.value, str):
            return _string_method(whole.value, name, given)
        return None

    def _dict_method(self, whole: Dictionary, name: str, first: Value, given: Arguments[Value]) -> Value:
        if name in VIEWS:
            pairs = view(name, whole.entries.items(), lambda x: Sequence(x, is_tuple=True))
            return Sequence(pairs, whole.is_exact and not whole.optional)
        if name == "copy":
            return Dictionary(dict(whole.entries), whole.is_exact, set(whole.optional))
        if name == "update" and not given.named:
            self.merge_into(whole, first)
            return NONE
        whole.is_exact &= name == "get"
        return self.any_of([*whole.entries.values(), *given.all[1:], NONE, Unknown()])

    def merge_into(self, whole: Dictionary, other: Value) -> None:
        if isinstance(other, Dictionary):
            whole.optional |= other.optional - whole.entries.keys()
            for key, value in other.entries.items():
                self.put_item(whole, key, value)
        whole.is_exact &= isinstance(other, Dictionary) and other.is_exact

    def builtin(self, name: str, given: Arguments[Value]) -> Value | None:
        """None for one that gives nothing of interest."""
        args = given.args
        if name == "zip" and given.rest is None:
            return self._zipped(args)
        if name == "zip":
            return self.computed(*given.all, gives=Yield.STRUCTURE) if holds(given.rest, Tensor) else None
        if name in ("list", "tuple", "reversed", "enumerate") and len(args) == 1:
            if isinstance(args[0], Sequence) and args[0].hides_slots and name == "list":
                return args[0]
            found = self.items_of(args[0])
            items = found.items[::-1] if name == "reversed" else found.items
            if name == "enumerate":
                numbers = (Constant(i) if found.exact else Unknown() for i in range(len(items)))
                items = [Sequence([*pair], True, True) for pair in zip(numbers, items, strict=True)]
            return Sequence(items, found.exact, name == "tuple")
        if name == "list" and not args:
            return Sequence([])
        if name == "dict" and all(isinstance(each, Dictionary) for each in args):
            made = Dictionary({Constant(key): value for key, value in given.named.items()})
            for each in args:
                self.merge_into(made, each)
            return made
        if name == "dict" and len(args) == 1 and isinstance(args[0], Sequence) and not given.named:
            rows = [each.items for each in args[0].items if isinstance(each, Sequence) and len(each.items) == 2]
            is_known = args[0].is_exact and len(rows) == len(args[0].items) and not holds(args[0], Tensor)
            return Dictionary({key: value for key, value in rows}) if is_known else None
        if name == "len" and args and isinstance(args[0], Sequence):
            found = self.items_of(args[0])
            node = given.node.args[0] if isinstance(given.node, ast.Call) else given.node
            if isinstance(self.visit.actions.get(node), FindsVariables):
                return Count(len(found.items))
            return Constant(len(found.items)) if found.exact and holds(args[0], Variable) else Unknown()
        if name == "range" and args and all(isinstance(x, Constant) and _is_whole(x) for x in args):
            numbers = range(*(int(str(each.value)) for each in args if isinstance(each, Constant)))
            is_short = len(numbers) <= _MOST_TURNS
            return Sequence([*map(Constant, numbers)]) if is_short else None
        if name == "str" and len(args) == 1 and not holds(args[0], Erased, Variable):
            return simplest(Text.of(args[0]))
        return None

    def _zipped(self, columns: list[Value]) -> Value:
        lists = [each for each in columns if isinstance(each, Sequence) and each.is_exact]
        shortest = min((len(each.items) for each in lists if not each.hides_slots), default=None)
        rows = [self._column(each, shortest) for each in columns]
        if all(row.exact for row in rows):
            pairs = zip(*(row.items for row in rows), strict=False)
            return Sequence([Sequence([*pair], True, True) for pair in pairs])
        some = [self.any_of(row.items) if row.items else Unknown() for row in rows]
        return Sequence([Sequence(some, True, True)], is_exact=False)

    def _column(self, value: Value, shortest: int | None) -> Items[Value]:
        if isinstance(value, Sequence) and shortest is not None and shortest <= len(value.items):
            return Items(value.items, value.is_exact)
        return self.items_of(value)


_TELLING = (Erased, Variable, Instance, Eager, Record)


def _bounds(node: ast.Slice) -> tuple[ast.expr | None, ...]:
    return node.lower, node.upper, node.step


def _is_whole(value: Value) -> bool:
    return isinstance(value, Constant) and type(value.value) is int


def _is_string(value: Value) -> bool:
    return isinstance(value, Text | Scope) or (
        isinstance(value, Constant) and isinstance(value.value, str)
    )


def _filled(literals: list[str], fields: list[Value]) -> Value:
    if len(literals) != len(fields) + 1 or any("%" in each for each in literals):
        return Unknown()
    text = Text.of(literals[0])
    for field, literal in zip(fields, literals[1:], strict=True):
        text += as_text(field) + literal
    return Scope(text, is_name=True) if holds(Sequence(fields), Scope) else simplest(text)


def _string_method(text: str, name: str, given: Arguments[Value]) -> Value:
    if name == "format" and not given.named:
        parts = list(string.Formatter().parse(text)) if text.count("{") == text.count("}") else []
        if parts and not any(field or spec for _, field, spec, _ in parts):
            literals = [each[0] for each in parts] + [""] * (parts[-1][1] is not None)
            return _filled(literals, given.args)
    plain = [each.value for each in given.args if isinstance(each, Constant)]
    if name in ("startswith", "endswith", "find") and [*map(type, plain)] == [str] * len(given.all):
        return Constant(getattr(text, name)(*plain))
    return Unknown()
