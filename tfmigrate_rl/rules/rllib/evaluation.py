"""Evaluates a model's expressions over `Value`s, to see where its weights go."""

import ast
from abc import abstractmethod
from collections.abc import Callable

from tfmigrate_rl.analysis.evaluation.containers import Items
from tfmigrate_rl.analysis.evaluation.evaluator import Evaluator
from tfmigrate_rl.analysis.module import Comprehension, Function, Module
from tfmigrate_rl.analysis.names import Definition, External, Target, is_class
from tfmigrate_rl.rules.rllib.catalogue import DESCRIPTIVE, WEIGHT_LISTS, Catalogue, member
from tfmigrate_rl.rules.rllib.values import (
    LISTS,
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
_COMPUTED = (Kind.TENSOR, Kind.VARIABLE)


class Expressions(Evaluator[Value, Frame]):
    def __init__(self, catalogue: Catalogue, module: Module) -> None:
        self.catalogue, self.project = catalogue, catalogue.project
        self.trace = Trace()
        self.last: dict[ast.AST, Value] = {}
        """What each expression gave when it was last evaluated."""
        self.globals: dict[Definition, Value] = {}
        self._modules: dict[Module, Frame] = {}
        super().__init__(self.module_frame(module))

    @abstractmethod
    def own_attribute(self, name: str) -> Value: ...

    @abstractmethod
    def decide(self, question: str) -> bool:
        """The answer, on this way through the code, to what only run time can tell."""

    def module_frame(self, module: Module) -> Frame:
        """It holds only what functions assign. The rest is evaluated when it is `named`."""
        if module not in self._modules:
            self._modules[module] = Frame(module, module.tree)
        return self._modules[module]

    def evaluate(self, node: ast.expr) -> Value:
        self.last[node] = super().evaluate(node)
        return self.last[node]

    def constant(self, value: object) -> Value:
        return constant(value)

    def sequence(self, items: Items[Value], display: ast.expr | None = None) -> Value:
        return container(items.items) if items.exact or display else self.any_of(items.items)

    def any_of(self, values: list[Value], label: str = "") -> Value:
        label = label or "|".join(each.label for each in values)
        if any(any(each.leaves()) for each in values):
            return Value(Kind.UNCERTAIN, _short(label), [*values])
        return self.derived(label, values)

    def items_of(self, value: Value) -> Items[Value]:
        return Items(self.listed(value), exact=value.kind is Kind.CONTAINER)

    def is_true(self, test: ast.expr) -> bool:
        match test:
            case ast.UnaryOp(op=ast.Not()):
                return not self.is_true(test.operand)
            case ast.BoolOp():
                combine = all if isinstance(test.op, ast.And) else any
                return combine(self.is_true(part) for part in test.values)
            case ast.Compare(ops=[ast.Is() | ast.IsNot() as op], comparators=[ast.Constant(None)]):
                value = self.evaluate(test.left)
                if value.kind in (Kind.OPAQUE, Kind.UNCERTAIN):
                    return self.decide(f"{value.label} is None") == isinstance(op, ast.Is)
                return (value.constant is None) == isinstance(op, ast.Is)
        return self._truth(self.evaluate(test))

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
        tensors = [x for value in inputs for x in value.flat() if x.kind in _COMPUTED]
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
            elif assigned is not None and (
                self.catalogue.makes_weights(target) or _is_empty(assigned)
            ):
                with self.inside(self.module_frame(target.module)):
                    self.globals[target] = self.evaluate(assigned)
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

    def load(self, node: ast.Name) -> Value:
        return self.local(node.id) or self.named(self.project.resolve(self.module, node), node.id)

    def local(self, name: str) -> Value | None:
        return self.frame_of(name).slots.get(name)

    def evaluate_attribute(self, node: ast.Attribute) -> Value:
        if target := self.project.resolve(self.module, node):
            return self.named(target, ast.unparse(node))
        owner = self.project.resolve(self.module, node.value)
        if variable := class_variable(owner, node.attr):
            return self.named(variable, ast.unparse(node))
        return self.attribute(self.evaluate(node.value), node.attr)

    def evaluate_subscript(self, node: ast.Subscript) -> Value:
        whole, index = self.evaluate(node.value), self.evaluate(node.slice)
        if whole.keys is not None:
            for key, part in zip(whole.keys, whole.parts, strict=True):
                if key.label == index.label:
                    return part
        elif isinstance(index.constant, int) and (item := self.items_of(whole).at(index.constant)):
            return item
        return self.part_of(whole, f"[{index.label}]")

    def evaluate_comprehension(self, node: Comprehension) -> Value:
        keys: list[Value] = []
        parts: list[Value] = []

        def emit() -> None:
            if isinstance(node, ast.DictComp):
                keys.append(self.evaluate(node.key))
            parts.append(self.evaluate(node.value if isinstance(node, ast.DictComp) else node.elt))

        over = self.evaluate(node.generators[0].iter)
        self.generate(node, Frame(self.module, node, self.frame), over, emit)
        if isinstance(node, ast.SetComp):
            return self.any_of(parts)
        return container(parts, keys if isinstance(node, ast.DictComp) else None)

    def iterate(self, loop: ast.comprehension, over: Value, body: Callable[[], bool]) -> bool:
        # `for v in layer.variables` with no filter takes the whole list.
        whole = over.kind is Kind.WEIGHTS and not loop.ifs
        for element in [over] if whole else self.elements(over):
            self.store(loop.target, element)
            if over.kind is Kind.WEIGHTS or all(map(self.is_true, loop.ifs)):
                body()
        return True

    def evaluate_other(self, node: ast.expr) -> Value:
        match node:
            case ast.Dict() if None not in node.keys:
                keys = [self.evaluate(key) for key in node.keys if key]
                return container([*map(self.evaluate, node.values)], keys)
            case ast.IfExp() if not _is_simple(node):
                return self.evaluate(node.body if self.is_true(node.test) else node.orelse)
            case ast.Lambda():
                return self.closure(node)
        inputs = self.operands(node)
        operators = "".join(type(op).__name__ for op in getattr(node, "ops", ()))
        label = f"{type(node).__name__}{operators}({', '.join(each.label for each in inputs)})"
        passes_on = isinstance(node, ast.BoolOp | ast.Set | ast.Dict)
        return self.any_of(inputs, label) if passes_on else self.derived(label, inputs)

    def closure(self, node: Function) -> Value:
        return Value(Kind.FUNCTION, source=Definition(self.module, node), closure=self.frame)

    def operate(self, left: Value, right: Value, operator: ast.operator) -> Value:
        if any(side.kind in LISTS and any(side.leaves()) for side in (left, right)):
            if not isinstance(operator, ast.Add):
                return Value(Kind.UNCERTAIN, parts=[left, right])
            return container([*self.listed(left), *self.listed(right)])
        label = f"({left.label} {type(operator).__name__} {right.label})"
        return self.derived(label, [left, right])

    def listed(self, value: Value) -> list[Value]:
        """What `value` adds to a list that it extends."""
        if value.kind in (Kind.WEIGHTS, Kind.COLLECTION):
            return [value]
        return self.elements(value)


def class_variable(cls: Target | None, name: str) -> Definition | None:
    if is_class(cls) and (node := member(cls, name)):
        return Definition(cls.module, node)
    return None


def _is_simple(node: ast.IfExp) -> bool:
    """A choice between settings is not worth following both ways."""
    arms = (node.body, node.orelse)
    return all(isinstance(arm, ast.Constant) for arm in arms)


def _is_empty(node: ast.expr) -> bool:
    """A module's empty dict or list may be where it keeps layers."""
    return ast.unparse(node) in ("{}", "[]")


def _short(label: str) -> str:
    return label if len(label) <= MAX_LABEL else f"<{hash(label)}>"
