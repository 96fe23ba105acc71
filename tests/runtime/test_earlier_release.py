"""Release f9853b3 condensed a long added module, and left out the methods that nothing called."""

import shutil
from pathlib import Path

import pytest

from tests.projects import migrate, run_python

LATER = """
    import tensorflow as tf

    with tf.variable_scope("target") as scope:
        w = tf.get_variable("w", initializer=[1.0, 2.0])
        scope.reuse_variables()
        same = tf.get_variable("w")
    listed = scope.trainable_variables()
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        print(len(listed), sess.run(same))
"""


@pytest.fixture
def project(tmp_path):
    for path in Path(__file__).with_name("written_by_f9853b3").iterdir():
        shutil.copy(path, tmp_path / path.stem)
    return tmp_path


def test_a_project_that_it_finished_is_left_alone(project):
    assert migrate(project).files == {}


@pytest.mark.tensorflow
def test_a_later_file_gets_the_methods_that_were_left_out(project):
    before = (project / "tf2_support.py").read_text()
    assert "def trainable_variables" not in before
    result = migrate(project, {"later.py": LATER}, in_place=True)
    assert sorted(result.files) == ["later.py", "tf2_support.py"]
    lines = iter(result.files["tf2_support.py"].splitlines())
    assert all(line in lines for line in before.splitlines())
    assert migrate(project).files == {}
    assert run_python(project, "import first, later").splitlines() == ["1.00", "1 [1. 2.]"]
