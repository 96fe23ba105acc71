"""Give each new attribute, variable, method and class a name that comes from the user's code."""

import ast
import builtins
import itertools
import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from tfmigrate_rl.rules.plain.values import Text

_VERBS = ("build", "create", "make", "construct", "get", "init", "define", "setup", "add", "gen")
LAYER_MEMBERS = frozenset(
    [
        "name",
        "trainable",
        "weights",
        "variables",
        "input",
        "output",
        "losses",
        "metrics",
        "dtype",
        "built",
        "path",
        "call",
        "build",
        "trainable_weights",
        "trainable_variables",
        "non_trainable_weights",
        "non_trainable_variables",
        "input_spec",
        "autocast",
        "supports_masking",
        "activity_regularizer",
        "compute_dtype",
        "layers",
    ]
)


def words(text: str) -> list[str]:
    return re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", text)


def identifier(text: str) -> str:
    name = "_".join(words(text)).lower()
    return f"layer_{name}" if name[:1].isdigit() else name


def stem(function: str) -> str:
    """A function's name without the verb that says that it builds."""
    parts = words(function)
    return "_".join(parts[1:] if len(parts) > 1 and parts[0].lower() in _VERBS else parts).lower()


def camel(text: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in words(text))


def scope_words(path: Text, outer: Text) -> list[str]:
    """The known parts of a scope's path below `outer`, outermost first."""
    parts = path.parts[len(outer.parts) :] if path.starts_with(outer) else path.parts
    levels = (
        Text(tuple(level)).known
        for is_cut, level in itertools.groupby(parts, "/".__eq__)
        if is_cut is not True
    )
    return [identifier(each) for each in levels if each and identifier(each)]


class Names:
    """Wishes are gathered in one pass over the program, and granted in the next."""

    def __init__(self, taken: Callable[[ast.AST], set[str]]) -> None:
        self._taken = taken
        self._wishes: dict[ast.AST, dict[object, list[str]]] = defaultdict(dict)
        self._granted: dict[tuple[ast.AST, object], str] = {}

    def get(self, space: ast.AST, key: object, wishes: Iterable[str]) -> str:
        """The first of `wishes` that is free in `space`. Rivals for one all take their next."""
        own = self._wishes[space].setdefault(key, [each for each in wishes if each])
        return self._granted.get((space, key)) or own[0]

    def in_use(self, space: ast.AST) -> set[str]:
        return {name for (home, _), name in self._granted.items() if home is space}

    def grant(self) -> bool:
        """Whether any name has changed."""
        before, self._granted = self._granted, {}
        for space, wishes in self._wishes.items():
            taken = self._taken(space) | {*keyword.kwlist}
            firsts = Counter(each[0] for each in wishes.values())
            seconds = Counter(each[1] for each in wishes.values() if len(each) > 1)
            for key, own in sorted(wishes.items(), key=lambda pair: not _is_function(pair[0])):
                is_rivalled = (
                    firsts[own[0]] > 1
                    and len(own) > 1
                    and seconds[own[1]] == 1
                    and not _is_function(key)
                )
                numbered = (f"{own[0]}_{number}" for number in itertools.count(1))
                name = next(
                    x for x in itertools.chain(own[is_rivalled:], numbered) if x not in taken
                )
                taken.add(name)
                self._granted[space, key] = name
        self._wishes = defaultdict(dict)
        return self._granted != before


def _is_function(key: object) -> bool:
    return isinstance(key, tuple) and key[0] == "function"


BUILTINS = frozenset(vars(builtins))
