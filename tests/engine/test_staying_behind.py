"""A program that ran before a rewrite runs after it, on one version or the other."""

import pytest
from click.testing import CliRunner

from tests.projects import migrate, run_python, write
from tests.rules.fallback.samples import rewrite
from tfmigrate_rl.cli import main
from tfmigrate_rl.engine import applying, planner, verdict_gate
from tfmigrate_rl.engine.command_result import CommandResult
from tfmigrate_rl.engine.second_choice import Verdicts
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.model.verdicts import Outcome, Verdict
from tfmigrate_rl.report.summary import summarise
from tfmigrate_rl.report.wording import why_unwritten

HALF = {
    "main.py": """
        import tensorflow as tf
        import net

        def main():
            hp = net.settings()
            with tf.Session(graph=tf.Graph()) as sess:
                tf.set_random_seed(0)
                out = net.net(tf.ones([1, 2]), hp)
                tf.train.Saver().restore(sess, tf.train.latest_checkpoint("ckpt"))
                print(sess.run(out))

        if __name__ == "__main__":
            main()
    """,
    "net.py": """
        import tensorflow as tf
        from tensorflow.contrib.training import RandomStrategy

        def settings():
            return RandomStrategy(3)

        def net(x, hp):
            with tf.variable_scope("net", reuse=tf.AUTO_REUSE):
                w = tf.get_variable("w", [2, hp(None) + 1], initializer=tf.constant_initializer(1))
                return tf.matmul(x, w)
    """,
}
# `tf.where` needs a function of the added module, which TF 1.15's Python cannot import.
NEEDS_TF2 = "import tensorflow as tf\n\ndef clip(x, c):\n    return tf.where(c, x, tf.log(x))\n"
SUITS_BOTH = """
    import tensorflow as tf

    def clip(x, c):
        return tf.reduce_sum(tf.log(tf.to_float(x)), 0, keep_dims=True)
"""
SCRIPT = """import tensorflow as tf
import maths

x = tf.placeholder(tf.float32, [2])
y = maths.clip(x, x > 1)
with tf.Session() as sess:
    print(sess.run(y, {x: [1, 1]}))
"""
STUCK = SCRIPT + "tf.contrib.training.RandomStrategy(1)\n"
BROKEN = "import maths\nx = = 1\n"


def holders(result, refusal="breaks-program"):
    held = (each for each in result.plan.findings if each.refusal and each.refusal.name == refusal)
    return {(each.path.name, each.held_by[0].name, each.held_by[1]) for each in held}


def test_scopes_do_not_change_beside_a_session_and_a_contrib_import(tmp_path):
    result = migrate(tmp_path, HALF)
    assert result.files == {}
    assert holders(result) == {("main.py", "main.py", 6), ("net.py", "main.py", 6)}
    assert any("(held by main.py:6)" in each.message for each in result.plan.findings)


def test_half_a_migration_can_be_asked_for(tmp_path):
    assert "weight_scope" in migrate(tmp_path, HALF, may_break=True).files["net.py"]


def test_a_declined_script_holds_the_library_and_its_other_users(tmp_path):
    result = migrate(tmp_path, {"maths.py": NEEDS_TF2, "good.py": SCRIPT, "stuck.py": STUCK})
    assert result.files == {}
    assert holders(result) == {("maths.py", "stuck.py", 4), ("good.py", "stuck.py", 4)}


def test_a_script_that_calls_nothing_edited_in_a_held_library_goes_ahead(tmp_path):
    library = NEEDS_TF2 + "\ndef twice(x, c):\n    return 2 * x\n"
    apart = SCRIPT.replace("clip", "twice")
    files = {"maths.py": library, "good.py": SCRIPT, "stuck.py": STUCK, "apart.py": apart}
    result = migrate(tmp_path, files)
    assert sorted(result.files) == ["apart.py", "tf2_support.py"]
    assert verdict_gate.accepted(result.plan, {}, allow_unverified=True) == result.plan.changes


def test_a_library_is_held_by_its_own_tf1_only_if_that_can_be_called(tmp_path):
    library = NEEDS_TF2 + "\ndef settings():\n    return tf.contrib.training.RandomStrategy(1)\n"
    alone = migrate(tmp_path, {"maths.py": library})
    assert holders(alone) == {("maths.py", "maths.py", 7)}
    assert "where_rows" in migrate(tmp_path, {"good.py": SCRIPT}).files["maths.py"]


