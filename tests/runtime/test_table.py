"""The table, as the owner of a migrated project goes on to use it."""

import pytest

from tests.projects import migrate, run_python

SOURCE = """
    import tensorflow as tf

    def net(x, name, training=False):
        with tf.variable_scope(name, reuse=tf.AUTO_REUSE):
            x = tf.layers.batch_normalization(tf.layers.dense(x, 3), training=training)
            return x * tf.get_variable("gain", [3])

    def updates():
        return tf.get_collection(tf.GraphKeys.UPDATE_OPS)
"""


@pytest.mark.tensorflow
def test_it_is_traced_saved_and_restored_and_holds_updates_back(tmp_path):
    migrate(tmp_path, SOURCE, in_place=True)
    printed = run_python(
        tmp_path,
        """
        import numpy as np
        import tensorflow as tf
        import model
        from tf2_support import default_table

        x = tf.constant([[1.0, 2.0], [3.0, 5.0]])
        traced = tf.function(lambda x: model.net(x, "q"))(x)
        print(np.allclose(traced, model.net(x, "q")), len(default_table().variables))

        mean = default_table().weights["q/batch_normalization/moving_mean"]
        model.net(x, "q", training=True)
        print(mean.numpy().any(), len(model.updates()), mean.numpy().any())

        before = model.net(x, "q")
        path = tf.train.Checkpoint(table=default_table()).save("saved")
        default_table.cache_clear()
        print(np.allclose(before, model.net(x, "q")))
        tf.train.Checkpoint(table=default_table()).restore(path).assert_consumed()
        print(np.allclose(before, model.net(x, "q")))
        """,
    )
    assert printed.splitlines()[-4:] == ["True 7", "False 2 True", "False", "True"]
