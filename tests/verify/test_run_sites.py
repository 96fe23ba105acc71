"""A run site that its script cannot reach is checked on its own, and a mistake in it is found."""

import pytest

from tests.further_cases import with_further
from tests.verify.test_stand_ins import NETWORK
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

TRAINS = """
    sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})"""
# What follows the network, what the verdict has to say, and a mistake that only that can show.
PROGRAMS = {
    "in a branch that fails when it is forced": (
        TRAINS
        + """
    plots = None
    if plots:
        if plots.grid is None or plots.is_closed:
            raise SystemExit("nothing to draw on")
        raise_again = [int(each) for each in plots.rows]
        while True:
            raise ValueError(raise_again)
        shown = sess.run(later, {x: plots.grid})
    """,
        "each on its own",
        ("relu", "elu"),
    ),
    "with a feed dict that two branches fill": (
        TRAINS
        + """
    def replay(buffer, is_new):
        if len(buffer) != 32:
            raise ValueError("not a batch")
        feed = {x: buffer.states}
        if is_new:
            feed[y] = buffer.rewards
        else:
            feed[y] = 2 * buffer.returns
        sess.run(train, feed)
        raise NotImplementedError
    """,
        "each on its own",
        ("buffer.rewards", "buffer.rewards / 2"),
    ),
    "with a saver that its function makes first": (
        TRAINS
        + """
    def load(folder):
        if len(folder) != 40:
            raise ValueError("not a run's folder")
        loader = tf.train.Saver([w])
        print("loading")
        loader.restore(sess, folder)
        raise NotImplementedError
    """,
        "each on its own",
        ("loader.restore(", "loader.save("),
    ),
    "with its fetches in a list": (
        TRAINS
        + """
    def replay(buffer):
        if len(buffer) != 32:
            raise ValueError("not a batch")
        while True:
            raise NotImplementedError
        fetches = [later, train]
        feed = {x: buffer.states, y: buffer.rewards}
        shown, _ = sess.run(fetches, feed)
    """,
        "each on its own",
        ("buffer.rewards", "buffer.rewards / 2"),
    ),
    "in a method, and returned": (
        TRAINS
        + """
    class Player:
        def __init__(self):
            self.sess, self.x, self.later = sess, x, later

        def on_frame(self, frame):
            if not isinstance(frame, np.ndarray):
                raise TypeError("not a frame")
            return self.sess.run(self.later, {self.x: [frame]})[0]

    player = Player()
    """,
        "each on its own",
        (")[0]", ")[0, :1]"),
    ),
    "whose feeds fail": (
        """
    history = {}
    for step in range(3):
        sess.run(train, {x: history[step], y: np.ones((5, 2))})
    """,
        "made-up numbers for the feeds that fail",
        ("np.ones((5, 2))", "np.zeros((5, 2))"),
    ),
    "after a statement that TensorFlow rejects": (
        """
    print(tf.TensorShape([2]).merge_with([3]))
    for step in range(3):
        sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
    """,
        "both sides stopped before model.py:",
        ("np.eye(4)", "2 * np.eye(4)"),
    ),
}
FURTHER = (
    "in a branch that fails when it is forced",
    "after a statement that TensorFlow rejects",
    "with a feed dict that two branches fill",
    "with a saver that its function makes first",
    "with its fetches in a list",
)


