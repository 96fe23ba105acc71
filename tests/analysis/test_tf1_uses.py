import subprocess
import sys
from pathlib import Path

import pytest

from tests.projects import REPOSITORY, write
from tfmigrate_rl.analysis.loading import load
from tfmigrate_rl.analysis.tf_api import tables, tf1_uses


def uses(folder, code):
    (project,) = load([write(folder, "import tensorflow as tf\n" + code).resolve()])
    return [name for module in project for _, name in tf1_uses(project, module)]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("tf.log(x)", "tf.log"),
        ("tf.pack([x])", "tf.pack"),
        ("tf.train.SummaryWriter(x)", "tf.train.SummaryWriter"),
        ("tf.compat.v1.add(x, x)", "tf.add"),
        ("tf.contrib.layers.flatten(x)", "tf.contrib.layers.flatten"),
        ("tf.estimator.Estimator(x)", "tf.estimator.Estimator"),
        ("tf.losses.Reduction.MEAN", "tf.losses.Reduction.MEAN"),
        ("tf.keras.backend.get_session()", "tf.keras.backend.get_session"),
        ("import keras.backend as K\nK.mean(x)", "tf.keras.backend.mean"),
        ("import tf_slim as slim\nslim.flatten(x)", "tf.contrib.slim.flatten"),
        ("from tensorflow.contrib import rnn", "import of tensorflow.contrib.rnn"),
        ("import tensorflow.contrib.slim", "import of tensorflow.contrib.slim"),
        ("from tensorflow.compat.v1 import *", "import of tensorflow.compat.v1"),
        ("from tensorflow.examples import tutorials", "import of tensorflow.examples.tutorials"),
        (
            "from tensorflow.python.training import adam\nadam.AdamOptimizer()",
            "tf.python.training.adam.AdamOptimizer",
        ),
        ("tf.reduce_sum(x, keep_dims=True)", "tf.reduce_sum(keep_dims=)"),
        ("tf.name_scope(x, 'b', [x])", "tf.name_scope(arguments in TF1's order)"),
        ("tf.Variable(1, collections=[])", "tf.Variable(collections=)"),
        ("tf.zeros_initializer(dtype=x)", "tf.zeros_initializer(dtype=)"),
        ("tf.keras.optimizers.Adam(lr=1)", "tf.keras.optimizers.Adam(lr=)"),
        ("sess.run(x, feed_dict={})", "run(feed_dict=)"),
        ("y = tf.square(x) + 1\ny.eval()", "Tensor.eval"),
        ("v = tf.Variable(1)\nv.initializer.run()", "Tensor.run"),
        (
            "d = tf.data.Dataset.range(3)\nd = d.batch(2)\nd.make_one_shot_iterator()",
            "Dataset.make_one_shot_iterator",
        ),
        (
            "class A:\n def f(self): self.m = tf.keras.Model()\n def g(s): s.m.fit_generator(x)",
            "Model.fit_generator",
        ),
        ("x.get_shape()[1].value", "Dimension.value"),
        ("[d.value for d in x.shape[1:]]", "Dimension.value"),
    ],
)
def test_tf1_is_found(tmp_path, code, expected):
    assert uses(tmp_path, code) == [expected]


@pytest.mark.parametrize(
    "code",
    [
        "tf.math.log(tf.reduce_sum(x, 1, keepdims=True)).numpy()",
        "tf.__version__, tf.float32.as_numpy_dtype, tf.raw_ops.Add, tf.compat.v2.where",
        "tf.keras.backend.mean(x), tf.keras.layers.LSTM(2, name='a', implementation=2)",
        "tf.keras.optimizers.Adam(1e-3).apply_gradients(x), tf.summary.scalar('a', x, step=1)",
        "tf.data.Dataset.from_tensor_slices(x).batch(2), tf.experimental.numpy.log",
        "tf.train.Example.FromString(x), tf.compat.as_str(x), tf.newaxis, tf.dtypes.float32",
        "import keras\nkeras.ops.log(x), keras.layers.Dense(2)",
        "import tf_keras\ntf_keras.backend.function(x)",
        "from tensorflow.python.ops import math_ops\nmath_ops.add(x, x)",
        "from tensorflow.keras.layers import Dense",
        "tf.distribute.get_strategy().run(x), tf.saved_model.load(x).eval()",
        "torch_model.eval(), thread.run(), config.shape['a'].value, x.shape.dims[0].value",
        "for kind in Kind:\n print(kind.value)",
        "def f(tf):\n return tf.log(1)",
        "from ray.rllib.utils import try_import_tf\ntf1, tf, tfv = try_import_tf()\ntf.exp(x)",
    ],
)
def test_native_code_raises_no_alarm(tmp_path, code):
    assert uses(tmp_path, code) == []


def test_every_target_exists_in_tf2():
    targets = [*tables.renames().values(), *tables.counterparts().values()]
    assert len(targets) > 500
    assert [name for name in targets if not tables.tf2_has(f"tensorflow.{name}")] == []
    assert [name for name in tables.renames() if tables.tf2_has(f"tensorflow.{name}")] == []


@pytest.mark.tf1
@pytest.mark.tensorflow
def test_the_tables_are_those_of_the_installed_tensorflows(tmp_path, tf1_python):
    script = REPOSITORY / "scripts" / "derive_api_tables.py"
    command = [sys.executable, script, tf1_python, sys.executable, "--output", tmp_path]
    subprocess.run(command, check=True, timeout=300)
    stored = {path.name: path.read_text() for path in Path(tables.__file__).parent.glob("*.tsv")}
    del stored["uncompared.tsv"]  # the API table's own test keeps this one true
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == stored
