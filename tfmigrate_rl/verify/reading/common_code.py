"""What the two sides have in common, and so may be steered alike."""

from __future__ import annotations

import ast
import difflib
import functools
from collections import Counter
from collections.abc import Iterable, Iterator

from tfmigrate_rl.probe.steering import LARGE
from tfmigrate_rl.probe.steering.sites import is_ordering, numbered_statements
from tfmigrate_rl.verify.reading.code import Code, dotted, last_name, words
from tfmigrate_rl.verify.reading.statement_texts import Texts, statement_texts

# For each changed file, the original's number of each statement that both sides have.
Kept = dict[str, dict[int, int]]


def kept_statements(old: Code, new: Code, paths: Iterable[str]) -> tuple[Kept, Kept]:
    """Statements are numbered as `ast.walk` gives them, which no Python version changes."""
    sides: tuple[Kept, Kept] = {}, {}
    for path in paths:
        pairs = _pairs(old.tree(path), new.tree(path), statement_texts(old, new, path))
        sides[0][path] = {before: before for before, _ in pairs}
        sides[1][path] = {after: before for before, after in pairs}
    return sides


def thresholds(old: Code, new: Code, script: str) -> list[str]:
    """Large constants that the script tests its progress against, such as a buffer's size."""
    paths = old.closure([script])
    tests = [x for path in paths for test in _tests(old.tree(path)) for x in ast.walk(test)]
    tested = {word for each in filter(is_ordering, tests) for word in words(each)}
    copies = copied_names(old, paths)
    while sources := {source for copy, source in copies if copy in tested} - tested:
        tested |= sources
    before, after = ({x for path in paths for x in _large(code.tree(path))} for code in (old, new))
    return sorted({name for name, _ in before & after if name in tested})


def _large(tree: ast.Module) -> Iterator[tuple[str, float]]:
    for node in ast.walk(tree):
        match node:
            case ast.Assign([target], ast.Constant(int() | float() as value)) if value >= LARGE:
                yield dotted(target).rpartition(".")[2], value


def copied_names(code: Code, paths: Iterable[str]) -> list[tuple[str, str]]:
    """The last names on the two sides of each `self.warm_up = settings.WARM_UP`."""
    return [pair for path in paths for pair in _copies(code.tree(path))]


@functools.lru_cache(maxsize=4096)
def _copies(tree: ast.Module) -> list[tuple[str, str]]:
    single = (x for x in ast.walk(tree) if isinstance(x, ast.Assign) and len(x.targets) == 1)
    named = (each for each in single if isinstance(each.value, ast.Name | ast.Attribute))
    return [(last_name(each.targets[0]), last_name(each.value)) for each in named]


def _pairs(old: ast.Module, new: ast.Module, known: tuple[Texts, Texts]) -> list[tuple[int, int]]:
    before, after = _in_order(old), _in_order(new)
    texts = [[known[0][node] for _, node in before], [known[1][node] for _, node in after]]
    tests = [Counter(map(ast.dump, _tests(tree))) for tree in (old, new)]
    matcher = difflib.SequenceMatcher(None, texts[0], texts[1], autojunk=False)
    pairs = []
    for start, new_start, size in matcher.get_matching_blocks():
        for (number, node), (other, _) in zip(
            before[start : start + size], after[new_start:], strict=False
        ):
            # A test that one side repeats elsewhere would be forced in one place and not the other.
            test = ast.dump(node.test) if isinstance(node, ast.If) else ""
            pairs += [(number, other)] if tests[0][test] == tests[1][test] else []
    return pairs


def _in_order(tree: ast.Module) -> list[tuple[int, ast.stmt]]:
    numbered = enumerate(numbered_statements(tree))
    return sorted(numbered, key=lambda pair: (pair[1].lineno, pair[1].col_offset))


def _tests(tree: ast.Module) -> list[ast.expr]:
    return [node.test for node in ast.walk(tree) if isinstance(node, ast.If | ast.IfExp)]
