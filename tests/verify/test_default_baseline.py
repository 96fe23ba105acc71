"""With no TF 1.x installed, the original still finds the libraries of its time."""

import pytest

from tests.projects import clean
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

OLD_NUMPY = """
    import numpy as np
    import numpy.random as nr
    import tensorflow as tf
    from numpy import *

    def summary(x):
        rows = np.array([(np.ones(2), 3.0), (np.zeros(2), 4.0)])
        table = np.reshape(np.vstack(row for row in rows[:, 0]), newshape=[4]).astype(np.float)
        scale = np.asscalar(np.product(rows[:, 1:].astype(np.int), keepdims=True))
        middle = np.percentile(np.lib.pad([1, 2, 4, 8], 1, "edge"), 50, interpolation="lower")
        return tf.log(x * x + max(scale, 1)) * table + np.minimum(Inf, middle) + nr.rand()
"""
NEW_NUMPY = """
    import numpy as np
    import tensorflow as tf

    def summary(x):
        return tf.math.log(x * x + 12) * [1.0, 1.0, 0.0, 0.0] + 2 + np.random.rand()
"""
DEEP_IMPORTS = """
    import tensorflow as tf
    import tensorflow.contrib.slim as slim
    import tensorflow.contrib.layers.python.layers.initializers as initializers
    from tensorflow.contrib import rnn
    from tensorflow.contrib.distributions import Normal
    from tensorflow.contrib.framework import nest
    from tensorflow.contrib.framework.python.ops import add_arg_scope, arg_scope, variables
    from tensorflow.contrib.layers.python.layers import batch_norm, layers, utils
    from tensorflow.contrib.layers.python.layers.regularizers import l2_regularizer
    from tensorflow.contrib.rnn.python.ops import core_rnn_cell
    from tensorflow.contrib.slim.nets import resnet_v2
    from tensorflow.contrib.slim.python.slim.nets import vgg
    from tensorflow.contrib.training import HParams

    def head(x):
        settings = HParams(width=9, scales=[1.0], on=False).parse("width=2,scales=[1,3],on=true")
        assert settings.on and rnn.GRUCell
        with arg_scope([slim.fully_connected], activation_fn=tf.tanh):
            y = layers.fully_connected(
                x, settings.width, weights_initializer=initializers.xavier_initializer()
            )
        return nest.flatten([Normal(y, settings.scales).stddev() * y])[0]
"""
PLAIN_HEAD = """
    import tensorflow as tf

    def head(x):
        return tf.keras.layers.Dense(2, "tanh")(x) * [1.0, 3.0]
"""
OLD_KERAS = """
    import numpy as np
    from keras.engine.topology import Input
    from keras.layers.convolutional import Convolution2D
    from keras.layers.core import Dense, Flatten
    from keras.models import Model
    from keras.optimizers import sgd
    from keras.utils import np_utils

    frames = Input(shape=(6, 6, 1))
    seen = Convolution2D(2, 3, 2, subsample=(2, 1), border_mode="same", init="uniform")(frames)
    model = Model(input=frames, output=Dense(output_dim=2, bias=False)(Flatten()(seen)))
    model.compile(sgd(0.1), "mse")
    model.fit(np.ones((1, 6, 6, 1)), np_utils.to_categorical([1]), nb_epoch=2, verbose=0)
"""
NEW_KERAS = """
    import numpy as np
    from keras import Input, Model, layers, optimizers

    frames = Input(shape=(6, 6, 1))
    seen = layers.Conv2D(2, (3, 2), (2, 1), "same", kernel_initializer="random_uniform")(frames)
    model = Model(frames, layers.Dense(2, use_bias=False)(layers.Flatten()(seen)))
    model.compile(optimizers.SGD(0.1), "mse")
    model.fit(np.ones((1, 6, 6, 1)), np.array([[0.0, 1.0]]), epochs=2, verbose=0)
"""
PAIRS = {
    "numpy": (OLD_NUMPY, NEW_NUMPY),
    "contrib": (DEEP_IMPORTS, PLAIN_HEAD),
    "keras": (OLD_KERAS, NEW_KERAS),
}


