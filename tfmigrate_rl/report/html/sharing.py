"""Which models use which layers, before and after a change, as the verifier observed it."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tfmigrate_rl.model.verdicts import ModelResult, VariableRow

_ANOTHER = "another "


@dataclass(frozen=True)
class Group:
    """Layers that have the same users, who all hold the very same weights."""

    layers: tuple[str, ...]
    users: tuple[str, ...]
    remark: str = ""
    is_repaired: bool = False


@dataclass(frozen=True)
class _Layer:
    old: str | None
    new: str | None
    users: tuple[str, ...]
    is_tied: bool


def before_and_after(models: Iterable[ModelResult]) -> tuple[list[Group], list[Group]]:
    """Only a model that passed is known to share what its original declared."""
    found = {layer: 0 for model in models if model.verdict.passed for layer in _layers(model)}
    sharing = {user for layer in found if len(layer.users) > 1 for user in layer.users}
    # A second instance that shares nothing would only repeat the first.
    layers = [
        layer for layer in found if layer.users[0] in sharing or _ANOTHER not in layer.users[0]
    ]
    before: dict[tuple[tuple[str, ...], bool], list[str]] = defaultdict(list)
    after: dict[tuple[tuple[str, ...], bool], list[str]] = defaultdict(list)
    copies: dict[tuple[tuple[str, ...], str], list[str]] = defaultdict(list)
    for layer in layers:
        if layer.old and not layer.is_tied:
            before[layer.users, False].append(layer.old)
        elif layer.old:
            remark = "its own copy" if len(layer.users) > 1 else "a copy for each use"
            for user in layer.users:
                copies[(user,), remark].append(layer.old)
        if layer.new:
            after[layer.users, layer.is_tied].append(layer.new)
    apart = [Group(tuple(names), *key, is_repaired=True) for key, names in copies.items()]
    return [*apart, *_groups(before)], _groups(after)


def _groups(layers: dict[tuple[tuple[str, ...], bool], list[str]]) -> list[Group]:
    return [
        Group(tuple(names), users, "now tied" if is_tied else "shared" * (len(users) > 1), is_tied)
        for (users, is_tied), names in layers.items()
    ]


def _layers(model: ModelResult) -> list[_Layer]:
    title = model.name.rpartition(":")[2]
    tied = {row for path in model.tied for row in _rows_at(path, model.variables)}
    return [
        _Layer(_layer_of(row.old), _layer_of(row.new), row.shared_by or (title,), row in tied)
        for row in model.variables
    ]


def _rows_at(path: str, rows: Sequence[VariableRow]) -> list[VariableRow]:
    """Keras names a variable by name scopes, which it numbers, so it may not have its path."""
    wanted = _unnumbered(path)

    def likeness(row: VariableRow) -> tuple[int, ...]:
        name = (row.old or "").partition(" + ")[0]
        rough = _common_end(_unnumbered(name), wanted)
        is_end_of_other = rough > min(name.count("/"), path.count("/"))
        return rough > 0, is_end_of_other, rough, len(row.shared_by) > 1, _common_end(name, path)

    best = max(map(likeness, rows), default=(0,))
    return [row for row in rows if best[0] and likeness(row) == best]


def _unnumbered(name: str) -> str:
    return re.sub(r"_\d+(?=/|$)", "", name)


def _common_end(first: str, second: str) -> int:
    pairs = zip(first.split("/")[::-1], second.split("/")[::-1], strict=False)
    return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _layer_of(variable: str | None) -> str | None:
    if variable is None:
        return None
    scope, _, leaf = variable.partition(" + ")[0].rpartition("/")
    return scope or leaf
