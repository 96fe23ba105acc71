"""A text for each statement, which is the same on both sides where its meaning surely is."""

from __future__ import annotations

import ast
import functools
import re

from tfmigrate_rl.model.verdicts import SUPPORT_MODULE
from tfmigrate_rl.probe.steering.sites import BLOCKS
from tfmigrate_rl.verify.reading import synonyms
from tfmigrate_rl.verify.reading.code import Code, last_name
from tfmigrate_rl.verify.reading.renamed_locals import renamed_locals

Texts = dict[ast.AST, str]
_SESSION = r"_*(?:tf_)?sess(?:ion)?"
_SELF = r"Name\(id='self', ctx=Load\(\)\)"
_READ_SESSION = re.compile(
    rf"(?:Name\(id=|Attribute\(value={_SELF}, attr=)'{_SESSION}', ctx=Load\(\)\)"
)
_NONE = ast.dump(ast.Constant(None))


def statement_texts(old: Code, new: Code, path: str) -> tuple[Texts, Texts]:
    own = (each for each in new.closure([path]) if not each.endswith(SUPPORT_MODULE))
    is_idle = all(_only_passes_sessions_on(new.tree(each)) for each in own)
    return _texts(old.tree(path), new.tree(path), is_idle)


@functools.lru_cache(maxsize=256)
def _texts(old: ast.Module, new: ast.Module, is_session_idle: bool) -> tuple[Texts, Texts]:
    sides: list[Texts] = [
        {x: head_text(x) for x in ast.walk(tree) if isinstance(x, ast.stmt)} for tree in (old, new)
    ]
    for function, names in renamed_locals(old, new).items():
        before, after = (f"Name(id={name!r}," for name in names)
        inside = (each for each in ast.walk(function) if isinstance(each, ast.stmt))
        sides[0] |= {each: sides[0][each].replace(before, after) for each in inside}
    if is_session_idle:
        sides = [{x: _READ_SESSION.sub(_NONE, text) for x, text in side.items()} for side in sides]
    return sides[0], sides[1]


@functools.lru_cache(maxsize=4096)
def _only_passes_sessions_on(tree: ast.Module) -> bool:
    """Then it cannot tell a session from None."""
    return all(
        isinstance(parent, ast.keyword | ast.Assign)
        or (isinstance(parent, ast.Call) and child in parent.args)
        for parent in ast.walk(tree)
        for child in ast.iter_child_nodes(parent)
        if re.fullmatch(_SESSION, last_name(child))
    )


def head_text(node: ast.stmt) -> str:
    parts = [type(node).__name__]
    for name, value in ast.iter_fields(node):
        for item in () if name in BLOCKS else value if isinstance(value, list) else [value]:
            parts.append(synonyms.dump(item) if isinstance(item, ast.AST) else repr(item))
    return " ".join(parts)