@pytest.mark.parametrize("name", PAIRS)
def test_the_original_runs(compare, name):
    outcome = compare(*PAIRS[name])
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)


@pytest.mark.tf1
@pytest.mark.parametrize("name", PAIRS)
def test_real_tf1_gives_the_same(compare, verifier_with, tf1_python, name):
    outcome = compare(*PAIRS[name], verifier_with(baseline_python=tf1_python))
    assert outcome.verdict is Verdict.EQUIVALENT


@pytest.mark.parametrize("leftover", ["np.float(2)", "np.Inf", "np.reshape(2.0, newshape=[])"])
def test_the_migrated_code_gets_the_numpy_that_is_installed(compare, leftover):
    old = f"""
        import numpy as np
        import tensorflow as tf

        def clipped(x):
            top = {leftover}
            return tf.minimum(tf.log(x * x), top)
    """
    (model,) = compare(old, clean(old).replace("tf.log", "tf.math.log")).models
    assert model.verdict is Verdict.UNVERIFIED
    assert "the migrated code" in model.reason


def test_a_part_of_contrib_that_moved_nowhere_asks_for_tf1(compare):
    old = "from tensorflow.contrib.seq2seq.python.ops import decoder\n" + clean(PLAIN_HEAD)
    (model,) = compare(old, PLAIN_HEAD).models
    assert model.verdict is Verdict.UNVERIFIED
    assert "--baseline-python" in model.remedy


def test_private_kernels_abstract_dtypes_and_a_printed_listing(judge):
    source = """
        import numpy as np
        import tensorflow as tf
        from tensorflow.python.training import training_ops

        w, squares, momentum = (tf.Variable([start]) for start in (2.0, 1.0, 0.0))
        step = training_ops.apply_rms_prop(w, squares, momentum, 0.1, 0.9, 0.5, 1e-3, w * w).op
        tf.contrib.slim.model_analyzer.analyze_vars([w], print_info=True)
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in np.zeros(2, dtype=np.integer):
                sess.run(step)
            print(sess.run(w))
    """
    assert judge(source).verdict is Verdict.EQUIVALENT
    assert judge(source, ("0.5", "0.6")).verdict is Verdict.DIFFERS


def test_private_loops_and_variables_fetched_by_name(compare):
    old = """
        import tensorflow as tf
        from tensorflow.python.ops import control_flow_ops

        w = tf.Variable(2.0, name="w")
        power = control_flow_ops.while_loop(lambda x: x < 100, lambda x: x * w, [1.0])
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            print(*sess.run([power, "w:0"]))
    """
    new = """
        import tensorflow as tf

        w = tf.Variable(2.0, name="w")
        print(tf.while_loop(lambda x: x < 100, lambda x: [x * w], [1.0])[0].numpy(), w.numpy())
    """
    assert compare(old, new).verdict is Verdict.EQUIVALENT


@pytest.mark.parametrize("on_tf1", [False, pytest.param(True, marks=pytest.mark.tf1)])
def test_a_transposed_batch_size_and_the_gradient_of_a_reference(
    judge, verifier_with, request, on_tf1
):
    source = """
        import numpy as np
        import tensorflow as tf

        x = tf.placeholder(tf.float32, [None, 2, 2, 1])
        w = tf.Variable(tf.random_normal([3, 3, 2, 1]))
        wide = tf.nn.conv2d_transpose(x, w, output_shape=[3, 4, 4, 2], strides=[1, 2, 2, 1])
        wide = tf.reshape(tf.nn.bias_add(wide, [0.5, 1.0]), wide.get_shape())
        slopes = tf.gradients(tf.square(wide), [each._ref() for each in [w]])
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            print(sess.run(slopes, {x: np.ones((3, 2, 2, 1))}))
    """
    settings = {"baseline_python": request.getfixturevalue("tf1_python")} if on_tf1 else {}
    outcome = judge(source, verifier=verifier_with(**settings))
    assert outcome.verdict is Verdict.EQUIVALENT, outcome


