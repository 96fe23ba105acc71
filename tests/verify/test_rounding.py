"""Rounding errors that a program amplifies are no difference, and they hide none."""

import pytest

from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

OLD = """
    import tensorflow as tf

    w = tf.Variable([0.2, 0.3, 0.6])
    step = tf.assign(w, {})
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for turn in range(120):
            sess.run(step)
"""
NEW = """
    import tensorflow as tf

    w = tf.Variable([0.2, 0.3, 0.6])
    for turn in range(120):
        w.assign({})
"""
CHAOS, DRIFT = "3.9 * w * (1 - w)", "w + 1e-3"
CASES = {
    "other rounding": (CHAOS, "3.9 * (w - w * w)", Verdict.EQUIVALENT),
    "a late mistake": (CHAOS, "(3.9 if turn < 100 else 3.89) * (w - w * w)", Verdict.DIFFERS),
    "a mistake that only adds up": (DRIFT, "w + 1.002e-3", Verdict.DIFFERS),
}


@pytest.mark.parametrize("name", CASES)
def test_updates_are_compared_one_by_one(compare, name):
    old, new, verdict = CASES[name]
    outcome = compare(OLD.format(old), NEW.format(new))
    assert outcome.verdict is verdict, str(outcome)
