"""Static shapes, whose entries were `Dimension` objects, and of which TF1 knew more."""

import ast
import functools

from tfmigrate_rl.analysis.arguments import bind
from tfmigrate_rl.analysis.dialect import Dialect
from tfmigrate_rl.analysis.tf_api.dimensions import dimension_members
from tfmigrate_rl.editing.syntax import call_of
from tfmigrate_rl.rules.name_uses import File

_TRANSPOSED = ("value", "filter", "output_shape", "strides", "padding", "data_format", "name")


def respell_dimensions(file: File) -> None:
    for member in dimension_members(file.project, file.module):
        editor = file.step.editor(file.module)
        if member.attr != "value":
            # `dims` still holds the old objects.
            entry = member.value
            if not isinstance(entry, ast.Subscript):
                continue
            editor.replace(entry.value, lambda text: f"{text}.dims")
        elif not _simplify_loop(file, member):
            editor.replace(member, lambda text: text[: text.rindex(".")].rstrip(" \\\n"))
        file.step.fixed(file.module, member, "the entries of a shape are now plain ints")


def keep_transposed_shapes(file: File) -> None:
    """TF2 takes the batch size of a transposed convolution from its input."""
    module = file.module
    for node, name in file.project.tf_references(module) if file.dialect is Dialect.TF1 else ():
        call = call_of(module, node) if name == "nn.conv2d_transpose" else None
        shape = call and (bind(call, _TRANSPOSED) or {}).get("output_shape")
        if call and shape and _has_its_shape_read(file, call) and not _has_calls(shape):
            editor = file.step.editor(module)
            editor.replace(call, functools.partial(_reshaped, file.tf, ast.unparse(shape)))
            file.step.fixed(module, call, "its static shape no longer has the batch size")


def _reshaped(tf: str, shape: str, call: str) -> str:
    return f"{tf}.reshape({call}, {shape})"


def _has_calls(node: ast.expr) -> bool:
    return any(isinstance(each, ast.Call) for each in ast.walk(node))


def _has_its_shape_read(file: File, call: ast.Call) -> bool:
    """Whole, for `tf.reshape`, which takes no open size."""
    module = file.module
    match module.parent(call):
        case ast.Assign([ast.Name(name)]):
            reads = {f"{name}.get_shape()", f"{name}.shape", f"{name}.get_shape().as_list()"}
            calls = (
                x for x in module.nodes(ast.Call) if module.function(x) is module.function(call)
            )
            reshapes = (x for x in calls if file.project.tf(module, x.func) == "reshape")
            return any(ast.unparse(each) in reads for x in reshapes for each in x.args[1:2])
    return False


def _simplify_loop(file: File, member: ast.Attribute) -> bool:
    """`[d.value for d in shape]` is `list(shape)`."""
    editor = file.step.editor(file.module)
    match loop := file.module.parent(member):
        case ast.ListComp(generators=[ast.comprehension(ast.Name(id=name), shape, [])]):
            if ast.unparse(member.value) == name and "#" not in editor.original(loop):
                if "list" in file.module.globals.bindings or member.value is shape:
                    return False
                editor.replace(loop, lambda _: f"list({editor.text(shape)})")
                return True
    return False
