"""What `compat.v1` alone would not run, and whether the summary foresees the result."""

import pytest

from tests.commands import report, run
from tests.projects import run_python, write
from tests.rules.fallback.samples import STUCK, rewrite

BEYOND_COMPAT = """
    import tensorflow as tf
    from tensorflow.contrib.layers.python.layers import layer_norm
    from tensorflow.python.ops import control_flow_ops
    from tensorflow.python.training import training_ops

    settings = tf.contrib.training.HParams(rate=0.5)
    x = tf.placeholder(tf.float32, [2])
    w = tf.Variable([1.0, 2.0])
    picked = tf.select(x > 1, tf.mul(x, w), -x)
    count = control_flow_ops.while_loop(lambda n: n < 3, lambda n: n + 1, [0])
    step = training_ops.apply_gradient_descent(w, settings.rate, x)
    normal = layer_norm(tf.expand_dims(x, 0))
    with tf.train.MonitoredSession(tf.train.ChiefSessionCreator(tf.train.Scaffold())) as sess:
        for _ in xrange(1):
            print(*sess.run([picked, count], {x: [1, 2]}), sess.run(step, {x: [1, 2]}))
            print(sess.run(normal, {x: [1, 2]}).round())

    def unused():
        return tf.train.SyncReplicasOptimizer(None, 2)
"""


def suffices(folder, monkeypatch, source):
    monkeypatch.chdir(write(folder, source))
    is_said = "with --compat-fallback, all that is declined would run" in run("check", ".").stderr
    assert report(".")["summary"]["fallback_suffices"] == is_said
    return is_said


@pytest.mark.tensorflow
def test_old_private_and_contrib_names_run(tmp_path, monkeypatch):
    assert suffices(tmp_path, monkeypatch, BEYOND_COMPAT)
    result = rewrite(tmp_path)
    assert "no-compat" not in result.refusals and "disable_v2_behavior" in result.text
    assert run_python(tmp_path, "import model") == "[-1.  4.] 3 [0.5 1. ]\n[[-1.  1.]]\n"
    assert not suffices(tmp_path, monkeypatch, {})


@pytest.mark.parametrize(
    "line", ["tf.contrib.sparsemax.sparsemax(1)", "tf.image_resize(1)", "tf.estimator.Estimator(1)"]
)
def test_a_name_that_is_nowhere_is_foreseen_and_declined(tmp_path, monkeypatch, line):
    assert not suffices(tmp_path, monkeypatch, STUCK + line)
    result = rewrite(tmp_path)
    assert "no-compat" in result.refusals and result.text.endswith(line)


@pytest.mark.parametrize("line", ["import stable_baselines", "import keras; keras.Input([1])"])
def test_nothing_is_promised_for_another_library(tmp_path, monkeypatch, line):
    assert not suffices(tmp_path, monkeypatch, STUCK + line)
