"""The styles that are copied from repository to repository. The generator has their numbers."""

import contextlib

import pytest

from benchmarks.session_programs.judging.trial import Judge, Outcome
from benchmarks.session_programs.writing.generate import generate
from tests.projects import clean, migrate, run_python
from tests.rules.plain.test_text import HEAD, MODEL, plain
from tests.rules.sessions.idiom_cases import FOLDER, cases_in

FEATURES = {
    "a3c": {"idiom=a3c", "LSTM"},
    "penalty": {"gradient penalty"},
    "estimators": {"layers by a setting", "measured shape"},
    "loop": {"body=loop", "in a function"},
    "terms": {"a collection of losses", "body=slim"},
}


def first_with(features):
    programs = map(generate, range(4, 10_000, 5))
    return next(each for each in programs if features <= {*each.features})


def text_of(tmp_path, name):
    program = first_with(FEATURES[name])
    result = migrate(tmp_path, program.files["main.py"], faithful=False)
    assert [change.obstacle for change in result.plan.changes] == [None]
    return result.text


def test_workers_are_given_the_network_that_they_found_by_its_scope(tmp_path):
    text = text_of(tmp_path, "a3c")
    assert "def __init__(self, scope, trainer, master=None):" in text
    assert "Worker(i, trainer, master=master)" in text
    assert "def update_target_graph(from_vars, to_vars):" in text
    assert "self.global_vars = master.trainable_weights" in text
    assert "worker.local.weights_by_tf1_name.items()" in text


def test_variables_that_were_sorted_only_to_be_paired_keep_their_order(tmp_path):
    text = text_of(tmp_path, "estimators")
    assert "sources = source.trainable_weights" in text
    assert "sorted" not in text


def test_a_loop_that_makes_variables_keeps_those_of_each_turn(tmp_path):
    text = text_of(tmp_path, "loop")
    assert "self.layer_weights.append((w, b))" in text
    assert "for w, b in self.layer_weights:" in text


def test_the_terms_in_a_collection_are_listed_where_it_is_read(tmp_path):
    assert "tf.add_n([loss, losses_term])" in text_of(tmp_path, "terms")


def test_a_gradient_in_a_loss_has_an_inner_tape(tmp_path):
    text = text_of(tmp_path, "penalty")
    assert "inner_tape.watch(between)" in text
    assert text.index("inner_tape.gradient(") < text.index("tape.gradient(d_loss")


def test_a_layer_that_every_turn_finds_by_name_is_made_once(tmp_path):
    text = plain(
        tmp_path,
        """
        h = x = tf.placeholder(tf.float32, [None, 2])
        for _ in range(20):
            h = tf.layers.dense(h, 2, name="step", reuse=tf.AUTO_REUSE)
        print(tf.Session().run(h, {x: np.eye(2)}))
        """,
    )
    assert "\nstep = tf.keras.layers.Dense(2" in text
    assert "append" not in text


def test_a_test_that_chose_the_layers_chooses_the_listed_weights(tmp_path):
    text = plain(
        tmp_path,
        """
        DEEP = False
        x = tf.placeholder(tf.float32, [None, 2])
        h = tf.layers.dense(x, 2, name="first")
        if DEEP:
            h = tf.layers.dense(h, 2, name="second")
        last = tf.trainable_variables()[-2:]
        print(tf.Session().run(h, {x: np.eye(2)}), len(last))
        """,
    )
    assert "second.trainable_weights if DEEP else []" in text
    assert "[-2:]" in text


def test_gathered_gradients_are_applied_to_the_weights_themselves(tmp_path):
    text = plain(
        tmp_path,
        MODEL,
        """
        optimizer = tf.train.GradientDescentOptimizer(0.1)
        pairs = optimizer.compute_gradients(loss)
        sums = [tf.placeholder(tf.float32, [2, 1]) for _ in range(1)]
        step = optimizer.apply_gradients([(sums[i], pair[1]) for i, pair in enumerate(pairs)])
        sess.run(step, dict(zip(sums, [np.ones((2, 1))])))
        """,
    )
    assert "(sums[i], weight) for i, weight in enumerate([w])" in text


def test_an_object_that_a_branch_returns_keeps_its_attributes(tmp_path):
    text = plain(
        tmp_path,
        """
        class Agent:
            def __init__(self):
                self.x = tf.placeholder(tf.float32, [None])
                self.y = 2 * self.x
            def act(self):
                return tf.Session().run(self.y, {self.x: [1.0]})
        def make(kind):
            if kind == "agent":
                return Agent()
            raise ValueError(kind)
        print(make(input()).act())
        """,
    )
    assert "self.y(np.float32([1.0])).numpy()" in text