def test_a_graphs_tensor_has_the_class_that_it_had(compare):
    old = """
        import tensorflow as tf

        w = tf.Variable(2.0)
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            print(sess.run(w * 3 if type(w + 1) is tf.Tensor else w))
    """
    new = "import tensorflow as tf\nw = tf.Variable(2.0)\nprint((w * 3).numpy())\n"
    assert compare(old, new).verdict is Verdict.EQUIVALENT


@pytest.mark.parametrize("on_tf1", [False, pytest.param(True, marks=pytest.mark.tf1)])
def test_an_initializer_that_draws_with_numpy_draws_once(judge, verifier_with, request, on_tf1):
    source = """
        import numpy as np
        import tensorflow as tf

        def columns(shape, dtype=None, partition_info=None):
            return tf.constant(np.random.randn(*shape).astype(np.float32))

        w = tf.get_variable("w", [3, 2], initializer=columns)
        top = tf.layers.dense(w, 1, kernel_initializer=columns)
        step = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(top * top))
        init = tf.global_variables_initializer()
        with tf.Session() as sess:
            for fold in range(2):
                sess.run(init)
                sess.run(step)
                print(sess.run(w), np.random.rand())
    """
    settings = {"baseline_python": request.getfixturevalue("tf1_python")} if on_tf1 else {}
    outcome = judge(source, verifier=verifier_with(**settings))
    assert outcome.verdict is Verdict.EQUIVALENT, outcome


@pytest.mark.parametrize("on_tf1", [False, pytest.param(True, marks=pytest.mark.tf1)])
def test_computed_bounds_of_initializers(judge, verifier_with, request, on_tf1):
    source = """
        import numpy as np
        import tensorflow as tf

        def layer(x, fan_in):
            bound = 1 / tf.sqrt(tf.to_float(fan_in))
            start = tf.random_uniform_initializer(-bound, bound)
            normal = tf.random_normal_initializer(0, bound)
            with tf.variable_scope("net", reuse=tf.AUTO_REUSE):
                gain = tf.get_variable("gain", [40], initializer=normal)
                x = tf.layers.dense(x, 40, kernel_initializer=start, bias_initializer=start)
            return gain * x

        x = tf.placeholder(tf.float32, [None, 9])
        y = layer(x, 9)
        sess = tf.Session()
        sess.run(tf.global_variables_initializer())
        print(sess.run(y, {x: np.eye(9)}))
    """
    settings = {"baseline_python": request.getfixturevalue("tf1_python")} if on_tf1 else {}
    outcome = judge(source, verifier=verifier_with(**settings))
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)


def test_a_variable_that_is_only_fed_need_not_be_initialized(compare):
    old = """
        import tensorflow as tf

        score = tf.Variable(0.0, trainable=False)
        print(tf.Session().run(score * 2, {score: 3.0}))
    """
    new = "import tensorflow as tf\nprint((tf.constant(3.0) * 2).numpy())\n"
    assert not compare(old, new).models[0].original_failed


def test_flags_parsed_the_old_way_and_summaries_of_either_branch(judge):
    source = """
        import numpy as np
        import tensorflow as tf

        tf.flags.DEFINE_bool("learns", True, "")
        FLAGS = tf.flags.FLAGS
        FLAGS._parse_flags()
        FLAGS.width = 2
        x = tf.placeholder(tf.float32, [None, FLAGS.width])
        loss = tf.reduce_sum(tf.layers.dense(x, 1))
        if FLAGS.learns:
            tf.summary.scalar("loss", loss)
            steps = tf.Variable(0, trainable=False)
            train = tf.train.AdamOptimizer(0.1).minimize(loss, global_step=steps)
        else:
            tf.summary.scalar("test_loss", loss)
        merged = tf.summary.merge_all()
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            if FLAGS.learns:
                sess.run(train, {x: np.eye(2)})
            print(sess.run([loss, merged], {x: np.eye(2)})[0])
    """
    outcome = judge(source)
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)


