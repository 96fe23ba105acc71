"""What the plain form writes, and what it leaves to the faithful one."""

import pytest

from tests.projects import clean, migrate

HEAD = "import numpy as np\nimport tensorflow as tf\n\n"
MODEL = """
    x = tf.placeholder(tf.float32, [None, 2])
    w = tf.Variable([[1.0], [2.0]])
    loss = tf.reduce_mean(tf.matmul(x, w))
    train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
"""


def plain(folder, *parts):
    result = migrate(folder, HEAD + "".join(map(clean, parts)), faithful=False)
    assert [change.obstacle for change in result.plan.changes] == [None]
    return result.text


def test_a_builder_under_two_scopes_becomes_a_class_with_two_instances(tmp_path):
    text = plain(
        tmp_path,
        """
        def q_network(x, scope, reuse=False):
            with tf.variable_scope(scope, reuse=reuse):
                # the only layer
                return tf.layers.dense(x, 2, name="out")


        class Agent:
            def __init__(self, sess):
                self.sess = sess
                self.s = tf.placeholder(tf.float32, [None, 3])
                self.q = q_network(self.s, "online")
                self.q_next = q_network(self.s, "target")
                self.q_doubled = q_network(2 * self.s, "online", reuse=True)
                pairs = zip(tf.trainable_variables("target"), tf.trainable_variables("online"))
                self.sync_op = [tf.assign(old, new) for old, new in pairs]

            def step(self, s):
                self.sess.run(self.sync_op)
                return self.sess.run([self.q, self.q_next, self.q_doubled], {self.s: s})


        print(Agent(tf.Session()).step(np.ones((1, 3))))
        """,
    )
    assert "class QNetwork(tf.keras.layers.Layer):" in text
    assert text.count("QNetwork()") == 2
    assert "self.online(2 * s)" in text
    assert "self.online(tf.zeros([1, 3]))  # makes the weights" in text
    assert text.count("# the only layer") == 1
    assert "print(Agent().step(" in text
    assert "sess" not in text


def test_a_value_that_changes_after_the_graph_read_it_is_kept(tmp_path):
    text = plain(
        tmp_path,
        """
        scale = 2.0
        x = tf.placeholder(tf.float32, [None])
        y = x * scale + np.random.rand()
        scale = 3.0
        print(tf.Session().run(y, {x: [1.0]}))
        """,
    )
    assert "initial_scale = scale\ny_rand = np.random.rand()\n" in text
    assert "return x * initial_scale + y_rand" in text


def test_an_op_that_nothing_ran_is_gone(tmp_path):
    text = plain(tmp_path, MODEL, "shrink = w.assign(w / 2)\nsess.run(train, {x: np.eye(2)})\n")
    assert "assign" not in text


def test_runs_that_change_the_same_things_share_one_function(tmp_path):
    runs = "sess.run(train, {x: np.eye(2)})\nprint(sess.run([loss, train], {x: np.eye(2)})[0])\n"
    text = plain(tmp_path, MODEL, runs)
    assert text.count("GradientTape") == 1
    assert "print(train_step(np.float32(np.eye(2))).numpy())" in text


def test_a_branch_that_the_settings_never_take_is_migrated_too(tmp_path):
    text = plain(
        tmp_path,
        """
        HUBER = False
        x = tf.placeholder(tf.float32, [None])
        if HUBER:
            loss = tf.abs(x)
        else:
            loss = tf.square(x)
        print(tf.Session().run(loss, {x: [1.0]}))
        """,
    )
    assert "def compute_loss(x):\n    if HUBER:\n        loss = tf.abs(x)\n    else:\n" in text


def test_the_call_that_makes_the_weights_has_the_rows_of_a_recurrent_state(tmp_path):
    text = plain(
        tmp_path,
        """
        BATCH = 5
        x = tf.placeholder(tf.float32, [None, 3, 2])
        cell = tf.nn.rnn_cell.GRUCell(4)
        start = cell.zero_state(BATCH, tf.float32)
        outputs, end = tf.nn.dynamic_rnn(cell, x, initial_state=start)
        print(tf.Session().run(outputs, {x: np.ones((BATCH, 3, 2))}))
        """,
    )
    assert "tf.zeros([BATCH, 3, 2])" in text


