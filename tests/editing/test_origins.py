"""Each line that an editor gives knows its line on disk."""

import ast
import pickle
import re
from pathlib import Path

from tests.projects import clean
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing import layout
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.sources.origins import MappedText
from tfmigrate_rl.sources.source import Source


def editing(text):
    module = Module(Path("model.py"), text if isinstance(text, MappedText) else clean(text))
    return Editor(module), module.tree.body


def numbered(text):
    return [(text.line_on_disk(n), line) for n, line in enumerate(text.splitlines(), 1)]


def test_equal_lines_are_told_apart():
    editor, body = editing("step()\nstep()\nstep()\n")
    editor.remove(body[0])
    editor.insert_before(body[2], "step()")
    text = editor.result()
    assert [line for line, _ in numbered(text)] == [2, 3, 3]
    assert [text.line_now(line) for line in (1, 2, 3)] == [1, 1, 3]


def test_lines_that_look_nothing_like_their_originals_keep_their_places():
    editor, body = editing("a = one(\n    1,\n    2)\nb = two()\nc = 3\n")
    editor.replace(body[0].value, "x")
    editor.replace_statement(body[1], "first = 0\nsecond = 0")
    text = editor.result()
    assert numbered(text) == [(1, "a = x"), (4, "first = 0"), (4, "second = 0"), (5, "c = 3")]
    assert [text.line_now(line) for line in range(1, 6)] == [1, 1, 1, 2, 4]


def test_an_edited_argument_stays_at_its_own_line_of_the_call():
    editor, body = editing("f(a,\n  keep=b,\n  name=c)\n")
    editor.edit_call(body[0].value, ["x"], lambda call: call.rename("keep", "rate"))
    assert numbered(editor.result()) == [(1, "f(a,"), (2, "  rate=b,"), (3, "  name=c)")]


def test_statements_that_move_into_a_new_function_keep_their_origins():
    editor, (early, _, first, second) = editing("early = 1\nstays = 2\nx = f(early)\ny = g(x)\n")
    editor.remove(early)
    editor.replace(second.value, "h(x)")

    def wrap(text):
        return "def new():\n" + layout.indent(editor.statement_text(early) + text, "  ")

    editor.replace_span((editor.span(first)[0], editor.span(second)[1]), wrap)
    text = editor.result()
    assert numbered(text) == [
        (2, "stays = 2"),
        (3, "def new():"),
        (1, "  early = 1"),
        (3, "  x = f(early)"),
        (4, "  y = h(x)"),
    ]
    assert [text.line_now(line) for line in range(1, 5)] == [3, 1, 4, 5]


def test_an_expression_that_is_quoted_far_away_keeps_its_origin():
    editor, body = editing("a = 1\nb = 2\nprint(make(3))\n")
    (call,) = body[2].value.args
    editor.insert_before(body[0], f"made = [{editor.original(call)}]")
    editor.replace(call, "made")
    text = editor.result()
    assert numbered(text)[:2] == [(3, "made = [make(3)]"), (1, "a = 1")]
    assert text.line_now(3) == 4


def test_origins_last_over_rounds_of_editing_and_between_processes():
    editor, body = editing("with scope():\n    a = f()\n\n    b = f()\n")
    editor.unwrap(body[0])
    editor.insert_before(body[0], "import m\nMARK\nMARK")
    editor, body = editing(editor.result().sub(re.compile("(MARK\n)+"), lambda _: "\n"))
    editor.replace(body[-1].value, "g()")
    text = pickle.loads(pickle.dumps(editor.result()))
    assert numbered(text)[2:] == [(2, "a = f()"), (3, ""), (4, "b = g()")]
    module = Module(Path("model.py"), text)
    assert [module.line_on_disk(call) for call in module.nodes(ast.Call)] == [2, 4]


def test_only_the_lines_that_no_edit_altered_are_unchanged():
    before = "with scope():\n    step()\n    step()\n    step()"
    editor, (block,) = editing(before + "\n")
    editor.unwrap(block)
    editor.replace(block.body[0].value, "other()")
    editor.insert_after(block, "step()")
    assert editor.result().unchanged_lines(before + "\n") & {1, 2, 3, 4} == {3, 4}


def test_a_comment_goes_back_where_its_code_was_among_equal_lines():
    editor, body = editing("step()\nstep()  # why\nstep()\nf(1,  # one\n  2)\nstep()\n")
    editor.remove(body[1])
    editor.replace(body[3].value, "g()")
    assert numbered(editor.result()) == [
        (1, "step()"),
        (2, "# why"),
        (3, "step()"),
        (4, "# one"),
        (4, "g()"),
        (6, "step()"),
    ]


def test_each_line_keeps_its_own_end_where_a_file_mixes_them():
    source = Source.decode(Path("model.py"), b"f()\nf()\r\nf()\nf()\r\nf()\n")
    editor, body = editing(source.text)
    editor.remove(body[0])
    editor.insert_before(body[1], "new()")
    editor.replace(body[3].value, "g()")
    assert source.encode(editor.result()) == b"new()\nf()\r\nf()\ng()\r\nf()\n"