@pytest.mark.parametrize("faithful", [False, pytest.param(True, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("name", with_further(PROGRAMS, *FURTHER))
def test_a_run_site(judge, name, faithful):
    rest, note, mistake = PROGRAMS[name]
    files = {"model.py": NETWORK + rest}
    outcome = judge(files, faithful=faithful)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert note in " ".join(outcome.models[0].notes)
    assert not judge(files, mistake, faithful=faithful).passed


@pytest.mark.exhaustive
def test_a_feed_dict_that_the_rewrite_left_as_it_was(judge):
    rest = """
    print(sess.run("Tanh:0", {x: np.eye(4)}))
    frames = np.zeros([0, 7])
    for index in range(len(frames)):
        feed = {x: frames[index]}
        print("replaying")
        shown = sess.run(later, feed)
    """
    files = {"model.py": NETWORK.replace("(x, w))", "(x, w), name='Tanh')") + TRAINS + rest}
    outcome = judge(files)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert not judge(files, ("compute(later, feed)", "compute(q, feed)")).passed


def test_a_batch_of_stand_ins_gets_the_size_that_the_graph_has_built_in(judge):
    rest = """
    import absent_data
    batch_size = 6
    pairs = tf.reshape(q, [batch_size, 2]) * tf.range(2.0)
    print(sess.run(pairs, {x: absent_data.load()}))
    """
    assert judge({"model.py": NETWORK + rest}).verdict is Verdict.EQUIVALENT
    assert judge({"model.py": NETWORK + rest}, ("tanh", "sigmoid")).verdict is Verdict.DIFFERS


def test_a_sparse_feed_from_a_missing_file(judge):
    rest = """
    import absent_data
    links = tf.sparse_placeholder(tf.float32)
    spread = tf.sparse_tensor_dense_matmul(links, later)
    print(sess.run(spread, {links: absent_data.links(), x: absent_data.rows()}))
    """
    assert judge({"model.py": NETWORK + rest}).verdict is Verdict.EQUIVALENT
    assert judge({"model.py": NETWORK + rest}, ("relu", "elu")).verdict is Verdict.DIFFERS


def test_a_graph_that_asks_for_a_gpu(judge):
    rest = """
    with tf.device("/gpu:0"):
        doubled = 2 * later
    print(sess.run(doubled, {x: np.eye(4)}))
    """
    assert judge({"model.py": NETWORK + rest}).verdict is Verdict.EQUIVALENT


def test_a_checkpoint_moves_a_constant_bias_far_enough_to_show_its_activation(judge):
    rest = """
    bias = tf.Variable(tf.constant(0.01, shape=[64]))
    shown = tf.nn.leaky_relu(bias + 0 * tf.reduce_sum(q))
    tf.train.Saver().restore(sess, "absent/model")
    print(sess.run(shown, {x: np.eye(4)}))
    """
    assert judge({"model.py": NETWORK + rest}, ("leaky_relu", "elu")).verdict is Verdict.DIFFERS


def test_a_line_that_stops_both_sides_is_pointed_out(judge):
    rest = (
        TRAINS
        + """
    import collections
    scores = collections.deque(maxlen=100.0)
    """
    )
    outcome = judge({"model.py": NETWORK + rest})
    assert "the program stops at model.py:" in " ".join(outcome.models[0].notes)


@pytest.mark.exhaustive
def test_a_function_that_nothing_calls_gets_the_scripts_numbered_objects(judge):
    rest = """
    agent1_sync = frozen.assign(0.5 * w)
    agent2_sync = frozen.assign(w)
    sess.run(agent1_sync)

    def synchronize(agent_sync, sess):
        sess.run([agent_sync])
    """
    files = {"model.py": NETWORK + rest + TRAINS}
    outcome = judge(files)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert not judge(files, ("compute([agent_sync])", "compute([])")).passed
    without_a_run = NETWORK + rest.replace("sess.run(agent1_sync)", "") + TRAINS
    assert judge({"model.py": without_a_run}).unused == ("model.py:synchronize",)


def test_a_script_that_only_builds_the_model_holds_back_no_other(judge):
    library = """
    import tensorflow as tf

    def network(x):
        with tf.variable_scope("q"):
            return tf.layers.dense(x, 2, tf.tanh)
    """
    builds = """
    import tensorflow as tf
    from model import network

    x = tf.placeholder(tf.float32, [None, 4])
    q = network(x)
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    """
    plays = builds + "print(sess.run(q, {x: [[1, 2, 3, 4]]}))"
    files = {"model.py": library, "scripted.py": builds, "play.py": plays}
    outcome = judge(files)
    [idle] = (each for each in outcome.models if each.name == "scripted.py")
    assert outcome.passed and not idle.passed and not idle.counts
    assert not judge(files, ("tanh", "sigmoid")).passed
    # What this one computes is not seen, so its lines prove nothing.
    unseen = builds + "for _ in range(int(sess.run(q, {x: [[1, 2, 3, 4]]}).sum())): pass"
    assert not judge(files | {"scripted.py": unseen}).passed
