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


def test_a_list_of_zeros_that_a_loop_fills_and_a_writer_that_nobody_passes(judge):
    source = """
        import numpy as np
        import tensorflow as tf

        def blur(canvas):
            return tf.sin(canvas) + x, tf.reduce_sum(canvas)

        def announce(sess, writer=None):
            if writer is not None:
                writer.add_graph(sess.graph)

        x = tf.placeholder(tf.float32, [2, 3])
        w = tf.Variable(0.5)
        canvases, sums = [0] * 3, [0] * 3
        for t in range(3):
            noisy, sums[t] = blur(tf.cos(x) if t == 0 else tf.tanh(canvases[t - 1]))
            canvases[t] = w * noisy
        step = tf.train.GradientDescentOptimizer(0.01).minimize(tf.add_n(sums))
        sess = tf.Session()
        announce(sess)
        sess.run(tf.global_variables_initializer())
        sess.run(step, {x: np.ones((2, 3))})
        print(sess.run(canvases, {x: np.ones((2, 3))}))
    """
    outcome = judge(source)
    assert outcome.models[0].verdict is Verdict.EQUIVALENT, str(outcome)
