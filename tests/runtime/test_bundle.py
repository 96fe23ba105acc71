import ast
import subprocess
import sys
from pathlib import Path

import pytest

from tests.projects import migrate
from tfmigrate_rl.runtime import bundle

PARTS = Path(bundle.__file__).with_name("parts")
NAMES = [
    node.name
    for path in sorted(PARTS.glob("*.py"))
    for node in ast.parse(path.read_text()).body
    if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_")
]


def test_each_definition_brings_all_that_it_names_and_no_unused_import(tmp_path):
    pytest.importorskip("ruff")
    for name in NAMES:
        (tmp_path / f"{name}.py").write_text(bundle.render([name]))
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_definitions_are_copied_as_they_are_written_and_do_not_need_this_tool():
    whole = bundle.render(NAMES)
    assert "tfmigrate_rl" not in whole
    for path in PARTS.glob("*.py"):
        text = path.read_text()
        for node in ast.parse(text).body:
            if getattr(node, "name", None) in NAMES:
                assert ast.get_source_segment(text, node) in whole


def test_a_module_that_the_user_edited_is_only_added_to():
    edited = bundle.render(["built_once"]) + "\n\nMINE = 1\n"
    grown = bundle.render(["built_once", "set_seed"], edited)
    assert [line for line in edited.splitlines() if line not in grown.splitlines()] == []
    assert (grown.count("def built_once"), grown.count("def set_seed")) == (1, 1)
    assert bundle.render(["set_seed"], grown) == grown


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("from agents.nets import block", "from agents.tf2_support import weight_scope"),
        ("from .nets import block", "from .tf2_support import weight_scope"),
    ],
)
def test_a_package_gets_one_module_that_its_files_import_in_their_own_way(tmp_path, line, wanted):
    files = {
        "agents/__init__.py": "",
        "agents/nets.py": "import tensorflow as tf\n"
        "def block(x):\n    return tf.layers.dense(x, 1)\n",
        "agents/dqn.py": f"import tensorflow as tf\n{line}\n"
        "def q(x):\n    with tf.variable_scope('q'):\n        return block(x)\n",
    }
    result = migrate(tmp_path, files)
    assert sorted(result.files) == ["agents/dqn.py", "agents/nets.py", "agents/tf2_support.py"]
    assert wanted in result.files["agents/dqn.py"]
