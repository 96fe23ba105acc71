"""The user's own initializers. Keras gives them a tuple and a dtype's name, and no partition."""

import ast

from tfmigrate_rl.analysis.arguments import defaults
from tfmigrate_rl.analysis.dialect import Dialect
from tfmigrate_rl.editing.calls import dropping
from tfmigrate_rl.editing.syntax import call_around
from tfmigrate_rl.rules.name_uses import File

_PARTITION = "partition_info"
_LIST_METHODS = ("append", "extend", "insert", "pop", "copy", "reverse")


def respell_custom_initializers(file: File) -> None:
    module = file.module
    functions: list[ast.FunctionDef | ast.Lambda]
    functions = [*module.nodes(ast.FunctionDef), *module.nodes(ast.Lambda)]
    for function in functions:
        given = function.args
        names = [x.arg for x in (*given.args, given.vararg, *given.kwonlyargs) if x]
        names = [each for each in names if each != "self"]
        takes_rest = given.kwarg is not None and names == ["shape", "dtype"]
        if _PARTITION in names[1:] or (takes_rest and file.dialect is Dialect.TF1):
            _respell(file, function, names)


def _respell(file: File, function: ast.FunctionDef | ast.Lambda, names: list[str]) -> None:
    module, step = file.module, file.step
    editor, space = step.editor(module), module.namespace_of(function)
    changed = False
    given = function.args
    last = given.args[: len(given.args) - len(given.defaults)][-1:]
    for each in (*last, *given.kwonlyargs):
        if each.arg == _PARTITION and _PARTITION not in defaults(given):
            editor.replace(each, lambda text: text + (" = None" if ":" in text else "=None"))
            changed = True
    for use in module.uses(space, "dtype") if len(space.bindings.get("dtype", ())) == 1 else ():
        if isinstance(module.parent(use), ast.Attribute | ast.Compare):
            editor.replace(use, f"{file.tf}.as_dtype(dtype)")
            changed = True
    for use in module.uses(space, _PARTITION):
        changed |= _stop_passing_on(file, use)
    if len(space.bindings[names[0]]) == 1:
        changed |= _make_list(file, function, module.uses(space, names[0]))
    if changed:
        step.fixed(module, function, "Keras calls an initializer with other arguments")


def _stop_passing_on(file: File, use: ast.Name) -> bool:
    """It is always None now, and TF2's initializers reject it."""
    parent = file.module.parent(use)
    call = call_around(file.module, use)
    if call is None or not (call.args[2:] == [use] or getattr(parent, "arg", None) == _PARTITION):
        return False
    file.step.editor(file.module).edit_call(
        call, ("shape", "dtype", _PARTITION), dropping(_PARTITION)
    )
    return True


def _make_list(file: File, function: ast.FunctionDef | ast.Lambda, uses: list[ast.Name]) -> bool:
    needing = [use for use in uses if _needs_list(file, use)]
    if not needing:
        return False
    editor, name = file.step.editor(file.module), needing[0].id
    if isinstance(function, ast.Lambda):
        for use in needing:
            editor.replace(use, f"list({name})")
    else:
        first = function.body[1 if ast.get_docstring(function) is not None else 0]
        editor.insert_above(first, f"{name} = list({name})")
    return True


def _needs_list(file: File, use: ast.Name) -> bool:
    node: ast.AST = use
    parent = file.module.parent(node)
    if isinstance(parent, ast.Subscript) and isinstance(parent.slice, ast.Slice):
        node, parent = parent, file.module.parent(parent)
    match parent:
        case ast.Subscript(ctx=ast.Store() | ast.Del()):
            return parent.value is node
        case ast.Attribute(attr=method):
            return method in _LIST_METHODS
        case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
            return isinstance(left, ast.List) or isinstance(right, ast.List)
    return False
