"""What must stay. `corpus/sessions/contrib-shorthands` has the numbers of the rest."""

import pytest

from tests.projects import migrate, run_python
from tfmigrate_rl.rules import kept_tensors, shorthands

PROGRAM = """
    import tensorflow as tf
    from tensorflow.contrib import layers, slim

    x = tf.placeholder(tf.float32, [1, 2, 2, 1])
    {}
    tf.Session().run(y)
"""


@pytest.mark.parametrize(
    "line",
    [
        "y = layers.instance_norm(x, data_format='NCHW')",
        "y = layers.instance_norm(x); slim.arg_scope([layers.instance_norm], scale=False)",
        "y = layers.instance_norm(x, **{})",
        "y = slim.get_model_variables(); tf.get_variable('weights', [])",
        "y = slim.learning.create_train_op(x, None, update_ops=[])",
        "tf.add_to_collection(x.name, x); y = tf.get_collection('own')[0]",
        "tf.add_to_collection('own', x); y = tf.get_collection('own', 'actor')[0]",
        "tf.Graph(); tf.add_to_collection('own', x); y = tf.get_collection('own')[0]",
    ],
)
def test_a_call_that_may_mean_more_stays(tmp_path, line):
    rules = (shorthands.RULE, kept_tensors.RULE)
    assert migrate(tmp_path, PROGRAM.format(line), rules=rules).files == {}


def test_a_helper_takes_a_free_name(tmp_path):
    result = migrate(tmp_path, PROGRAM.format("instance_norm = y = layers.instance_norm(x)"))
    assert not result.refusals and "def instance_norm_2(" in result.text


@pytest.mark.tensorflow
def test_each_test_of_a_case_has_variables_of_its_own(tmp_path):
    case = """
        import tensorflow as tf

        def counter():
            with tf.variable_scope("shared", reuse=tf.AUTO_REUSE):
                return tf.get_variable("count", initializer=0.0).assign_add(1.0)

        class Counting(tf.test.TestCase):
            def check(self):
                step = counter()
                with self.test_session() as sess:
                    sess.run(tf.global_variables_initializer())
                    print(sess.run(step))

            def test_once(self):
                self.check()

            def test_again(self):
                self.check()
    """
    assert not migrate(tmp_path, case, in_place=True).refusals
    printed = run_python(tmp_path, "import unittest; unittest.main('model', exit=False)")
    assert printed.split() == ["1.0", "1.0"]
