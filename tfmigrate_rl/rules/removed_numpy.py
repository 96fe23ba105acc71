"""Respell what NumPy has removed, where old and new NumPy both have an exact replacement."""

import ast
import functools
from collections.abc import Callable
from pathlib import Path

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.brackets import operand
from tfmigrate_rl.editing.calls import Edit, EditableCall
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.rules.ragged_arrays import mend_ragged_arrays
from tfmigrate_rl.rules.rule import Step

# Each removed alias of a builtin, with NumPy's own type for where the builtin's name is taken.
_BUILTINS = {
    "float": ("float", "float64"),
    "int": ("int", "int_"),
    "object": ("object", "object_"),
    "str": ("str", "str_"),
    "unicode": ("str", "str_"),
    "complex": ("complex", "complex128"),
}
_RENAMED = {
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), "inf"),
    **dict.fromkeys(("NaN", "NAN"), "nan"),
    **dict.fromkeys(("complex_", "cfloat"), "complex128"),
    **dict.fromkeys(("clongfloat", "longcomplex"), "clongdouble"),
    **dict.fromkeys(("string_", "bytes0"), "bytes_"),
    **dict.fromkeys(("unicode_", "str0"), "str_"),
    "float_": "float64",
    "longfloat": "longdouble",
    "singlecomplex": "complex64",
    "bool8": "bool_",
    "int0": "intp",
    "uint0": "uintp",
    "object0": "object_",
    "void0": "void",
    "typeDict": "sctypeDict",
    "product": "prod",
    "cumproduct": "cumprod",
    "alltrue": "all",
    "sometrue": "any",
    "round_": "round",
    "row_stack": "vstack",
    "mat": "asmatrix",
    "chararray": "char.chararray",
    "compare_chararrays": "char.compare_chararrays",
    "format_parser": "rec.format_parser",
}
# These still stand for families of types, but no longer for one.
_AS_DTYPE = {
    **dict.fromkeys(("integer", "signedinteger"), "int_"),
    **dict.fromkeys(("floating", "inexact", "number"), "float64"),
    "unsignedinteger": "uint",
    "complexfloating": "complex128",
}
_DTYPE_PLACES = {
    **dict.fromkeys(("astype", "dtype"), 0),
    **dict.fromkeys(("array", "asarray", "empty", "ones", "zeros", "ones_like", "zeros_like"), 1),
    "full": 2,
}
_CONSTANTS = {"NINF": "-{numpy}.inf", "NZERO": "-0.0", "PZERO": "0.0"}
_STACKS = ("stack", "vstack", "hstack", "dstack", "column_stack")
_STANDARD_MODULES = ("math", "sys", "warnings")
# The parameters that each function had.
_CALLS = {
    "array": ("object", "dtype"),
    "asfarray": ("a", "dtype"),
    "asscalar": ("a",),
    "fromstring": ("string", "dtype", "count", "sep"),
    "in1d": ("ar1", "ar2", "assume_unique", "invert"),
    "msort": ("a",),
    "reshape": ("a", "newshape", "order"),
    "set_printoptions": ("precision", "threshold", "edgeitems", "linewidth", "suppress"),
}


@functools.cache
def gone_from_numpy() -> dict[str, frozenset[str]]:
    """What scripts/derive_keras_tables.py found missing from each module, class and function."""
    lines = Path(__file__).with_name("gone_numpy.tsv").read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {owner: frozenset(names.split()) for owner, names in rows}


def respell_numpy(step: Step, module: Module) -> None:
    mend_ragged_arrays(step, module)
    respell_names(step, module)


def respell_names(
    step: Step, module: Module, skip: Callable[[ast.AST], bool] = lambda _: False
) -> list[ast.AST]:
    """The nodes that it has edited."""
    edited: list[ast.AST] = []
    for node in module.nodes(ast.Attribute):
        is_gone = any(node.attr in x for x in (_BUILTINS, _RENAMED, _CONSTANTS, _STANDARD_MODULES))
        is_gone |= node.attr in _AS_DTYPE and _is_dtype_argument(module, node)
        is_read = is_gone and isinstance(node.ctx, ast.Load) and not skip(node)
        if is_read and step.project.qualified(module, node.value) == "numpy":
            step.editor(module).replace(node, _new_name(step, module, node))
            edited.append(node)
        elif _has_left_lib(step, module, node) and not skip(node):
            step.editor(module).replace(node.value, lambda text: text.rpartition(".")[0])
            edited.append(node)
    for statement in module.nodes(ast.ImportFrom):
        for alias in statement.names if statement.module == "numpy" and not statement.level else ():
            if (new := _RENAMED.get(alias.name, "")).isidentifier() and not skip(alias):
                step.editor(module).replace(alias, f"{new} as {alias.asname or alias.name}")
                edited.append(alias)
    for call in module.nodes(ast.Call):
        function = call.func
        match call:
            case ast.Call(ast.Subscript(ast.Attribute(owner, "cast"), dtype), [value], []):
                if step.project.qualified(module, owner) == "numpy":
                    _respell_cast(step.editor(module), call, owner, value, dtype)
                    edited.append(call)
            case ast.Call(ast.Attribute(owner, name), [rows, *_]) if name in _STACKS:
                if _is_no_sequence(rows) and step.project.qualified(module, owner) == "numpy":
                    step.editor(module).replace(rows, _as_list)
                    edited.append(call)
        if not isinstance(function, ast.Attribute) or function.attr not in _CALLS or skip(call):
            continue
        parameters = _CALLS[function.attr]
        if step.project.qualified(module, function.value) == "numpy" and (
            edit := _call_edit(call, function, bind(call, parameters) or {})
        ):
            step.editor(module).edit_call(call, parameters, edit)
            edited.append(call)
    return edited


