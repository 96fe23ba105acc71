"""Evaluates a model's expressions over `Value`s, to see where its weights go."""

import ast
import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator

from tfmigrate_rl.analysis.names import Definition, External, Target
from tfmigrate_rl.rules.rllib.catalogue import DESCRIPTIVE, WEIGHT_LISTS, Catalogue
from tfmigrate_rl.rules.rllib.values import (
    OWNERS,
    UNKNOWN,
    Frame,
    Kind,
    Trace,
    Value,
    constant,
    container,
)

# Two turns of a loop are enough to show what repeats and what interleaves.
TURNS = 2
MAX_LABEL = 200
_WEIGHTED = OWNERS | {Kind.UNCERTAIN, Kind.HOLDER}


class Evaluator(ABC):
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.project = catalogue, catalogue.project
        self.trace = Trace()
        self.last: dict[ast.AST, Value] = {}
        """What each expression gave when it was last evaluated."""
        self.globals: dict[Definition, Value] = {}

    @abstractmethod
    def call(self, frame: Frame, node: ast.Call) -> Value: ...

    @abstractmethod
    def own_attribute(self, name: str) -> Value: ...

    @abstractmethod
    def assign(self, frame: Frame, target: ast.expr, value: Value) -> None: ...

    @abstractmethod
    def decide(self, question: str) -> bool:
        """The answer, on this way through the code, to what only run time can tell."""

    def value(self, frame: Frame, node: ast.expr) -> Value:
        self.last[node] = self._value(frame, node)
        return self.last[node]

    def is_true(self, frame: Frame, test: ast.expr) -> bool:
        match test:
            case ast.UnaryOp(op=ast.Not()):
                return not self.is_true(frame, test.operand)
            case ast.BoolOp():
                combine = all if isinstance(test.op, ast.And) else any
                return combine(self.is_true(frame, part) for part in test.values)
            case ast.Compare(ops=[ast.Is() | ast.IsNot() as op], comparators=[ast.Constant(None)]):
                value = self.value(frame, test.left)
                if value.kind in (Kind.OPAQUE, Kind.UNCERTAIN):
                    return self.decide(f"{value.label} is None") == isinstance(op, ast.Is)
                return (value.constant is None) == isinstance(op, ast.Is)
        return self._truth(self.value(frame, test))

    def elements(self, value: Value) -> list[Value]:
        """What a loop over `value` sees."""
        if value.kind is Kind.CONTAINER:
            return list(value.parts if value.keys is None else value.keys)
        return [self.part_of(value, f"#{turn}") for turn in range(TURNS)]

    def part_of(self, value: Value, step: str) -> Value:
        """An unknown piece of `value`."""
        label = _short(value.label + step)
        if value.kind is Kind.TENSOR:
            return Value(Kind.TENSOR, label, value.parts)
        if value.kind in _WEIGHTED or any(value.leaves()):
            return Value(Kind.UNCERTAIN, label, [value])
        return Value(Kind.OPAQUE, label)

    def derived(self, label: str, inputs: list[Value]) -> Value:
        """The result of an unknown computation."""
        tensors = [part for value in inputs for part in _tensors(value)]
        if not tensors:
            return Value(Kind.OPAQUE, _short(label))
        upstream = [layer for each in tensors if each.kind is Kind.TENSOR for layer in each.parts]
        return Value(Kind.TENSOR, _short(label), list(dict.fromkeys(upstream)))

    def named(self, target: Target | None, text: str) -> Value:
        """The value of a name that is not local."""
        if isinstance(target, External):
            return Value(Kind.PLAIN, target.dotted)
        if not isinstance(target, Definition):
            return Value(Kind.OPAQUE, text)
        if target not in self.globals:
            self.globals[target] = Value(Kind.OPAQUE, text, source=target)
            assigned = target.module.assigned(target.node)
            if isinstance(target.node, ast.FunctionDef):
                self.globals[target] = Value(Kind.FUNCTION, text, source=target)
            elif assigned is not None and (self.catalogue.matters(target) or _is_empty(assigned)):
                self.globals[target] = self.value(Frame(target.module), assigned)
        return self.globals[target]

    def attribute(self, owner: Value, name: str) -> Value:
        label = _short(f"{owner.label}.{name}")
        if owner.kind is Kind.SELF:
            return self.own_attribute(name)
        if name in WEIGHT_LISTS and owner.kind is Kind.OPAQUE:
            owner.kind = Kind.UNCERTAIN
        if name in WEIGHT_LISTS and owner.kind is not Kind.HOLDER:
            return Value(Kind.WEIGHTS, label, [owner], trainable_only="trainable" in name)
        if owner.kind in _WEIGHTED and DESCRIPTIVE.fullmatch(name):
            return Value(Kind.TENSOR, label, [owner] if name in ("output", "outputs") else [])
        return self.part_of(owner, f".{name}")

    def _truth(self, value: Value) -> bool:
        if value.constant is not UNKNOWN:
            return bool(value.constant)
        if value.kind is Kind.CONTAINER:
            return bool(value.parts)
        return value.kind in OWNERS - {Kind.VARIABLE} or self.decide(value.label)

    def _value(self, frame: Frame, node: ast.expr) -> Value:
        match node:
            case ast.Constant():
                return constant(node.value)
            case ast.Name():
                local = frame.find(node.id)
                return local or self.named(self.project.resolve(frame.module, node), node.id)
            case ast.Attribute():
                if target := self.project.resolve(frame.module, node):
                    return self.named(target, ast.unparse(node))
                return self._class_attribute(frame, node) or self.attribute(
                    self.value(frame, node.value), node.attr
                )
            case ast.Call():
                return self.call(frame, node)
            case ast.List() | ast.Tuple():
                return container(self.spread(frame, node.elts))
            case ast.Dict() if None not in node.keys:
                keys = [self.value(frame, key) for key in node.keys if key]
                return container([self.value(frame, each) for each in node.values], keys)
            case ast.ListComp() | ast.GeneratorExp():
                turns = self._turns(Frame(frame.module, frame.function, {}, frame), node.generators)
                return container([self.value(inner, node.elt) for inner in turns])
            case ast.DictComp():
                turns = self._turns(Frame(frame.module, frame.function, {}, frame), node.generators)
                pairs = [(self.value(f, node.key), self.value(f, node.value)) for f in turns]
                return container([value for _, value in pairs], [key for key, _ in pairs])
            case ast.Subscript():
                return self._item(self.value(frame, node.value), self.value(frame, node.slice))
            case ast.BinOp():
                return self.combined(self.value(frame, node.left), node.op, frame, node.right)
            case ast.IfExp() if not _is_simple(node):
                chosen = node.body if self.is_true(frame, node.test) else node.orelse
                return self.value(frame, chosen)
            case ast.Lambda():
                return Value(Kind.FUNCTION, source=Definition(frame.module, node), closure=frame)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
                return constant(-number)
            case ast.NamedExpr():
                self.assign(frame, node.target, self.value(frame, node.value))
                return self.last[node.value]
        return self._generic(frame, node)

    def combined(self, left: Value, op: ast.operator, frame: Frame, other: ast.expr) -> Value:
        right = self.value(frame, other)
        lists = (Kind.CONTAINER, Kind.WEIGHTS, Kind.COLLECTION)
        if any(side.kind in lists and any(side.leaves()) for side in (left, right)):
            if not isinstance(op, ast.Add):
                return Value(Kind.UNCERTAIN, parts=[left, right])
            return container([*self.listed(left), *self.listed(right)])
        return self.derived(f"({left.label} {type(op).__name__} {right.label})", [left, right])

    def listed(self, value: Value) -> list[Value]:
        """What `value` adds to a list that it extends."""
        if value.kind in (Kind.WEIGHTS, Kind.COLLECTION):
            return [value]
        return self.elements(value)

    def spread(self, frame: Frame, nodes: list[ast.expr]) -> list[Value]:
        values = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += self.listed(self.value(frame, node.value))
            else:
                values.append(self.value(frame, node))
        return values

    def _generic(self, frame: Frame, node: ast.expr) -> Value:
        children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        inputs = [self.value(frame, child) for child in children]
        operators = "".join(type(op).__name__ for op in getattr(node, "ops", ()))
        label = f"{type(node).__name__}{operators}({', '.join(each.label for each in inputs)})"
        passes_on = isinstance(node, ast.BoolOp | ast.Set | ast.SetComp | ast.Dict)
        if passes_on and any(any(each.leaves()) for each in inputs):
            return Value(Kind.UNCERTAIN, _short(label), inputs)
        return self.derived(label, inputs)

    def _class_attribute(self, frame: Frame, node: ast.Attribute) -> Value | None:
        owner = self.project.resolve(frame.module, node.value)
        if isinstance(owner, Definition) and isinstance(owner.node, ast.ClassDef):
            bindings = owner.module.namespace_of(owner.node).bindings.get(node.attr)
            if bindings:
                return self.named(Definition(owner.module, bindings[-1]), ast.unparse(node))
        return None

    def _item(self, whole: Value, index: Value) -> Value:
        if whole.keys is not None:
            for key, part in zip(whole.keys, whole.parts, strict=True):
                if key.label == index.label:
                    return part
        elif whole.kind is Kind.CONTAINER and isinstance(index.constant, int):
            with contextlib.suppress(IndexError):
                return whole.parts[index.constant]
        return self.part_of(whole, f"[{index.label}]")

    def _turns(self, frame: Frame, loops: list[ast.comprehension]) -> Iterator[Frame]:
        if not loops:
            yield frame
            return
        loop = loops[0]
        source = self.value(frame, loop.iter)
        # `for v in layer.variables` with no filter takes the whole list.
        whole = source.kind is Kind.WEIGHTS and not loop.ifs
        for element in [source] if whole else self.elements(source):
            self.assign(frame, loop.target, element)
            if source.kind is Kind.WEIGHTS or all(self.is_true(frame, test) for test in loop.ifs):
                yield from self._turns(frame, loops[1:])


def _tensors(value: Value) -> Iterator[Value]:
    if value.kind in (Kind.TENSOR, Kind.VARIABLE):
        yield value
    elif value.kind is Kind.CONTAINER:
        for part in value.parts:
            yield from _tensors(part)


def _is_simple(node: ast.IfExp) -> bool:
    """A choice between settings is not worth following both ways."""
    arms = (node.body, node.orelse)
    return all(isinstance(arm, ast.Constant) for arm in arms)


def _is_empty(node: ast.expr) -> bool:
    """A module's empty dict or list may be where it keeps layers."""
    return ast.unparse(node) in ("{}", "[]")


def _short(label: str) -> str:
    return label if len(label) <= MAX_LABEL else f"<{hash(label)}>"
