import pytest

from tests.projects import clean

BODY = (
    "\ny = tf.reduce_sum(tf.log(x), keep_dims=True)\nw = tf.truncated_normal_initializer(seed=1)\n"
)
NATIVE = """import tensorflow as tf

y = tf.reduce_sum(tf.math.log(x), keepdims=True)
w = tf.keras.initializers.TruncatedNormal(seed=1, stddev=1.0)
"""


@pytest.mark.parametrize(
    "header",
    [
        "import tensorflow.compat.v1 as tf\n",
        "from tensorflow.compat import v1 as tf\n",
        "import tensorflow.compat.v1 as tf\n\n# Use graphs\ntf.disable_v2_behavior()\n",
        "import tensorflow as tf\ntf = tf.compat.v1\ntf.disable_eager_execution()\n",
        "import tensorflow as tf\ntf.enable_eager_execution()\n",
        "import tensorflow as tf\ntf.compat.v1.disable_eager_execution()\n",
        "try:\n    import tensorflow.compat.v1 as tf\n    tf.disable_v2_behavior()\n"
        "except ImportError:\n    import tensorflow as tf\n",
    ],
)
def test_the_import_becomes_plain(respell, header):
    result = respell(header + BODY)
    assert (result.text, result.refusals) == (NATIVE, set())


def test_another_name_for_it_goes(respell):
    result = respell(
        "import tensorflow as tf\n\ntf1 = tf.compat.v1\n\ny = tf1.square(tf1.log(x))\n"
    )
    assert result.text == "import tensorflow as tf\n\ny = tf.square(tf.math.log(x))\n"


def test_it_stays_while_anything_needs_it(respell):
    code = (
        "import tensorflow.compat.v1 as tf\ntf.disable_v2_behavior()\ntf.square(tf.placeholder)\n"
    )
    assert respell(code + "tf.log(x)\n").text == code + "tf.math.log(x)\n"


def test_a_switch_stays_while_another_file_needs_a_graph(respell):
    files = {
        "main.py": "import graph, tensorflow as tf\ntf.compat.v1.disable_eager_execution()\n",
        "graph.py": "import tensorflow as tf\nx = tf.compat.v1.placeholder(tf.float32)\n",
    }
    assert respell(files).files == {}


def test_it_stays_for_a_file_that_borrows_it(respell):
    files = {
        "common.py": "import tensorflow.compat.v1 as tf\n",
        "model.py": "from common import tf\nx = tf.placeholder(tf.float32)\n",
    }
    assert respell(files).files == {}


def test_files_that_share_it_change_together(respell):
    result = respell(
        {
            "common.py": "import tensorflow.compat.v1 as tf\n",
            "model.py": "from common import tf\n\nx = tf.nn.dropout(tf.log(x), 0.9)\n",
        }
    )
    assert result.files == {
        "common.py": "import tensorflow as tf\n",
        "model.py": "from common import tf\n\nx = tf.nn.dropout(tf.math.log(x), rate=0.1)\n",
    }


def test_an_alias_does_not_hold_it_back(respell):
    result = respell(
        """
        import tensorflow.compat.v1 as tf

        nn = tf.nn
        y = nn.relu(tf.square(x))
        """
    )
    assert result.text == clean(
        """
        import tensorflow as tf

        y = tf.nn.relu(tf.square(x))
        """
    )
