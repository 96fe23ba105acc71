"""The entries of a static shape were `Dimension` objects, and are now ints or None."""

import ast

from tfmigrate_rl.analysis.tf_api.dimensions import dimension_members
from tfmigrate_rl.rules.name_uses import File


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
