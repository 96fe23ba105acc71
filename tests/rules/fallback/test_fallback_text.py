import pytest

from tests.projects import clean
from tests.rules.fallback.samples import EVERY_STAND_IN, MIXED_PACKAGE, STUCK, rewrite
from tfmigrate_rl.analysis.tf_api.topics.added_module import STAND_INS
from tfmigrate_rl.rules.fallback.switch import MARK
from tfmigrate_rl.runtime import bundle

SWITCH = "tf.compat.v1.disable_v2_behavior()"
NETWORK = """
    import tensorflow as tf


    def network(x):
        with tf.name_scope("net"):
            return tf.contrib.layers.fully_connected(tf.layers.dense(x, 3), 2)
"""
USES_NETWORK = STUCK + "from nets import network\nnetwork(tf.placeholder('float32', [1, 2]))\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("tf.log(x)", "tf.math.log(x)"),
        ("tf.to_float(x)", "tf.cast(x, tf.float32)"),
        ("tf.reduce_sum(x, 1, keep_dims=True)", "tf.reduce_sum(x, 1, keepdims=True)"),
        ("tf.nn.moments(x, [0], None, 'm')", "tf.nn.moments(x, [0], None, name='m')"),
        ("tf.nn.dropout(x, 0.9)", "tf.nn.dropout(x, rate=0.1)"),
        ("tf.nn.dropout(*x)", "tf.compat.v1.nn.dropout(*x)"),
        ("tf.where(c, x, y)", "tf.compat.v1.where(c, x, y)"),
        ("tf.summary.scalar('a', x)", "tf.compat.v1.summary.scalar('a', x)"),
        ("tf.constant_initializer(1)", "tf.compat.v1.constant_initializer(1)"),
        ("tf.losses.huber_loss(x, y)", "tf.compat.v1.losses.huber_loss(x, y)"),
        ("tf.Variable(x)", "tf.compat.v1.Variable(x)"),
        ("isinstance(x, tf.Variable)", "isinstance(x, tf.Variable)"),
        ("type(x) != tf.Tensor", "not isinstance(x, tf.Tensor)"),
        ("tf.matmul(x, y).shape[0].value", "tf.matmul(x, y).shape[0].value"),
        ("tf.layers.dense(x, 2)", "v1_layers.dense(x, 2)"),
        ("tf.contrib.rnn.GRUCell(2)", "v1_rnn_cell.GRUCell(2)"),
        ("tf.contrib.framework.get_global_step()", "tf.compat.v1.train.get_global_step()"),
        ("tf.contrib.data.unbatch()", "tf.data.experimental.unbatch()"),
        ("tf.keras.datasets.mnist", "tf.keras.datasets.mnist"),
    ],
)
def test_each_kind_of_name(tmp_path, old, new):
    text = rewrite(tmp_path, f"{STUCK}def f(c, x, y):\n    return {old}\n").text
    assert text.endswith(f"return {new}\n")


@pytest.mark.parametrize(
    ("old", "new", "package"),
    [
        ("tf.keras.layers.LSTM(2)", "tf.compat.v1.keras.layers.LSTM(2)", "tf-keras"),
        ("tf.contrib.layers.batch_norm(x)", "tf_slim.batch_norm(x)", "tf-slim"),
        (
            "tf.layers.batch_normalization(x, renorm=True)",
            "tf.compat.v1.layers.batch_normalization(x, renorm=True)",
            "tf-keras",
        ),
        (
            "tf.contrib.slim.arg_scope([tf.contrib.slim.conv2d])",
            "tf_slim.arg_scope([tf_slim.conv2d])",
            "tf-slim",
        ),
    ],
)
def test_a_note_names_the_package_that_the_output_needs(tmp_path, old, new, package):
    result = rewrite(tmp_path, f"{STUCK}def f(x):\n    return {old}\n")
    assert result.text.endswith(f"return {new}\n")
    assert [package in note.message for note in result.plan.notes] == [True]


def test_what_tf2_has_nowhere_is_left_and_declined(tmp_path):
    result = rewrite(tmp_path, f"{STUCK}tf.estimator.Estimator(tf.nn.dropout(1.0, 0.8))\n")
    assert "tf.estimator.Estimator(tf.nn.dropout(1.0, rate=0.2))" in result.text
    assert "no-compat" in result.refusals


def test_aliases_and_imports_of_missing_modules(tmp_path):
    source = """
        import tensorflow as tf
        from tensorflow.contrib.staging import StagingArea
        flags = tf.app.flags
        layers = tf.layers
        flags.DEFINE_string("a", "", "")
        def area():
            import tensorflow as flow
            return StagingArea([]), flow.train.Supervisor(), layers.flatten
    """
    assert rewrite(tmp_path, source).text == clean(f"""
        import tensorflow as tf
        from tensorflow.python.ops.data_flow_ops import StagingArea
        from tf2_support import v1_layers

        {MARK}
        {SWITCH}
        flags = tf.compat.v1.app.flags
        flags.DEFINE_string("a", "", "")
        def area():
            import tensorflow as flow
            return StagingArea([]), flow.compat.v1.train.Supervisor(), v1_layers.flatten
    """).replace("from tf2_support", "\nfrom tf2_support")


def test_numpy_aliases_are_mended_in_the_files_that_a_program_imports(tmp_path):
    helper = "import numpy as np\ndef f(x, int):\n    return np.float(x), np.int, np.Inf\n"
    result = rewrite(tmp_path, {"model.py": f"import helper\n{STUCK}", "helper.py": helper})
    assert result.files["helper.py"].endswith("return float(x), np.int_, np.inf\n")


