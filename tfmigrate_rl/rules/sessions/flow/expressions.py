"""Evaluate expressions."""

import ast
from collections.abc import Callable
from contextlib import nullcontext

from tfmigrate_rl.analysis.module import Comprehension
from tfmigrate_rl.rules.sessions.flow import containers
from tfmigrate_rl.rules.sessions.flow.calls import Calls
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
    is_a,
    join,
    options,
    tensors,
)

UNROLLED = 12


class Expressions(Calls):
    def evaluate(self, node: ast.expr) -> Value:
        value = self._evaluate(node)
        for each in options(value):
            if isinstance(each, TfObject) and each.kind in SESSION_KINDS:
                self.trace.session_expressions[node] = self.module
            elif isinstance(each, TfObject) and each.kind is Kind.INITIALIZER:
                self.trace.initializers[node] = self.module, each
        return value

    def _evaluate(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant():
                return NONE if node.value is None else Const(node.value)
            case ast.Name():
                return self.load(node)
            case ast.Attribute():
                return self.attribute(self.evaluate(node.value), node.attr, node)
            case ast.Subscript():
                return self.subscript(node)
            case ast.Call():
                return self.evaluate_call(node)
            case ast.Slice():
                return self._slice(node)
            case ast.List() | ast.Tuple() | ast.Set():
                return self._sequence(node)
            case ast.Dict():
                return self._mapping(node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.BinOp():
                return self.operate(self.evaluate(node.left), self.evaluate(node.right), node.op)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
                return Const(-number)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() | ast.Invert()):
                return self._arithmetic(self.evaluate(node.operand))
            case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
                return self._arithmetic(*map(self.evaluate, (node.left, *node.comparators)))
            case ast.BoolOp():
                return self._one_of(node, node.values)
            case ast.IfExp():
                self.evaluate(node.test)
                return self._one_of(node, [node.body, node.orelse])
            case ast.Lambda():
                return self.closure(node)
            case ast.NamedExpr():
                self.store(node.target, value := self.evaluate(node.value))
                return value
            case ast.Yield(value=ast.expr() as given):
                self.frame.yields.append(self.evaluate(given))
                return UNKNOWN
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.evaluate(child)
        return UNKNOWN

    def operate(self, left: Value, right: Value, operator: ast.operator) -> Value:
        if isinstance(left, Const) and isinstance(left.value, str):
            return UNKNOWN
        joined = containers.concatenated(self, left, right, operator)
        return joined or self._arithmetic(left, right)

    def _arithmetic(self, *operands: Value) -> Value:
        if tensors(*operands) or any(is_a(each, Kind.VARIABLE) for each in operands):
            return self.op(*operands)
        for kind in (Kind.SYMBOL, Kind.CONSTANT):
            if any(is_a(each, kind) for each in operands):
                return TfObject(kind, execution=self.execution)
        return UNKNOWN

    def _one_of(self, node: ast.expr, parts: list[ast.expr]) -> Value:
        self.depth += 1
        values = [way() for way in self.fork(node, parts, self.evaluate)]
        self.depth -= 1
        return join(values)

    def _slice(self, node: ast.Slice) -> Value:
        bounds = [self.evaluate(x) if x else NONE for x in (node.lower, node.upper, node.step)]
        if tensors(*bounds):
            return self.op(*bounds)
        if all(isinstance(x, Const) and isinstance(x.value, int | None) for x in bounds):
            return Const(slice(*(each.value for each in bounds)))  # type: ignore[attr-defined]
        return Const(slice(None))

    def _sequence(self, node: ast.List | ast.Tuple | ast.Set) -> Value:
        if len(node.elts) > UNROLLED and all(map(_is_data, node.elts)):
            return bag([UNKNOWN])
        result = Seq([], True, (self.module, node), self.depth)
        for element in node.elts:
            if isinstance(element, ast.Starred):
                inner = containers.items_of(self, self.evaluate(element.value))
                result.items += inner.items
                result.exact, result.literal = result.exact and inner.exact, None
            else:
                result.items.append(self.evaluate(element))
        return result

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
                result.exact = result.exact and isinstance(other, Map) and other.exact
        return result

    def _comprehension(self, node: Comprehension) -> Value:
        result, mapping = Seq([], depth=self.depth), Map([], passes=self.passes)

        def emit() -> None:
            if isinstance(node, ast.DictComp):
                check_key(self, mapping, key := evaluate_key(self, node.key))
                mapping.entries.append((key, self.evaluate(node.value)))
            else:
                result.items.append(self.evaluate(node.elt))

        first = self.evaluate(node.generators[0].iter)
        inside = self.execution if self.at_level else None
        with self.inside(Frame(self.module, node, self.frame, False, inside=inside)):
            self.depth += 1
            result.exact = self._generate(node.generators, first, emit)
            self.depth -= 1
        if isinstance(node, ast.DictComp):
            mapping.exact = result.exact
            return mapping
        return result if result.exact else bag(result.items)

    def _generate(
        self, loops: list[ast.comprehension], over: Value, emit: Callable[[], None]
    ) -> bool:
        loop, source = loops[0], containers.items_of(self, over)
        exact = source.exact and len(source.items) <= UNROLLED
        for index, item in enumerate(source.items if exact else [join(source.items)]):
            self.bind_item(loop.target, item, source)
            for condition in loop.ifs:
                self.evaluate(condition)
                self.refuse_effects(tensors(item), "it keeps only some of these ops")
            with self.numbered(index), nullcontext() if exact else self.for_all_passes():
                if loops[1:]:
                    exact &= self._generate(loops[1:], self.evaluate(loops[1].iter), emit)
                elif exact:
                    emit()
                else:
                    self.twice_if_it_initializes(emit)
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
