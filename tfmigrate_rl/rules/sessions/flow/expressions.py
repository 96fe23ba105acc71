"""Evaluate expressions."""

import ast
from collections.abc import Callable
from contextlib import nullcontext

from tfmigrate_rl.analysis.evaluation.containers import Items, outgrows
from tfmigrate_rl.analysis.module import Comprehension
from tfmigrate_rl.rules.sessions.flow import containers
from tfmigrate_rl.rules.sessions.flow.calls import Calls
from tfmigrate_rl.rules.sessions.flow.comparisons import compare
from tfmigrate_rl.rules.sessions.flow.feeds import evaluate_key
from tfmigrate_rl.rules.sessions.flow.loop_passes import check_key
from tfmigrate_rl.rules.sessions.flow.records import Frame
from tfmigrate_rl.rules.sessions.flow.values import (
    NONE,
    SESSION_KINDS,
    UNKNOWN,
    Const,
    Kind,
    Map,
    Placeholder,
    Seq,
    TfObject,
    Value,
    bag,
    constant_from,
    is_a,
    join,
    new_tensors,
    options,
    tensors,
)

UNROLLED = 12
_LARGEST = 30_000


def _inside(value: Value) -> list[Value]:
    """A list whose items are not known one by one may seem to hold itself."""
    if isinstance(value, Map) and value.exact:
        return [each for _, each in value.entries]
    if isinstance(value, Seq):
        return value.items if value.exact else [UNKNOWN] * len(value.items)
    return []


