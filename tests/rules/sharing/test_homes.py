"""Which owner each set of weights gets, and how the result reads."""

import pytest

from tests.projects import clean, migrate

TF = "import tensorflow as tf\n\n\n"


def migrated(folder, source):
    result = migrate(folder, TF + clean(source), in_place=True)
    assert result.refusals == set()
    return result


def test_functions_that_share_get_one_cached_layer(tmp_path):
    result = migrated(
        tmp_path,
        """
        def online(x):
            with tf.variable_scope("q", reuse=tf.AUTO_REUSE):
                # the trunk
                return tf.layers.dense(x, 4, name="fc")  # no activation


        def again(x):
            with tf.variable_scope("q", reuse=True):
                return tf.layers.dense(x, 4, name="fc")
        """,
    )
    assert result.files == {
        "model.py": clean(
            """
            import functools

            import tensorflow as tf


            @functools.cache
            def q_fc():
                return tf.keras.layers.Dense(4, name="q_fc")


            def online(x):
                # the trunk
                return q_fc()(x)  # no activation


            def again(x):
                return q_fc()(x)
            """
        )
    }


def test_an_object_with_its_own_graph_owns_its_layers(tmp_path):
    result = migrated(
        tmp_path,
        """
        class Critic:
            def __init__(self):
                self.graph = tf.Graph()

            def value(self, x):
                with self.graph.as_default(), tf.variable_scope("v", reuse=tf.AUTO_REUSE):
                    return tf.layers.dense(x, 1, name="out")
        """,
    )
    assert 'self.out_layer = tf.keras.layers.Dense(1, name="v_out")' in result.text
    assert "return self.out_layer(x)" in result.text
    assert list(result.files) == ["model.py"]


@pytest.mark.parametrize(
    "body",
    [
        "with tf.variable_scope(name):\n        return tf.layers.dense(x, 1, name='a')",
        "with tf.variable_scope('a'):\n        return [tf.layers.dense(x, 1) for _ in name]",
        "with tf.variable_scope('a'):\n        return name(x)",
        "return tf.layers.dense(x, 1, name='a'), tf.trainable_variables('a')",
    ],
)
def test_what_only_the_run_can_tell_gets_the_table(tmp_path, body):
    result = migrated(tmp_path, f"def net(x, name):\n    {body}\n")
    assert "class LayerTable" in result.files["tf2_support.py"]


@pytest.mark.parametrize(
    ("initializer", "made"),
    [
        ("tf.constant_initializer(0)", "tf.constant_initializer(0)([2], dtype=tf.float32)"),
        ("tf.constant_initializer(0.5)", "tf.constant_initializer(0.5)([2])"),
    ],
)
def test_a_constant_does_not_decide_a_variables_dtype(tmp_path, initializer, made):
    source = f"def gain():\n    return tf.get_variable('w', [2], initializer={initializer})\n"
    assert made in migrated(tmp_path, source).text


def test_files_that_share_by_name_alone_get_one_layer(tmp_path):
    source = TF + clean(
        """
        def net(x):
            with tf.variable_scope("shared", reuse=tf.AUTO_REUSE):
                return tf.layers.dense(x, 2, name="fc")
        """
    )
    result = migrate(tmp_path, {"actor.py": source, "critic.py": source})
    assert "from actor import shared_fc\n" in result.files["critic.py"]
    assert len(result.plan.changes) == 1
    assert migrate(tmp_path, paths=["actor.py"]).refusals == {"tied"}


def test_two_scripts_in_one_folder_share_nothing(tmp_path):
    source = TF + clean(
        """
        with tf.variable_scope("shared", reuse=tf.AUTO_REUSE):
            print(tf.layers.dense(tf.ones([1, 2]), 2, name="fc"))
        """
    )
    result = migrate(tmp_path, {"first.py": source, "second.py": source})
    assert result.files["first.py"] == result.files["second.py"]
    assert len(result.plan.changes) == 2


@pytest.mark.parametrize(
    ("header", "scope", "dense"),
    [
        ("import tensorflow", "tensorflow.variable_scope", "tensorflow.layers.dense"),
        ("import tensorflow.compat.v1 as tf", "tf.variable_scope", "tf.layers.dense"),
        ("import tensorflow as tf\nv1 = tf.compat.v1", "v1.variable_scope", "v1.layers.dense"),
        ("from tensorflow import variable_scope as vs, layers", "vs", "layers.dense"),
        (
            "import tensorflow as tf\nfrom keras.layers import Dense",
            "tf.variable_scope",
            "(lambda x, n, name: Dense(n, name='fc')(x))",
        ),
        (
            "import tensorflow as tf\nslim = tf.contrib.slim",
            "tf.variable_scope",
            "(lambda x, n, name: slim.fully_connected(x, n, scope='fc'))",
        ),
        (
            "from ray.rllib.utils import try_import_tf\ntf = try_import_tf()",
            "tf.variable_scope",
            "tf.layers.dense",
        ),
        (
            "from ray.rllib.utils import try_import_tf\nold, new, _ = try_import_tf()",
            "old.variable_scope",
            "old.layers.dense",
        ),
    ],
)
def test_every_way_to_reach_tensorflow_is_followed(tmp_path, header, scope, dense):
    body = (
        f"def net(x):\n    with {scope}('a', reuse=True):\n        return {dense}(x, 2, name='fc')"
    )
    result = migrate(tmp_path, f"{header}\n\n\n{body}\n")
    assert "variable_scope" not in result.text and result.refusals == set()


@pytest.mark.parametrize(
    "source",
    [
        "def net(x, tf):\n    with tf.variable_scope('a'):\n        return tf.layers.dense(x, 1)",
        "import other as lib\nwith lib.variable_scope('a'):\n    lib.get_variable('w')",
        "def net(x):\n    return tf.keras.layers.Dense(1, name='fc')(x)",
        "def net(x):\n    with tf.name_scope('a'):\n        return x * tf.Variable(1.0)",
        "class Model:\n    def __init__(self):\n        self.register_variables([])",
    ],
)
def test_native_code_and_other_libraries_are_not_touched(tmp_path, source):
    result = migrate(tmp_path, TF + source + "\n")
    assert (result.files, result.plan.findings) == ({}, [])


def test_layers_that_are_hoisted_together_become_one_object(tmp_path):
    result = migrated(
        tmp_path,
        """
        def q(x, dueling):
            with tf.variable_scope("q", reuse=tf.AUTO_REUSE):
                x = tf.layers.dense(x, 4, name="trunk")
                if dueling:
                    x = tf.layers.dense(x, 4, name="value")
                return tf.layers.dense(x, 2, name="output")
        """,
    )
    assert "class QLayers(tf.keras.layers.Layer):" in result.text
    assert "q_layers().trunk(x)" in result.text
    assert "q_layers().output_layer(x)" in result.text  # Keras has an `output` of its own
    assert "q_value()(x)" in result.text  # it may never be built
