"""`--partial`: what becomes a to-do, and what the commands then say."""

import re
from pathlib import Path

import pytest

from tests.commands import report, run, settings, texts
from tests.projects import migrate, write
from tfmigrate_rl import api
from tfmigrate_rl.engine.second_choice import Verdicts
from tfmigrate_rl.engine.verdict_gate import accepted
from tfmigrate_rl.model.verdicts import Outcome, Verdict
from tfmigrate_rl.runtime.parts.to_dos import todo_tensor

PROGRAM = """
    import numpy as np
    import tensorflow as tf

    x = tf.placeholder(tf.float32, [None, 3])
    with tf.variable_scope("net"):
        y = tf.layers.dense(x, 2)
    {build}
    train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(tf.square(z)))

    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for step in range(3):
            sess.run(train, {{x: np.ones((4, 3)) * step}})
        {late}
"""
LOST_OP = "z = tf.contrib.sparsemax.sparsemax(y)"
HIDDEN_RUN = "print(sess.run(eval(input()), {x: np.ones((1, 3))}))"


def program(build="z = y", late="pass"):
    return PROGRAM.format(build=build, late=late)


def to_dos(result):
    assert result.refusals == {"to-do"}
    return [each.message.removeprefix("to do: ") for each in result.plan.findings if each.refusal]


def test_a_name_without_a_rewrite_is_all_that_is_given_up(tmp_path):
    assert migrate(tmp_path, program(LOST_OP)).files == {}
    result = migrate(tmp_path, partial=True)
    assert to_dos(result) == ["tf.contrib.sparsemax.sparsemax"]
    marked = r'# TODO\(tfmigrate-rl\): .*\n.* todo\("tf.contrib.sparsemax.sparsemax"\)\(y\)'
    assert re.search(marked, result.text)
    assert not re.search("sess|placeholder|variable_scope", result.text)


def test_an_obstacle_that_another_hides_is_found_too(tmp_path):
    result = migrate(tmp_path, program(LOST_OP, HIDDEN_RUN), partial=True)
    assert to_dos(result) == ["tf.contrib.sparsemax.sparsemax", HIDDEN_RUN[6:-1]]
    assert "print(todo(" in result.text


def test_what_only_a_to_do_needs_is_kept(tmp_path):
    source = program("z = y\n    spread = tf.reduce_max(y)", HIDDEN_RUN)
    assert "tf.reduce_max(" in migrate(tmp_path, source, partial=True, faithful=False).text


def test_a_long_run_is_held_in_full(tmp_path):
    feed = ",\n".join(f"            eval('input_{n}'): np.zeros((1, {n}))" for n in range(6))
    result = migrate(tmp_path, program(late=f"sess.run(z, {{\n{feed}}})"), partial=True)
    assert to_dos(result) == [f"sess.run(z, {{{' '.join(feed.split())}}})"]
    assert max(map(len, result.text.split("\n"))) <= 100


def test_an_option_goes_and_its_scope_is_migrated(tmp_path):
    source = program().replace('"net"', '"net", partitioner=tf.fixed_size_partitioner(2)')
    result = migrate(tmp_path, source, partial=True)
    assert to_dos(result) == ["tf.variable_scope(..., partitioner=tf.fixed_size_partitioner(2))"]
    assert "with tf.variable_scope" not in result.text


def test_an_import_keeps_its_name_bound(tmp_path):
    source = """
        import os, prettytensor
        import tensorflow as tf

        def surprise(p):
            return -tf.log(prettytensor.softmax(p)), os.sep
    """
    result = migrate(tmp_path, source, partial=True)
    assert to_dos(result) == ["import prettytensor"]
    assert result.text.startswith("import os\nimport tensorflow as tf\n")
    assert result.text.index("import todo") < result.text.index("prettytensor = todo(")


def test_only_the_lost_name_of_a_long_import_becomes_one(tmp_path):
    source = """
        from ray.rllib.agents.ppo.ppo import (
            PPOTrainer,
            choose_policy_optimizer,
        )

        print(choose_policy_optimizer, PPOTrainer)
    """
    result = migrate(tmp_path, source, ray=(2, 61), partial=True)
    assert to_dos(result) == ["from ray.rllib.agents.ppo.ppo import choose_policy_optimizer"]


