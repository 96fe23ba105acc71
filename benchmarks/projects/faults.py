"""What a rewrite must never do to a file, as far as its text shows."""

import ast
import difflib
import io
import tokenize
from collections import Counter
from collections.abc import Iterator

from pyflakes.checker import Checker
from pyflakes.messages import UndefinedName

from benchmarks.projects.counting import Code, Tree


def changed_files(before: Tree, after: Tree) -> list[str]:
    return [name for name in after if name not in before or before[name].raw != after[name].raw]


def faults(before: Tree, after: Tree) -> Iterator[str]:
    for name in changed_files(before, after):
        old, new = before.get(name), after[name]
        if old and not old.tree:
            continue
        if not new.tree:
            yield f"{name}: does not parse"
            continue
        fresh = _undefined(new) - (_undefined(old) if old else set())
        yield from (f"{name}: `{each}` is undefined" for each in sorted(fresh))
        if old:
            yield from (f"{name}:{each} is lost" for each in _lost_comments(old, new))


def _undefined(code: Code) -> set[str]:
    found = Checker(code.tree, withDoctest=False).messages
    return {each.message_args[0] for each in found if isinstance(each, UndefinedName)}


def _lost_comments(old: Code, new: Code) -> Iterator[str]:
    """Comments that are gone, though the statement that they stood in or above is still there."""
    comments = list(_comments(old))
    gone = Counter(text for _, text in comments) - Counter(text for _, text in _comments(new))
    if not gone:
        return
    before, after = _statements(old), [text for _, text in _statements(new)]
    for line, text in comments:
        owner = next((code for last, code in before if last >= line), None)
        if gone[text] and owner and difflib.get_close_matches(owner, after, 1, cutoff=0.8):
            gone[text] -= 1
            yield f"{line}: `{text}`"


def _comments(code: Code) -> Iterator[tuple[int, str]]:
    for token in tokenize.generate_tokens(io.StringIO(code.text, newline=None).readline):
        if token.type == tokenize.COMMENT:
            yield token.start[0], token.string.strip()


def _statements(code: Code) -> list[tuple[int, str]]:
    """The last line and the code of each simple statement, and of each compound one's head."""
    assert code.tree is not None
    found = []
    for node in (each for each in ast.walk(code.tree) if isinstance(each, ast.stmt)):
        last = node.lineno if hasattr(node, "body") else node.end_lineno or node.lineno
        found.append((last, ast.unparse(node).partition("\n")[0]))
    return sorted(found)
