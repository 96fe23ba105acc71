"""What scripts/derive_keras_tables.py takes from Keras 2.3.1, TF 1.15 and Keras 3."""

import functools
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Parameters:
    positional: tuple[str, ...]
    names: frozenset[str]
    takes_any: bool

    @classmethod
    def parse(cls, text: str) -> "Parameters":
        names = frozenset(text.split()) - {"*", "**", "-"}
        by_place = text.partition("*")[0].split()
        return cls(tuple(x for x in by_place if x in names), names, "**" in text)


@dataclass(frozen=True)
class Signatures:
    standalone: Parameters
    tf_keras: Parameters
    today: Parameters
    keras_1: dict[str, str]
    """Keywords that Keras 2 still took, each with its later name."""


def _rows(stem: str) -> list[list[str]]:
    lines = Path(__file__).with_name(f"{stem}.tsv").read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


@functools.cache
def homes() -> dict[str, dict[str, str | None]]:
    """For each file of Keras 2, where its names are today. All are below `keras.`, but `numpy`."""
    found: dict[str, dict[str, str | None]] = {}
    for file, space, names in _rows("homes"):
        for old, renamed, new in (each.partition("=") for each in names.split()):
            home = f"{space}.{new if renamed else old}".rstrip(".")
            found.setdefault(file.strip("."), {})[old] = None if space == "-" else home
    return found


@functools.cache
def signatures() -> dict[str, Signatures]:
    """By the name below `keras.`. A model's methods are below `Model.`."""
    return {
        name: Signatures(
            Parameters.parse(standalone),
            Parameters.parse(tf_keras),
            Parameters.parse(today),
            dict(pair.split("=") for pair in renames.split() if pair != "-"),
        )
        for name, standalone, tf_keras, today, renames in _rows("signatures")
    }


@functools.cache
def gone_members() -> dict[str, frozenset[str]]:
    """Of a `model`, `layer`, `optimizer`, symbolic `tensor` and `variable`."""
    return {kind: frozenset(names.split()) for kind, names in _rows("gone_members")}
