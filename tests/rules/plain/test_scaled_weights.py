"""`tf.multiply` of a Keras weight and a number, as soft target updates have it."""

import pytest

from tests.projects import migrate, run_python

SCRIPT = """
    import tensorflow as tf

    x = tf.placeholder(tf.float32, [None, 1])
    y = tf.layers.dense(x, 1, kernel_initializer=tf.ones_initializer())
    weights = tf.trainable_variables()
    shrink = [w.assign(tf.multiply(w, 0.5) + tf.multiply(0.25, w)) for w in weights]
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        sess.run(shrink)
        print(sess.run(y, {x: [[4.0]]})[0, 0])
"""


@pytest.mark.tensorflow
@pytest.mark.exhaustive
def test_it_runs(tmp_path):
    result = migrate(tmp_path, SCRIPT, faithful=False, in_place=True)
    assert "traced" not in result.text
    assert run_python(tmp_path, "import model") == "3.0\n"
