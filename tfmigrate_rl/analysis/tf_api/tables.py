"""The tables that scripts/derive_api_tables.py takes from TensorFlow 1.15 and 2.22."""

import functools
from collections.abc import Collection
from pathlib import Path
from typing import Literal

_COMPAT_V2 = "tensorflow.compat.v2"


def words(text: str) -> tuple[str, ...]:
    """A list of names, written with spaces between them."""
    return tuple(text.split())


def _rows(stem: str) -> list[list[str]]:
    lines = Path(__file__).with_name(f"{stem}.tsv").read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


@functools.cache
def _members(stem: str) -> dict[str, frozenset[str]]:
    return {owner: frozenset(names.split()) for owner, names in _rows(stem)}


@functools.cache
def renames() -> dict[str, str]:
    """TF1 names, below `tf.`, of objects that TF2 has under another name."""
    return {row[0]: row[1] for row in _rows("renames")}


@functools.cache
def counterparts() -> dict[str, str]:
    """TF1 names for which TF2 has another function or class, with the name of that."""
    return {row[0]: row[1] for row in _rows("counterparts")}


@functools.cache
def parameters(version: Literal["tf1", "tf2"]) -> dict[str, str]:
    """The parameters of each function and class below `tf.`, as `Signature.parse` reads them."""
    return {name: text for names, text in _rows(f"{version}_parameters") for name in names.split()}


@functools.cache
def private_homes() -> dict[str, str]:
    """The public name of each TF1-only definition in `tensorflow.python`."""
    return {row[0]: row[1] for row in _rows("private_homes")}


@functools.cache
def gone_modules() -> frozenset[str]:
    return frozenset(row[0] for row in _rows("gone_modules"))


def uncompared() -> dict[str, frozenset[str]]:
    """For a TF1 name, the parameters that no test compares with TF 1.15, or `*` for all of it."""
    return _members("uncompared")


def gone_members(cls: str) -> frozenset[str]:
    return _members("gone_members").get(cls, frozenset())


def classes_with_gone_members() -> Collection[str]:
    return _members("gone_members").keys()


def prefixes(dotted: str) -> list[str]:
    """`a`, `a.b` and `a.b.c` for `a.b.c`."""
    parts = dotted.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]


def tf2_has(dotted: str) -> bool:
    """Whether a full name below `tensorflow` or `keras` resolves, as far as the tables can tell."""
    known = _members("namespaces")
    for prefix in prefixes(dotted.replace(_COMPAT_V2, "tensorflow", 1))[1:]:
        owner, _, member = prefix.rpartition(".")
        if member.startswith("_") or prefix in ("tensorflow.python", "tensorflow.core"):
            return True
        if owner not in known:
            return member not in gone_members(owner.removeprefix("tensorflow."))
        if member not in known[owner]:
            return False
    return True


def only_tf2_has(dotted: str) -> bool:
    """Whether TF 1.15 lacked this name, which TF2 has."""
    pairs = (prefix.rpartition(".") for prefix in prefixes(dotted))
    return any(member in _members("added").get(owner, ()) for owner, _, member in pairs)
