"""Rounding errors that a program amplifies are no difference, and they hide none."""

import numpy as np
import pytest

from tfmigrate_rl.model.verdicts import Verdict
from tfmigrate_rl.verify.judging import closeness
from tfmigrate_rl.verify.judging.closeness import Kind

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


CENTRED = """
    import numpy as np
    import tensorflow as tf

    x = tf.constant(np.random.RandomState(0).randn(9, 3), tf.float32)
    w, b = tf.Variable(tf.random.normal([3, 4])), tf.Variable(tf.zeros([4]))
    def loss():
        hidden = tf.matmul(x, w) + b
        return tf.reduce_sum(tf.sin({}))
"""
IN_A_SESSION = """
    step = tf.train.AdamOptimizer(0.01).minimize(loss())
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for turn in range(12):
            sess.run(step)
"""
EAGERLY = """
    optimizer = tf.compat.v1.train.AdamOptimizer({})
    for turn in range(12):
        optimizer.minimize(loss, var_list=[w, b])
"""


@pytest.mark.parametrize(("rate", "passes"), [(0.01, True), (0.0102, False)])
def test_a_bias_that_only_rounding_errors_move(compare, rate, passes):
    old = CENTRED.format("hidden - tf.reduce_mean(hidden, 0)") + IN_A_SESSION
    new = CENTRED.format("(9 * hidden - tf.reduce_sum(hidden, 0)) / 9") + EAGERLY.format(rate)
    outcome = compare(old, new)
    assert outcome.passed == passes, str(outcome)
    assert ("only rounding errors move" in " ".join(outcome.models[0].notes)) == passes


RESTORES = """
    step = tf.train.AdamOptimizer(0.01).minimize(loss())
    with tf.Session() as sess:
        tf.train.Saver().restore(sess, "trained/model")
        for turn in range(12):
            sess.run(step)
"""
RESTORES_EAGERLY = """
    w.assign(tf.train.load_variable("trained/model", "Variable"))
    b.assign(tf.train.load_variable("trained/model", "Variable_1"))
"""


@pytest.mark.parametrize(("rate", "passes"), [(0.01, True), (0.0102, False)])
def test_such_a_bias_in_a_program_that_starts_from_a_checkpoint(compare, rate, passes):
    old = CENTRED.format("hidden - tf.reduce_mean(hidden, 0)") + RESTORES
    new = CENTRED.format("(9 * hidden - tf.reduce_sum(hidden, 0)) / 9") + RESTORES_EAGERLY
    outcome = compare(old, new + EAGERLY.format(rate))
    assert outcome.passed == passes, str(outcome)


@pytest.mark.parametrize(("earlier", "kind"), [(0.0, Kind.DIFFERS), (1e-4, None)])
def test_two_runs_that_meet_by_chance_keep_the_noise_that_they_had(earlier, kind):
    old, new = np.float32(1.0), np.float32(1.0008)
    assert closeness.judge(old, new, old, closeness.OUTPUT, earlier_noise=earlier) is kind
    assert closeness.judge(old, 2 * new, old, closeness.OUTPUT, earlier_noise=earlier) is not None


@pytest.mark.parametrize(
    ("when", "passes"),
    [("turn > 6 and not sum(w.numpy().tobytes()) % 30", True), ("turn == 30", False)],
    ids=["by the last bits, as at a kink", "at one turn"],
)
def test_an_update_may_be_far_off_only_by_chance(compare, when, passes):
    new = f"w + ({CHAOS} - w) * (1.05 if {when} else 1)"
    outcome = compare(OLD.format(CHAOS), NEW.format(new))
    assert outcome.passed == passes, str(outcome)


BESIDE_CHAOS = """
    c = tf.Variable([0.2, 0.3, 0.6], trainable=False)
    steps = [tf.train.AdamOptimizer(0.01).minimize(loss()), tf.assign(c, 3.9 * c * (1 - c))]
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for turn in range(60):
            sess.run(steps)
"""
DRAWS_AGAIN = """
    c = tf.Variable([0.2, 0.3, 0.6], trainable=False)
    w.assign(tf.random.normal([3, 4]))
    b.assign(tf.random.normal([4]))
    optimizer = tf.compat.v1.train.AdamOptimizer(0.01)
    for turn in range(60):
        optimizer.minimize(loss, var_list=[w, b])
        at_a_kink = turn > 6 and not sum(c.numpy().tobytes()) % 20
        c.assign(c + (3.9 * c * (1 - c) - c) * (1.05 if at_a_kink else 1))
"""


def test_a_bias_of_rounding_errors_that_is_drawn_again_in_an_unstable_program(compare):
    drawn = CENTRED.replace("tf.zeros([4])", "tf.random.normal([4])")
    old = drawn.format("hidden - tf.reduce_mean(hidden, 0)") + BESIDE_CHAOS
    new = drawn.format("(9 * hidden - tf.reduce_sum(hidden, 0)) / 9") + DRAWS_AGAIN
    outcome = compare(old, new)
    assert outcome.passed, str(outcome)
    assert "hurried" not in " ".join(outcome.models[0].notes)


@pytest.mark.exhaustive
def test_one_more_pair_of_runs_is_made_if_the_second_comes_apart(compare):
    # Of the starts that are tried, only the shifted one is so near to 0.2 without being it.
    is_shifted = "1e-5 < abs(start - 0.2) < 5e-4"
    factor = f"(1.05 if turn == 30 and start == np.float32(0.2) else 0.5 if {is_shifted} else 1)"
    new = NEW.replace(
        "    for turn", "    import numpy as np\n    start = w.numpy()[0]\n    for turn"
    )
    outcome = compare(OLD.format(CHAOS), new.format(f"w + ({CHAOS} - w) * {factor}"))
    assert outcome.passed, str(outcome)


NORMALIZED = """
    import numpy as np
    import tensorflow as tf

    x, training = tf.placeholder(tf.float32, [None, 4, 4, 1]), tf.placeholder(tf.bool, [])
    hidden = tf.layers.batch_normalization(tf.layers.conv2d(x, 3, 2), training=training)
    hidden = tf.layers.dense(tf.reshape(tf.nn.relu(hidden), [-1, 27]), 5)
    hidden = tf.contrib.layers.batch_norm(hidden, epsilon=1e-5, updates_collections=None)
    step = tf.train.AdamOptimizer(0.01).minimize(tf.reduce_sum(tf.sin(hidden)))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for turn in range(12):
            sess.run(step, {x: np.random.randn(6, 4, 4, 1), training: turn != 5})
"""


def test_a_migrated_batch_norm_makes_the_rounding_errors_that_tf1_made(judge):
    (model,) = judge(NORMALIZED).models
    assert (model.verdict, model.notes) == (Verdict.EQUIVALENT, ())
