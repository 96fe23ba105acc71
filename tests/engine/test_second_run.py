"""What is fixable stays fixable when other files are rewritten first."""

import pytest

from tests.projects import migrate

FIRST = """
    import tensorflow as tf

    x = tf.placeholder(tf.float32, [None, 2])
    y = tf.layers.dense(x, 1)
    weights = tf.trainable_variables()[0]
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        print(sess.run(y, {x: [[1, 2]]}), sess.run(weights))
"""
LISTS_VARIABLES = """
    import tensorflow as tf

    x = tf.placeholder(tf.float32, [None, 2])
    w = tf.get_variable("w", [2, 1])
    y = tf.matmul(x, w)
    params = tf.trainable_variables()
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        print(sess.run(params), sess.run(y, {x: [[1, 2]]}))
"""
HAS_A_MAIN = """
    import tensorflow as tf

    class Counter:
        def __init__(self):
            self.step = tf.placeholder(tf.int32, [])
            self.half = tf.div(self.step, tf.constant(2) + self.step)

    def main(_):
        counter = Counter()
        with tf.Session() as sess:
            print(sess.run(counter.half, {counter.step: 3}))

    if __name__ == "__main__":
        tf.app.run()
"""


@pytest.mark.parametrize("second", [LISTS_VARIABLES, HAS_A_MAIN])
@pytest.mark.parametrize("name", ["second.py", "below/second.py"])
def test_a_script_gets_the_same_rewrite_once_its_neighbour_has_the_added_module(
    tmp_path, name, second
):
    at_once = migrate(tmp_path, {"first.py": FIRST, name: second})
    assert "tf2_support.py" in migrate(tmp_path, paths=["first.py"], in_place=True).files
    later = migrate(tmp_path)
    assert later.refusals == set()
    assert later.files[name] == at_once.files[name]
