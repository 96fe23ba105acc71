"""The tables that scripts/derive_api_tables.py takes from TensorFlow 1.15 and 2.22."""

import functools
from dataclasses import dataclass
from pathlib import Path

_COMPAT_V2 = "tensorflow.compat.v2"


@dataclass(frozen=True)
class Signature:
    positional: tuple[str, ...]
    defaults: dict[str, str | None]
    """Every named parameter: its default as source, "?" if that is no literal, None if required."""
    takes_any: bool

    @staticmethod
    def parse(text: str) -> "Signature":
        """From the words `name`, `name=default`, `*`, `*rest` and `**rest`."""
        words = text.split()
        pairs = [word.partition("=") for word in words if word[0] != "*"]
        star = next((index for index, word in enumerate(words) if word[0] == "*"), len(words))
        return Signature(
            tuple(name for name, _, _ in pairs[:star]),
            {name: default or None for name, _, default in pairs},
            any(word.startswith("**") for word in words),
        )


@dataclass(frozen=True)
class Counterpart:
    """What TF2 has in place of a TF1 function, when it is not the same object."""

    name: str
    old: Signature
    new: Signature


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
def counterparts() -> dict[str, Counterpart]:
    return {
        name: Counterpart(target, Signature.parse(old), Signature.parse(new))
        for name, target, old, new in _rows("signatures")
    }


@functools.cache
def private_homes() -> dict[str, str]:
    """The public name of each TF1-only definition in `tensorflow.python`."""
    return {row[0]: row[1] for row in _rows("private_homes")}


@functools.cache
def gone_modules() -> frozenset[str]:
    return frozenset(row[0] for row in _rows("gone_modules"))


def gone_members(cls: str) -> frozenset[str]:
    return _members("gone_members").get(cls, frozenset())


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
