"""Walk statements and expressions in Python's order, and leave their meaning to a domain."""

import ast
import contextlib
from collections.abc import Callable, Iterator

from tfmigrate_rl.analysis.arguments import Arguments, positional
from tfmigrate_rl.analysis.evaluation.containers import Items
from tfmigrate_rl.analysis.evaluation.domain import Domain, F, V
from tfmigrate_rl.analysis.module import Comprehension, Function, Module

_UNPACKING = ast.Tuple | ast.List


class Evaluator(Domain[V, F]):
    def __init__(self, start: F) -> None:
        self.stack = [start]

    @property
    def frame(self) -> F:
        return self.stack[-1]

    @property
    def module(self) -> Module:
        return self.stack[-1].module

    @contextlib.contextmanager
    def inside(self, frame: F) -> Iterator[None]:
        self.stack.append(frame)
        try:
            yield
        finally:
            self.stack.pop()

    def frame_of(self, name: str) -> F:
        frame = self.stack[-1]
        return frame.holder_of(name) or self.module_frame(frame.module)

    # Statements

    def block(self, statements: list[ast.stmt]) -> bool:
        """Whether control may reach its end."""
        return all(map(self.execute, statements))

    def execute(self, node: ast.stmt) -> bool:
        match node:
            case ast.Expr():
                self.evaluate(node.value)
            case ast.Assign() | ast.AnnAssign() if node.value:
                value = self.evaluate(node.value)
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self.assign(target, value)
            case ast.AugAssign():
                self.augment(node, self.evaluate(node.target), self.evaluate(node.value))
            case ast.Return():
                value = self.evaluate(node.value) if node.value else self.constant(None)
                self.frame.results.append(value)
                return False
            case ast.If():
                return self.execute_if(node)
            case ast.For() | ast.While():
                return self.execute_loop(node)
            case ast.With():
                return self.execute_with(node)
            case ast.Try():
                return self.execute_try(node)
            case _:
                return self.execute_other(node)
        return True

    def assign(self, target: ast.expr, value: V) -> None:
        """For the targets of an assignment statement. Loops and the like only `store`."""
        self.store(target, value)

    def store(self, target: ast.expr, value: V) -> None:
        if not isinstance(target, _UNPACKING):
            self.store_single(target, value)
            return
        source = self.items_of(value)
        parts = source.unpacked(target.elts, lambda items: self.sequence(Items(items)))
        parts = parts or self.scatter(value, source, target.elts)
        for each, part in zip(target.elts, parts, strict=True):
            self.store(each.value if isinstance(each, ast.Starred) else each, part)

    # Expressions

    def evaluate(self, node: ast.expr) -> V:
        match node:
            case ast.Name():
                return self.load(node)
            case ast.Attribute():
                return self.evaluate_attribute(node)
            case ast.Call():
                return self.evaluate_call(node)
            case ast.Constant():
                return self.constant(node.value)
            case ast.Subscript():
                return self.evaluate_subscript(node)
            case ast.List() | ast.Tuple():
                return self.sequence(self.spread(node.elts), node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self.evaluate_comprehension(node)
            case ast.BinOp():
                return self.operate(self.evaluate(node.left), self.evaluate(node.right), node.op)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
                return self.constant(-number)
            case ast.NamedExpr():
                self.store(node.target, value := self.evaluate(node.value))
                return value
        return self.evaluate_other(node)

    def operands(self, node: ast.AST) -> list[V]:
        return [self.evaluate(x) for x in self.module.children(node) if isinstance(x, ast.expr)]

    def spread(self, nodes: list[ast.expr]) -> Items[V]:
        """The items of a display, with those of its starred elements."""
        found: Items[V] = Items([])
        for node in nodes:
            if isinstance(node, ast.Starred):
                inner = self.items_of(self.evaluate(node.value))
                found.items += inner.items
                found.exact &= inner.exact
            else:
                found.items.append(self.evaluate(node))
        return found

    def generate(self, node: Comprehension, frame: F, over: V, emit: Callable[[], None]) -> bool:
        """Call `emit` in each pass. `over` is the first iterable, which `frame` does not see."""

        def passes(depth: int) -> bool:
            if depth == len(node.generators):
                emit()
                return True
            loop = node.generators[depth]
            source = self.evaluate(loop.iter) if depth else over
            return self.iterate(loop, source, lambda: passes(depth + 1))

        with self.inside(frame):
            return passes(0)

    # Calls

    def arguments(self, node: ast.Call) -> Arguments[V]:
        given: Arguments[V] = Arguments(node)
        unplaced: list[V] = []
        for argument in node.args:
            source = argument.value if isinstance(argument, ast.Starred) else argument
            value = given.sources[source] = self.evaluate(source)
            if source is argument and given.rest is None:
                given.args.append(value)
                continue
            parts = Items([value]) if source is argument else self.items_of(value)
            if parts.exact and given.rest is None:
                given.args += parts.items
            else:
                unplaced += parts.items
                given.rest = self.any_of(unplaced)
        for keyword in node.keywords:
            value = given.sources[keyword.value] = self.evaluate(keyword.value)
            if keyword.arg:
                given.named[keyword.arg] = value
                continue
            named, exact = self.keywords_of(value)
            given.named |= named
            given.is_open |= not exact
        return given

    def parameters(
        self, function: Function, given: Arguments[V], omitted: Callable[[ast.arg], V]
    ) -> dict[ast.arg, V]:
        """What a call gives each parameter. `omitted` answers for those that it does not show."""
        accepted = function.args
        by_place = positional(accepted)
        named, surplus = given.bind([each.arg for each in by_place])
        values = {
            each: named.pop(each.arg) if each.arg in named else omitted(each)
            for each in (*by_place, *accepted.kwonlyargs)
        }
        if accepted.vararg:
            rest = [] if given.rest is None else [given.rest]
            values[accepted.vararg] = self.sequence(Items(surplus + rest, exact=not rest))
        if last := accepted.kwarg:
            values[last] = self.keyword_dict(last, named, exact=not given.is_open)
        return values

    def run_body(self, function: Function) -> list[V]:
        """What it may return. Its frame is the current one."""
        if isinstance(function, ast.Lambda):
            self.frame.results.append(self.evaluate(function.body))
        elif self.block(function.body):
            self.frame.results.append(self.constant(None))
        return self.frame.results