@pytest.mark.parametrize(
    "late", ["tf.estimator.Estimator(None)", "tf.train.Server(tf.train.ClusterSpec({})).join()"]
)
def test_a_program_of_another_design_gets_none(tmp_path, late):
    assert migrate(tmp_path, program(LOST_OP, late), partial=True).files == {}


def test_a_fault_of_a_whole_model_gets_none(tmp_path):
    source = """
        import tensorflow as tf
        from ray.rllib.models.tf.tf_modelv2 import TFModelV2

        class Net(TFModelV2):
            def __init__(self, *arguments):
                super().__init__(*arguments)
                self.register_variables([tf.Variable(1.0)])
                print(self.var_list)
    """
    declined = migrate(tmp_path, source, ray=(2, 61)).refusals
    assert declined and migrate(tmp_path, ray=(2, 61), partial=True).refusals == declined


def test_a_program_that_stays_behind_keeps_its_library_whole(tmp_path):
    files = {
        "net.py": "import tensorflow as tf\ndef f(x): return tf.contrib.sparsemax.sparsemax(x)\n",
        "main.py": "import tensorflow as tf\nimport net\ntf.estimator.Estimator(net.f)\n",
    }
    result = migrate(tmp_path, files, partial=True)
    assert result.files == {} and "to-do" not in result.refusals


def test_it_changes_nothing_else_in_a_program_that_needs_none(tmp_path):
    whole = migrate(tmp_path, program(), faithful=False)
    result = migrate(tmp_path, faithful=False, partial=True)
    assert result.files == whole.files and not result.plan.changes[0].awaits_to_dos


def test_ignored_code_does_not_become_one(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, program(LOST_OP + "  # tfmigrate: ignore")))
    result = api.diff(".", api.Options(partial=True))
    assert result.files == {} and not result.errors


def test_check_lists_one_in_a_file_that_names_tensorflow_no_more(tmp_path, monkeypatch):
    source = "from tensorflow.contrib import learn\n\nwords = learn.preprocessing.tokenizer([])\n"
    monkeypatch.chdir(write(tmp_path, source))
    settings("partial = true")
    assert run("diff", ".", "--no-partial").stdout == ""
    assert run("rewrite", ".", "--no-verify").exit_code == 1
    assert "tensorflow" not in texts()["model.py"]
    [finding] = report(".", "--no-partial")["findings"]
    assert finding["code"] == "TFM904"
    assert "todo(" in texts()["model.py"].split("\n")[finding["line"] - 1]


def test_one_that_is_caught_is_still_heard_of(caplog):
    with pytest.raises(NotImplementedError, match=r"ported: tf\.gone\(x\)"):
        todo_tensor("tf.gone(x)", 1)
    assert "tf.gone(x)" in caplog.text


def test_only_a_program_with_one_is_written_unverified(tmp_path):
    plan = migrate(tmp_path, {"a.py": program(LOST_OP), "b.py": program()}, partial=True).plan
    asked = []

    def verify(candidates):
        asked.extend(path.name for each in candidates for path in each.files)
        return [Outcome(Verdict.UNVERIFIED)] * len(candidates)

    outcomes = Verdicts(verify).of(plan, plan.changes)
    [written] = accepted(plan, outcomes, allow_unverified=False)
    assert [path.name for path in written.contents] == ["a.py"]
    assert "b.py" in asked and "a.py" not in asked


@pytest.mark.exhaustive
@pytest.mark.tensorflow
def test_it_is_written_unverified_raises_and_is_judged_once_done(tmp_path, monkeypatch):
    source = program("z = y", "print(sess.run(eval('y'), {x: np.ones((1, 3))}).shape)")
    old = write(tmp_path / "old", source)
    monkeypatch.chdir(write(tmp_path / "new", source))
    done = run("rewrite", ".", "--partial")
    assert done.exit_code == 1 and "model.py: unverified" in done.stderr
    assert "with 1 to-do among them" in done.stderr
    written = texts()
    assert run("rewrite", ".", "--partial", "--no-verify").exit_code == 1 and texts() == written
    outcome = api.verify(old, ".")
    assert not outcome.passed and "has yet to be ported: sess.run(eval('y')" in outcome.cause

    filled = re.sub(r"todo\(.*\)\.shape", "compute_y(np.ones((1, 3))).shape", written["model.py"])
    Path("model.py").write_text(filled)
    assert run("check", ".").exit_code == 0
    assert api.verify(old, ".").passed
