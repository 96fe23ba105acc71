"""Find what a use of a TensorFlow name becomes, and write that."""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.tf_api import is_tf1_name, tables
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.rules.spellings import distributions, initializers, losses, operations, utilities
from tfmigrate_rl.rules.spellings.keras_api import respell_keras
from tfmigrate_rl.rules.spellings.refusals import NO_EQUIVALENT, Declined
from tfmigrate_rl.rules.spellings.site import File, Handler, Respelling, Site

_HANDLERS: dict[str, Handler] = {
    name: handler
    for family in (operations, losses, initializers, distributions, utilities)
    for name, handler in family.HANDLERS.items()
}
# TF2 has these names too, but they belong to graphs, which other rules take apart.
_OF_GRAPHS = ("gradients", "hessians", "summary", "saved_model.load", "saved_model.loader", "test")
# The same arguments give other results, or results of another kind.
_UNLIKE = (
    *("nn.ctc_loss", "nn.ctc_beam_search_decoder", "strings.split", "image.extract_glimpse"),
    *("space_to_batch", "nn.space_to_batch", "batch_to_space"),
)


def sites(file: File) -> Iterator[Site]:
    for node, name in file.project.tf_references(file.module):
        if name and isinstance(getattr(node, "ctx", None), ast.Load):
            public = tables.private_homes().get(f"tensorflow.{name}")
            yield Site(file, node, public if public and public in _HANDLERS else name)


def respelling(site: Site) -> Respelling | None:
    """None if the use is not this rule's. Raises `Declined` if it is, and has to stay."""
    name = site.name
    if name not in _HANDLERS and (moved := utilities.by_prefix(site)):
        return moved
    if _is_alias(site) and (name in _HANDLERS or name not in tables.renames()):
        return None  # its uses are respelled, and then it is dead
    if name in _HANDLERS and (site.means_tf1 or site.fails_on_tf2):
        return _HANDLERS[name](site)
    if name == "nn.dropout":
        operations.check_dropout_of_unknown_version(site)
    if name.startswith("keras."):
        return respell_keras(site)
    if not site.means_tf1 or any(prefix in _OF_GRAPHS for prefix in tables.prefixes(name)):
        return None
    if name in _UNLIKE:
        raise Declined(NO_EQUIVALENT, f"`tf.{name}` computes something else now")
    if name in tables.counterparts():
        return _counterpart(site)
    for prefix in tables.prefixes(name):
        if prefix in tables.renames():
            target = tables.renames()[prefix] + name[len(prefix) :]
            return Respelling(f"tf.{target}", portable=_is_portable(target))
    return None if is_tf1_name(f"tensorflow.{name}") else site.unchanged


def _counterpart(site: Site) -> Respelling | None:
    try:
        return operations.by_table(site)
    except Declined:
        if site.name == "Variable":
            return None  # its collections are the sharing rule's
        raise


def _is_portable(name: str) -> bool:
    return name not in tables.counterparts() and not tables.only_tf2_has(f"tensorflow.{name}")


def _is_alias(site: Site) -> bool:
    """Whether this is the right side of `name = tf.something`, and the name's only binding."""
    module = site.file.module
    match module.parent(site.node):
        case ast.Assign(targets=[ast.Name() as target]):
            in_class = isinstance(module.namespace(target).node, ast.ClassDef)
            return len(module.bindings(target)) == 1 and not in_class
    return False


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
