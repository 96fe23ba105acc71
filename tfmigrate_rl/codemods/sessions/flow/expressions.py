"""The values of expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable

from tfmigrate_rl.codemods.sessions import refusals
from tfmigrate_rl.codemods.sessions.flow import values as v
from tfmigrate_rl.codemods.sessions.flow.access import METADATA, is_family
from tfmigrate_rl.codemods.sessions.flow.binding import Binding
from tfmigrate_rl.codemods.sessions.flow.state import COMPOUND, Skip
from tfmigrate_rl.codemods.sessions.flow.values import PLAIN, UNKNOWN, Kind, Role, Value

MAX_UNROLLED = 12
_GOING = (Role.SESSION, Role.GRAPH, Role.CONFIG, Role.CONTEXT, Role.INIT_ALL, Role.INIT_NOTHING, Role.RESTART)
_PATHS = (ast.Name, ast.Attribute, ast.Subscript)


class Expressions(Binding):
    def evaluate_call(self, node: ast.Call) -> Value:
        raise NotImplementedError

    def evaluate(self, node: ast.expr) -> Value:
        value = self.unopened(node)
        if isinstance(node, _PATHS):
            value = self.opened(node, value)
        is_display = isinstance(node, ast.List | ast.Tuple | ast.Dict | ast.Starred)
        if not is_display and not self.builders and node not in self.record.reads:
            named = isinstance(node, ast.Name) or ast.unparse(node) in self.record.stored if isinstance(node, _PATHS) else False
            if not named and v.tensors(value) and node not in self.record.computed:
                self.record.computed.append(node)
        return value

    def unopened(self, node: ast.expr) -> Value:
        value = self._value(node)
        for option in v.options(value):
            if isinstance(option, v.Thing) and option.role in _GOING:
                self.flow.roles[node] = self.module, option.role
                self.link(*([option.record.module] if option.record else []))
        return value

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant():
                return v.Const(node.value)
            case ast.Name():
                return self.load_name(node)
            case ast.Attribute():
                return self.attribute(node, self._base(node), node.attr)
            case ast.Subscript():
                base, index = self._base(node), self.evaluate(node.slice)
                return self.item(node, base, index)
            case ast.Call():
                return self.evaluate_call(node)
            case ast.List() | ast.Tuple() | ast.Set():
                return self.display(node.elts)
            case ast.Dict():
                return self._dict(node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.BinOp():
                return self.operate(node, node.op, self.evaluate(node.left), self.evaluate(node.right))
            case ast.UnaryOp(op=ast.Not()):
                return self.test(node.operand)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
                return v.Const(-number)
            case ast.UnaryOp():
                return self.operate(node, node.op, self.evaluate(node.operand))
            case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
                return self.operate(node, None, *map(self.evaluate, [node.left, *node.comparators]))
            case ast.Compare():
                for part in (node.left, *node.comparators):
                    self.test(part)
                return PLAIN
            case ast.BoolOp():
                return v.join([self.evaluate(part) for part in node.values])
            case ast.IfExp():
                self.test(node.test)
                since = self.clock
                either = v.join([self.evaluate(node.body), self.evaluate(node.orelse)])
                return self.as_one_input(either, since)
            case ast.Lambda():
                return self.define(node)
            case ast.NamedExpr():
                self.bind(node.target, value := self.evaluate(node.value))
                return value
            case ast.Slice():
                parts = [self.evaluate(p) if p else v.NONE for p in (node.lower, node.upper, node.step)]
                bounds = [part.value for part in parts if isinstance(part, v.Const)]
                known = len(bounds) == 3 and all(isinstance(b, int | None) for b in bounds)
                return _Slice(slice(*bounds)) if known else v.Items(parts)
            case ast.Yield(value=ast.expr() as inner):
                self.frame.returned.append(v.Items(rest=self.evaluate(inner)))
                return UNKNOWN
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.test(child)
        return PLAIN

    def _base(self, node: ast.Attribute | ast.Subscript) -> Value:
        """What is left of the dot or bracket. A path goes on through plain containers."""
        inner = node.value
        if not isinstance(inner, _PATHS):
            return self.evaluate(inner)
        base = self.unopened(inner)
        direct = [each for each in v.options(base) if isinstance(each, v.Source)]
        if direct and self._describes(node):
            return self._described(node, base)
        if isinstance(node, ast.Attribute):
            is_field = any(node.attr in getattr(each, "fields", ()) for each in v.options(base))
        else:
            is_field = isinstance(node.slice, ast.Constant) and not is_family(base)
        return base if is_field and not direct else self.opened(inner, base)

    def _describes(self, node: ast.expr) -> bool:
        if not isinstance(node, ast.Attribute):
            return False
        return node.attr in METADATA

    def _described(self, node: ast.Attribute | ast.Subscript, base: Value) -> Value:
        handles = [each for each in v.options(base) if isinstance(each, v.Handle)]
        record = self.record
        if not handles:
            return base
        if record.is_graph:
            return self.opened(node.value, base)
        is_near = handles[0].record.frame is record.frame and not record.is_header
        if self.builders or (is_near and not self._has_run()) or getattr(node, "attr", "") == "name":
            self.become_graph(node)
        self.flow.described[node.value] = self.module, handles[0]
        return self.opened(node.value, base)

    def _has_run(self) -> bool:
        return any(run.record.frame is self.frame for run in self.flow.runs.values())

    def test(self, node: ast.expr) -> Value:
        """Evaluate an expression of which only the truth or identity matters."""
        value = self.evaluate(node)
        for handle in v.options(value):
            if isinstance(handle, v.Handle) and _may_be_missing(handle):
                statement = handle.record.statement
                if not isinstance(statement, COMPOUND) or statement in self.decisions.split:
                    self.refuse(node, refusals.TANGLED, "this tests whether a tensor was built")
                self.decisions.split.add(statement)
                raise Skip
        return PLAIN

    def operate(self, node: ast.AST, op: ast.AST | None, *operands: Value) -> Value:
        choices = [option for operand in operands for option in v.options(operand)]
        lists = [each for each in choices if isinstance(each, v.Items)]
        if any(isinstance(each, v.Const) and isinstance(each.value, str) for each in choices):
            return PLAIN
        if any(isinstance(each, v.Tensor | v.Source) or each is v.VARIABLE for each in choices):
            is_joining = isinstance(op, ast.Add) and any(v.tensors(e) or v.sources(e) for e in lists)
            result: Value = self.tensor(node, Kind.PURE, operands)
            if not is_joining:
                return result
            return v.Items(rest=v.join(self.element(node, each) for each in operands))
        if lists and isinstance(op, ast.Add):
            writers = [self.record, *(writer for each in lists for writer in each.writers)]
            if len(lists) == len(choices) == 2 and lists[0].rest is None:
                return v.Items(lists[0].items + lists[1].items, lists[1].rest, writers=writers)
            return v.Items(rest=v.join(self.element(node, o) for o in operands), writers=writers)
        if lists and isinstance(op, ast.Mult):
            return v.Items(rest=self.element(node, v.join(lists)), writers=[self.record])
        if any(v.has_role(each, Role.CONSTANT, Role.FROZEN) for each in choices):
            return self.constant(node, Kind.PURE, list(operands))
        if any(v.has_role(each, Role.KERAS_INPUT) for each in choices):
            return v.Thing(Role.KERAS_INPUT)
        return UNKNOWN if UNKNOWN in choices else PLAIN

    def constant(self, node: ast.AST, kind: Kind, operands: list[Value]) -> Value:
        """The result of an op whose operands are fixed, which needs no function to compute it."""
        is_frozen = any(v.holds_role(each, Role.FROZEN) for each in operands)
        if self.record.is_graph or is_frozen:
            return self.tensor(node, kind, operands)
        return v.Thing(Role.CONSTANT, self.record)

    def display(self, parts: list[ast.expr]) -> v.Items:
        result = v.Items(writers=[self.record])
        for part in parts:
            value = self.evaluate(part.value if isinstance(part, ast.Starred) else part)
            known = isinstance(value, v.Items) and value.rest is None
            if not isinstance(part, ast.Starred) and result.rest is None:
                result.items.append(value)
            elif not isinstance(part, ast.Starred):
                result.rest = v.join([result.rest, value])
            elif isinstance(value, v.Items) and known and result.rest is None:
                result.items += value.items
            else:
                result.rest = v.join([result.rest, self.element(part, value)])
        return result

    def _dict(self, node: ast.Dict) -> Value:
        table = v.Table(writers=[self.record])
        for key, value in zip(node.keys, node.values, strict=True):
            if key is not None:
                table.entries.append(v.Entry(self.evaluate(key), self.evaluate(value), self.module, key))
            else:
                self.merge(table, self.evaluate(value), node)
        return table

    def merge(self, table: v.Table, other: Value, site: ast.AST) -> None:
        """Add a mapping or pairs to `table`."""
        for option in v.present(other):
            if isinstance(option, v.Table):
                table.entries += [entry for entry in option.entries if entry not in table.entries]
                table.open |= option.open
            elif isinstance(option, v.Items):
                for pair in (p for each in (*option.items, option.rest) if each for p in v.options(each)):
                    if isinstance(pair, v.Items) and len(pair.items) == 2:
                        table.entries.append(v.Entry(pair.items[0], pair.items[1], self.module, site))
                    else:
                        table.open = True
            else:
                table.open = True

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Value:
        items, table = v.Items(writers=[self.record]), v.Table(writers=[self.record])

        def produce(exact: bool) -> None:
            if isinstance(node, ast.DictComp):
                key, value = self.evaluate(node.key), self.evaluate(node.value)
                table.entries.append(v.Entry(key, value, self.module, node.key))
            elif exact and items.rest is None:
                items.items.append(self.evaluate(node.elt))
            else:
                items.rest = v.join([items.rest, self.evaluate(node.elt)])

        self._generate(node.generators, produce, exact=True)
        return table if isinstance(node, ast.DictComp) else items

    def _generate(self, loops: list[ast.comprehension], produce: Callable[[bool], None], exact: bool) -> None:
        if not loops:
            produce(exact)
            return
        loop, iterable = loops[0], self.evaluate(loops[0].iter)
        turns = known_items(iterable)
        for number, value in enumerate([self.element(loop, iterable)] if turns is None else turns):
            with self.turn(number):
                self.bind(loop.target, value)
                for test in loop.ifs:
                    self.test(test)
                self._generate(loops[1:], produce, exact and turns is not None and not loop.ifs)

    def define(self, node: ast.FunctionDef | ast.Lambda) -> v.Function:
        def make() -> v.Function:
            self.functions.append(v.Function(self.module, node, self.frame, self.record))
            return self.functions[-1]

        function = self.once(node, make)
        function.made_in, accepted = self.record, node.args
        positional = [*accepted.posonlyargs, *accepted.args]
        pairs = [
            *zip(reversed(positional), reversed(accepted.defaults), strict=False),
            *zip(accepted.kwonlyargs, accepted.kw_defaults, strict=True),
        ]
        function.defaults = {arg.arg: self.evaluate(value) for arg, value in pairs if value}
        return function


class _Slice(v.Const):
    """Slices cannot be hashed before Python 3.12."""

    def __hash__(self) -> int:
        return 0


def known_items(iterable: Value) -> list[Value] | None:
    if isinstance(iterable, v.Items) and iterable.rest is None:
        return iterable.items if 0 < len(iterable.items) <= MAX_UNROLLED else None
    return None


def _may_be_missing(handle: v.Handle) -> bool:
    is_empty = isinstance(handle.value, v.Items) and not handle.value.items
    return v.NONE in v.options(handle.value) or is_empty