def test_placeholders_that_a_loop_lists_and_feeds_are_one_parameter(tmp_path):
    text = plain(
        tmp_path,
        MODEL,
        """
        holders = []
        for variable in tf.trainable_variables():
            holders.append(tf.placeholder(tf.float32))
        step = tf.train.GradientDescentOptimizer(0.1).apply_gradients(zip(holders, [w]))
        sess.run(step, dict(zip(holders, [np.ones((2, 1))])))
        feed = {x: np.eye(2)}
        gradients = [np.ones((2, 1))]
        for holder, gradient in zip(holders, gradients):
            feed[holder] = gradient
        sess.run(step, feed)
        """,
    )
    assert "[np.float32(each) for each in gradients]" in text
    assert "def step(holders, x=None):" in text  # with `**unused`, the second call would fail


def test_a_network_finds_an_inner_shape_by_a_first_pass(tmp_path):
    text = plain(
        tmp_path,
        """
        def network(x):
            h = tf.layers.conv2d(x, 2, 2)
            size = np.prod(h.get_shape().as_list()[1:])
            return tf.matmul(tf.reshape(h, [-1, size]), tf.get_variable("w", [size, 2]))
        x = tf.placeholder(tf.float32, [None, 3, 3, 1])
        y = network(x)
        print(tf.Session().run(y, {x: np.ones((2, 3, 3, 1))}))
        """,
    )
    build = text[text.index("def build(") : text.index("def call(")]
    assert "h = self.h_layer(x)" in build
    assert "self.size = np.prod(h.shape.as_list()[1:])" in build


@pytest.mark.tensorflow
def test_the_call_that_makes_the_weights_leaves_the_averages_as_they_were(tmp_path):
    source = """
        x = tf.placeholder(tf.float32, [None, 2])
        y = tf.contrib.slim.batch_norm(x, decay=0.5, updates_collections=None)
        variance = tf.global_variables()[-1]
        sess = tf.Session()
        sess.run(tf.global_variables_initializer())
        print(sess.run(variance))
        sess.run(y, {x: np.eye(2)})
    """
    result = migrate(tmp_path, HEAD + clean(source), faithful=False, in_place=True)
    assert [change.obstacle for change in result.plan.changes] == [None]
    assert run_python(tmp_path, "import model").strip() == "[1. 1.]"


def test_a_helper_that_nothing_calls_is_left_to_the_sharing_rule(tmp_path):
    text = plain(
        tmp_path,
        """
        def spare(x, size):
            return tf.matmul(x, tf.get_variable("w", [2, size]))
        """,
        MODEL,
        "sess.run(train, {x: np.eye(2)})",
    )
    assert "def train_step(x):" in text
    assert "def spare(x, size):" in text
    assert "get_variable" not in text


def test_a_run_on_an_object_of_either_class_calls_a_method_that_both_have(tmp_path):
    text = plain(
        tmp_path,
        """
        class Small:
            def __init__(self, x):
                self.out = tf.layers.dense(x, 2)
        class Scaled:
            def __init__(self, x):
                self.out = 2 * tf.layers.dense(x, 2)
        x = tf.placeholder(tf.float32, [None, 2])
        if np.random.rand() > 0.5:
            net = Small(x)
        else:
            net = Scaled(x)
        print(tf.Session().run(net.out, {x: np.eye(2)}))
        """,
    )
    assert text.count("def out(self, x):") == 2
    assert "print(net.out(np.float32(np.eye(2))).numpy())" in text


def test_an_arg_scope_reaches_the_normalizer_of_another_layer(tmp_path):
    text = plain(
        tmp_path,
        """
        import tensorflow.contrib.slim as slim
        x = tf.placeholder(tf.float32, [None, 2])
        with slim.arg_scope([slim.fully_connected], normalizer_fn=slim.batch_norm):
            with slim.arg_scope([slim.batch_norm], is_training=False, epsilon=0.25):
                y = slim.fully_connected(x, 2)
        print(tf.Session().run(y, {x: np.eye(2)}))
        """,
    )
    assert all(each in text for each in ("use_bias=False", "epsilon=0.25", "training=False"))


def test_a_loop_over_computed_names_has_a_layer_for_each(tmp_path):
    text = plain(
        tmp_path,
        """
        names = [each.strip() for each in input().split(",")]
        h = x = tf.placeholder(tf.float32, [None, 2])
        for name in names:
            h = tf.layers.dense(h, 2, name=name)
        print(tf.Session().run(h, {x: np.eye(2)}))
        """,
    )
    assert "dense_layers.append(" in text


def test_a_layer_that_keeps_the_weight_of_another_does_not_list_them(tmp_path):
    text = plain(
        tmp_path,
        """
        def scaled(x, name):
            w = tf.get_variable(name, [2])
            return x * w, w
        def network(x):
            x, _ = scaled(x, "first")
            x, w = scaled(x, "second")
            return x + w
        x = tf.placeholder(tf.float32, [None, 2])
        y = network(x)
        weights = tf.trainable_variables()
        print(tf.Session().run(y, {x: np.eye(2)}), len(weights))
        """,
    )
    listed = text[text.index("\nweights = ") :]
    assert listed.count(".trainable_weights") == 2  # Keras would put the kept one first


