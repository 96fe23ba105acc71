"""Sizes, files and flags that a program would get from its data or from another script."""

import pytest

from tests.projects import write
from tests.verify.test_stand_ins import NETWORK
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

HEAD = "\n    import numpy as np\n    import tensorflow as tf\n"
TRAINS = """
    step = tf.train.GradientDescentOptimizer(0.25).minimize(tf.reduce_mean(tf.square(y)))
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
"""
PROGRAMS = {
    "a size that was counted in missing data": f"""{HEAD}
    import absent_stories
    stories = []
    stories += open("stories.txt").readlines()
    memory_length = len(stories)
    x = tf.placeholder(tf.float32, [None, memory_length])
    y = tf.reshape(x, [-1, 1]) * tf.Variable([[1.5]]) + tf.ones([tf.shape(x)[0], 4])[0, 0]
    y = tf.reshape(y, [-1, 4]) + x
    {TRAINS}
    sess.run(step, {{x: absent_stories.batch()}})
    """,
    "a sparse matrix beside real features": f"""{HEAD}
    import absent_graphs
    links = tf.sparse_placeholder(tf.float32)
    y = tf.sparse_tensor_dense_matmul(links, tf.Variable(tf.random_normal([37, 2])))
    {TRAINS}
    sess.run(step, {{links: absent_graphs.adjacency()}})
    """,
    "a vocabulary that its trainer saves": f"""{HEAD}
    words = tf.contrib.learn.preprocessing.VocabularyProcessor.restore("runs/vocabulary")
    x = tf.placeholder(tf.int32, [None, 3])
    y = tf.gather(tf.Variable(tf.random_normal([5, 2])), x)
    {TRAINS}
    sess.run(step, {{x: np.array(list(words.transform(["a b c"])))}})
    """,
}


@pytest.mark.parametrize("missing", PROGRAMS)
def test_a_script_is_verified_without(judge, missing):
    outcome = judge(PROGRAMS[missing])
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert judge(PROGRAMS[missing], ("0.25", "0.5")).verdict is Verdict.DIFFERS


def test_a_library_gets_the_flags_that_its_script_defines(judge):
    files = {
        "model.py": f"""{HEAD}
    def head(x):
        return tf.layers.dense(x, tf.flags.FLAGS.width, tf.nn.relu, name="head")
    """,
        "options.py": "import tensorflow as tf\ntf.flags.DEFINE_integer('width', 9, 'Units.')\n",
    }
    (model,) = (x for x in judge(files).models if x.name == "model.py:head")
    assert model.verdict is Verdict.EQUIVALENT and model.variables[0].shape[-1] == 9


def test_a_script_that_does_nothing_without_a_checkpoint_gets_one(judge):
    program = """
    nothing = tf.Variable(np.zeros((0, 2), np.float32))
    if tf.train.checkpoint_exists("saved/model"):
        saver.restore(sess, "saved/model")
        print(sess.run(later, {x: np.eye(4)}))
    """
    (model,) = judge(NETWORK + program).models
    assert model.verdict is Verdict.EQUIVALENT, model
    assert "with the checkpoints that it looks for, since" in " ".join(model.notes)


@pytest.mark.exhaustive
def test_a_checkpoint_far_above_the_project_is_given_to_both_sides(judge):
    program = """
    sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
    saver.restore(sess, tf.train.latest_checkpoint("../../log/"))
    print(sess.run(later, {x: np.eye(4)}))
    """
    (model,) = judge(NETWORK + program).models
    assert model.verdict is Verdict.EQUIVALENT, model


@pytest.mark.exhaustive
def test_a_function_that_builds_the_model_anew_is_called_in_a_new_graph(judge):
    program = f"""{HEAD}
    def network(x):
        with tf.variable_scope("net"):
            return tf.matmul(x, tf.get_variable("w", [x.shape[1], 2]))

    def evaluate():
        x = tf.placeholder(tf.float32, [None, 3])
        scores = tf.nn.softmax(network(x))
        with tf.Session() as sess:
            tf.train.Saver().restore(sess, "saved/model")
            print(sess.run(scores, {{x: np.eye(3)}}))

    x = tf.placeholder(tf.float32, [None, 3])
    y = network(x)
    {TRAINS}
    sess.run(step, {{x: np.eye(3)}})
    """
    outcome = judge(program)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert "evaluate() in a new graph" in " ".join(outcome.models[0].notes)
    assert not judge(program, ("softmax", "sigmoid")).passed


def test_a_library_that_is_found_through_a_parent_folder(judge):
    script = f"""
    import os, sys
    sys.path.insert(0, os.path.join(os.path.dirname(__file__), "..", ".."))
    {HEAD}
    from model import Player
    player = Player()
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        print(player.act(sess, np.eye(3)))
    """
    library = f"""{HEAD}
    class Player:
        def __init__(self):
            self.x = tf.placeholder(tf.float32, [None, 3])
            self.y = tf.layers.dense(self.x, 2)

        def act(self, sess, rows):
            return sess.run(self.y, {{self.x: rows}})
    """
    (model,) = judge({"runs/first/main.py": script, "model.py": library}).models
    assert (model.name, model.verdict) == ("runs/first/main.py", Verdict.EQUIVALENT)


@pytest.mark.exhaustive
def test_a_clone_with_a_dot_in_its_name_is_no_package(tmp_path, verifier):
    model = "import tensorflow as tf\ndef head(x):\n    return tf.{}(x)\n"
    old, new = (
        write(tmp_path / name / "net.tf", {"__init__.py": "", "model.py": model.format(name)})
        for name in ("exp", "math.exp")
    )
    assert verifier.trees(old, new).verdict is Verdict.EQUIVALENT


@pytest.mark.exhaustive
def test_a_clone_that_has_the_name_of_its_module(tmp_path, verifier):
    script = "from lesson import value\nprint(value.numpy())\n"
    model = "import tensorflow as tf\nvalue = tf.Variable(tf.{}([1.0, 2.0]))\n"
    files = {"lesson/main.py": script, "lesson/__init__.py": ""}
    old, new = (
        write(tmp_path / name, files | {"lesson/lesson.py": model.format(name)})
        for name in ("exp", "math.exp")
    )
    results = {each.name: each.verdict for each in verifier.trees(old, new).models}
    assert results["lesson/main.py"] is Verdict.EQUIVALENT


def test_missing_labels_that_are_made_one_hot_are_a_batch(judge):
    program = """
    import tensorflow as tf
    from some_datasets import load

    features, labels = load()
    x = tf.placeholder(tf.float32, [None, 2])
    guess = tf.argmax(tf.layers.dense(x, 3), 1)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        wanted = sess.run(tf.one_hot(labels, 3))
        print(sess.run(tf.equal(guess, tf.argmax(wanted, 1)), {x: features}))
    """
    assert judge(program).verdict is Verdict.EQUIVALENT


@pytest.mark.exhaustive
def test_a_part_of_its_own_package_that_was_never_published(judge):
    source = """
        import numpy as np
        import tensorflow as tf
        from agent.env.arm import Arm

        arm = Arm()
        x = tf.placeholder(tf.float32, [None, 3])
        action = tf.multiply(tf.layers.dense(x, arm.action_dim), (arm.speed, arm.turn))
        train = tf.train.AdamOptimizer(0.1).minimize(tf.reduce_sum(action**2))
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in range(3):
                sess.run(train, {x: arm.observe()})
    """
    outcome = judge({"model.py": source, "agent/__init__.py": ""})
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)
    assert "agent.env" in outcome.models[0].stand_ins
