"""The description of what a use of a TensorFlow name becomes, and the edit that writes it."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tfmigrate_rl.analysis.tf_api import is_tf1_name
from tfmigrate_rl.editing.calls import Edit, EditableCall
from tfmigrate_rl.rules.name_uses import Site


@dataclass(frozen=True)
class Respelling:
    target: str
    """`tf.math.log`, `support.where_rows`, `absl.flags`, or any other text to write as it is."""
    parameters: Sequence[str] = ()
    edit: Edit | None = None
    """A change to the call's arguments, which go by the names in `parameters`."""
    portable: bool = False
    """Whether the result means the same through `compat.v1`, so that it can stay under it."""
    wrapper: str | None = None
    """A function, written like `target`, to pass the call's result through."""
    elsewhere: tuple[Callable[[], None], ...] = ()
    """Edits to other code that go with this one."""
    why: str = ""

    @staticmethod
    def unchanged(site: Site) -> "Respelling":
        return Respelling(f"tf.{site.name}", portable=True)


Handler = Callable[[Site], Respelling | None]
"""Gives None for a use that is not this rule's to change, and raises `Declined`."""


def take(call: EditableCall, name: str, default: str = "") -> str:
    """Remove an argument and give its text."""
    value = call.pop(name)
    return default if value is None else value


def changes_meaning(site: Site, found: Respelling) -> bool:
    return found.target != f"tf.{site.name}" or bool(found.edit or found.wrapper or found.elsewhere)


def write(site: Site, found: Respelling, *, keep_root: bool) -> None:
    """With `keep_root`, a portable name stays under the `compat.v1` that the file calls `tf`."""
    file = site.file
    editor, function = file.step.editor(file.module), _function_text(site, found, keep_root)
    call = site.call
    if call is None or not (found.edit or call.end_lineno != call.lineno):
        editor.replace(site.node, function)
    else:

        def edit(edited: EditableCall) -> str | None:
            edited.function = function
            replacement = found.edit(edited) if found.edit else None
            return replacement or edited.code(wrap=_may_wrap(site))

        editor.edit_call(call, found.parameters, edit)
    for change in found.elsewhere:
        change()
    if found.wrapper:
        wrapper = file.spell(found.wrapper)
        editor.replace(call or site.node, lambda text: f"{wrapper}({text})")


def _may_wrap(site: Site) -> bool:
    """Breaking a call inside another, or one that its author broke, makes it harder to read."""
    statement = site.file.module.statement(site.node)
    is_whole = getattr(statement, "value", None) is site.call
    return is_whole and statement.lineno == statement.end_lineno


def _function_text(site: Site, found: Respelling, keep_root: bool) -> str:
    file = site.file
    if found.target == f"tf.{site.name}" and not is_tf1_name(site.dotted):
        return file.step.editor(file.module).original(site.node)
    if keep_root and found.portable:
        return ast.unparse(site.root) + found.target.removeprefix("tf")
    return file.spell(found.target)
