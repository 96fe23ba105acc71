"""The names that a new attribute would like, best first. `Names` skips the empty ones."""

import ast

from tfmigrate_rl.rules.plain.graph import Layer, Optimizer, Part
from tfmigrate_rl.rules.plain.trace import Visit
from tfmigrate_rl.rules.plain.values import Constant
from tfmigrate_rl.rules.plain.write.names import identifier, last_name, scope_words, stem
from tfmigrate_rl.rules.plain.write.surroundings import base_scope, name_of, own_scopes

_OP_WORDS = (
    "train",
    "op",
    "ops",
    "step",
    "optimizer",
    "optimize",
    "optim",
    "opt",
    "update",
    "updates",
    "minimize",
)


def first_written(visit: Visit) -> str:
    """The name of the first tensor that a statement sets, if it sets any."""
    return next((symbol.name for symbol in visit.writes.values()), "")


def under_scopes(name: str, scopes: list[str]) -> list[str]:
    """The name by itself, and then behind more and more of the scopes."""
    return ["_".join([*scopes[:count], name]) for count in range(len(scopes) + 1)]


def for_part(part: Part) -> list[str]:
    visit, function = part.made_by, stem(name_of(part.call.node))
    scope = "_".join([*scope_words(part.scope, base_scope(visit.call)), *_given_scope(part)])
    wishes = [scope, f"{scope}_{function}"] if len(scope) > 1 else []
    if len(function) > 2:
        wishes.append(function)
    assigned = visit.node.targets[0] if isinstance(visit.node, ast.Assign) else None
    kept = (
        last_name(ast.unparse(assigned)) if isinstance(assigned, ast.Name | ast.Attribute) else ""
    )
    if target := identifier(first_written(visit) or kept.removesuffix("_op")):
        wishes.append(f"{target}_{function}")
    wishes.append(f"{function}_layer")
    return [f"{each}s" for each in wishes] if part.is_repeated else wishes


def _given_scope(part: Part) -> set[str]:
    """The scope that holds all of its variables, if its call spells that out."""
    outermost = {tuple(scope_words(x.path, part.scope)[:-1][:1]) for x in part.variables}
    values = map(part.made_by.values.get, ast.walk(part.node))
    given = {identifier(str(x.value)) for x in values if isinstance(x, Constant)}
    return given.intersection(*outermost) if len(outermost) == 1 else set()


def label_of(layer: Layer) -> ast.expr | None:
    return layer.arguments.get("name") or layer.arguments.get("scope")


def for_layer(layer: Layer) -> list[str]:
    visit, label = layer.made_by, label_of(layer)
    given = visit.values.get(label) if isinstance(label, ast.Constant) else None
    own = identifier(str(given.value)) if isinstance(given, Constant) and given.value else ""
    kind, target = identifier(layer.form.default_name), ""
    if isinstance(visit.node, ast.Assign):
        target = identifier(last_name(ast.unparse(visit.node.targets[0])))
    if layer.is_repeated:
        return [f"{own or kind}_layers", f"{target}_layers"]
    kind = kind.replace("normalization", "norm")
    hides_norm = "norm" in kind and "norm" not in target and "bn" not in target
    base = own or (target if target and not hides_norm and not _is_rebound(visit) else kind)
    if base == target and "layer" not in base and not base[-1].isdigit():
        base += "_layer"
    wishes = under_scopes(base, own_scopes(visit))
    if base[-1].isdigit() and len(wishes) > 1 and _has_namesakes(visit, base):
        del wishes[0]  # or the third would be the only one of its network without the prefix
    return wishes if base == kind or "layer" in base else [*wishes, f"{base}_layer"]


def _has_namesakes(visit: Visit, name: str) -> bool:
    """Whether the function numbers the layers of another scope in the same way."""
    stem, scopes = name.rstrip("0123456789"), own_scopes(visit)
    others = (x for x in visit.call.visits if x.layers and own_scopes(x) != scopes)
    return any(identifier(first_written(each)).rstrip("0123456789") == stem for each in others)


def _is_rebound(visit: Visit) -> bool:
    """Whether another layer in the same scope is assigned to the same target."""
    rivals = (x for x in visit.call.visits if x.layers and x.node is not visit.node)
    scopes = own_scopes(visit)
    return any(x.writes.keys() == visit.writes.keys() and own_scopes(x) == scopes for x in rivals)


def for_optimizer(optimizer: Optimizer) -> list[str]:
    target = identifier(first_written(optimizer.made_by))
    return [optimizer_of(target), identifier(optimizer.kind), f"{target}_optimizer"]


def optimizer_of(op: str) -> str:
    """`critic_optimizer` for `critic_train_op`."""
    for word in ("train", "optim"):
        if len(op.partition(word)[0]) == 1:  # as in `atrain`, for the actor's
            op = op.replace(word, f"_{word}")
    return "_".join([*(x for x in op.split("_") if x and x not in _OP_WORDS), "optimizer"])
