"""Subscripts, displays, comprehensions and the other expressions that are no calls."""

import ast
from collections.abc import Callable

from tfmigrate_rl.analysis.module import Comprehension
from tfmigrate_rl.analysis.tf_api import Role, entry
from tfmigrate_rl.rules.plain.actions import (
    FeedsItem,
    FiltersByName,
    FindsVariables,
    Labels,
    ReadsEntry,
    ReadsName,
)
from tfmigrate_rl.rules.plain.follow.stores import Stores
from tfmigrate_rl.rules.plain.follow.strings import as_text, simplest
from tfmigrate_rl.rules.plain.follow.tensors import common_yield, has_unnamed
from tfmigrate_rl.rules.plain.graph import (
    Count,
    Eager,
    Erased,
    Label,
    Scope,
    Session,
    Tensor,
    Variable,
    Yield,
)
from tfmigrate_rl.rules.plain.reading import is_erased, is_inner, symbols_in, zipped_feed
from tfmigrate_rl.rules.plain.trace import Call, with_callers
from tfmigrate_rl.rules.plain.values import (
    Closure,
    Constant,
    Dictionary,
    Record,
    Sequence,
    Text,
    Unknown,
    Value,
    any_holds,
    holds,
    is_place,
    truth,
)

_MAY_GROW = {ast.BinOp, ast.JoinedStr, ast.Dict, ast.Call}


