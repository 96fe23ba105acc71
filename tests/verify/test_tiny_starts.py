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


TRACED_START = """
    import numpy as np
    import tensorflow as tf

    def head(inputs):
        width = inputs.shape.as_list()[1]
        kernel = tf.random_uniform([width, 1], -0.5, 0.5)
        bias = tf.random_uniform([1], -0.25, 0.25)
        return tf.matmul(inputs, tf.Variable(kernel)) + tf.Variable(bias)

    inputs = [tf.placeholder(tf.float32, [None, 3]) for _ in range(int("2"))]
    value = head(tf.tanh(inputs[0] + inputs[1]))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        print(sess.run(value, {inputs[each]: np.eye(3) for each in range(2)}))
"""


def test_a_start_that_is_drawn_inside_of_a_composed_function(judge):
    assert judge(TRACED_START).verdict is Verdict.EQUIVALENT
    assert judge(TRACED_START, ("-0.25, 0.25", "-0.5, 0.5")).verdict is Verdict.DIFFERS
