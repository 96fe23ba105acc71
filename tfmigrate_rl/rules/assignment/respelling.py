"""TF1's ways to write to a variable, as calls of the variable's own methods."""

import ast
from collections.abc import Callable

from tfmigrate_rl.analysis.arguments import bind
from tfmigrate_rl.editing import layout
from tfmigrate_rl.editing.editor import Editor

_PLAIN = ("ref", "value", "use_locking", "name")
_SCATTER = ("ref", "indices", "updates", "use_locking", "name")
_SET = ("x", "value")
_LISTS = (ast.List, ast.ListComp)

FUNCTIONS: dict[str, tuple[str, tuple[str, ...]]] = {
    "assign": ("assign", ("ref", "value", "validate_shape", "use_locking", "name")),
    "assign_add": ("assign_add", _PLAIN),
    "assign_sub": ("assign_sub", _PLAIN),
    "scatter_update": ("scatter_update", _SCATTER),
    "scatter_add": ("scatter_add", _SCATTER),
    "scatter_sub": ("scatter_sub", _SCATTER),
    "scatter_nd_update": ("scatter_nd_update", _SCATTER),
    "scatter_nd_add": ("scatter_nd_add", _SCATTER),
    "scatter_nd_sub": ("scatter_nd_sub", _SCATTER),
    "keras.backend.set_value": ("assign", _SET),
}
"""Each function, with the method that replaces it and its parameters."""
METHODS = frozenset(method for method, _ in FUNCTIONS.values())
SETTER = "keras.backend.set_value"


def can_respell(call: ast.Call, name: str) -> bool:
    """`validate_shape=False` changes a variable's shape, which TF2 forbids."""
    parameters = FUNCTIONS[name][1]
    bound = bind(call, parameters)
    if bound is None or "**" in bound or not set(parameters[:2]) <= bound.keys():
        return False
    check = bound.get("validate_shape")
    return check is None or (isinstance(check, ast.Constant) and check.value is not False)


def respell(editor: Editor, call: ast.Call, name: str, tf: str) -> None:
    method, parameters = FUNCTIONS[name]
    bound = bind(call, parameters) or {}

    def text(_: str) -> str:
        variable = editor.operand(bound[parameters[0]])
        values = [editor.text(bound[each]) for each in parameters[1:3] if each in bound]
        if parameters is not _SCATTER:
            values = values[:1]
        elif "_nd_" not in method:
            values = [f"{tf}.IndexedSlices({values[1]}, {values[0]})"]
        return method_call(editor, call, f"{variable}.{method}", values)

    editor.replace(call, text)


def method_call(editor: Editor, old: ast.Call, function: str, arguments: list[str]) -> str:
    """A call to stand where `old` does."""
    margin = editor.margin(old)
    return layout.call(function, arguments, column=old.col_offset, margin=margin, unit=editor.unit)


def as_statements(editor: Editor, ops: ast.expr, is_group: Callable[[ast.AST], bool]) -> str:
    """Ops that were listed or grouped to be run together, as statements and loops."""
    match ops:
        case ast.List(elts=parts) | ast.Tuple(elts=parts):
            return "".join(as_statements(editor, part, is_group) for part in parts)
        case ast.Call(args=parts) if is_group(ops):
            return "".join(as_statements(editor, part, is_group) for part in parts)
        case ast.BinOp(left=left, op=ast.Add(), right=right) if isinstance(left, _LISTS):
            return as_statements(editor, left, is_group) + as_statements(editor, right, is_group)
        case ast.Starred(value=part):
            return as_statements(editor, part, is_group)
        case ast.Name():
            return ""
        case ast.ListComp() | ast.GeneratorExp() if not _hides_names(editor, ops):
            text = as_statements(editor, ops.elt, is_group) or "pass\n"
            for loop in reversed(ops.generators):
                for test in reversed(loop.ifs):
                    text = f"if {_alone(editor, test)}:\n{layout.indent(text, editor.unit)}"
                header = f"for {_alone(editor, loop.target)} in {_alone(editor, loop.iter)}:"
                text = f"{header}\n{layout.indent(text, editor.unit)}"
            return text
    return _alone(editor, ops) + "\n"


def _hides_names(editor: Editor, comprehension: ast.AST) -> bool:
    """As a loop, it would overwrite a variable of the code around it."""
    module = editor.module
    outer = module.namespace(comprehension)
    return any(outer.owner_of(name) for name in module.namespace_of(comprehension).bindings)


def _alone(editor: Editor, node: ast.expr) -> str:
    """The text of an expression that no longer has brackets around it, from column 0."""
    text = layout.dedent(editor.text(node), editor.margin(node))
    try:
        ast.parse(text)
    except SyntaxError:
        return f"({text})"
    return text
