"""What only a run shows to need an older NumPy is mended, and the result runs."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import run
from tests.projects import write
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = [pytest.mark.tensorflow, pytest.mark.usefixtures("in_an_empty_folder", "shared_pool")]

FILES = {
    "rollouts.py": """
    import numpy as np
    import scipy.signal

    def columns(steps):
        table = np.array(steps)
        return list(table[:, 0]), scipy.signal.lfilter([1], [1, 0.0], table[:, 1])
    """,
    "model.py": """
    import numpy as np
    import tensorflow as tf
    from rollouts import columns

    x = tf.placeholder(tf.float32, [None, 2])
    y = tf.placeholder(tf.float32, [None])
    w = tf.Variable([[0.5], [-1.0]])
    value = tf.matmul(x, w)
    train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum((value[:, 0] - y) ** 2))
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    states, ends = columns([[row, row[0] > 0] for row in np.eye(2)])
    later = sess.run(value, {x: states})
    targets = [1.0 if end else 1.0 + later[i] for i, end in enumerate(ends)]
    sess.run(train, {x: states, y: targets})
    after = sess.run(value, {x: states})
    kept = np.zeros(2)
    kept[0] = after[0] * 2
    print("%.2f %d" % (after[1], len(np.hstack((states[0], [1, after[0]])))), float(after[0]) > 0)
    print(kept.round(2))
    """,
}
# From TF 1.15.5 with NumPy 1.18.5.
PRINTED = "-0.80 4 True\n[1.2 0. ]\n"


@pytest.mark.parametrize("form", [[], pytest.param(["--faithful"], marks=pytest.mark.exhaustive)])
def test_a_rewrite_runs_on_todays_numpy(form):
    write(Path(), FILES)
    result = run("rewrite", "--no-cache", *form, ".")
    assert result.exit_code == 0, result.output
    assert "table = ragged_array(steps)" in Path("rollouts.py").read_text()
    assert "kept[0] = np.squeeze(after[0] * 2)" in Path("model.py").read_text()
    done = subprocess.run([sys.executable, "model.py"], capture_output=True, text=True)
    assert done.stdout == PRINTED, done.stderr


def test_a_migration_that_still_needs_the_older_one_does_not_pass(verifier):
    text = "import tensorflow as tf\nprint(tf.Variable([2.0]).shape, int({}([0.0]).numpy()))"
    old, new = (write(Path(x).absolute(), text.format(f"tf.{x}")) for x in ("exp", "math.exp"))
    outcome = verifier.trees(old, new)
    assert outcome.verdict is Verdict.UNVERIFIED
    assert "needs an older NumPy for `int(tf.math.exp([0.0]).numpy())`" in outcome.reason
