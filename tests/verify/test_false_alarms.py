"""`false_alarms/` holds programs whose right rewrite looks wrong to a careless comparison."""

import shutil
from pathlib import Path

import pytest

from tests.projects import migrate
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

PROGRAMS = Path(__file__).with_name("false_alarms")
TIED = {
    "shared-custom-layer": "amp/g/gain",
    "auto-reused-custom-layer": "pre/s/shift",
    "eager-get-variable": "stats/visits",
    "eager-reuse-flag": "gain/w",
}
PLAIN = ("seeded-twins", "started-from-another")


def rewritten(folder, name):
    old, new = (shutil.copytree(PROGRAMS / name, folder / side) for side in ("old", "new"))
    assert migrate(new, in_place=True, faithful=name not in PLAIN).files
    return old, new


def check(outcome, name):
    assert outcome.verdict is (Verdict.REPAIRED if name in TIED else Verdict.EQUIVALENT), outcome
    assert {path for model in outcome.models for path in model.tied} == {TIED.get(name)} - {None}
    notes = " ".join(note for model in outcome.models for note in model.notes)
    assert ("spells otherwise" in notes) == name.startswith("printed")


@pytest.mark.parametrize("name", sorted(path.name for path in PROGRAMS.iterdir()))
def test_the_rewrite_is_accepted(tmp_path, verifier, name):
    check(verifier.trees(*rewritten(tmp_path, name)), name)


@pytest.mark.tf1
@pytest.mark.parametrize("name", ["eager-get-variable", "eager-reuse-flag", "logged-sum"])
def test_it_is_accepted_against_real_tf1(tmp_path, verifier_with, tf1_python, name):
    check(verifier_with(baseline_python=tf1_python).trees(*rewritten(tmp_path, name)), name)


@pytest.mark.parametrize(
    ("name", "file", "right", "wrong"),
    [
        ("app-flags", "main.py", 'rows", FLAGS.rows)', 'rows", FLAGS.rows + 1)'),
        ("printed-dimension", "net.py", "x.shape[1]", "x.shape[0]"),
        ("eager-get-variable", "main.py", "@functools.cache\n", ""),
    ],
)
def test_a_mistake_beside_it_still_differs(tmp_path, verifier, name, file, right, wrong):
    old, new = rewritten(tmp_path, name)
    (new / file).write_text((new / file).read_text().replace(right, wrong))
    assert verifier.trees(old, new).verdict is Verdict.DIFFERS


def test_a_draw_that_a_run_does_not_need_is_not_made(judge):
    source = """
        import numpy as np
        import tensorflow as tf

        def networks(a, b, keep):
            code = tf.nn.dropout(tf.layers.dense(a, 3), keep)
            return code, tf.nn.dropout(tf.layers.dense(tf.concat([code, b], 1), 1), keep)

        a, b = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.float32, [None, 3])
        keep = tf.placeholder(tf.float32)
        code, score = networks(a, b, keep)
        step = tf.train.AdamOptimizer(0.1).minimize(tf.reduce_mean(score))
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in range(3):
                sess.run(step, {a: np.eye(3), b: np.eye(3), keep: 0.9})
                print(sess.run(code, {a: np.eye(3), keep: 1}))
    """
    assert judge(source).verdict is Verdict.EQUIVALENT
    assert judge(source, ("0.9", "0.5")).verdict is Verdict.DIFFERS


def test_gradients_use_the_weights_before_the_update_after_disable_v2_behavior(judge):
    source = """
        import numpy as np
        import tensorflow.compat.v1 as tf

        tf.disable_v2_behavior()
        x = hidden = tf.placeholder(tf.float32, [None, 64])
        for scale in (0.1, 0.1, 0.1, 0.003):
            hidden = tf.tanh(tf.matmul(hidden, tf.Variable(tf.random_normal([64, 64]) * scale)))
        weights = tf.trainable_variables()
        pairs = zip(tf.gradients(hidden, weights), weights)
        step = tf.train.GradientDescentOptimizer(0.001).apply_gradients(pairs)
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            sess.run(step, {x: np.random.rand(1024, 64)})
            print(weights[0].dtype.name.count("_ref"))
    """
    assert judge(source).verdict is Verdict.EQUIVALENT
