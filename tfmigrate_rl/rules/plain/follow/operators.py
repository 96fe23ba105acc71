"""Arithmetic and comparisons, on Python's values and on tensors."""

import ast
import functools

from tfmigrate_rl.rules.plain.actions import ComparesIdentity, ReadsName
from tfmigrate_rl.rules.plain.follow.builtin_functions import BuiltinFunctions
from tfmigrate_rl.rules.plain.follow.containers import whole_number
from tfmigrate_rl.rules.plain.follow.strings import concatenated, interpolated, is_string
from tfmigrate_rl.rules.plain.follow.tensors import common_yield, tensors_in, touch
from tfmigrate_rl.rules.plain.graph import Eager, Label, Outdated, Rate, Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Closure,
    Constant,
    Dictionary,
    Instance,
    Library,
    Sequence,
    Text,
    Unknown,
    Value,
    any_holds,
    holds,
)


class Operators(BuiltinFunctions):
    def operate(self, left: Value, right: Value, operator: ast.operator) -> Value:
        pair = [left, right]
        if isinstance(operator, ast.Add) and any(isinstance(each, Sequence) for each in pair):
            first, second = map(self.items_of, pair)
            return Sequence(first.items + second.items, first.exact and second.exact)
        if any_holds(pair, Tensor, Variable, Eager, Label, Outdated, Rate):
            return self._operate_on_tensors(left, right, operator)
        if isinstance(operator, ast.Add) and any(map(is_string, pair)):
            return concatenated(pair)
        if isinstance(operator, ast.Mod) and isinstance(left, Constant) and is_string(left):
            return interpolated(str(left.value), right)
        match whole_number(left), operator, whole_number(right):
            case int(one), ast.Add(), int(other):
                return Constant(one + other)
            case int(one), ast.Sub(), int(other):
                return Constant(one - other)
        if any(each.is_opaque for each in self.stack):
            # A network that is called again computes the same sizes from the same arguments.
            return self._arithmetic.member((left, type(operator), right))
        return Unknown()

    @functools.cached_property
    def _arithmetic(self) -> Unknown:
        return Unknown()

    def _operate_on_tensors(self, left: Value, right: Value, operator: ast.operator) -> Value:
        if isinstance(left, Sequence) and isinstance(operator, ast.Mult):
            return Sequence(left.items, is_exact=False)
        if is_string(left) or is_string(right):
            if self.prints_only():
                return self.computed(left, right, gives=Yield.PYTHON)
            return self.refuse(self.visit.node, "a tensor is made into text")
        for one, other in ((left, right), (right, left)):
            if isinstance(one, Tensor) and not one.weights and _is_array_like(other):
                touch(one)  # NumPy would choose another type
        tensors = [each for each in (left, right) if isinstance(each, Tensor)]
        is_array = not tensors or any(each.gives is Yield.ARRAY for each in tensors)
        gives = Yield.ARRAY if is_array else common_yield(tensors)
        result = self.computed(left, right, gives=gives)
        if isinstance(result, Tensor):
            if not isinstance(operator, ast.Div):
                result.dtype = next((each.dtype for each in tensors if each.dtype), None)
            result.ends_linearly = isinstance(operator, ast.Add | ast.Sub | ast.Mult)
        return result

    def compared(self, node: ast.Compare) -> Value:
        operands, test = self.operands(node), node.ops[0]
        if any_holds(operands, Tensor, Variable, Eager):
            return self._compared_tensors(node, operands)
        known = _outcome(operands[0], test, operands[1]) if len(operands) == 2 else None
        return Unknown() if known is None else Constant(known)

    def _compared_tensors(self, node: ast.Compare, operands: list[Value]) -> Value:
        left, right, test = operands[0], operands[-1], node.ops[0]
        if isinstance(test, ast.Is | ast.IsNot):
            if self.visit.is_step or self.frame.is_opaque or not holds(left, Tensor):
                return Unknown()
            return Constant(isinstance(test, ast.IsNot))
        match left, test, right:
            case Variable(), ast.In() | ast.NotIn(), Sequence(items, is_exact=True):
                self.visit.actions[node] = ReadsName()  # TF2 would compare their values
                return Constant((left in items) is isinstance(test, ast.In))
        if any_holds(operands, Label):  # the other side becomes a name too
            self.seen.labelled.update([node.left, *node.comparators])
        are_shapes = all(each.gives is Yield.PYTHON for each in tensors_in(*operands))
        if are_shapes and any(NONE in each.items for each in operands if type(each) is Sequence):
            self.refuse(node, "a shape is tested for an open size, which a trace may know")
        if are_shapes and not any_holds(operands, Variable, Eager):
            return self.computed(*operands, gives=Yield.PYTHON)
        if isinstance(test, ast.Eq | ast.NotEq) and _is_tensor_and_number(operands):
            outcome = isinstance(test, ast.NotEq)
            self.note(node, ComparesIdentity(outcome))
            return Constant(outcome)
        if isinstance(test, ast.Eq | ast.NotEq | ast.In | ast.NotIn):
            return self.refuse(node, "`==` and `in` compare tensors by identity in TF1 only")
        return self.computed(*operands)


def _is_tensor_and_number(operands: list[Value]) -> bool:
    tensors = [x for x in operands if isinstance(x, Tensor) and x.gives is Yield.ARRAY and x.symbol]
    numbers = [x for x in operands if isinstance(x, Constant) and isinstance(x.value, int | float)]
    return len(operands) == 2 and len(tensors) == len(numbers) == 1


def _is_array_like(value: Value) -> bool:
    return isinstance(value, Sequence) or (isinstance(value, Unknown) and value.is_array)


def _outcome(left: Value, test: ast.cmpop, right: Value) -> bool | None:
    if isinstance(test, ast.Eq | ast.Is | ast.NotEq | ast.IsNot):
        wants_equal = isinstance(test, ast.Eq | ast.Is)
        if isinstance(left, Constant) and isinstance(right, Constant):
            return (left.value == right.value) is wants_equal
        if _surely_differs(left, right) or _surely_differs(right, left):
            return not wants_equal
    match left, test, right:
        case Constant(str(part)), ast.In() | ast.NotIn(), Constant(str(whole)):
            return (part in whole) is isinstance(test, ast.In)
    return None


def _surely_differs(one: Value, other: Value) -> bool:
    match one, other:
        case Text(parts=(str(head), *_)), Constant(str(text)):
            return not text.startswith(head)
    never_none = Instance | Sequence | Dictionary | Closure | Library | Text
    return one == NONE and isinstance(other, never_none)
