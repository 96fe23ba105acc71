"""Carry a call's arguments from one signature over to another."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import replace

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.tf_api import signatures
from tfmigrate_rl.analysis.tf_api.forms import Adapted, Recipe
from tfmigrate_rl.analysis.tf_api.signatures import Signature
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.editing.brackets import operand
from tfmigrate_rl.editing.calls import Edit, EditableCall
from tfmigrate_rl.rules.name_uses import Site
from tfmigrate_rl.rules.respelling import Respelling
from tfmigrate_rl.rules.spellings.refusals import NO_EQUIVALENT

Recipes = dict[Recipe, Callable[[Site, Adapted], Respelling | None]]
"""Each gives None for a use that is not the rule's to change, and raises `Declined`."""

# A new parameter, and the old names that it takes over from.
_SUCCESSORS = {
    "axis": "reduction_indices reduction_axes dim dimension squeeze_dims split_dim concat_dim",
    "keepdims": "keep_dims",
    "seq_axis": "seq_dim",
    "batch_axis": "batch_dim",
    "filters": "filter kernel",
    "input": "value tensor input_tensor string_tensor t",
    "x": "t y",
    "message": "msg",
    "mean": "m",
    "variance": "v",
    "dilations": "rate rates dilation_rate",
    "true_fn": "fn1",
    "false_fn": "fn2",
    "dtype_hint": "preferred_dtype",
    "dtype": "output_dtype",
    "output_dtype": "Targmax",
    "box_indices": "box_ind",
    "labels": "targets",
    "threshold": "thresh",
    "input_bytes": "bytes",
    "expand_nonconcat_dims": "expand_nonconcat_dim",
    "device_name": "device_name_or_function",
    "sizes": "ksizes",
    "l1": "l",
    "l2": "l",
}
# These tuned the graph, checked something or worded an error. They never changed a value.
_WITHOUT_EFFECT = words(
    "use_cudnn_on_gpu optimize verify_shape validate_indices colocate_gradients_with_ops "
    "use_resource expected_shape data summarize scope outputs_collections "
    "loss_collection name"
)


def carried_over(
    site: Site,
    target: str,
    old: Signature | None = None,
    new: Signature | None = None,
    *,
    renames: Mapping[str, str] | None = None,
    drops: tuple[str, ...] = (),
    adds: Mapping[str, str] | None = None,
) -> Respelling:
    """`adds` are arguments to spell out where the call relied on TF1's default.

    The signatures are those of the site's name and of the target, unless others are given.
    """
    old, new = old or site.entry.signature, new or signatures.of_target(target)
    assert old is not None and new is not None
    bound = bind(site.call, old.positional) if site.call else None
    adds = adds or {}
    if bound is None:
        if adds or not _starts_alike(old, new):
            raise site.hidden_arguments()
        return Respelling(target, portable=target == f"tf.{site.name}")
    assert site.call is not None
    becomes = {
        name: None
        if name in drops
        else (renames or {}).get(name) or _successor(site, name, value, old, new)
        for name, value in bound.items()
    }
    successors = list(becomes.values())
    for name, value in bound.items():
        # TF1 took `axis=None` beside `reduction_indices`.
        if is_constant(value, None) and successors.count(becomes[name]) > 1:
            successors.remove(becomes[name])
            becomes[name] = None
    keys = mapping.keys if isinstance(mapping := bound.get("**"), ast.Dict) else []
    given = {*becomes.values(), *(key.value for key in keys if isinstance(key, ast.Constant))}
    missing = {name: value for name, value in adds.items() if name not in given}
    _check_required(site, new, {*becomes.values(), *missing})
    positional = list(bound)[: len(site.call.args)]
    places = dict(enumerate(new.positional))
    moved = next((n for at, n in enumerate(positional) if becomes[n] != places.get(at, "")), None)
    respelled = [name for name in bound if name not in positional and becomes[name] != name]
    portable = target == f"tf.{site.name}" and not missing
    portable &= all(name in old.defaults for name in becomes.values() if name not in (None, "**"))
    if not (moved or respelled or missing):
        return Respelling(target, portable=portable)

    def edit(call: EditableCall) -> None:
        call.to_keyword(moved or "")
        call.drop(*(name for name, successor in becomes.items() if successor is None))
        for name, successor in becomes.items():
            call.rename(name, successor or name)
        values = {name: _spelled(site, value) for name, value in missing.items()}
        if "**" in call and values:
            # The mapping may hold these too, and then it wins.
            entries = "".join(f"{site.file.string(name)}: {v}, " for name, v in values.items())
            values = {"**": f"{{{entries}**{operand(call['**'])}}}"}
        for name, value in values.items():
            call[name] = value

    return Respelling(target, old.positional, edit, portable)


def then(respelling: Respelling, site_parameters: tuple[str, ...], more: Edit) -> Respelling:
    """`respelling`, with one more change to the call after its own."""

    def edit(call: EditableCall) -> str | None:
        if respelling.edit:
            respelling.edit(call)
        return more(call)

    return replace(respelling, parameters=site_parameters, edit=edit, portable=False)


def _spelled(site: Site, value: str) -> str:
    return site.file.string(value[1:-1]) if value.startswith("'") else site.file.spell(value)


def _starts_alike(old: Signature, new: Signature) -> bool:
    """Whether the arguments that callers give by position have kept their places."""
    pairs = list(zip(old.positional, new.positional, strict=False))[:2]
    return all(a in (b, "name", "scope", *words(_SUCCESSORS.get(b, ""))) for a, b in pairs)


def _successor(
    site: Site, name: str, value: ast.expr, old: Signature, new: Signature
) -> str | None:
    """The argument's new name, or None if it is dropped."""
    if is_constant(value, None) and old.defaults.get(name) == "None" and _is_number(new, name):
        return None
    if name in new.defaults or name == "**":
        return name
    for successor, predecessors in _SUCCESSORS.items():
        if name in words(predecessors) and successor in new.defaults:
            return successor
    if new.takes_any and name not in old.defaults:
        return name
    if name in _WITHOUT_EFFECT or ast.unparse(value) == old.defaults.get(name):
        return None
    raise site.declined(NO_EQUIVALENT, f"`{name}` of `tf.{site.name}` is gone")


def _is_number(new: Signature, name: str) -> bool:
    """Whether its default has become one, which None no longer stands for."""
    return (new.defaults.get(name) or "")[:1].isdigit()


def _check_required(site: Site, new: Signature, given: set[str | None]) -> None:
    for name, default in new.defaults.items():
        if default is None and name not in given and "**" not in given:
            raise site.declined(NO_EQUIVALENT, f"`tf.{site.name}` now needs `{name}`")
