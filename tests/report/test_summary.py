import dataclasses
from pathlib import Path

import pytest

from tests.commands import GONE, NATIVE, SPELLING, report, run
from tests.projects import write
from tfmigrate_rl.engine import planner
from tfmigrate_rl.engine.command_result import CommandResult
from tfmigrate_rl.engine.verdict_gate import accepted
from tfmigrate_rl.model.findings import Finding, Refusal
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.model.verdicts import Outcome, Verdict
from tfmigrate_rl.report.summary import Amount, summarise
from tfmigrate_rl.report.terminal import Terminal

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def blocked(layers):
    """A scope that is declined, around layers that could otherwise be migrated."""
    head = "import tensorflow as tf\n\n\ndef net(x):\n"
    head += "    with tf.variable_scope('n', partitioner=x):\n"
    return head + "        x = tf.layers.dense(x, 2)\n" * layers + "    return x\n"


def planned(files):
    plan = planner.plan([write(".", files)], Target())
    return CommandResult("diff", plan.sources.keys(), plan, {}, plan.changes)


def test_a_run_ends_with_where_the_migration_stands():
    files = {"small/a.py": blocked(1), "wide/b.py": blocked(3), "c.py": SPELLING, "d.py": NATIVE}
    write(".", files | {"e.py": GONE, "plain.py": "import json\n"})
    assert run("rewrite", "--no-verify", ".").stderr.endswith("""
native    2 of 5 TensorFlow files, 1 of them by this run
fixed     1 finding in 1 file
forms     1 plain
verified  0 of 1 change: nothing was run
declined  7 findings in 3 files
             4 in 2 files   tied
             2 in 2 files   partitioner
             1 in 1 file    no-rewrite
blockers  by the findings that wait for each
             3 in 1 file    wide/b.py:5 [partitioner] variables here are partitioned
             1 in 1 file    small/a.py:5 [partitioner] variables here are partitioned
6 Python files, 1 changed, 7 findings left.
""")


def test_a_file_with_ignored_findings_is_not_native():
    write(".", {"a.py": GONE, "b.py": NATIVE, "c.py": SPELLING})
    summary = report(".", "--ignore", "TFM901")["summary"]
    keys = "tensorflow_files", "native_files", "made_native_files", "ignored"
    assert [summary[key] for key in keys] == [3, 1, 1, 1]


def test_a_blocker_is_given_at_its_line_after_the_rewrite():
    write(".", "from tensorflow import log\n" + blocked(1) + "\n\nX = log(2.0)\n")
    assert "model.py:6 [partitioner]" in run("check", ".").stderr
    stderr = run("rewrite", "--no-verify", ".").stderr
    assert "partitioner" in Path("model.py").read_text().split("\n")[5 - 1]
    assert "model.py:5 [partitioner]" in stderr


def test_a_chain_of_waiting_is_charged_to_its_end_and_a_circle_ends():
    run = planned(SPELLING)
    (path,) = run.named
    waits, root = Refusal("waits", "", ""), Refusal("root", "", "")
    links = {2: 1, 3: 2, 4: 3, 7: 8, 8: 7}
    run.plan.findings = [Finding(path, 1, "TFM101", "the cause", root)]
    run.plan.findings += [
        Finding(path, a, "TFM101", "", waits, (path, b)) for a, b in links.items()
    ]
    first, *others = summarise(run).blockers
    assert (first.line, first.reason, first.holds) == (1, "root", Amount(3, 1))
    assert sum(each.holds.findings for each in others) == 2


def test_a_line_that_stays_only_for_another_ones_sake_is_no_blocker():
    program = """
        import tensorflow as tf

        x = tf.placeholder(tf.float32, [None, 2])
        y = x * tf.get_variable("gain", [2])
        y = tf.contrib.layers.batch_norm(y, zero_debias_moving_mean=True)
        tf.Session().run(y, {x: [[1, 2]]})
    """
    (blocker,) = summarise(planned(program)).blockers
    assert (blocker.line, blocker.reason) == (5, "unsupported-argument")


def test_a_change_that_did_not_pass_blocks_those_that_need_it():
    run = planned({"lib.py": SPELLING, "main.py": "import lib\n" + SPELLING, "z.py": SPELLING})
    verdicts = Outcome(Verdict.DIFFERS, reason="why"), *[Outcome(Verdict.EQUIVALENT)] * 2
    outcomes = dict(zip(run.plan.changes, verdicts, strict=True))
    changes = accepted(run.plan, outcomes, allow_unverified=True)
    summary = summarise(dataclasses.replace(run, outcomes=outcomes, changes=changes))
    assert (summary.fixed, summary.withheld) == (Amount(1, 1), Amount(2, 2))
    assert summary.verdicts == {Verdict.EQUIVALENT: 2, Verdict.DIFFERS: 1}
    (blocker,) = summary.blockers
    assert (blocker.path.name, blocker.reason, blocker.holds) == ("lib.py", "differs", Amount(2, 2))


def test_changes_that_were_verified_together_are_told_of_once(capsys):
    run = planned({"a.py": "import b\n" + SPELLING, "b.py": "import a\n" + SPELLING})
    outcomes = dict.fromkeys(run.plan.changes, Outcome(Verdict.UNVERIFIED, reason="no way in"))
    assert len(outcomes) == 2
    (blocker,) = summarise(dataclasses.replace(run, outcomes=outcomes, changes=[])).blockers
    assert blocker.holds == Amount(2, 2)
    Terminal(verbose=False).outcomes(outcomes)
    shown = capsys.readouterr().err
    assert "a.py, b.py: unverified" in shown and shown.count("no way in") == 1


def test_a_placeholder_that_stays_with_its_session_is_no_blocker():
    main = """
        import tensorflow as tf
        from net import head

        x = tf.placeholder(tf.float32, [None, 2])
        y = head(x)
        print(tf.Session("grpc://worker:2222").run(y, {x: [[1, 2]]}))
    """
    net = "import tensorflow as tf\n\ndef head(x):\n    return tf.layers.dense(x, 1)\n"
    write(".", {"main.py": main, "net.py": net})
    blockers = run("check", ".").stderr.partition("blockers")[2]
    assert "main.py:6 [graph-api]" in blockers and "main.py:4" not in blockers