class Expressions(Stores):
    def evaluate(self, node: ast.expr) -> Value:
        is_spare = type(node) is ast.Call and self._is_spare_no_op(node)
        value = Label(None) if is_spare else super().evaluate(node)
        if type(node) in _MAY_GROW or type(value) is Sequence:
            self.effort.admit(self.module, node, value, len(self.graph.variables))
        if node in self.known.labelled and isinstance(value, Tensor) and value.symbol:
            value = Label(value.symbol)
            if self.visit.actions.setdefault(node, Labels(value.symbol)) != Labels(value.symbol):
                self.refuse(node, "one statement takes tensors from several objects in turn")
        self.visit.values.setdefault(node, value)
        slot = self.visit.slots.get(node) if isinstance(node, ast.Attribute) else None
        if slot and is_inner(self.visit, node) and symbols_in(value):
            self.refuse(node, "one statement takes tensors from several objects in turn")
        return value

    def _is_spare_no_op(self, node: ast.Call) -> bool:
        """A `tf.no_op()` that fills a place among fetches, where None will do."""
        if self.project.tf(self.module, node.func) != "no_op":
            return False
        outer = self.module.parent(node)
        outer = self.module.parent(outer) if isinstance(outer, ast.keyword) else outer
        match outer:
            case ast.Assign([ast.Subscript()]) | ast.IfExp():
                is_spare = True
            case _:
                is_call = isinstance(outer, ast.Call)
                is_spare = is_call and not self.project.tf_call(self.module, outer)
        if is_spare and not self.dependencies:
            self.note(node, Labels(None))
        return node in self.visit.actions

    def evaluate_subscript(self, node: ast.Subscript) -> Value:
        whole, key = self.evaluate(node.value), self.evaluate(node.slice)
        if isinstance(whole, Record):
            return self._entry(node, whole, key)
        found = self.item(whole, key, node.slice)
        match self.visit.actions.get(node.value), found:
            case FindsVariables() as listing, Sequence(items, is_exact=True) if items:
                bounds = map(self.visit.values.get, ast.iter_child_nodes(node.slice))
                is_counted = all(isinstance(each, Count) for each in bounds)
                if any(each.is_optional for each in listing.variables) and not is_counted:
                    return found  # only Python can tell which these are
                chosen = [each for each in items if isinstance(each, Variable)]
                self.note(node, FindsVariables(chosen, trainable_only=listing.trainable_only))
        return found

    def _entry(self, node: ast.Subscript, record: Record, key: Value) -> Value:
        value = record.entries.get(key)
        if value is None:
            value = self.refuse(node, "it cannot be told which part of a model is meant")
        if not is_erased(value):
            self.note(node, ReadsEntry(record.call, value))
        return value

    def evaluate_other(self, node: ast.expr) -> Value:
        match node:
            case ast.Lambda():
                return Closure(self.module, node, self.frame)
            case ast.Dict():
                return self._dictionary(node)
            case ast.JoinedStr():
                return self._f_string(node)
            case ast.Compare():
                return self.compared(node)
            case ast.IfExp():
                self.evaluate(node.test)
                return self._chosen([node.body, node.orelse])
            case ast.BoolOp(ast.Or(), [given, ast.Constant(str()) as usual]):
                return self._name_or(given, usual)
            case ast.BoolOp():
                return self._chosen(node.values)
            case ast.UnaryOp(ast.Not()):
                known = truth(self.evaluate(node.operand))
                return Unknown() if known is None else Constant(not known)
            case ast.Yield() | ast.YieldFrom() | ast.Await():
                if any_holds(self.operands(node), Erased, Variable):
                    self.refuse(node, "a generator hands out a part of the graph")
                if self._is_in_block_of_tf(node):
                    self.refuse(node, "a generator leaves a scope open for its caller")
                return Unknown()
        parts = self.operands(node)
        return self.computed(*parts) if any_holds(parts, Tensor, Variable, Eager) else Unknown()

    def _is_in_block_of_tf(self, node: ast.expr) -> bool:
        blocks = (each for each in self.module.ancestors(node) if isinstance(each, ast.With))
        items = (item.context_expr for block in blocks for item in block.items)
        opened = (self.project.tf_call(self.module, each) for each in items)
        return any(each and entry(each).role is not Role.SESSION for each in opened)

    def _f_string(self, node: ast.JoinedStr) -> Value:
        text, is_plain = Text(), True
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                is_plain &= part.format_spec is None
                part = part.value
            text += as_text(self.evaluate(part))
        return simplest(text) if is_plain else Unknown()

    def _dictionary(self, node: ast.Dict) -> Value:
        made = Dictionary({}, made_in=self.doubt)
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self.merge_into(made, self.evaluate(value))
            else:
                self.put_item(
                    made, self._item_key(node, key) or self.key(key), self.evaluate(value)
                )
        return made

    def _name_or(self, given: ast.expr, usual: ast.expr) -> Value:
        """`scope or "linear"`."""
        either = self._chosen([given, usual])
        match self.visit.values[given]:
            case Constant(value) as first if not self.may_repeat:
                return first if value else self.visit.values[usual]
            case Text() | Scope() as first if not self.may_repeat:
                return first
        return either

    def zipped(self, node: ast.expr) -> Value | None:
        """The feed dict that zips placeholders and values. One symbol may name all of the first."""
        pair = zipped_feed(node)
        if not pair or not all(is_place(x) for x in getattr(pair[0], "elts", [pair[0]])):
            return None
        keys = self.evaluate(pair[0])
        if not holds(keys, Tensor):
            return None
        values = self.evaluate(pair[1])
        if isinstance(keys, Sequence):
            entries: dict[Value, Value] = {each: Unknown() for each in keys.items}
            return Dictionary(entries, keys.is_exact, made_in=self.doubt)
        return Dictionary({keys: values}, made_in=self.doubt)

    def _item_key(self, feed: ast.Dict, key: ast.expr) -> Value | None:
        """The list, for `sess.run(..., {inputs[0]: value})`."""
        if not (isinstance(key, ast.Subscript) and is_place(key) and self.is_feed_key(key)):
            return None
        whole = self.evaluate(key.value)
        if not isinstance(whole, Tensor) or not (whole.symbol and whole.symbol.placeholder):
            return None
        lists = [ast.unparse(x.value) for x in feed.keys if isinstance(x, ast.Subscript)]
        if whole.gives is not Yield.STRUCTURE or lists.count(ast.unparse(key.value)) > 1:
            return None
        self.evaluate(key.slice)
        self.note(key, FeedsItem())
        self.visit.values[key] = whole
        return whole

    def _chosen(self, nodes: list[ast.expr]) -> Value:
        before = len(self.graph.variables)
        with self.in_doubt():
            options = [self.evaluate(each) for each in nodes]
        if len(self.graph.variables) > before:
            self.refuse(nodes[0], "one side of a conditional expression makes variables")
        if sessions := [each for each in options if isinstance(each, Session)]:
            return sessions[0]
        if any_holds(options, Tensor) and not any(isinstance(x, Dictionary) for x in options):
            is_picked = self.picked(*options) or any_holds(options, Label)
            chosen = self.computed(*options, gives=common_yield(options))
            assert isinstance(chosen, Tensor)
            chosen.is_picked = is_picked and not any(map(has_unnamed, options))
            return chosen
        return self.any_of(options)

    # Comprehensions

    def evaluate_comprehension(self, node: Comprehension) -> Value:
        if feed := self.zipped(node):
            return feed
        if isinstance(node, ast.DictComp):
            made, key, value = Dictionary({}), node.key, node.value
            self._fill(
                node, made, lambda: self.put_item(made, self.evaluate(key), self.evaluate(value))
            )
            return made
        found, element, turns = Sequence([]), node.elt, list[Value]()

        def emit() -> None:
            found.items.append(self.evaluate(element))
            slot = self.frame.slots.get(self.module.unparsed(node.generators[0].target))
            turns.append(slot.value if slot else Unknown())

        self._fill(node, found, emit)
        if found.items and found.items[0] in [each.tensor for each in self.visit.placeholders]:
            return found.items[0]  # one symbol stands for the whole list
        heads = (each for loop in node.generators for each in ast.walk(loop))
        if any(isinstance(self.visit.actions.get(each), ReadsName) for each in heads):
            self._replace_filter(node, found, turns)
        return found

    def _fill(
        self, node: Comprehension, found: Sequence | Dictionary, emit: Callable[[], None]
    ) -> None:
        over, before = self.evaluate(node.generators[0].iter), len(self.graph.variables)
        frame = Call(self.module, node, self.frame, is_transparent=True)
        objects = len(self.trace.instances)
        found.is_exact &= self.generate(node, frame, over, emit)
        made = self.trace.instances[objects:]
        for variable in self.graph.variables[before:]:
            is_objects = any(x.call.owner in made for x in with_callers(variable.made_by))
            if (variable.layer or variable.part) and not is_objects:
                self.refuse(node, "a comprehension makes layers")
            variable.is_repeated |= not found.is_exact

    def _replace_filter(self, node: Comprehension, found: Sequence, turns: list[Value]) -> None:
        """Variables lose their TF1 names, so a choice by name is made now."""
        is_bare = all(isinstance(each, Variable) for each in found.items)
        source = found.items if is_bare else turns
        chosen = [each for each in source if isinstance(each, Variable)]
        loop, *others = node.generators
        if (
            not found.is_exact
            or not chosen
            or len(chosen) < len(source)
            or (others and not is_bare)
        ):
            return
        for inner in ast.walk(node if is_bare else loop):
            self.visit.actions.pop(inner, None)
        listing = FindsVariables(chosen, trainable_only=all(x.is_trainable for x in chosen))
        self.visit.actions[node] = listing if is_bare else FiltersByName(listing)

    def iterate(self, loop: ast.comprehension, over: Value, body: Callable[[], bool]) -> bool:
        source, is_exact = self.items_of(over), True
        self.uncounted += not source.exact
        for item in source.items:
            self.effort.spend(self.module, loop.iter)
            self.store(loop.target, item)
            tests = [truth(self.evaluate(test)) for test in loop.ifs]
            if False not in tests:
                is_exact &= body() and (None not in tests or self._keeps_gradients(loop))
        self.uncounted -= not source.exact
        return is_exact and source.exact

    def _keeps_gradients(self, loop: ast.comprehension) -> bool:
        """`if grad is not None` only drops what an optimizer would pass over."""
        tests = map(ast.unparse, loop.ifs)
        return self.visit.is_step and all(each.endswith(" is not None") for each in tests)