def test_numpy_may_still_copy_where_it_has_to(tmp_path):
    calls = "import numpy as np\nnp.array([1], 'f', copy=False), np.array([1], copy=True)\n"
    text = rewrite(tmp_path, STUCK + calls).text
    assert text.endswith("np.asarray([1], 'f'), np.array([1], copy=True)\n")


def test_a_file_without_tensorflow_does_not_come_to_import_it(tmp_path):
    helper = "def rows(x):\n    size = x.shape[0]\n    return size.value\n"
    result = rewrite(tmp_path, {"model.py": f"import helper\n{STUCK}", "helper.py": helper})
    assert result.files["helper.py"] == helper.replace("size.value", 'getattr(size, "value", size)')


def test_nothing_is_respelled_without_the_flag(tmp_path):
    assert rewrite(tmp_path, STUCK, fallback=False).files == {}


def test_what_can_be_native_is_native_with_the_flag_too(tmp_path):
    plain = rewrite(tmp_path / "plain", NETWORK, fallback=False)
    assert rewrite(tmp_path / "flagged", NETWORK).files == plain.files != {}


def test_the_respelled_code_is_still_listed_but_not_what_became_tf2(tmp_path):
    result = rewrite(tmp_path, f"{STUCK}\n\nx = tf.log(2.0)\ny = tf.layers.dense(x, 1)\n")
    for plan, shift in ((result.plan, 0), (rewrite(tmp_path).plan, 5)):
        lines = {finding.line - shift for finding in plan.findings if finding.refusal}
        assert {2, 6} <= lines and 5 not in lines


def test_a_graph_program_gets_graph_code_in_all_that_it_imports(tmp_path):
    result = rewrite(tmp_path, {"model.py": USES_NETWORK, "nets.py": NETWORK})
    assert "v1_fully_connected(v1_layers.dense(x, 3), 2)" in result.files["nets.py"]
    assert "keras" not in result.files["nets.py"]
    assert rewrite(tmp_path, fallback=False).files == {}


def test_a_later_run_makes_the_output_native_once_the_obstacle_is_gone(tmp_path):
    direct = rewrite(tmp_path / "direct", {"nets.py": NETWORK}, fallback=False)
    rewrite(tmp_path / "later", {"model.py": USES_NETWORK, "nets.py": NETWORK})
    (tmp_path / "later" / "model.py").unlink()
    fault = "a `tf2_support.py` that has stand-ins and no importer is reported as a fault"
    later = rewrite(tmp_path / "later", fallback=False, unsettled_because=fault)
    assert later.files["nets.py"].split() == direct.files["nets.py"].split()
    assert later.refusals == set()


def test_a_session_program_lifted_later_is_the_one_lifted_at_once(tmp_path):
    program = """
        import numpy as np
        import tensorflow as tf

        x = tf.placeholder(tf.float32, [None, 2])
        with tf.variable_scope("net"):
            y = tf.layers.dense(x, 1)
        print([each.op.name for each in tf.trainable_variables()])
        sess = tf.Session()
        sess.run(tf.global_variables_initializer())
        print(sess.run(y, {x: np.ones([1, 2])}))
    """
    direct = rewrite(tmp_path / "direct", program, fallback=False)
    assert SWITCH in rewrite(tmp_path / "later", program, rules=()).text
    later = rewrite(tmp_path / "later", fallback=False)
    assert later.text.split() == direct.text.split()
    assert later.refusals == set()


def test_a_file_that_native_code_loads_is_switched_only_when_called(tmp_path):
    files = rewrite(tmp_path, MIXED_PACKAGE).files
    assert f"graph.'''\n    {MARK}\n    {SWITCH}\n    one =" in files["lib/old.py"]
    assert files["lib/old.py"].count(SWITCH) == 1
    assert SWITCH not in files["lib/shapes.py"] and "lib/new.py" not in files


def test_a_native_script_below_a_package_does_not_load_that_package(tmp_path):
    eager = "import tensorflow as tf\nimport helper\ntf.GradientTape()\n"
    files = {
        "lib/__init__.py": "from lib import old\n",
        "lib/old.py": "import tensorflow as tf\ndef f():\n    tf.train.Supervisor()\n",
        "lib/examples/demo.py": eager,
        "lib/examples/helper.py": "",
        "both.py": "import lib\nimport lib.examples.helper\n",
    }
    assert f"\n{SWITCH}" in rewrite(tmp_path, files).files["lib/old.py"]


def test_the_switch_moves_when_native_code_comes_to_load_its_file(tmp_path):
    before = {**MIXED_PACKAGE, "lib/new.py": "def slope():\n    pass\n"}
    assert f"\n{SWITCH}" in rewrite(tmp_path, before).files["lib/old.py"]
    text = rewrite(tmp_path, {"lib/new.py": MIXED_PACKAGE["lib/new.py"]}).files["lib/old.py"]
    assert text.count(SWITCH) == text.count(f"    {SWITCH}") == 1


def test_tf2_code_with_a_graph_of_its_own_is_not_switched(tmp_path):
    source = """
        import tensorflow as tf

        with tf.Graph().as_default():
            x = tf.compat.v1.placeholder(tf.float32)
            supervisor = tf.compat.v1.train.Supervisor()
    """
    assert rewrite(tmp_path, source).files == {}


def test_every_stand_in_is_known_and_read_back(tmp_path):
    rewrite(tmp_path, EVERY_STAND_IN, rules=())
    support = (tmp_path / "tf2_support.py").read_text()
    assert {n for n in bundle.defined_names(support) if n.startswith("v1_")} == set(STAND_INS)
    again = rewrite(tmp_path, rules=())
    assert {finding.path.name for finding in again.plan.findings} == {"model.py"}
