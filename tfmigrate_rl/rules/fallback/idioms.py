"""Code that names nothing of TF1, and that today's TensorFlow would stop all the same."""

import ast

from tfmigrate_rl.analysis.tf_api.dimensions import dimension_members
from tfmigrate_rl.rules.name_uses import File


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