class Expressions(Calls):
    def evaluate(self, node: ast.expr) -> Value:
        value = super().evaluate(node)
        if value is UNKNOWN:
            return value
        for each in options(value):
            if isinstance(each, TfObject):
                if each.kind in SESSION_KINDS:
                    self.trace.session_expressions[node] = self.module
                elif each.kind is Kind.INITIALIZER:
                    self.trace.initializers[node] = self.module, each
            elif type(each) in (Seq, Map) and outgrows(each, _LARGEST, _inside):
                raise RecursionError
        return value

    def constant(self, value: object) -> Value:
        return NONE if value is None else Const(value)

    def any_of(self, values: list[Value]) -> Value:
        return join(values)

    def items_of(self, value: Value) -> Seq:
        return containers.items_of(self, value)

    def evaluate_other(self, node: ast.expr) -> Value:
        match node:
            case ast.Slice():
                return self._slice(node)
            case ast.Set():
                items = self.spread(node.elts)
                self.note_hashed(node, *items.items)
                return self.sequence(items, node)
            case ast.Dict():
                return self._mapping(node)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() | ast.Invert()):
                return self._arithmetic(self.evaluate(node.operand))
            case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
                return self._arithmetic(*map(self.evaluate, (node.left, *node.comparators)))
            case ast.Compare():
                return compare(self, node)
            case ast.BoolOp():
                return self.either(node, node.values, self.evaluate)
            case ast.IfExp():
                self.evaluate(node.test)
                return self.either(node, [node.body, node.orelse], self.evaluate)
            case ast.Lambda():
                return self.closure(node)
            case ast.Yield(value=ast.expr() as given):
                self.frame.yields.append(self.evaluate(given))
                return UNKNOWN
        self.operands(node)
        return UNKNOWN

    def operate(self, left: Value, right: Value, operator: ast.operator) -> Value:
        if isinstance(left, Const) and isinstance(left.value, str):
            return UNKNOWN
        joined = containers.concatenated(self, left, right, operator)
        return joined or self._arithmetic(left, right)

    def _arithmetic(self, *operands: Value) -> Value:
        if tensors(*operands) or any(is_a(each, Kind.VARIABLE) for each in operands):
            return self.op(*operands)
        if any(is_a(each, Kind.SYMBOL) for each in operands):
            return TfObject(Kind.SYMBOL, execution=self.execution)
        if any(is_a(each, Kind.CONSTANT) for each in operands):
            return constant_from(operands, execution=self.execution)
        return UNKNOWN

    def _slice(self, node: ast.Slice) -> Value:
        bounds = [self.evaluate(x) if x else NONE for x in (node.lower, node.upper, node.step)]
        if tensors(*bounds):
            return self.op(*bounds)
        known = [
            x.value for x in bounds if isinstance(x, Const) and isinstance(x.value, int | None)
        ]
        return Const(slice(*known)) if len(known) == len(bounds) else containers.ANY_SLICE

    def spread(self, nodes: list[ast.expr]) -> Items[Value]:
        is_table = len(nodes) > UNROLLED and all(map(_is_data, nodes))
        return bag([UNKNOWN]) if is_table else super().spread(nodes)

    def sequence(self, items: Items[Value], display: ast.expr | None = None) -> Value:
        elements = ast.iter_child_nodes(display) if display else ()
        is_literal = items.exact and not any(isinstance(each, ast.Starred) for each in elements)
        literal = (self.module, display) if display and is_literal else None
        return Seq(items.items, items.exact, literal, self.depth)

    def _mapping(self, node: ast.Dict) -> Value:
        result = Map([], True, (self.module, node), self.depth, passes=self.passes)
        for key, item in zip(node.keys, node.values, strict=True):
            if key is not None:
                check_key(self, result, known := evaluate_key(self, key))
                result.entries.append((known, self.evaluate(item)))
                continue
            for other in options(self.opened(self.evaluate(item))):
                for known, _ in getattr(other, "entries", ()):
                    check_key(self, result, known)
                result.entries += other.entries if isinstance(other, Map) else [(UNKNOWN, UNKNOWN)]
                result.sometimes += getattr(other, "sometimes", ())
                result.exact = result.exact and isinstance(other, Map) and other.exact
        return result

    def evaluate_comprehension(self, node: Comprehension) -> Value:
        result, mapping = Seq([], depth=self.depth), Map([], passes=self.passes)

        def emit() -> None:
            if isinstance(node, ast.DictComp):
                check_key(self, mapping, key := evaluate_key(self, node.key))
                mapping.entries.append((key, self.evaluate(node.value)))
            else:
                result.items.append(self.evaluate(node.elt))

        first = self.evaluate(node.generators[0].iter)
        inside = self.execution if self.at_level else None
        frame = Frame(self.module, node, self.frame, inside=inside)
        self.depth += 1
        result.exact = self.generate(node, frame, first, emit)
        self.depth -= 1
        if isinstance(node, ast.SetComp):
            self.note_hashed(node, *result.items)
        if isinstance(node, ast.DictComp):
            mapping.exact = result.exact
            return mapping
        return result if result.exact else bag(result.items)

    def iterate(self, loop: ast.comprehension, over: Value, body: Callable[[], bool]) -> bool:
        source = self.items_of(over)
        exact = source.exact and len(source.items) <= UNROLLED
        for index, item in enumerate(source.items if exact else [join(source.items)]):
            self.bind_item(loop.target, item, source)
            for condition in loop.ifs:
                self.evaluate(condition)
                self.refuse_effects(new_tensors(item), "it keeps only some of these ops")
            with self.within(index), nullcontext() if exact else self.for_all_passes():
                exact &= body() if exact else self.twice_if_it_initializes(body)
        return exact and not loop.ifs

    def bind_item(self, target: ast.expr, item: Value, source: Seq) -> None:
        names = {each: each.name for each in tensors(item) if isinstance(each, Placeholder)}
        self.store(target, item)
        for each, name in names.items():
            each.name = name  # a loop's variable is no name for it
        first = target.elts[0] if isinstance(target, ast.Tuple) and target.elts else target
        if source.literal and tensors(*source.items):
            self.trace.listed[first].add(source.literal)


def _is_data(node: ast.expr) -> bool:
    """Tables of numbers can be long, and say nothing about graphs."""
    if isinstance(node, ast.List | ast.Tuple):
        return all(map(_is_data, node.elts))
    return isinstance(getattr(node, "operand", node), ast.Constant) and not isinstance(
        getattr(node, "value", 0), str
    )
