# ruff: noqa: E501
import pytest

from tests.projects import clean, migrate

# One name that only TF1 has, which tells how to read the rest.
TF1 = "import tensorflow as tf\n\ntf.placeholder\n"
TF2 = "import tensorflow as tf\n\n"


def body(result):
    return result.text.partition("tf.placeholder\n")[2].strip()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("tf.log(x)", "tf.math.log(x)"),
        ("f(activation=tf.log_sigmoid)", "f(activation=tf.math.log_sigmoid)"),
        ("tf.gfile.GFile.read", "tf.io.gfile.GFile.read"),
        ("tf.compat.v1.reduce_sum(x, 1)", "tf.reduce_sum(x, 1)"),
        ("tf.to_float(x, 'n')", "tf.cast(x, tf.float32, name='n')"),
        ("tf.nn.dropout(x, 0.9)", "tf.nn.dropout(x, rate=0.1)"),
        ("tf.nn.dropout(x, keep_prob=1 - p)", "tf.nn.dropout(x, rate=p)"),
        (
            "tf.nn.dropout(x, a if b else c, s)",
            "tf.nn.dropout(x, rate=1 - (a if b else c), noise_shape=s)",
        ),
        ("tf.multinomial(x, 1, 7)", "tf.random.categorical(x, 1, seed=7)"),
        ("tf.div(x, 2.0)", "tf.truediv(x, 2.0)"),
        ("tf.div(x, y)", "divide_by_dtype(x, y)"),
        ("tf.where(c, x, y)", "where_rows(c, x, y)"),
        (
            "x = f()\nc = x > 0\nx = g(x)\ntf.where(c, x, x)",
            "x = f()\nc = x > 0\nx = g(x)\nwhere_rows(c, x, x)",
        ),
        ("tf.name_scope(name, 'n', [x])", "tf.name_scope(name or 'n')"),
        ("tf.name_scope(None, default_name='n')", "tf.name_scope('n')"),
        ("tf.name_scope('n', values=[x])", "tf.name_scope('n')"),
        ("tf.set_random_seed(1)", "set_seed(1)"),
        ("tf.Variable(1, use_resource=True)", "tf.Variable(1)"),
        ("tf.random_normal_initializer(0.)", "tf.random_normal_initializer(0., stddev=1.0)"),
        ("tf.zeros_initializer(dtype=tf.float32)", "tf.zeros_initializer()"),
        (
            "tf.get_variable('w', initializer=tf.contrib.layers.xavier_initializer())",
            "tf.get_variable('w', initializer=tf.keras.initializers.GlorotUniform())",
        ),
        (
            "tf.variable_scope('s', initializer=tf.orthogonal_initializer())",
            "tf.variable_scope('s', initializer=Redrawn(tf.keras.initializers.Orthogonal()))",
        ),
        ("tf.contrib.slim.l2_regularizer(a + b)", "tf.keras.regularizers.L2((a + b) / 2)"),
        ("lambda shape, dtype, partition_info: 0", "lambda shape, dtype, partition_info=None: 0"),
        ("lambda *s, dtype, partition_info: 0", "lambda *s, dtype, partition_info=None: 0"),
        (
            "tf.keras.optimizers.Adam(lr=0.1, decay=0.)",
            "tf.keras.optimizers.Adam(learning_rate=0.1)",
        ),
        ("tf.keras.layers.Embedding(5, 2, input_length=3)", "tf.keras.layers.Embedding(5, 2)"),
        ("tf.keras.layers.Input(shape=4)", "tf.keras.layers.Input(shape=(4,))"),
        ("tf.keras.layers.CuDNNLSTM(4)", 'tf.keras.layers.LSTM(4, recurrent_activation="sigmoid")'),
        (
            "m = tf.keras.Model()\nm.fit_generator(g, 5, workers=2)",
            "m = tf.keras.Model()\nm.fit(g, steps_per_epoch=5)",
        ),
        (
            "class A(tf.keras.layers.Layer):\n  def build(self, s): self.add_weight('w', [2])",
            "class A(tf.keras.layers.Layer):\n  def build(self, s): self.add_weight(name='w', shape=[2])",
        ),
        ("n = x.get_shape()[-1].value", "n = x.get_shape()[-1]"),
        ("a, b = [d.value for d in x.shape]", "a, b = list(x.shape)"),
        ("[-d.value for d in x.shape]", "[-d for d in x.shape]"),
        ("log = tf.log\nlog(x)", "log = tf.math.log\nlog(x)"),
        ("drop = tf.nn.dropout\ndrop(x, 0.9)", "drop = tf.nn.dropout\ndrop(x, rate=0.1)"),
        ("tf.gfile.Exists(filename=p)", "tf.io.gfile.exists(path=p)"),
        ("tf.logging.warn('a %s', b)", "tf.get_logger().warning('a %s', b)"),
        ("tf.logging.log(tf.logging.INFO, 'a')", "tf.get_logger().info('a')"),
        ("tf.logging.set_verbosity(tf.logging.WARN)", 'tf.get_logger().setLevel("WARNING")'),
        ("F = tf.flags.FLAGS\nn = F.n\nprint(n)", "F = lazy_flags\nn = F.n\nprint(n)"),
        (
            "flags = tf.app.flags\nflags.DEFINE_float(flag_name='a')\nflags.FLAGS.a",
            "from absl import flags\nflags.DEFINE_float(name='a')\nlazy_flags.a",
        ),
        (
            "flags = tf.app.flags\nflags.DEFINE_string('log_dir', 'a', '')",
            "from absl import flags\nflags.DEFINE_string('log_dir', 'a', '', allow_override=True)",
        ),
    ],
)
def test_spelling(respell, old, new):
    assert body(respell(TF1 + old + "\n")) == new