def test_a_copy_that_two_runs_need_is_written_once(tmp_path):
    text = plain(
        tmp_path,
        MODEL,
        """
        target = tf.Variable([[0.0], [0.0]])
        copies = [old.assign(new) for old, new in zip([target], [w])]
        sync = tf.group(*copies)
        sess.run(sync)
        print(sess.run([sync, loss], {x: np.eye(2)})[1], sess.run(target))
        """,
    )
    assert text.count("old.assign(new)") == 1
    assert "def sync():\n    for old, new in zip([target], [w]):\n" in text


def test_a_feed_that_is_always_added_to_its_dict_is_no_optional_parameter(tmp_path):
    loop = """
        import urllib

        for step in range(100):
            feed = {}
            feed[x] = np.eye(2)
            sess.run(train, feed)
    """
    assert "def train_step(x):" in plain(tmp_path, MODEL, loop)


def test_a_saver_does_not_see_the_variables_of_the_other_branch(tmp_path):
    text = plain(
        tmp_path,
        """
        import sys

        if sys.argv[1:]:
            trained = tf.Variable(1.0)
        else:
            replayed = tf.Variable(2.0)
            tf.train.Saver().restore(tf.Session(), "old")
        """,
    )
    assert 'NamedCheckpoint({"Variable": replayed})' in text


def test_a_variable_that_leaves_the_collection_is_left_out_of_later_lists(tmp_path):
    text = plain(
        tmp_path,
        MODEL,
        """
        b = tf.Variable(0.5)
        tf.get_collection_ref(tf.GraphKeys.TRAINABLE_VARIABLES).remove(w)
        tune = tf.train.GradientDescentOptimizer(0.1).minimize(loss + b)
        sess.run(tune, {x: np.eye(2)})
        """,
    )
    assert "weights = [b]" in text


def test_a_fetch_that_an_early_return_may_skip_is_not_taken_for_granted(tmp_path):
    text = plain(
        tmp_path,
        MODEL,
        """
        def add_update(fetches):
            if np.random.rand() < 0.5:
                return
            fetches.append(train)
        fetches = [loss]
        add_update(fetches)
        sess.run(fetches, {x: np.eye(2)})
        """,
    )
    assert 'if "train" in wanted:' in text


def test_none_takes_the_place_of_an_op_that_does_nothing(tmp_path):
    run = "sess.run(train if np.random.rand() < 0.5 else tf.no_op(), {x: np.eye(2)})\n"
    assert '"train" if np.random.rand() < 0.5 else None' in plain(tmp_path, MODEL, run)


def test_a_new_session_starts_again_what_its_checkpoint_lacks(tmp_path):
    text = plain(
        tmp_path,
        MODEL,
        """
        saver = tf.train.Saver()
        count = tf.Variable(0)
        sess.run(train, {x: np.eye(2)})
        sess.run(count.assign_add(1))
        saver.save(sess, "./model")
        with tf.Session() as second:
            second.run(tf.global_variables_initializer())
            saver.restore(second, "./model")
            print(second.run(count), second.run(w))
        """,
    )
    assert "restart(w, count)\nsaver.restore(" in text


def test_the_layers_of_two_networks_are_named_alike(tmp_path):
    text = plain(
        tmp_path,
        """
        x = tf.placeholder(tf.float32, [None, 2])
        with tf.variable_scope("actor"):
            l1 = tf.layers.dense(x, 2)
            l2 = tf.layers.dense(l1, 2)
            action = tf.layers.dense(l2, 1)
        with tf.variable_scope("critic"):
            l1 = tf.layers.dense(x, 2)
            value = tf.layers.dense(l1, 1)
        print(tf.Session().run([action, value], {x: np.eye(2)}))
        """,
    )
    assert all(f"\n{name} = " in text for name in ("actor_l1", "actor_l2", "critic_l1"))