@pytest.mark.parametrize(
    ("names", "fused"), [('sorted({"a", "b"})', "True"), ('["a"]', "np.pi > 3")]
)
def test_a_fused_batch_norm_of_rows_averages_the_plain_variance(judge, names, fused):
    source = f"""
        import numpy as np
        import tensorflow as tf

        x = tf.placeholder(tf.float32, [None, 2])
        for name in {names}:
            with tf.variable_scope(name):
                y = tf.layers.batch_normalization(x, momentum=0.5, training=True, fused={fused})
        updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            print(sess.run([y, updates], {{x: np.eye(3, 2)}})[0], sess.run(tf.global_variables()))
    """
    outcome = judge(source)
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)


def test_no_sample_of_one_row_goes_where_the_batch_size_is_written_out(judge):
    source = """
        import numpy as np
        import tensorflow as tf

        BATCH = 3
        x = tf.placeholder(tf.float32, [None, 2, 2])
        y = tf.layers.dense(tf.reshape(x, [BATCH, 4]), 1)
        saver = tf.train.Saver()
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            saver.save(sess, "./model")
            print(sess.run(y, {x: np.ones((BATCH, 2, 2))}))
    """
    outcome = judge(source, faithful=False)
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)


def test_a_variable_of_a_graph_is_true_whatever_its_value(judge):
    program = """
    import tensorflow as tf

    def shifted(x, bias=None):
        return x + bias + 1 if bias else x

    x = tf.placeholder(tf.float32, [None])
    y = shifted(x, tf.Variable(0.0))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        print(sess.run(y, {x: [2.0]}))
    """
    assert judge(program).verdict is Verdict.EQUIVALENT
    by_value = ("isinstance(bias, tf.Variable) or bias", "bias != 0")
    assert judge(program, by_value).verdict is not Verdict.EQUIVALENT


def test_a_whole_float_as_a_size_an_infinite_count_and_a_generators_next(judge):
    source = """
        import numpy as np
        import tensorflow as tf

        tf.flags.DEFINE_integer("most", np.inf, "")
        tf.flags.DEFINE_integer("steps", 3.0, "")
        FLAGS = tf.flags.FLAGS

        def batches():
            while True:
                yield np.random.rand(min(3, FLAGS.most), 2)

        def weight(shape):
            return tf.get_variable("w", shape)

        x = tf.placeholder(tf.float32, [None, 2])
        loss = tf.reduce_sum(tf.matmul(x, weight([2, 8 / 2])) ** 2)
        train = tf.train.GradientDescentOptimizer(0.01).minimize(loss)
        data = batches()
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in range(int(FLAGS.steps)):
                sess.run(train, {x: data.next()})
    """
    outcome = judge(source)
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)
    assert not outcome.models[0].stand_ins


@pytest.mark.exhaustive
def test_a_quotient_of_python_2_in_a_shape(judge):
    source = """
        import tensorflow as tf

        def mixed(x):
            return tf.reshape(x, [-1, 4 / 2]) * tf.Variable(tf.truncated_normal([5 / 2]))
    """
    outcome = judge(source)
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)


@pytest.mark.exhaustive
def test_the_private_modules_of_keras(judge):
    source = """
        import tensorflow as tf
        from tensorflow.python.keras.engine import Layer
        from tensorflow.python.keras.layers import Dense

        class Head(Layer):
            def call(self, x):
                return tf.log(1 + x * x)

        def features(x):
            return Head()(Dense(2)(x))
    """
    outcome = judge(source)
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)