def test_a_slice_of_an_inputs_shape_is_still_a_shape(tmp_path):
    text = plain(
        tmp_path,
        """
        def linear(x):
            return tf.matmul(x, tf.get_variable("w", [x.shape[1:].num_elements(), 2]))
        x = tf.placeholder(tf.float32, [None, 2])
        y = linear(x)
        print(tf.Session().run(y, {x: np.eye(2)}))
        """,
    )
    assert "tf.TensorShape(x_shape)[1:].num_elements()" in text


def test_a_sum_that_starts_as_a_number_moves_with_its_loop(tmp_path):
    text = plain(
        tmp_path,
        """
        w = tf.Variable(1.0)
        error = 0.0
        for target in [1.0, 2.0]:
            error += (w - target) ** 2
        print(tf.Session().run(error))
        """,
    )
    assert "    error = 0.0\n    for target in [1.0, 2.0]:" in text


def test_a_number_that_is_assigned_beside_a_tensor_stays(tmp_path):
    text = plain(tmp_path, MODEL, "size = 1\nsame, size = loss, 3\nprint(size)")
    assert "size = 3\nprint(size)" in text


def test_a_weight_of_keras_is_converted_before_it_is_multiplied(tmp_path):
    text = plain(
        tmp_path,
        """
        x = tf.placeholder(tf.float32, [None, 2])
        y = tf.layers.dense(x, 2)
        shrink = [w.assign(tf.multiply(w, 0.5)) for w in tf.trainable_variables()]
        tf.Session().run(shrink)
        """,
    )
    assert "w.assign(tf.multiply(tf.convert_to_tensor(w), 0.5))" in text


OBSTACLES = {
    "lists that sort differently": """
        b, a = tf.Variable(1.0, name="b"), tf.Variable(2.0, name="a")
        c, d = tf.Variable(3.0, name="c"), tf.Variable(4.0, name="d")
        old = sorted([b, a], key=lambda v: v.name)
        new = sorted([c, d], key=lambda v: v.name)
        sess.run(tf.global_variables_initializer())
        sess.run([one.assign(other) for one, other in zip(old, new)])
    """,
    "a collection that a branch adds to": """
        tf.add_to_collection("losses", loss)
        if input():
            tf.add_to_collection("losses", 2 * loss)
        total = tf.add_n(tf.get_collection("losses"))
        print(sess.run(total, {x: np.eye(2)}))
    """,
    "an arg_scope around a helper": """
        slim = tf.contrib.slim
        def head(value):
            return slim.fully_connected(value, 1)
        with slim.arg_scope([slim.fully_connected], activation_fn=None):
            y = head(x)
        sess.run(tf.global_variables_initializer())
        print(sess.run(y, {x: np.eye(2)}))
    """,
}


@pytest.mark.parametrize("reason", OBSTACLES)
def test_what_only_looks_like_them_is_not_written_in_the_plain_form(tmp_path, reason):
    source = HEAD + clean(MODEL) + clean(OBSTACLES[reason])
    assert migrate(tmp_path, source, faithful=False).plan.plain_programs == []


@pytest.mark.exhaustive
@pytest.mark.tensorflow
@pytest.mark.tf1
def test_each_prints_what_it_did_on_tf1(tmp_path, tf1_python):
    with contextlib.closing(Judge(tf1_python)) as judge:
        programs = {name: first_with(features) for name, features in FEATURES.items()}
        trials = [judge.try_program(x.files, tmp_path / name) for name, x in programs.items()]
    assert [(each.outcome, each.detail) for each in trials] == [(Outcome.PLAIN, "")] * len(FEATURES)


IDIOMS = {case.title: case for case in cases_in(FOLDER / "plain.txt")}
PYTHON_2 = (
    HEAD + clean(MODEL) + "share = loss / len(__file__)\nprint sess.run(share, {x: np.eye(2)})\n"
)
BY_A_STAR = {
    "nets/__init__.py": "from .dense import *",
    "nets/dense.py": """
        import tensorflow as tf

        def head(x):
            return tf.layers.dense(x, 2)
    """,
    "main.py": """
        import tensorflow as tf
        from nets import head

        x = tf.placeholder(tf.float32, [None, 3])
        q = head(x)
        sess = tf.Session()
        sess.run(tf.global_variables_initializer())
        print(sess.run(q, {x: [[1, 2, 3]]}))
    """,
}


@pytest.mark.parametrize(
    "files",
    [
        IDIOMS["initializers are grouped"].program,
        IDIOMS["+a list that was fed is cleared after its run"].program,
        IDIOMS["+a method uses the network of another again"].program,
        PYTHON_2,
        BY_A_STAR,
    ],
    ids=[
        "grouped initializers",
        "a buffer of gradients",
        "a wrapper",
        "an old division",
        "a star import",
    ],
)
def test_it_is_written_in_the_plain_form(tmp_path, files):
    changes = migrate(tmp_path, files, faithful=False).plan.changes
    assert [change.obstacle for change in changes] == [None]
