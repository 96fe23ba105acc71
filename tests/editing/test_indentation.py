"""Added lines are indented as most of the file is."""

from pathlib import Path

import pytest

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.editor import Editor


@pytest.mark.parametrize(
    ("margins", "unit"),
    [([], "    "), (["    ", "\t"], "\t"), (["    ", "  ", "  ", "\t"], "  ")],
)
def test_the_unit_is_the_most_usual_margin(margins, unit):
    text = "".join(f"def f():\n{margin}pass\n" for margin in margins)
    assert Editor(Module(Path("model.py"), text)).unit == unit
