"""Keep the meaning of `/`, which rounded down between two integers, and that of `round`."""

import ast
import enum
import itertools

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.sources.origins import MappedText

_HELPERS = {
    "old_div": '''
def old_div(a, b):
    """`/` as in Python 2, which rounded down between integers."""
    kinds = (getattr(getattr(x, "dtype", None), "name", type(x).__name__) for x in (a, b))
    return a // b if all(x.startswith(("int", "uint", "bool", "Dim")) for x in kinds) else a / b
''',
    "old_div_in_place": '''
def old_div_in_place(a, b):
    """`/=` as in Python 2. It changes an array itself."""
    if not hasattr(a, "__setitem__") or not a.ndim:
        return old_div(a, b)
    a[...] = old_div(a, b)
    return a
''',
    "old_round": '''
def old_round(x):
    """`round` as in Python 2, which took a half away from zero, and gave a float."""
    return float(int(x + 0.5 if x >= 0 else x - 0.5))
''',
}
_GIVE_INTS = ("int", "len")
_GIVE_FLOATS = (
    *("float", "float32", "float64", "to_float", "sqrt", "exp", "log", "sin", "cos", "tanh"),
    *("floor", "ceil"),
    *("mean", "std", "norm", "random", "rand", "randn", "uniform", "time", "reduce_mean"),
)
_DEEPEST = 8


class _Number(enum.Enum):
    INT, FLOAT, UNKNOWN = range(3)


def with_old_division(module: Module) -> MappedText:
    """`//` between integers, `/` beside a float, and the helper where only a run can tell."""
    imports = (x for x in module.nodes(ast.ImportFrom) if x.module == "__future__")
    is_true = any(alias.name == "division" for each in imports for alias in each.names)
    text = module.text
    operations: list[ast.BinOp | ast.AugAssign] = [
        *module.nodes(ast.BinOp),
        *module.nodes(ast.AugAssign),
    ]
    divisions = [] if is_true else [each for each in operations if type(each.op) is ast.Div]
    edits = [x for each in divisions for x in _edits(module, each)]
    edits += [(*module.span(each.func), "old_round") for each in _roundings(module)]
    if helpers := [x for name, x in _HELPERS.items() if any(name in new for *_, new in edits)]:
        header = itertools.takewhile(_is_header, module.tree.body)
        end = text.line_starts[max((each.end_lineno or 0 for each in header), default=0)]
        gap = "\n" * (2 - text[end : end + 2].count("\n"))
        edits.append((end, end, "\n" + "\n".join(helpers) + gap))
    return text.spliced(edits)


def _roundings(module: Module) -> list[ast.Call]:
    """Those to a whole number."""
    names = (x for x in module.names_by_id.get("round", ()) if not module.bindings(x))
    calls = (module.parent(each) for each in names)
    return [
        call
        for call in calls
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "round"
        if len(call.args) == 1 and not call.keywords
    ]


def _is_header(statement: ast.stmt) -> bool:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_docstring or isinstance(statement, ast.Import | ast.ImportFrom)


def _edits(module: Module, node: ast.BinOp | ast.AugAssign) -> list[tuple[int, int, str]]:
    is_update = isinstance(node, ast.AugAssign)
    if isinstance(node, ast.AugAssign):
        left: ast.expr = node.target
        right = node.value
    else:
        left, right = node.left, node.right
    kind = _combined(_kind(module, left), _kind(module, right))
    if kind is _Number.FLOAT:
        return []
    (start, end), text = module.span(node), module.text
    sign = _operator_at(text, module.span(left)[1])
    if kind is _Number.INT:
        return [(sign, sign + 1, "//")]
    before = len(text[:sign].rstrip(" "))
    after = len(text) - len(text[sign + 1 + is_update :].lstrip(" "))
    if is_update:
        return [(before, after, f" = old_div_in_place({text[start:before]}, "), (end, end, ")")]
    return [(start, start, "old_div("), (before, after, ", "), (end, end, ")")]


def _operator_at(text: str, place: int) -> int:
    """Only brackets, spaces and comments stand between an operand and its operator."""
    while text[place] != "/":
        place = text.index("\n", place) if text[place] == "#" else place + 1
    return place


def _combined(left: _Number, right: _Number) -> _Number:
    if _Number.FLOAT in (left, right):
        return _Number.FLOAT
    return left if left is right else _Number.UNKNOWN


def _kind(module: Module, node: ast.expr, depth: int = _DEEPEST) -> _Number:
    match node:
        case ast.Constant(float() | complex()):
            return _Number.FLOAT
        case ast.Constant(int()) | ast.Subscript(ast.Attribute(attr="shape")):
            return _Number.INT
        case ast.UnaryOp(ast.USub(), inner):
            return _kind(module, inner, depth)
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.Mod(), right):
            return _combined(_kind(module, left, depth), _kind(module, right, depth))
        case ast.Call(ast.Name("round")):
            return _Number.FLOAT
        case ast.Call(ast.Name(name)) if name in _GIVE_INTS:
            return _Number.INT
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in _GIVE_FLOATS:
            return _Number.FLOAT
        case ast.Name(ctx=ast.Load()) if depth and (value := module.value(node)):
            return _kind(module, value, depth - 1)
    return _Number.UNKNOWN
