"""Branches for a TensorFlow before 1.15 go, and private names and aliases become public ones."""

import pytest

from tests.projects import clean, migrate
from tfmigrate_rl.rules import indirect_names, version_checks

HEADER = "import tensorflow as tf\nfrom distutils.version import LooseVersion\n\n"
BRANCHES = "if {}:\n    x = tf.mul(a, b)\nelse:\n    # Today's.\n    x = tf.multiply(a, b)\n"
FROM_CONTRIB = (
    "try:\n    from tensorflow.contrib.rnn import {0}\n"
    "except ImportError:\n    {0} = tf.nn.rnn_cell.{0}\n{0}(1)\n"
)


def folded(folder, source):
    result = migrate(folder, HEADER + source, rules=[version_checks.RULE], may_break=True)
    return result.text.rpartition("\n\n")[2] if result.files else None


@pytest.mark.parametrize(
    "test",
    [
        "int(tf.__version__.split('.')[1]) < 12 and int(tf.__version__.split('.')[0]) < 1",
        "tf.__version__.startswith('0.')",
        "float(tf.VERSION[:3]) < 1",
        "LooseVersion(tf.__version__) < LooseVersion('1.4')",
        "'mul' in dir(tf)",
        "not hasattr(tf, 'multiply')",
    ],
)
def test_a_test_that_both_versions_fail(tmp_path, test):
    assert folded(tmp_path, BRANCHES.format(test)) == "# Today's.\nx = tf.multiply(a, b)\n"


@pytest.mark.parametrize(
    "test",
    [
        "tf.__version__.startswith('1.')",
        "tf.__version__ < '1.4'",  # as text, "1.15" is the smaller
        "hasattr(tf, 'Session')",
        "hasattr(tf, 'unheard_of')",
        "old or tf.__version__ < '1'",
    ],
)
def test_any_other_stays(tmp_path, test):
    assert folded(tmp_path, BRANCHES.format(test)) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("try:\n    f = tf.mul\nexcept:\n    f = tf.multiply\n", "f = tf.multiply\n"),
        ("try:\n    f(1)\nexcept AttributeError:\n    tf.nn.deconv2d(1)\n", "f(1)\n"),
        (
            FROM_CONTRIB.format("GRUCell"),
            "from tensorflow.contrib.rnn import GRUCell\nGRUCell(1)\n",
        ),
        (FROM_CONTRIB.format("UnheardOfCell"), None),
        ("try:\n    f()\n    tf.mul(1)\nexcept:\n    g()\n", None),
        ("try:\n    tf.mul(1)\nexcept KeyError:\n    g()\n", None),
        ("if tf.VERSION < '1':\n    tf.mul(1)\nelif c:\n    g()\n", "if c:\n    g()\n"),
        ("def f():\n    if tf.VERSION < '1':\n        tf.mul(1)\n", "def f():\n    pass\n"),
    ],
)
def test_other_shapes(tmp_path, old, new):
    assert folded(tmp_path, old) == new


def test_private_names_and_aliases_across_files(tmp_path):
    files = {
        "names.py": "import tensorflow as tf\n\nnumber = tf.summary.scalar\nlog = tf.log\n",
        "model.py": """
            from names import *
            from tensorflow.contrib.layers.python import layers
            from tensorflow.python.ops import math_ops, rnn
            from tensorflow.python.training.adam import AdamOptimizer

            number("x", log(layers.batch_norm(math_ops.add(1, 2))))
            made = rnn.dynamic_rnn(2), rnn._rnn_step, AdamOptimizer()
        """,
    }
    result = migrate(tmp_path, files, rules=[indirect_names.RULE], may_break=True)
    assert result.files["names.py"] == "import tensorflow as tf\n\nlog = tf.log\n"
    assert result.text.endswith(
        clean("""
            tf.summary.scalar("x", log(tf.contrib.layers.batch_norm(math_ops.add(1, 2))))
            made = tf.nn.dynamic_rnn(2), rnn._rnn_step, tf.train.AdamOptimizer()
        """)
    )


def test_an_unused_import_from_contrib_goes_though_nothing_else_changes(tmp_path):
    source = "import os\nimport tensorflow.contrib.slim as slim\n\nprint(1)\n"
    assert migrate(tmp_path, source).text == "import os\n\nprint(1)\n"