@pytest.mark.parametrize(
    "code",
    [
        "tf.nn.dropout(x, rate=0.1), tf.reduce_sum(x, 1, True), tf.shape(x), tf.argmax(x, 1)",
        "tf.where(x), tf.where(tf.abs(x) < d, tf.square(x) * 0.5, d * (tf.abs(x) - 0.5 * d))",
        "def f(a, clip=0.2):\n  return tf.where(a > 0, (1 + clip) * a, (1 - clip) * a)",
        "y = tf.one_hot(a, 2)\ntf.nn.softmax_cross_entropy_with_logits(labels=y, logits=x)",
        "tf.random_normal_initializer(0., .1), tf.constant_initializer(1), tf.zeros_initializer",
        "f(activation=tf.nn.softmax), tf.reduce_mean(*args), tf.nn.conv2d(x, w, **options)",
        "def init(shape, dtype=None, partition_info=None):\n  return np.ones(shape)",
        "tf.keras.layers.Dense(2, 'relu'), isinstance(x, tf.keras.layers.LSTM)",
        "tf.compat.v2.nn.dropout(x, 0.1), schedule.value, Kind.a.value",
        "tf.layers.dense(x, 1), tf.gradients(y, x), tf.summary.scalar('a', x), tf.assign(v, x)",
        "tf.Variable(0, collections=['a']), tf.train.AdamOptimizer(), tf.layers.dropout(x, 0.1)",
        "def f(tf):\n  return tf.log(1)",
    ],
)
def test_tf1_code_that_needs_no_respelling(respell, code):
    result = respell(TF1 + code + "\n")
    assert result.files == {}
    assert result.refusals == {"no-rewrite"}


AMBIGUOUS = "tf.nn.dropout(x, 0.1), tf.where(c, x, y), tf.keras.layers.LSTM(2), tf.shape(x, t)\n"


@pytest.mark.parametrize(
    "header",
    [
        TF2,
        TF2 + "tf.compat.v1.placeholder\n",
        TF2 + "tf.estimator.Estimator\n",
        "from ray.rllib.utils import try_import_tf\ntf1, tf, tfv = try_import_tf()\n",
    ],
)
def test_tf2_code_keeps_tf2s_meaning(respell, header):
    assert respell(header + AMBIGUOUS).files == {}


def test_a_file_is_read_like_the_files_that_import_it(respell):
    result = respell(
        {
            "main.py": TF1 + "import shown, silent\n",
            "silent.py": TF2 + "tf.nn.dropout(x, 0.9)\n",
            "shown.py": TF2 + "tf.random.set_seed(0)\ntf.nn.dropout(x, 0.9)\n",
        }
    )
    assert result.files == {"silent.py": TF2 + "tf.nn.dropout(x, rate=0.1)\n"}


def test_early_tf2s_loss_stays_one_for_each_row(respell):
    result = respell(TF2 + "@tf.function\ndef f():\n  tf.losses.mean_squared_error(a, b)\n")
    assert "tf.keras.losses.mse(a, b)" in result.text


@pytest.mark.parametrize(
    ("code", "refusal"),
    [
        (TF1 + "f(tf.nn.dropout)", "hidden-arguments"),
        (TF1 + "tf.nn.in_top_k(*args)", "hidden-arguments"),
        (TF1 + "kinds = [tf.random_normal_initializer]", "hidden-arguments"),
        (TF1 + "tf.nn.ctc_loss(a, b, c)", "no-equivalent"),
        (TF1 + "tf.nn.embedding_lookup([a, b], c)", "no-equivalent"),
        (TF1 + "tf.image.resize(x, s, preserve_aspect_ratio=True)", "no-equivalent"),
        (TF1 + "tf.keras.optimizers.SGD(decay=0.1)", "no-equivalent"),
        (TF1 + "tf.distributions.Normal(a, b).quantile(c)", "no-equivalent"),
        (TF1 + "tf.losses.huber_loss(a, b)\ntf.losses.get_total_loss()", "collected-loss"),
        (TF2 + "tf.nn.dropout(x, self.keep_prob)", "unknown-version"),
        (TF2 + "tf.losses.mean_squared_error(a, b)", "unknown-version"),
    ],
)
def test_refusal(respell, code, refusal):
    result = respell(code + "\n")
    assert result.files == {}
    assert result.refusals - {"no-rewrite"} == {refusal}


def test_a_file_stays_tf1_if_a_declined_call_would_pass_for_tf2(respell):
    result = respell(TF2 + "tf.log(x)\nf(tf.nn.dropout)\n")
    assert (result.files, result.refusals) == ({}, {"hidden-arguments"})


def test_layout_and_comments_are_kept(respell):
    result = respell(
        """
        from tensorflow import log, to_float
        from tensorflow.python.lib.io import file_io
        import tensorflow as tf

        x = tf.random_normal([2],  # shape
                             stddev=log(3.0))
        y = tf.reduce_sum(
            to_float(x),  # input
            keep_dims=True,  # rank
        )
        file_io.file_exists(path)
        """
    )
    assert result.text == clean(
        """
        import tensorflow as tf

        x = tf.random.normal([2],  # shape
                             stddev=tf.math.log(3.0))
        y = tf.reduce_sum(
            tf.cast(x, tf.float32),  # input
            keepdims=True,  # rank
        )
        tf.io.gfile.exists(path)
        """
    )


def test_a_fractional_seed_is_cut_as_tf1_cut_it(tmp_path):
    source = "import tensorflow.compat.v1 as tf\n\nstart = tf.initializers.he_uniform(2.7)\n"
    assert "start = tf.keras.initializers.HeUniform(2)\n" in migrate(tmp_path, source).text