@pytest.mark.parametrize(
    "code",
    [
        "from tensorflow.contrib import tpu\ndef unused():\n    return tpu.RunConfig()",
        "def unused(config=tf.contrib.tpu.RunConfig()):\n    pass",
        "class A:\n    def go(self):\n        tf.contrib.x()\nclass B(A):\n    pass\nB().go()",
        "def main(_):\n    tf.contrib.x()\nif __name__ == '__main__':\n    tf.app.run()",
    ],
)
def test_tf1_that_a_program_reaches_holds(tmp_path, code):
    script = f"import tensorflow as tf\nimport maths\n{code}\nprint(maths.clip)\n"
    assert migrate(tmp_path, {"maths.py": NEEDS_TF2, "other.py": script}).files == {}


@pytest.mark.parametrize(
    "code",
    [
        "class A:\n    def unused(self):\n        tf.contrib.x()\nA()",
        "try:\n    import tensorflow.contrib\nexcept ImportError:\n    pass",
        "tf.compat.v1.train.import_meta_graph",
        "tf.contrib.x(to_be_written)",
    ],
)
def test_tf1_that_stops_no_working_program_holds_nothing(tmp_path, code):
    script = f"import tensorflow as tf\nimport maths\n{code}\nprint(maths.clip)\n"
    assert "maths.py" in migrate(tmp_path, {"maths.py": NEEDS_TF2, "other.py": script}).files


def test_a_file_that_was_not_named_holds(tmp_path):
    result = migrate(tmp_path, {"maths.py": NEEDS_TF2, "good.py": SCRIPT}, paths=["maths.py"])
    assert result.files == {}
    assert holders(result, "session-stays") == {("maths.py", "good.py", 4)}


def test_so_does_one_that_opens_no_session(tmp_path):
    other = "import maths\nfrom tensorflow.contrib import slim\n"
    result = migrate(tmp_path, {"maths.py": NEEDS_TF2, "other.py": other}, paths=["maths.py"])
    assert holders(result) == {("maths.py", "other.py", 2)}


def test_edits_that_suit_both_versions_are_not_held(tmp_path):
    result = migrate(tmp_path, {"maths.py": SUITS_BOTH, "good.py": SCRIPT, "stuck.py": STUCK})
    assert "keepdims" in result.files["maths.py"]


@pytest.mark.tf1
def test_tf1_runs_the_script_that_stays_beside_such_edits(tmp_path, tf1_python):
    files = {"maths.py": SUITS_BOTH, "good.py": SCRIPT, "stuck.py": STUCK}
    assert "maths.py" in migrate(tmp_path, files, in_place=True).files
    assert run_python(tmp_path, "import stuck", python=tf1_python) == "[0.]\n"


def test_an_excluded_file_holds(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"maths.py": NEEDS_TF2, "old.py": STUCK, "a.py": SCRIPT}))
    result = CliRunner().invoke(main, ["rewrite", "--no-verify", "--exclude", "old.py", "."])
    assert result.exit_code == 1
    assert "(held by old.py:4) [breaks-program]" in result.output
    assert (tmp_path / "maths.py").read_text() == NEEDS_TF2


def test_a_session_of_compat_v1_holds_lifted_code(tmp_path):
    library = """
        import tensorflow.compat.v1 as tf

        def nudge(variable):
            return tf.assign_add(variable, 1.0)
    """
    script = (
        "import tensorflow.compat.v1 as tf\nimport steps\ntf.disable_v2_behavior()\n"
        "op = steps.nudge(tf.Variable(1.0))\nsess = tf.Session()\nsess.run(op)\nsess.run(op)\n"
    )
    stuck = script + "tf.train.import_meta_graph('m')\n"
    result = migrate(tmp_path, {"steps.py": library, "good.py": script, "stuck.py": stuck})
    assert ("steps.py", "stuck.py", 5) in holders(result)


def test_the_fallback_moves_the_declined_script_instead(tmp_path):
    stuck = SCRIPT + "tf.train.Supervisor()\n"
    result = rewrite(tmp_path, {"maths.py": NEEDS_TF2, "stuck.py": stuck})
    assert "disable_v2_behavior" in result.files["stuck.py"]


