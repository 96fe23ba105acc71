"""What a lifted program promises beyond its numbers."""

import pytest

from tests.projects import migrate, run_python

MODEL = """
    import numpy as np
    import tensorflow as tf

    BUILT = []


    def build(x):
        BUILT.append("net")
        return tf.layers.dense(x, 2) + tf.random_normal([2])


    def experiment(seed):
        tf.reset_default_graph()
        tf.set_random_seed(seed)
        x = tf.placeholder(tf.float32, [None, 3])
        out = build(x)
        train = tf.train.AdamOptimizer().minimize(tf.reduce_sum(out))
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for size in (1, 2, 3):
                sess.run(train, {x: np.ones((size, 3), int)})
            return sess.run(out, {x: [[1, 2, 3]]})
"""


@pytest.mark.tensorflow
def test_a_seed_decides_the_result_and_building_happens_once(tmp_path):
    assert migrate(tmp_path, MODEL, in_place=True).refusals == set()
    check = """
        import model
        first, again, other = map(model.experiment, (1, 1, 2))
        print((first == again).all(), (first == other).any(), len(model.BUILT), first.dtype)
    """
    assert run_python(tmp_path, check) == "True False 3 float32\n"
