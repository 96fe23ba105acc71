"""Lists and dicts: what is known of their items, and their methods."""

import ast
import dataclasses
from typing import Any

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.evaluation.containers import VIEWS, Items, view
from tfmigrate_rl.rules.plain.follow.state import State
from tfmigrate_rl.rules.plain.follow.strings import string_method
from tfmigrate_rl.rules.plain.follow.tensors import tensors_in
from tfmigrate_rl.rules.plain.graph import Count, Eager, Erased, Label, Tensor, Variable, Yield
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
    options_of,
    tuple_of,
)

MUTATORS = (
    *("append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse", "fill"),
    *("update", "setdefault", "popitem", "add", "discard", "appendleft", "popleft", "rotate"),
)
_TELLING = (Erased, Label, Variable, Instance, Eager, Record)
"""What is worth keeping track of, even where it is not known which item is meant."""


def whole_number(value: Value) -> int | None:
    return value.value if isinstance(value, Constant) and type(value.value) is int else None


class Containers(State):
    def constant(self, value: object) -> Value:
        return Constant(value)

    def sequence(self, items: Items[Value], display: ast.expr | None = None) -> Value:
        is_tuple = isinstance(display, ast.Tuple)
        return Sequence(list(items.items), items.exact, is_tuple, made_in=self.doubt)

    def any_of(self, values: list[Value]) -> Value:
        options = tuple(dict.fromkeys(option for each in values for option in options_of(each)))
        if len(options) == 1:
            return options[0]
        telling = tuple(x for x in options if not isinstance(x, Constant | Text | Unknown))
        if not telling:
            return Unknown()
        if any(each not in telling and each != NONE for each in options):
            return Either((*telling, Unknown()))
        self.has_choices |= all(isinstance(each, Instance) for each in options)
        return Either((*telling, NONE) if NONE in options else telling)

    def _any_item(self, whole: Value, items: list[Value]) -> Value:
        return self.any_of(items) if holds(whole, *_TELLING) else Unknown()

    def items_of(self, value: Value) -> Items[Value]:
        match value:
            case Sequence():
                if value.hides_slots:
                    self.refuse(
                        self.visit.node, "a list of variables has an optimizer's among them"
                    )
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
                return Items(
                    [x for y in value.options for x in self.items_of(y).items], exact=False
                )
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
        found.awaits = self.awaited  # the others may be those of another part
        found.gives = Yield.ARRAY if is_list_of_inputs else whole.gives
        return found if part is None else part

    def scatter(self, value: Value, source: Items[Value], targets: list[ast.expr]) -> list[Value]:
        if isinstance(value, Either) and all(isinstance(x, Sequence) for x in value.options):
            rows = [self.items_of(each) for each in value.options]
            if all(row.exact and len(row.items) == len(targets) for row in rows):
                return [self.any_of([row.items[i] for row in rows]) for i in range(len(targets))]
        if isinstance(value, Tensor):
            return [self.part_of(value) for _ in targets]
        return [self._any_item(value, source.items) for _ in targets]

    def keywords_of(self, value: Value) -> tuple[dict[str, Value], bool]:
        if not isinstance(value, Dictionary):
            return {}, False
        named = {str(k.value): v for k, v in value.entries.items() if isinstance(k, Constant)}
        return named, value.is_exact and len(named) == len(value.entries)

    def keyword_dict(self, parameter: ast.arg, named: dict[str, Value], *, exact: bool) -> Value:
        return Dictionary({Constant(name): value for name, value in named.items()}, exact)

    def item(self, whole: Value, key: Value, node: ast.expr) -> Value:
        is_choice = isinstance(whole, Sequence) and not (whole.is_exact and len(whole.items) == 1)
        if is_choice and any(each.acts and not each.symbol for each in tensors_in(whole)):
            self.refuse(node, "it builds several ops and then picks among them")
        match whole:
            case Either():
                return self.any_of([self.item(x, key, node) for x in whole.options if x != NONE])
            case Variable() | Eager():
                return self.computed(whole, key)
            case Tensor():
                return self._item_of_tensor(whole, key)
            case Dictionary() if key in whole.entries:
                return whole.entries[key]
            case Dictionary() if holds(whole, *_TELLING) and not holds(key, Tensor):
                return self.any_of(list(whole.entries.values()))
            case Unknown() if isinstance(key, Constant):
                return whole.member(key)
            case Sequence() if isinstance(node, ast.Slice):
                return self._slice(whole, node)
            case Sequence():
                items, index = self.items_of(whole), whole_number(key)
                found = None if index is None else items.at(index)
                return found or self._any_item(whole, items.items)
        return self.computed(key) if holds(key, Tensor) else Unknown()

    def _item_of_tensor(self, whole: Tensor, key: Value) -> Value:
        index = whole_number(key)
        if whole.items is not None and index is not None:
            self.picked(whole)
            return self.part_of(whole, Items(whole.items).at(index))
        if whole.gives is not Yield.ARRAY:
            self.picked(whole)
        found = self.computed(whole, key, gives=whole.gives)
        if isinstance(found, Tensor):
            found.dtype = whole.dtype
            found.awaits = found.awaits if whole.gives is Yield.ARRAY else self.awaited
        return found

    def _slice(self, whole: Sequence, node: ast.Slice) -> Value:
        items = self.items_of(whole)
        parts = (node.lower, node.upper, node.step)
        bounds = [self.visit.values.get(each, NONE) if each else NONE for each in parts]
        known: list[Any] = [each.value for each in bounds if isinstance(each, Constant | Count)]
        if items.exact and len(known) == len(bounds):
            return Sequence(items.items[slice(*known)], is_tuple=whole.is_tuple)
        return Sequence(items.items, is_exact=False)

    def put_item(self, whole: Value, key: Value, value: Value) -> None:
        self.trace.mutations.append((self.visit, whole, key))
        if isinstance(whole, Dictionary):
            old, may_skip = whole.entries.get(key), self.may_skip_change(whole)
            if may_skip and old is None:
                whole.optional.add(key)
            whole.entries[key] = self.any_of([old, value]) if old and may_skip else value
            whole.is_exact &= isinstance(key, Constant | Tensor)
        elif isinstance(whole, Sequence):
            whole.items.append(value)
            whole.is_exact = False
        elif holds(value, Label, Variable) or isinstance(whole, Record):
            self.refuse(self.visit.node, "a variable is put where it cannot be followed")

    def container_method(self, whole: Value, name: str, given: Arguments[Value]) -> Value | None:
        """None if it is not known here."""
        if name in MUTATORS:
            self.trace.mutations.append((self.visit, whole, Unknown()))
        match whole:
            case Sequence():
                return self._list_method(whole, name, given)
            case Dictionary():
                return self._dict_method(whole, name, given)
            case Constant(str(text)):
                return string_method(text, name, given)
        return None

    def _list_method(self, whole: Sequence, name: str, given: Arguments[Value]) -> Value:
        if name in ("append", "extend"):
            first = given.get(0, "") or NONE
            added = Items([first]) if name == "append" else self.items_of(first)
            whole.items += added.items
            whole.is_exact &= added.exact and not self.may_skip_change(whole)
            return NONE
        if name in ("remove", "index", "count") and holds(whole, Variable):
            self.refuse(given.node, "TF2 compares variables by their values")
        if name == "copy":
            return Sequence(list(whole.items), whole.is_exact)
        whole.items += given.all
        whole.is_exact &= name in ("index", "count")
        return self._any_item(whole, whole.items)

    def _dict_method(self, whole: Dictionary, name: str, given: Arguments[Value]) -> Value:
        if name in VIEWS:
            pairs = view(name, whole.entries.items(), tuple_of)
            return Sequence(pairs, whole.is_exact and not whole.optional)
        if name == "copy":
            return Dictionary(dict(whole.entries), whole.is_exact, set(whole.optional))
        if name == "update" and not given.named:
            self.merge_into(whole, given.get(0, "") or NONE)
            return NONE
        whole.is_exact &= name == "get"
        return self.any_of([*whole.entries.values(), *given.all[1:], NONE, Unknown()])

    def merge_into(self, whole: Dictionary, other: Value) -> None:
        if isinstance(other, Dictionary):
            whole.optional |= other.optional - whole.entries.keys()
            for key, value in other.entries.items():
                self.put_item(whole, key, value)
        whole.is_exact &= isinstance(other, Dictionary) and other.is_exact
