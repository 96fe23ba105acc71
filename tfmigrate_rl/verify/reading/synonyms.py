"""Spellings that mean the same, so that a change from one to the other need not be run."""

from __future__ import annotations

import ast
import copy
import re

from tfmigrate_rl.verify.reading.code import dotted

_NUMPY = ("np", "numpy")
# These were the built-in types themselves.
_NUMPY_ALIASES = ("int", "float", "bool", "object", "str")
# And these were other names of one function or constant. The rule that renames them has its own
# table: with a shared one, a wrong entry would vouch for itself.
_NUMPY_NAMES = {
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), "inf"),
    **dict.fromkeys(("NaN", "NAN"), "nan"),
    "float_": "float64",
    "product": "prod",
    "cumproduct": "cumprod",
    "alltrue": "all",
    "sometrue": "any",
    "round_": "round",
    "row_stack": "vstack",
    "mat": "asmatrix",
}
_BUILTINS = {"xrange": "range", "raw_input": "input"}
_FILES = {
    **{x: x.lower() for x in ("Copy", "Exists", "Glob", "MakeDirs", "MkDir", "Remove", "Rename")},
    **dict.fromkeys(("GFile", "FastGFile", "Open"), "GFile"),
    "DeleteRecursively": "rmtree",
    "IsDirectory": "isdir",
    "ListDirectory": "listdir",
}
# Python 2 wrote text in these modes too.
_BINARY = ("wb", "ab")
_LEVELS = ("debug", "info", "warning", "error")
_MAY_HAVE_ONE = re.compile(
    r"'(xrange|raw_input|int|float|bool|object|str|get_shape|copy|verbose|gfile|logging"
    rf"|asscalar|reduce|set_value|lr|iteritems|iterkeys|itervalues|open|{'|'.join(_NUMPY_NAMES)})'"
)


def dump(node: ast.AST) -> str:
    """`ast.dump` of the node in today's spellings."""
    text = ast.dump(node)
    return ast.dump(_Today().visit(copy.deepcopy(node))) if _MAY_HAVE_ONE.search(text) else text


class _Today(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(_BUILTINS.get(node.id, node.id), node.ctx)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        owner = dotted(node.value)
        if owner in _NUMPY and node.attr in _NUMPY_ALIASES:
            return ast.Name(node.attr, node.ctx)
        if owner in _NUMPY and node.attr in _NUMPY_NAMES:
            return ast.Attribute(node.value, _NUMPY_NAMES[node.attr], node.ctx)
        if node.attr == "lr" and owner.endswith("optimizer"):
            node.attr = "learning_rate"
        if (owner, node.attr) == ("functools", "reduce"):
            return ast.Name("reduce", node.ctx)
        if node.attr in ("iteritems", "iterkeys", "itervalues"):
            node.attr = node.attr.removeprefix("iter")
        if owner == "tf.gfile" and node.attr in _FILES:
            return ast.parse(f"tf.io.gfile.{_FILES[node.attr]}", mode="eval").body
        if owner == "tf.logging" and node.attr in _LEVELS:
            return ast.parse(f"tf.get_logger().{node.attr}", mode="eval").body
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node.func:
            case ast.Attribute(tensor, "get_shape") if not (node.args or node.keywords):
                return ast.Attribute(tensor, "shape", ast.Load())
            case ast.Attribute(numpy, "array") if dotted(numpy) in _NUMPY:
                if _drop_keyword(node, "copy=False"):
                    node.func = ast.Attribute(numpy, "asarray", ast.Load())
            case ast.Attribute(numpy, "asscalar") if dotted(numpy) in _NUMPY and node.args:
                return ast.Call(ast.Attribute(node.args[0], "item", ast.Load()), [], [])
            case ast.Name("open") if node.args and getattr(node.args[-1], "value", "") in _BINARY:
                node.args[-1] = ast.Constant(vars(node.args[-1])["value"][0])
            case ast.Attribute(backend, "set_value") if len(node.args) == 2:
                if dotted(backend).endswith(("K", "backend")):
                    return ast.Call(
                        ast.Attribute(node.args[0], "assign", ast.Load()), node.args[1:], []
                    )
            case ast.Attribute(_, "predict"):
                _drop_keyword(node, "verbose=0")  # a prediction was silent once
        return node


def _drop_keyword(call: ast.Call, text: str) -> bool:
    given, call.keywords = call.keywords, [x for x in call.keywords if ast.unparse(x) != text]
    return given != call.keywords
