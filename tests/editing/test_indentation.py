"""Added lines are indented as most of the file is."""

from pathlib import Path

import pytest

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.editing.layout import dedent


@pytest.mark.parametrize(
    ("margins", "unit"),
    [([], "    "), (["    ", "\t"], "\t"), (["    ", "  ", "  ", "\t"], "  ")],
)
def test_the_unit_is_the_most_usual_margin(margins, unit):
    text = "".join(f"def f():\n{margin}pass\n" for margin in margins)
    assert Editor(Module(Path("model.py"), text)).unit == unit


def test_a_stray_tab_keeps_its_place_among_the_lines_that_move():
    assert dedent("        a\n       \tb\n", "    ") == "    a\n    b\n"
    assert dedent("\t\ta\n", "\t") == "\ta\n"
