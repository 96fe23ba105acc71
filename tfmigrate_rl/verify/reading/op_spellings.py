"""TF2's spellings of TF1's ops, where the two are one op whatever they are given.

The rules have their own table: with a shared one, a wrong entry would vouch for itself.
"""

from __future__ import annotations

import ast
import copy
import re
from collections.abc import Mapping

from tfmigrate_rl.probe.steering.sites import BLOCKS
from tfmigrate_rl.verify.reading.code import dotted

_OF_MATH = (
    "ceil cumprod digamma erf expm1 is_finite is_inf is_nan lgamma log log1p log_sigmoid "
    "reciprocal rsqrt segment_sum squared_difference unsorted_segment_sum"
)
_OF_LINALG = "band_part diag diag_part set_diag solve"
SAME_OBJECTS = {
    **{f"tf.{name}": f"tf.math.{name}" for name in _OF_MATH.split()},
    **{f"tf.matrix_{name}": f"tf.linalg.{name}" for name in _OF_LINALG.split()},
    **{f"tf.random_{name}": f"tf.random.{name}" for name in ("normal", "uniform", "shuffle")},
    "tf.truncated_normal": "tf.random.truncated_normal",
    "tf.cholesky": "tf.linalg.cholesky",
    "tf.matrix_inverse": "tf.linalg.inv",
    "tf.trace": "tf.linalg.trace",
    "tf.check_numerics": "tf.debugging.check_numerics",
}
# These write and read TensorBoard's files, and compute nothing.
_OF_LOGS = {
    "tf.Summary": "summary_pb2.Summary",
    "self.tf.Summary": "summary_pb2.Summary",
    "tf.Event": "event_pb2.Event",
    "pywrap_tensorflow.EventsWriter": "EventsWriter",
    "tf.train.summary_iterator": "read_events",
}
CASTS = {"tf.to_float": "tf.float32", "tf.to_int32": "tf.int32", "tf.to_int64": "tf.int64"}
_KEYWORDS = {"keep_dims": "keepdims", "reduction_indices": "axis"}
# In a lambda it has to be spelled out.
_SUPER = re.compile(r"super\(\w+, self\)")


def same_ops(old: ast.stmt, new: ast.stmt) -> bool:
    """Of a compound statement, only the head counts."""
    sides = _InTf2().visit(_head(old)), _Inlined().visit(_head(new))
    return len({_SUPER.sub("super()", ast.unparse(each)) for each in sides}) == 1


def only_wraps(builder: ast.stmt, call: ast.stmt) -> bool:
    """As `def f(a): b = ...; return b` and `b = functions_of(f, a)` do for the lines between."""
    match builder, call:
        case (
            ast.FunctionDef(name, parameters, [*body, ast.Return(ast.expr() as returned)], []),
            ast.Assign([target], ast.Call(ast.Name("functions_of"), [first, *given], [])),
        ):
            passed = [ast.unparse(each) for each in (first, target, *given)]
            taken = [name, ast.unparse(returned), *(each.arg for each in parameters.args)]
            return passed == taken and all(isinstance(each, ast.Assign) for each in body)
    return False


def _head(statement: ast.stmt) -> ast.stmt:
    head = copy.copy(statement)
    vars(head).update({block: [] for block in BLOCKS if hasattr(head, block)})
    return copy.deepcopy(head)


class _Inlined(ast.NodeTransformer):
    """`functions_of(lambda y: f(y), self.y)` stands for `f(self.y)`, to be computed later."""

    def __init__(self, given: Mapping[str, ast.expr] | None = None) -> None:
        self._given = given or {}

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._given.get(node.id, node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("result_of"), [function], []):
                return function
            case ast.Call(ast.Name("functions_of"), [ast.Lambda(parameters, body), *values], []):
                if len(parameters.args) == len(values):
                    given = dict(zip((each.arg for each in parameters.args), values, strict=True))
                    inlined: ast.AST = _Inlined(given).visit(body)
                    return inlined
        return node


class _InTf2(ast.NodeTransformer):
    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if f".{dotted(node)}".endswith(".flags.FLAGS"):
            return ast.Name("lazy_flags")
        today = SAME_OBJECTS.get(dotted(node)) or _OF_LOGS.get(dotted(node))
        return _parsed(today) if today else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name, given = dotted(node.func), [each.arg for each in node.keywords]
        if name.startswith("tf.reduce_"):
            for each in node.keywords:
                each.arg = each.arg and _KEYWORDS.get(each.arg, each.arg)
        elif name in CASTS and len(node.args) == 1 and not given:
            return ast.Call(_parsed("tf.cast"), [*node.args, _parsed(CASTS[name])], [])
        elif name == "tf.placeholder":
            bound = dict(zip(("dtype", "shape", "name"), node.args, strict=False))
            bound |= {str(each.arg): each.value for each in node.keywords}
            first = [bound.pop(each, ast.Constant(None)) for each in ("shape", "dtype")]
            return ast.Call(ast.Name("Input"), first, [ast.keyword(*x) for x in bound.items()])
        elif name == "tf.nn.dropout" and (len(node.args), given) in ((2, []), (1, ["keep_prob"])):
            kept = node.keywords.pop().value if given else node.args.pop()
            node.keywords = [ast.keyword("rate", ast.BinOp(ast.Constant(1), ast.Sub(), kept))]
        return node


def _parsed(name: str) -> ast.expr:
    return ast.parse(name, mode="eval").body
