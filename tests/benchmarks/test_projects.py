import subprocess
import sys

import pytest

from benchmarks.projects.counting import is_plain, read_tree
from benchmarks.projects.measuring import measure
from tests.projects import REPOSITORY, write

MODEL = """
    import tensorflow as tf


    def network(x):
        # goes with its scope
        with tf.variable_scope("net"):
            return tf.layers.dense(x, 2)  # two actions
"""
CARELESS = """
from pathlib import Path
Path("other.py").write_text("def (")
lines = Path("model.py").read_text().splitlines()
Path("model.py").write_text("\\n".join([line.partition("#")[0] for line in lines] + ["missing()"]))
"""


def test_each_fault_of_a_careless_tool_is_counted(tmp_path):
    source = write(tmp_path / "old", {"model.py": "x = 2  # two\n", "other.py": "x = 1\n"})
    command = [sys.executable, "-c", CARELESS]
    assert measure(source, tmp_path / "new", command, 60, twice=True).faults == [
        "model.py: `missing` is undefined",
        "model.py:1: `# two` is lost",
        "other.py: does not parse",
        "model.py: a second run changes it",
    ]
    crashed = measure(source, tmp_path / "crashed", [sys.executable, "-c", "1 / 0"], 60)
    assert crashed.faults == ["it crashed"] and not crashed.is_whole


def test_a_file_is_plain_unless_it_reaches_machinery(tmp_path):
    added = "store = threading.local()\ndef far(): store\ndef near(): far()\ndef apart(): ...\n"
    files = {"added.py": added, "a.py": "from added import near", "b.py": "from added import apart"}
    tree = read_tree(write(tmp_path, files))
    assert [is_plain(tree[name], [tree["added.py"]]) for name in ("a.py", "b.py")] == [False, True]


@pytest.mark.exhaustive
@pytest.mark.tensorflow
def test_the_table_has_a_row_for_each_checkout(tmp_path):
    write(tmp_path / "whole", MODEL)
    write(tmp_path / "held", MODEL.replace("tf.layers.dense", "tf.contrib.sparsemax.sparsemax"))
    command = [sys.executable, "-m", "benchmarks.projects", tmp_path / "whole", tmp_path / "held"]
    command += ["--skip", "verified", "--keep", tmp_path / "kept"]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "| whole | 1 | 1 | 1 | 1 | 0 | yes | 0 | 0 | 1 |" in done.stdout
    assert "| held | 1 | 0 | 0 | 1 | 1 | no | 1 | 0 | 1 |" in done.stdout
    assert "a median of 1 to-dos in the 1 that are not whole" in done.stdout
    assert "[to-do]" in (tmp_path / "kept/partial/held.log").read_text()
