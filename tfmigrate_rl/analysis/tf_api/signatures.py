"""The parameters of a function, as TensorFlow or the added module defines it."""

import ast
import functools
from dataclasses import dataclass

from tfmigrate_rl.analysis import arguments
from tfmigrate_rl.analysis.tf_api import tables
from tfmigrate_rl.runtime import bundle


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


@functools.cache
def in_tf1(name: str) -> Signature | None:
    # tf-slim's `layers` holds all that `contrib.layers` did.
    return _parsed(
        tables.parameters("tf1").get(name.replace("contrib.slim.layers.", "contrib.layers."))
    )


@functools.cache
def of_target(target: str) -> Signature | None:
    """For `tf.` and a TF2 name, or `support.` and a name of the added module."""
    home, _, name = target.partition(".")
    return _parsed(tables.parameters("tf2").get(name) if home == "tf" else _in_added_module(name))


def of_counterparts(name: str) -> tuple[Signature, Signature] | None:
    """The old and the new, if TF2 has another function in the place of this one."""
    if name not in tables.counterparts():
        return None
    old, new = in_tf1(name), of_target(f"tf.{tables.counterparts()[name]}")
    return (old, new) if old and new else None


def of_kept(name: str) -> tuple[Signature, Signature] | None:
    """The old and the new, if TF2 has this very function or class, and it is not Keras's."""
    old, new = in_tf1(name), of_target(f"tf.{name}")
    return (old, new) if old and new and new.defaults and not name.startswith("keras.") else None


def _parsed(text: str | None) -> Signature | None:
    return None if text is None else Signature.parse(text)


def _in_added_module(name: str) -> str | None:
    definitions = {getattr(x, "name", ""): x for x in ast.parse(bundle.render([name])).body}
    node = definitions.get(name)
    while isinstance(node, ast.ClassDef):
        for member in node.body:
            if isinstance(member, ast.FunctionDef) and member.name == "__init__":
                return " ".join(_as_words(member.args)[1:])
        node = definitions.get(ast.unparse(node.bases[0])) if node.bases else None
    return " ".join(_as_words(node.args)) if isinstance(node, ast.FunctionDef) else None


def _as_words(taken: ast.arguments) -> list[str]:
    optional = arguments.defaults(taken)
    names = [*(x.arg for x in arguments.positional(taken)), "*", *(x.arg for x in taken.kwonlyargs)]
    words = [f"{name}=?" if name in optional else name for name in names]
    return [*words, "**rest"] if taken.kwarg else words
