"""A library whose tensors became composed functions is not blamed for the fields that hold them."""

import pytest

from tests.projects import migrate
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

TOWERS = """
    import tensorflow as tf

    class Towers:
        def __init__(self):
            self.x = tf.placeholder(tf.float32, [None, 2])
            self.w = tf.Variable(tf.random_normal([2, 2]))
            self.outputs = [self.x]
            for _ in range(2):
                self.outputs.append(tf.tanh(tf.matmul(self.outputs[-1], self.w)))
            self.extras = [tf.placeholder(tf.float32) for _ in self.outputs]
            self.table = tf.Variable(tf.ones([3, 2]))
            loss = tf.reduce_sum(tf.gather(self.table, [1]) * self.outputs[-1])
            self.grads = tf.gradients(loss, [self.table, self.w])

        def run(self, sess, fetches, values):
            return sess.run(fetches, dict(zip([self.x] + self.extras, values)))

    if __name__ == "__main__":
        towers, sess = Towers(), tf.Session()
        sess.run(tf.global_variables_initializer())
        print(towers.run(sess, towers.outputs[1:] + towers.grads[1:], [[[1, 2]]]))
"""


def test_a_list_of_sparse_and_dense_gradients(tmp_path, compare):
    new = migrate(tmp_path / "made", TOWERS, faithful=True).files
    assert "functions_of" in new["model.py"]
    assert compare(TOWERS, new).verdict is Verdict.EQUIVALENT
