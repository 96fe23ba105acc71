import pytest

from benchmarks.projects import Run, measure, ours, report
from tests.projects import write
from tfmigrate_rl.model.target import Target

pytest.importorskip("ruff")

MODEL = """
    import tensorflow as tf


    def network(x):
        # goes with its scope
        with tf.variable_scope("net"):
            return tf.layers.dense(x, 2)  # two actions
"""


def test_a_clean_migration_has_no_faults(tmp_path):
    measured = measure(write(tmp_path / "old", MODEL), tmp_path / "new", ours(Target()))
    assert (measured.sites, measured.scopes) == ((2, 0), (1, 0))
    assert measured.lines > 0 and not any(measured.faults.values())
    assert "| TF1 sites | 2 -> 0 |" in report("old", {"native": measured})


def test_each_fault_of_a_careless_tool_is_counted(tmp_path):
    def careless(folder, settings):
        (folder / "other.py").write_text("def (")
        model = folder / "model.py"
        lines = [line.partition("  # two")[0] for line in model.read_text().splitlines()]
        kept = [line for line in lines if "scope" not in line]
        model.write_text("\n".join([*kept, "missing()\n"]))
        return Run(["it fell over"])

    source = write(tmp_path / "old", {"model.py": MODEL, "other.py": "x = 1\n"})
    assert measure(source, tmp_path / "new", careless).faults == {
        "crashes": ["it fell over"],
        "files that do not compile": ["other.py"],
        "new undefined names": ["model.py: Undefined name `missing`"],
        "comments lost": ["model.py:7: # two actions"],
        "files a second run changes": ["model.py"],
    }
