import pytest

from tests.projects import clean, migrate

TF = "import tensorflow as tf\n\n\n"
DENSE = "tf.layers.dense(x, 1, name='fc')"


@pytest.mark.parametrize(
    ("options", "inside", "refusal"),
    [
        ("custom_getter=x", DENSE, "custom-getter"),
        ("partitioner=x", DENSE, "partitioner"),
        ("**x", DENSE, "unsupported-argument"),
        ("", "tf.layers.batch_normalization(x, renorm=True)", "unsupported-argument"),
        ("", "tf.layers.batch_normalization(x, axis=[1, 3])", "unsupported-argument"),
        ("", "tf.layers.batch_normalization(x, gamma_initializer=None)", "unsupported-argument"),
        ("", "tf.nn.rnn_cell.GRUCell(2, trainable=False)", "unsupported-argument"),
        ("", "tf.contrib.rnn.UGRNNCell(2)", "unsupported-creator"),
        ("", "scope.original_name_scope", "scope-state"),
        ("reuse=True", "sonnet.Linear(2)(x)", "foreign-code"),
        ("", f"{DENSE}, tf.get_collection_ref('variables')", "unsupported-reader"),
        ("", f"{DENSE}, tf.get_collection(x)", "unsupported-reader"),
        ("", f"{DENSE}, tf.contrib.slim.get_variables(collection=x)", "unsupported-reader"),
        ("", f"{DENSE}, tf.contrib.slim.get_variables('a', 'bias')", "unsupported-argument"),
        ("", "tf.trainable_variables()", "nothing-to-read"),
        (
            "reuse=True",
            "[tf.keras.layers.Dense(1, name='fc')(x), tf.keras.layers.Dense(2, name='fc')(x)]",
            "conflicting-layers",
        ),
    ],
)
def test_what_has_no_equal_is_left_whole_and_named(tmp_path, options, inside, refusal):
    source = f"def net(x):\n    with tf.variable_scope('a', {options}) as scope:\n"
    result = migrate(tmp_path, f"import sonnet\n{TF}{source}        return {inside}\n")
    assert result.files == {}
    assert result.refusals - {"tied", "no-rewrite"} == {refusal}


def test_a_refusal_reaches_what_shares_with_it_and_no_further(tmp_path):
    files = {
        "blocks.py": TF + f"def block(x):\n    return {DENSE}\n",
        "model.py": "import blocks\n"
        + TF
        + clean(
            """
            def net(x, getter):
                with tf.variable_scope("a", custom_getter=getter):
                    return blocks.block(x)
            """
        ),
        "other.py": TF
        + f"def other(x):\n    with tf.variable_scope('b'):\n        return {DENSE}\n",
    }
    result = migrate(tmp_path, files)
    assert list(result.files) == ["other.py"]
    tied = [each for each in result.plan.findings if each.path.name == "blocks.py"]
    assert [each.refusal.name for each in tied] == ["tied"]
    assert "model.py:6" in tied[0].message


def test_a_callback_is_never_taken_to_be_a_test_or_a_pytorch_model(tmp_path):
    files = {
        "model.py": TF
        + "def net(x, build):\n"
        + "    with tf.variable_scope('a', reuse=True):\n        return build(x)\n",
        "test_model.py": "import model, sonnet\ndef test_it(x):\n    sonnet.Linear(x)\n",
        "ported.py": "import haiku\ndef build(x):\n    return haiku.Linear(2)(x)\n",
        "main.py": "import model, ported\n",
    }
    assert migrate(tmp_path, files).refusals == set()
