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
COPIES_A_SCOPE = """
    import tensorflow as tf

    class Twins:
        def __init__(self):
            for name in ("online", "target"):
                with tf.variable_scope(name):
                    tf.get_variable("w", [2])
            pairs = zip(tf.global_variables("target"), tf.global_variables("online"))
            self.copy = [tf.assign(target, online) for target, online in pairs]

    def main(_):
        twins = Twins()
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in range(2):
                sess.run(twins.copy)
            print(sess.run(tf.global_variables()))

    if __name__ == "__main__":
        tf.app.run()
"""


@pytest.mark.parametrize("second", [LISTS_VARIABLES, COPIES_A_SCOPE])
@pytest.mark.parametrize("name", ["second.py", "below/second.py"])
def test_a_script_gets_the_same_rewrite_once_its_neighbour_has_the_added_module(
    tmp_path, name, second
):
    at_once = migrate(tmp_path, {"first.py": FIRST, name: second})
    assert "tf2_support.py" in migrate(tmp_path, paths=["first.py"], in_place=True).files
    later = migrate(tmp_path)
    assert later.refusals == set()
    assert later.files[name] == at_once.files[name]
