"""Projects are planned apart, in any process, and what is remembered never goes stale."""

import dataclasses
import os
import subprocess
import sys

import pytest

from tests.projects import REPOSITORY, migrate, write
from tfmigrate_rl.analysis.loading import Workspace, load
from tfmigrate_rl.engine import planner
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.rules import RULES

TF = "import tensorflow as tf\n"
FILES = {
    "a/maths.py": TF + "def log(x):\n    return tf.log(x)\n",
    "a/model.py": TF + "import maths\ndef f(x):\n    return tf.to_float(x), tf.estimator\n",
    "b/keyed.py": TF + "def f(x, name):\n    return tf.layers.dense(x, 2, name=name, reuse=True)\n",
    "c/old.py": TF + "x = = 1\n",
    "d/plain.py": "import os\n",
}


def summary(plan):
    needs = [[[*needed.contents] for needed in change.needs] for change in plan.changes]
    errors = [(error.path.name, error.cause, error.line) for error in plan.errors]
    return plan.files(plan.changes), needs, plan.findings, plan.notes, errors


def check_jobs(folder, fate):
    """Run in a process of its own, since one with threads is never forked."""
    parent = os.getpid()

    def watch(step):
        if os.getpid() != parent:
            (folder / "forked").touch()
            if fate == "dies":
                os._exit(1)

    rules = [dataclasses.replace(RULES[0], run=watch), *RULES]
    alone = planner.plan([folder], Target(), rules, jobs=1)
    assert not (folder / "forked").exists() and all(summary(alone)[:3]) and alone.errors
    together = planner.plan([folder], Target(), rules, jobs=3)
    assert summary(together) == summary(alone) and (folder / "forked").exists()
    assert [needed in together.changes for c in together.changes for needed in c.needs] == [True]


@pytest.mark.slow
@pytest.mark.parametrize("fate", ["lives", "dies"])
def test_jobs_give_the_same_plan(tmp_path, fate):
    code = "import pathlib, sys, tests.engine.test_planner as t; "
    code += "t.check_jobs(pathlib.Path(sys.argv[1]), sys.argv[2])"
    subprocess.run(
        [sys.executable, "-c", code, write(tmp_path, FILES), fate], cwd=REPOSITORY, check=True
    )


def test_only_files_that_are_linked_to_tensorflow_are_clustered(tmp_path):
    clusters = Workspace([write(tmp_path, FILES)]).clusters()
    names = [[path.stem for path in cluster] for cluster in clusters]
    assert names == [["maths", "model"], ["keyed"], ["old"]]


def test_a_name_follows_an_edit_to_the_file_that_it_comes_from(tmp_path):
    files = {"names.py": TF + "op = tf.log\n", "user.py": "from names import op\nf = op\nf(1)\n"}
    (project,) = load([write(tmp_path, files)])
    user = project.modules[tmp_path / "user.py"]
    assert [name for _, name in project.tf_references(user)] == ["log", "log"]
    edited = project.with_texts({tmp_path / "names.py": TF + "op = tf.exp\n"})
    assert [name for _, name in edited.tf_references(user)] == ["exp", "exp"]


def test_a_file_that_names_itself_is_still_found_by_its_neighbours(tmp_path):
    files = {
        "a.py": '"""Use: from a import tf"""\n' + TF,
        "b.py": "from a import tf\ntf.log(1.0)\n",
    }
    assert "tf.math.log" in migrate(tmp_path, files).files["b.py"]
