"""What can be proved about a tensor from the code that makes it."""

import ast
from collections.abc import Hashable

from tfmigrate_rl.analysis.arguments import all_arguments, defaults
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api.makers import assigned_values, maker, makes_tensor
from tfmigrate_rl.analysis.tf_api.tables import words

_DEPTH = 12
_FLOAT_ONLY = words(
    "exp log log1p expm1 sqrt rsqrt tanh sigmoid softplus elu selu leaky_relu sin cos"
)
_UNARY = _FLOAT_ONLY + words(
    "abs square negative sign floor ceil round relu relu6 is_nan is_inf is_finite logical_not "
    "zeros_like ones_like identity stop_gradient cast to_float to_int32 to_int64 "
    "convert_to_tensor"
)
_ARITHMETIC = words("add subtract multiply maximum minimum pow squared_difference")
_BINARY = _ARITHMETIC + words(
    "div divide truediv equal not_equal less less_equal greater greater_equal logical_and "
    "logical_or"
)
_REDUCTIONS = tuple(f"reduce_{kind}" for kind in words("all any max mean min prod sum"))
_KEEP_DTYPE = _REDUCTIONS + words(
    "abs square negative reshape squeeze expand_dims transpose identity stop_gradient relu matmul "
    "clip_by_value"
)
_ALWAYS_FLOAT = _FLOAT_ONLY + words(
    "to_float to_double softmax log_softmax truediv divide norm dense fully_connected conv2d "
    "random_normal normal truncated_normal"
)
_WITHOUT_GRADIENT = words(
    "placeholder one_hot one_hot_encoding constant stop_gradient zeros ones zeros_like ones_like"
)


class Tensors:
    def __init__(self, project: Project, module: Module) -> None:
        self._project, self._module = project, module

    def is_tensor(self, node: ast.expr) -> bool:
        return makes_tensor(maker(self._project, self._module, node))

    def is_float(self, node: ast.expr, depth: int = _DEPTH) -> bool:
        if not depth:
            return False
        match node:
            case ast.Constant(value=float()) | ast.BinOp(op=ast.Div()):
                return True
            case ast.BinOp():
                return any(self.is_float(side, depth - 1) for side in (node.left, node.right))
            case ast.UnaryOp(operand=inner) | ast.Subscript(value=inner):
                return self.is_float(inner, depth - 1)
            case ast.Call(func=ast.Name(id="float")):
                return True
            case ast.Call():
                function = self._function(node)
                dtypes = (self._project.tf(self._module, x) or "" for x in all_arguments(node))
                if function in ("cast", "placeholder", "constant", "zeros", "ones"):
                    return any(dtype.startswith("float") for dtype in dtypes)
                inputs = node.args[: 2 if function in _ARITHMETIC else function in _KEEP_DTYPE]
                return function in _ALWAYS_FLOAT or any(self.is_float(x, depth - 1) for x in inputs)
        value = self._only_value(node)
        return value is not None and self.is_float(value, depth - 1)

    def has_no_gradient(self, node: ast.expr, depth: int = _DEPTH) -> bool:
        if isinstance(node, ast.Call):
            function = self._function(node)
            passes_on = function in ("reshape", "cast", "to_float", "squeeze") and bool(node.args)
            if passes_on and depth:
                return self.has_no_gradient(node.args[0], depth - 1)
            return function in _WITHOUT_GRADIENT
        value = self._only_value(node)
        return value is not None and depth > 0 and self.has_no_gradient(value, depth - 1)

    def rank_sources(self, node: ast.expr, depth: int = _DEPTH) -> frozenset[Hashable]:
        """The values whose largest rank an elementwise expression has. Empty for a scalar."""
        parts = self._elementwise_parts(node) if depth else None
        if parts is not None:
            return frozenset().union(*(self.rank_sources(part, depth - 1) for part in parts))
        if not isinstance(node, ast.Name | ast.Attribute):
            return frozenset({node})
        bindings = self._module.bindings(node) if isinstance(node, ast.Name) else []
        if len(bindings) == 1:
            return frozenset() if self._defaults_to_number(bindings[0]) else frozenset(bindings)
        # It may be rebound, so it is the same value only within one statement.
        return frozenset({(ast.unparse(node), self._module.statement(node))})

    def _elementwise_parts(self, node: ast.expr) -> list[ast.expr] | None:
        match node:
            case ast.Constant():
                return []
            case ast.BinOp() if not isinstance(node.op, ast.MatMult):
                return [node.left, node.right]
            case ast.UnaryOp():
                return [node.operand]
            case ast.Compare():
                return [node.left, *node.comparators]
            case ast.Call():
                function = self._function(node)
                if function in _REDUCTIONS and len(node.args) == 1 and not node.keywords:
                    return []
                count = 1 if function in _UNARY else 2 if function in _BINARY else 0
                return node.args[:count] if 0 < count <= len(node.args) else None
        value = self._only_value(node)
        return None if value is None else [value]

    def _only_value(self, node: ast.expr) -> ast.expr | None:
        values = assigned_values(self._module, node) or []
        return values[0] if len(values) == 1 else None

    def _function(self, call: ast.Call) -> str:
        name = self._project.tf_call(self._module, call) or ""
        return "" if name.startswith("keras.") else name.rpartition(".")[2]

    def _defaults_to_number(self, binding: ast.AST) -> bool:
        owner = self._module.parent(binding)
        if not isinstance(owner, ast.arguments) or not isinstance(binding, ast.arg):
            return False
        default = defaults(owner).get(binding.arg)
        return isinstance(default, ast.Constant) and isinstance(default.value, int | float)
