"""A bias of one number has no spread to measure, and its initializer can still be wrong."""

import pytest

from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

OLD = """\
import tensorflow as tf

bias = tf.Variable({})
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    print(sess.run(2 * bias))
"""
NEW = """\
import tensorflow as tf

bias = tf.Variable({})
print((2 * bias).numpy())
"""
UNIFORM, NORMAL = "tf.random_uniform([1], -3e-3, 3e-3)", "tf.random_normal([2], 1.0) / 4"


@pytest.mark.parametrize(
    ("old", "new", "is_right"),
    [
        (UNIFORM, "tf.random.uniform([1], -3e-3, 3e-3)", True),
        (UNIFORM, "3e-3 - 6e-3 * tf.random.uniform([1])", True),
        (UNIFORM, "1.2 * tf.random.uniform([1], -3e-3, 3e-3)", False),
        (NORMAL, "tf.random.normal([2], 0.25, 0.25)", True),
        (NORMAL, "tf.random.normal([2], 1.0, 0.25)", False),
    ],
)
def test_the_scale_and_shift_are_compared(tmp_path, verifier, old, new, is_right):
    for side, source in ("old", OLD.format(old)), ("new", NEW.format(new)):
        (tmp_path / side).mkdir()
        (tmp_path / side / "main.py").write_text(source)
    outcome = verifier.trees(tmp_path / "old", tmp_path / "new")
    assert outcome.verdict is (Verdict.EQUIVALENT if is_right else Verdict.DIFFERS), outcome
    assert is_right or "as initialized" in str(outcome)
