"""Dropping the headers of nested blocks."""

import ast
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.editor import Editor


def test_the_innermost_edit_is_made_once_however_deep_it_is():
    headers = "".join(f"{' ' * depth}with a:\n" for depth in range(8))
    module = Module(Path("deep.py"), f"{headers}{' ' * 8}x = 1\n")
    editor, made = Editor(module), []
    for statement in module.nodes(ast.With):
        editor.unwrap(statement)
    editor.replace(module.nodes(ast.Constant)[0], lambda old: made.append(old) or "2")
    assert (editor.result(), made) == ("x = 2\n", ["1"])