def test_a_method_that_is_indented_unlike_its_file_still_becomes_a_class(tmp_path):
    text = plain(
        tmp_path,
        """
        class Agent:
             def build(self, x):
                size = 2
                return tf.layers.dense(x, size)
        x = tf.placeholder(tf.float32, [None, 2])
        y = Agent().build(x)
        print(tf.Session().run(y, {x: np.eye(2)}))
        """,
    )
    assert "tf.keras.layers.Dense(size)" in text


@pytest.mark.parametrize("faithful", [False, True])
@pytest.mark.parametrize(
    ("cause", "code"),
    [
        ("as a string", "exec('w = tf.get_variable(\"w\", [1])')\nprint(sess.run(tf.ones(2)))"),
        ("`baselines`", "from baselines import deepq\ndeepq.learn()"),
    ],
)
def test_a_session_stays_for_graph_code_that_is_out_of_sight(tmp_path, faithful, cause, code):
    start = "sess = tf.InteractiveSession()\nsess.run(tf.global_variables_initializer())\n"
    result = migrate(tmp_path, HEAD + start + code + "\n", faithful=faithful)
    assert result.files == {}
    assert any(cause in finding.message for finding in result.plan.findings)


OBSTACLES = {
    "are not all tensors with names": """
        fetches = [loss]
        for step in range(100):
            sess.run(fetches, {x: np.eye(2)})
            if step == 50:
                fetches.append(w)
    """,
    "also draws numbers in Python": """
        def scaled(value):
            with tf.variable_scope("scaled", reuse=tf.AUTO_REUSE):
                return value * tf.get_variable("scale", initializer=np.random.rand(1).astype("f"))
        once = scaled(x)
        twice = scaled(once)
        sess.run(tf.global_variables_initializer())
        print(sess.run(twice, {x: np.eye(2)}))
    """,
    "of which this run wants only some": """
        for _ in range(2):
            halve, double = [w.assign(w / 2)], [w.assign(w * 2)]
        sess.run(halve)
        print(sess.run(w))
    """,
    "its first value cannot be computed again": """
        noisy = tf.Variable(tf.random_normal([2]) + np.random.rand(2))
        for trial in range(2):
            sess.run(noisy.initializer)
            print(sess.run(noisy))
    """,
    "is changed after the graph has read it": """
        mask = np.ones(2, np.float32)
        masked = x * mask
        mask[0] = 0
        print(sess.run(masked, {x: np.eye(2)}))
    """,
}


@pytest.mark.parametrize("reason", OBSTACLES)
def test_what_it_cannot_express_gets_the_faithful_form(tmp_path, reason):
    source = HEAD + clean(MODEL) + clean(OBSTACLES[reason])
    (change,) = migrate(tmp_path, source, faithful=False).plan.changes
    assert reason in change.obstacle.message


def test_a_layer_on_float64_is_left_to_the_form_that_keeps_its_type(tmp_path):
    source = """
        x = tf.placeholder(tf.float64, [None, 2])
        y = tf.layers.dense(x, 2)
        print(tf.Session().run(y, {x: np.ones((1, 2))}))
    """
    (change,) = migrate(tmp_path, HEAD + clean(source), faithful=False).plan.changes
    assert "float64" in change.obstacle.message


def test_the_list_of_weights_does_not_take_the_name_of_a_variable(tmp_path):
    source = """
        import tensorflow as tf

        x = tf.placeholder(tf.float32, [None, 2])
        weights = tf.Variable(tf.zeros([2, 1]))
        step = tf.train.GradientDescentOptimizer(1.0).minimize(tf.reduce_sum(tf.matmul(x, weights)))
        sess = tf.Session()
        sess.run(tf.global_variables_initializer())
        sess.run(step, {x: [[1, 2]]})
    """
    assert "variables = [weights]" in migrate(tmp_path, source, faithful=False).text