def test_an_unparsable_tensorflow_file_holds_what_it_imports(tmp_path):
    old = BROKEN + "import tensorflow as tf\n"
    plan = planner.plan([write(tmp_path, {"maths.py": NEEDS_TF2, "old.py": old})], Target())
    assert plan.changes == []
    finding = plan.findings[0]
    assert (finding.refusal.name, finding.held_by) == ("unparsed-program", (tmp_path / "old.py", 3))


def test_an_unparsable_tensorflow_file_holds_what_imports_it(tmp_path):
    files = {"maths.py": "import old\n" + NEEDS_TF2, "old.py": "import tensorflow\nx = = 1\n"}
    assert planner.plan([write(tmp_path, files)], Target()).changes == []


def test_an_unparsable_file_joins_what_it_imports_into_one_program(tmp_path):
    old = BROKEN + "import other\n"
    other = "from tensorflow.contrib import tpu\nconfig = tpu.RunConfig()\n"
    result = migrate(tmp_path, {"maths.py": NEEDS_TF2, "old.py": old, "other.py": other})
    assert holders(result) == {("maths.py", "other.py", 1)}


def run_with(plan, **verdicts):
    homes = {path.stem: change for change in plan.changes for path in change.contents}
    outcomes = {homes[name]: Outcome(Verdict(verdict)) for name, verdict in verdicts.items()}
    chosen = verdict_gate.accepted(plan, outcomes, allow_unverified=False)
    return CommandResult("rewrite", set(plan.sources), plan, outcomes, chosen), homes


@pytest.mark.parametrize("verdict", ["differs", "unverified"])
def test_a_script_that_its_verdict_withholds_holds_the_library(tmp_path, verdict):
    plan = migrate(tmp_path, {"maths.py": NEEDS_TF2, "a.py": SCRIPT, "b.py": SCRIPT}).plan
    run, homes = run_with(plan, maths="equivalent", a="equivalent", b=verdict)
    assert run.changes == []
    assert "b.py:4 stays on TF1" in why_unwritten(run, homes["maths"])
    assert "b.py:4 stays on TF1" in why_unwritten(run, homes["a"])
    (blocker,) = summarise(run).blockers
    assert (blocker.path.name, blocker.reason, blocker.holds.files) == ("b.py", verdict, 3)


def test_such_a_script_does_not_hold_a_library_that_still_suits_it(tmp_path):
    plan = migrate(tmp_path, {"maths.py": SUITS_BOTH, "a.py": SCRIPT, "b.py": SCRIPT}).plan
    run, homes = run_with(plan, maths="equivalent", a="equivalent", b="differs")
    assert set(run.changes) == {homes["maths"], homes["a"]}


def test_two_libraries_of_one_unchanged_script_are_written_together(tmp_path):
    script = "import maths, other\nprint(maths.clip, other.clip)\n"
    plan = migrate(tmp_path, {"maths.py": NEEDS_TF2, "other.py": SUITS_BOTH, "a.py": script}).plan
    assert run_with(plan, maths="equivalent", other="differs")[0].changes == []
    (tmp_path / "other.py").write_text("# edited meanwhile\n")
    assert applying.write(plan, plan.changes) == []


def test_a_file_that_only_reads_another_files_flags_holds_nothing(tmp_path):
    files = {
        "model.py": "import tensorflow as tf\n\nFLAGS = tf.app.flags.FLAGS\n",
        "main.py": "import model\n\nmodel.FLAGS.warm_up = 5\nprint(model.FLAGS.warm_up)\n",
    }
    result = migrate(tmp_path, files)
    assert "lazy_flags" in result.text and not result.refusals


def test_files_that_wait_for_each_other_are_verified_together(tmp_path):
    files = {
        "scores.py": "import tensorflow as tf\n\nFLAGS = tf.app.flags.FLAGS\n",
        "weights.py": "import tensorflow as tf\n\nFLAGS = tf.app.flags.FLAGS\n",
        "main.py": "import scores\nimport weights\n",
    }
    plan, seen = migrate(tmp_path, files).plan, []

    def note(candidates):
        seen.extend(each.paths - {"tf2_support.py"} for each in candidates)
        return [Outcome(Verdict.EQUIVALENT)] * len(candidates)

    assert len(Verdicts(note).of(plan, plan.changes)) == 2
    assert seen == [{"scores.py", "weights.py"}]