def _has_left_lib(step: Step, module: Module, node: ast.Attribute) -> bool:
    """`np.lib.pad` was another name for `np.pad`, as were most that `np.lib` has lost."""
    if not isinstance(node.value, ast.Attribute) or node.value.attr != "lib":
        return False
    gone = gone_from_numpy()
    has_moved = node.attr in gone["numpy.lib"] and node.attr not in gone["numpy"]
    return has_moved and step.project.qualified(module, node.value) == "numpy.lib"


def _is_dtype_argument(module: Module, node: ast.expr) -> bool:
    match module.parent(node):
        case ast.keyword("dtype"):
            return True
        case ast.Call(ast.Attribute(attr=name), arguments) if name in _DTYPE_PLACES:
            return node in arguments[_DTYPE_PLACES[name] :][:1]
    return False


def _is_no_sequence(node: ast.expr) -> bool:
    function = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
    return isinstance(node, ast.GeneratorExp) or function in ("map", "zip")


def _as_list(text: str) -> str:
    """A generator's text has brackets. They are its call's, if it is the only argument."""
    return f"([{text[1:-1]}])" if text.startswith("(") else f"list({text})"


def _respell_cast(editor: Editor, call: ast.Call, *parts: ast.expr) -> None:
    editor.replace(call, lambda _: "{}.asarray({}, {})".format(*map(editor.text, parts)))


def _new_name(step: Step, module: Module, node: ast.Attribute) -> str:
    numpy = ast.unparse(node.value)
    if node.attr in _STANDARD_MODULES:
        return step.library(module, node.attr)
    if node.attr in _CONSTANTS:
        text, outer = _CONSTANTS[node.attr].format(numpy=numpy), module.parent(node)
        return f"({text})" if isinstance(outer, ast.Attribute | ast.BinOp) else text
    builtin, own = _BUILTINS.get(node.attr) or ("", (_RENAMED | _AS_DTYPE)[node.attr])
    is_free = builtin and module.namespace(node).owner_of(builtin) is None
    return builtin if is_free else f"{numpy}.{own}"


def _call_edit(call: ast.Call, function: ast.Attribute, given: dict[str, ast.expr]) -> Edit | None:
    numpy, keywords = ast.unparse(function.value), {each.arg for each in call.keywords}
    if not given or "**" in given:
        return None
    match function.attr:
        case "asscalar" if given.keys() == {"a"}:
            return lambda edited: f"{operand(edited['a'])}.item()"
        case "reshape" if keywords & {"a", "newshape"} and given.keys() >= {"a", "newshape"}:
            return _recast(f"{numpy}.reshape", ("a", "newshape"))
        case "asfarray" if given.keys() == {"a"}:
            return _recast(f"{numpy}.asarray", ("a",), dtype=f"{numpy}.float64")
        case "fromstring" if "string" in given and "sep" not in given:
            return _recast(f"{numpy}.frombuffer", ("string",), suffix=".copy()")
        case "set_printoptions" if "threshold" in keywords and _is_nan(given["threshold"]):
            return _recast(f"{numpy}.set_printoptions", (), threshold=f"{numpy}.inf")
        case "msort" if given.keys() == {"a"}:
            return _recast(f"{numpy}.sort", ("a",), axis="0")
        case "in1d" if given.keys() >= {"ar1", "ar2"}:
            return _recast(f"{numpy}.isin", ("ar1", "ar2"), suffix=".ravel()")
        case "array" if "copy" in keywords <= {"copy", "dtype", "order"} and len(call.args) <= 2:
            # `copy=False` copied when it had to. NumPy 2 raises instead.
            if call.args and is_constant(given["copy"], False):
                return _recast(f"{numpy}.asarray", (), without="copy")
    return None


def _is_nan(node: ast.expr) -> bool:
    return ast.unparse(node).rpartition(".")[2].lower() in ("nan", "'nan'")


def _recast(
    function: str, by_position: tuple[str, ...], suffix: str = "", without: str = "", **added: str
) -> Edit:
    def edit(call: EditableCall) -> str:
        call.function = function
        call.pop(without)
        for index, name in enumerate(by_position):
            call.to_position(name, index)
        for name, value in added.items():
            call[name] = value
        return call.code(suffix, wrap=False)

    return edit
