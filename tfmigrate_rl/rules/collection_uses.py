"""The calls that add to a collection or read one, and which collection that is."""

import ast
import functools
from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import Role, entry
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.editing.syntax import inside

LOSSES, PENALTIES, UPDATES = "losses", "regularization_losses", "update_ops"
KEYS = {"GraphKeys.LOSSES": LOSSES, "GraphKeys.REGULARIZATION_LOSSES": PENALTIES}
OF_TF1 = ("variables", "trainable_variables", "update_ops", "summaries", "model_variables", "")
FILLED_BY_TF1 = (
    *OF_TF1,
    *words(
        "local_variables metric_variables moving_average_variables trainable_resource_variables "
        "concatenated_variables queue_runners table_initializer asset_filepaths savers weights "
        "biases activations saveable_objects resources local_resources init_op local_init_op "
        "ready_op ready_for_local_init_op summary_op global_step eval_step train_op iterators "
        "cond_context while_context moving_vars"
    ),
)
_UNREAD = "that its callers name"
WRITERS = {"add_to_collection": "value", "add_loss": "loss"}
READERS = {
    "get_collection": None,
    "get_losses": LOSSES,
    "get_total_loss": LOSSES,
    "get_regularization_losses": PENALTIES,
    "get_regularization_loss": PENALTIES,
}
UNSEEN = ("get_collection_ref", "add_to_collections", "clear_collection")
"""With these, any collection may be reached in ways that are not followed."""


@dataclass(frozen=True)
class Use:
    module: Module
    call: ast.Call
    name: str
    given: dict[str, ast.expr]

    @property
    def verb(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def reads(self) -> bool:
        return self.verb in READERS

    @property
    def takes_penalties(self) -> bool:
        flag = self.given.get("add_regularization_losses")
        return self.verb == "get_total_loss" and not is_constant(flag, False)


def uses(project: Project) -> Iterator[tuple[str | None, Use]]:
    """Each with the name of its collection, or None if that is not known."""
    found = [*_named_uses(project)]
    is_unread = functools.cache(lambda: _names_keys_only_to_read(project, found))
    for key, use in found:
        is_open = key is None and use.name == "add_to_collection" and "name" in use.given
        yield _UNREAD if is_open and is_unread() else key, use


def _names_keys_only_to_read(project: Project, found: list[tuple[str | None, Use]]) -> bool:
    """Then no variable can hold the name of a collection that is read."""
    read = {LOSSES, PENALTIES, *FILLED_BY_TF1, *(key for key, use in found if use.reads)} - {""}
    in_calls = {node for _, use in found for node in use.given.values()}
    return all(
        node in in_calls
        for module in project
        for node in (
            *(x for x, name in project.tf_references(module) if name.startswith("GraphKeys")),
            *(x for x in module.nodes(ast.Constant) if x.value in read and x.value is not None),
        )
    )


def _named_uses(project: Project) -> Iterator[tuple[str | None, Use]]:
    for module in project:
        for call in module.nodes(ast.Call):
            name = project.tf_call(module, call) or ""
            verb = name.rpartition(".")[2] or getattr(call.func, "attr", "")
            if verb == "apply_regularization" or verb in READERS or verb in WRITERS:
                usual = PENALTIES if verb == "apply_regularization" else READERS.get(verb)
            elif entry(name).role is Role.LOSS:
                usual = None
            else:
                continue
            if not name and not verb.endswith("collection"):
                continue  # a method of the user's, or of Keras's
            given = bind(call, entry(name or verb).parameters)
            use = Use(module, call, name, given or {})
            parameter = {"get_collection": "key", "add_to_collection": "name"}.get(verb)
            key = use.given.get(parameter or "loss_collection")
            found = _key(project, module, key) if key else usual or LOSSES
            is_seen = name and given is not None and "**" not in given
            yield (found if is_seen or found in OF_TF1 else None), use


def _key(project: Project, module: Module, node: ast.expr) -> str | None:
    """It is "" for one of TF1's that no rule follows."""
    if name := project.tf(module, node):
        return UPDATES if name == "GraphKeys.UPDATE_OPS" else KEYS.get(name, "")
    if isinstance(node, ast.Name) and (value := module.value(node)):
        return _key(project, module, value)
    if isinstance(node, ast.IfExp):
        sides = {_key(project, module, side) for side in (node.body, node.orelse)}
        return sides.pop() if len(sides) == 1 else None
    return str(node.value or "") if isinstance(node, ast.Constant) else None


def is_filled_otherwise(project: Project, key: str) -> bool:
    """Variables, summaries and slim's layers are given lists of collections, or one."""
    return any(
        _key(project, module, node) == key
        for module in project
        for argument in module.nodes(ast.keyword)
        if (argument.arg or "").endswith("collections")
        for node in inside(argument.value, ast.expr)
    )
