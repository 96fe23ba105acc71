"""What the baseline is told about the original, from its source alone."""

import pytest

from tfmigrate_rl.verify.reading.code import Code
from tfmigrate_rl.verify.reading.dialect import read_dialect


@pytest.mark.parametrize(
    ("line", "reads"),
    [
        ("tf.get_collection(tf.GraphKeys.UPDATE_OPS)", True),
        ("tf.contrib.slim.learning.create_train_op(loss, optimizer)", True),
        ("tf.contrib.layers.optimize_loss(loss, None, 0.1, 'Adam')", True),
        ("optimizer.minimize(loss)", False),
    ],
)
def test_helpers_that_run_the_update_ops_count_as_reading_them(line, reads):
    code = Code({"model.py": f"import tensorflow as tf\n{line}\n".encode()}, "project")
    assert read_dialect(code, ["model.py"])["reads_updates"] is reads
