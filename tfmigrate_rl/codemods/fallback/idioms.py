"""Code that names nothing of TF1, and that today's TensorFlow or NumPy would stop all the same."""

import ast

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.tf1_api.dimensions import dimension_members
from tfmigrate_rl.codemods.spellings.site import File
from tfmigrate_rl.editing.calls import EditableCall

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
    "float_": "float64",
    "complex_": "complex128",
    "string_": "bytes_",
    "unicode_": "str_",
    "product": "prod",
    "cumproduct": "cumprod",
    "alltrue": "all",
    "sometrue": "any",
    "round_": "round",
    "row_stack": "vstack",
}


def respell_numpy(file: File) -> None:
    module = file.module
    for node in module.nodes(ast.Attribute):
        is_gone = node.attr in _BUILTINS or node.attr in _RENAMED
        if not (is_gone and isinstance(node.ctx, ast.Load)):
            continue
        if file.project.qualified(module, node.value) != "numpy":
            continue
        builtin, own = _BUILTINS.get(node.attr) or ("", _RENAMED[node.attr])
        is_free = builtin and module.namespace(node).owner_of(builtin) is None
        text = builtin if is_free else f"{ast.unparse(node.value)}.{own}"
        file.step.editor(module).replace(node, text)
    for call in module.nodes(ast.Call):
        if any(each.arg == "copy" and is_constant(each.value, False) for each in call.keywords):
            _copy_if_needed(file, call)


def _copy_if_needed(file: File, call: ast.Call) -> None:
    """`np.array(x, copy=False)` copied when it had to. NumPy 2 raises instead."""
    is_array = file.project.qualified(file.module, call.func) == "numpy.array"
    if not is_array or not isinstance(call.func, ast.Attribute) or len(call.args) not in (1, 2):
        return
    if any(keyword.arg not in ("copy", "dtype", "order") for keyword in call.keywords):
        return

    def edit(edited: EditableCall) -> None:
        edited.function = edited.function.removesuffix("array") + "asarray"
        edited.pop("copy")

    file.step.editor(file.module).edit_call(call, ("object", "dtype"), edit)


def respell_type_checks(file: File) -> None:
    """A graph's tensors are now of a subclass, so `type(x) is tf.Tensor` is never true."""
    module = file.module
    for node in module.nodes(ast.Compare):
        match node:
            case ast.Compare(
                ast.Call(func=ast.Name(id="type"), args=[value]),
                [ast.Is() | ast.Eq() | ast.IsNot() | ast.NotEq() as test],
                [cls],
            ) if file.project.tf(module, cls) == "Tensor":
                _as_isinstance(file, node, value, isinstance(test, ast.IsNot | ast.NotEq))


def _as_isinstance(file: File, node: ast.Compare, value: ast.expr, is_negated: bool) -> None:
    editor, start = file.step.editor(file.module), "not " * is_negated
    cls = node.comparators[0]
    editor.replace(node, lambda _: f"{start}isinstance({editor.text(value)}, {editor.text(cls)})")


def respell_dimensions(file: File) -> None:
    """For a file that may run with TF1's `Dimension` objects or with TF2's ints."""
    for member in dimension_members(file.project, file.module):
        if member.attr == "value":
            _as_dimension_value(file, member)


def _as_dimension_value(file: File, member: ast.Attribute) -> None:
    editor = file.step.editor(file.module)
    if isinstance(member.value, ast.Name) and not file.project.tf_references(file.module):
        # The file may serve other frameworks too, so it must not come to need TensorFlow.
        name = member.value.id
        editor.replace(member, f"getattr({name}, {file.string('value')}, {name})")
        return
    tf = file.tf
    editor.replace(member, lambda _: f"{tf}.compat.dimension_value({editor.text(member.value)})")
