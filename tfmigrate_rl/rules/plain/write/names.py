"""Give each new attribute, variable, method and class a name that comes from the user's code."""

import ast
import builtins
import itertools
import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from tfmigrate_rl.rules.plain.values import Text

_VERBS = ("build", "create", "make", "construct", "get", "init", "define", "setup", "add", "gen")
BUILTINS = frozenset(vars(builtins))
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
    return re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+(?:\dd(?![a-z]))?\d*|\d+", text)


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
    runs = itertools.groupby(parts, lambda part: isinstance(part, str) and part != "/")
    names = (identifier("".join(map(str, run))) for is_known, run in runs if is_known)
    return [name for name in names if name]


def last_name(code: str) -> str:
    """What follows the last dot."""
    return code.rpartition(".")[2]


class Names:
    """Wishes are gathered in one pass over the program, and granted in the next."""

    def __init__(self, taken: Callable[[ast.AST], set[str]]) -> None:
        self._taken = taken
        self._wishes: dict[ast.AST, dict[object, list[str]]] = defaultdict(dict)
        self._granted: dict[tuple[ast.AST, object], str] = {}
        self._in_use: dict[ast.AST, set[str]] = defaultdict(set)

    def get(self, space: ast.AST, key: object, wishes: Iterable[str]) -> str:
        """The first of `wishes` that is free in `space`. Rivals for one all take their next."""
        own = self._wishes[space].setdefault(key, [each for each in wishes if each])
        return self._granted.get((space, key)) or own[0]

    def in_use(self, space: ast.AST) -> set[str]:
        return self._in_use[space]

    def grant(self) -> bool:
        """Whether any name has changed."""
        granted = {
            (space, key): name
            for space, wishes in self._wishes.items()
            for key, name in _share_out(wishes, self._taken(space) | {*keyword.kwlist})
        }
        has_changed = granted != self._granted
        self._granted, self._wishes = granted, defaultdict(dict)
        self._in_use.clear()
        for (space, _), name in granted.items():
            self._in_use[space].add(name)
        return has_changed


def _share_out(wishes: dict[object, list[str]], taken: set[str]) -> Iterator[tuple[object, str]]:
    """Functions choose first, and never give way to a rival."""
    firsts = Counter(own[0] for own in wishes.values())
    seconds = Counter(own[1] for own in wishes.values() if len(own) > 1)
    for key in sorted(wishes, key=_is_function, reverse=True):
        first, *others = wishes[key]
        gives_way = firsts[first] > 1 and others and seconds[others[0]] == 1
        choices = others if gives_way and not _is_function(key) else wishes[key]
        numbered = (f"{first}_{number}" for number in itertools.count(1))
        name = next(x for x in itertools.chain(choices, numbered) if x not in taken)
        taken.add(name)
        yield key, name


def _is_function(key: object) -> bool:
    return isinstance(key, tuple) and key[0] == "function"
