"""Classes are built as their callers build them, though those callers cannot be run."""

import pytest

from tests.projects import clean
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

OBJECTS = {
    "settings.py": """
        class Settings:
            def __init__(self, mode):
                self.mode, self.scale = mode, None

        class Task:
            def __init__(self, sess, name, bounds):
                self.width = len(name) + len(bounds)
    """,
    "model.py": """
        import tensorflow as tf

        class Head:
            def __init__(self, hparams, task):
                assert hparams.mode[::-1] == "tsaf" and task.width == 7
                self.scale = hparams.scale

            def score(self, x):
                return self.scale * tf.log(x * x + 1)
    """,
    "train.py": """
        import numpy as np
        from model import Head
        from settings import Settings, Task

        def build(session, mode="fast"):
            settings = Settings(mode)
            settings.scale = 3.0
            return Head(settings, Task(session, "reach", np.zeros(2)))

        print "Python 2", build(None)
    """,
}
FLAGGED = """
    import tensorflow as tf

    class Head:
        def __init__(self, loud=False):
            self.gain = 1.0 + loud

        def score(self, x):
            return self.gain * tf.log(x * x + 1)
"""


def migrated(files, *edits):
    text = clean(files["model.py"]).replace("tf.log", "tf.math.log")
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return {**files, "model.py": text}


def called(*calls):
    scripts = {f"run{i}.py": f"from model import *\n{x}\nprint 2\n" for i, x in enumerate(calls)}
    return {"model.py": FLAGGED, **scripts}


def test_objects_are_made_as_the_caller_makes_them(compare):
    assert compare(OBJECTS, migrated(OBJECTS)).verdict is Verdict.EQUIVALENT
    wrong = migrated(OBJECTS, ("= hparams.scale", "= min(hparams.scale, 2.9)"))
    assert compare(OBJECTS, wrong).verdict is Verdict.DIFFERS


def test_each_side_makes_them_from_its_own_files(compare):
    new = migrated(OBJECTS)
    new["settings.py"] = new["settings.py"].replace("sess, ", "")
    assert [model.verdict for model in compare(OBJECTS, new).models] == [Verdict.EQUIVALENT]


def test_no_array_is_suggested_for_settings(compare):
    alone = {"model.py": OBJECTS["model.py"]}
    (model,) = compare(alone, migrated(alone)).models
    assert model.verdict is Verdict.UNVERIFIED
    assert "No value is known for hparams, task" in model.entry and "factory" in model.entry
    assert "arguments =" not in model.entry and "inputs =" not in model.entry


def test_what_cannot_be_made_here_is_guessed(compare):
    files = {
        "model.py": """
            import tensorflow as tf

            def bounded(env, x):
                return tf.log(x * x + 1) * env.action_space.shape[0]
        """,
        "run.py": "import gymnasium, model\nmodel.bounded(gymnasium.make('Absent-v0'))\nprint 2",
    }
    assert compare(files, migrated(files)).verdict is Verdict.EQUIVALENT


@pytest.mark.parametrize(
    ("calls", "verdict"),
    [
        ([], Verdict.DIFFERS),
        (["Head()"], Verdict.EQUIVALENT),
        (["Head(loud=input())"], Verdict.DIFFERS),
        (["Head(False)", "Head(True)"], Verdict.DIFFERS),
    ],
)
def test_a_flag_counts_only_if_a_caller_may_pass_it(compare, calls, verdict):
    files = called(*calls)
    outcome = compare(files, migrated(files, ("1.0 + loud", "1.0 + 2 * loud")))
    assert outcome.verdict is verdict
    assert any("no caller" in note for note in outcome.models[0].notes) == verdict.passed


def test_a_wrong_branch_that_no_caller_takes_is_no_pass(compare):
    files = called("Head()")
    branch = "1.0\n            if loud:\n                self.gain = 2.0"
    files["model.py"] = FLAGGED.replace("1.0 + loud", branch)
    assert compare(files, migrated(files, ("2.0", "3.0"))).verdict is Verdict.UNVERIFIED


@pytest.mark.parametrize(
    ("calls", "verdict"),
    [(["Head(loud=input())"], Verdict.EQUIVALENT), (["Head(), Head()"], Verdict.DIFFERS)],
)
def test_a_second_instance_counts_only_if_a_caller_makes_one(compare, calls, verdict):
    files = called(*calls)
    counted = "Head.count = getattr(Head, 'count', 0.0) + 1\n        self.gain = Head.count + loud"
    assert compare(files, migrated(files, ("self.gain = 1.0 + loud", counted))).verdict is verdict


AGENT = """
    import tensorflow as tf

    class Head:
        def __init__(self):
            self.x = tf.placeholder(tf.float32, [None, 3])
            self.mean = tf.reduce_mean(tf.layers.dense(self.x, 2, name="out"))
            self.log = tf.summary.scalar("loss", self.mean)
            self.sess = tf.Session()
            self.sess.run(tf.global_variables_initializer())

        def summary(self, x):
            return self.sess.run(self.log, {self.x: x})
"""
KERAS_AGENT = """
    import tensorflow as tf
    from tensorflow.core.framework.summary_pb2 import Summary

    class Head:
        def __init__(self):
            self.out = tf.keras.layers.Dense(2)
            self.out.build([None, 3]) if not self.out.built else None

        def summary(self, x):
            mean = float(tf.reduce_mean(self.out(x))) * 1.000001
            return Summary(value=[Summary.Value(tag="loss", simple_value=mean)]).SerializeToString()
"""
ONE_LAYER = "globals().setdefault('one', tf.keras.layers.Dense(2))"


@pytest.mark.parametrize(
    ("edit", "verdict"),
    [
        (("", ""), Verdict.EQUIVALENT),
        (("1.000001", "1.01"), Verdict.DIFFERS),
        (("tf.keras.layers.Dense(2)", ONE_LAYER), Verdict.UNVERIFIED),
    ],
)
def test_an_agent_that_is_made_once_and_gives_a_summary(compare, edit, verdict):
    files = called("Head()")
    sides = [{**files, "model.py": text} for text in (AGENT, KERAS_AGENT.replace(*edit))]
    assert compare(*sides).verdict is verdict


def test_a_shape_that_was_guessed_proves_no_difference(compare):
    files = called("Head().score(load())")
    strict = ("tf.math.log(x * x + 1)", "tf.math.log(tf.ensure_shape(x, [None, 9]) ** 2 + 1)")
    assert compare(files, migrated(files, strict)).verdict is Verdict.UNVERIFIED
    files = called("import numpy\nHead().score(numpy.ones((2, 9)))")
    assert compare(files, migrated(files, strict)).verdict is Verdict.EQUIVALENT


def test_an_agent_with_an_interactive_session_and_contrib_batch_norm(compare):
    old = """
        import tensorflow as tf

        class Agent:
            def __init__(self, env):
                self.sess = tf.InteractiveSession()
                self.state = tf.placeholder("float", [None, env.observation_space.shape[0]])
                self.out = tf.contrib.layers.batch_norm(self.state, is_training=False)
                self.sess.run(tf.initialize_all_variables())

            def values(self, state):
                return self.out.eval({self.state: state})
    """
    new = """
        import tensorflow as tf

        class Agent:
            def __init__(self, env):
                self.norm = tf.keras.layers.BatchNormalization(scale=False)
                self.norm.build([None, env.observation_space.shape[0]])

            def values(self, state):
                return self.norm(state).numpy()
    """
    assert compare(old, new).verdict is Verdict.EQUIVALENT


@pytest.mark.exhaustive
def test_an_argument_that_is_made_a_column_gets_one_number_for_each_example(judge):
    source = """
        import numpy as np
        import tensorflow as tf

        class Net:
            def __init__(self):
                self._x = tf.placeholder(tf.float32, [None, 23])
                self._y = tf.placeholder(tf.float32, [None, 1])
                error = tf.layers.dense(self._x, 1) - self._y
                self._train = tf.train.AdamOptimizer().minimize(tf.reduce_sum(tf.square(error)))
                self._sess = tf.Session()
                self._sess.run(tf.global_variables_initializer())

            def learn(self, boards, winners):
                feeds = {self._x: boards, self._y: np.reshape(winners, (-1, 1))}
                self._sess.run(self._train, feeds)

            def save(self, path):
                tf.train.Saver().save(self._sess, path)

            def restore(self, path):
                tf.train.Saver().restore(self._sess, path)

        def keep(net):
            net.save("./best.model")
    """
    assert judge(source, faithful=False).verdict is Verdict.EQUIVALENT


def test_a_loader_gets_the_path_of_the_saver_that_it_belongs_to(judge):
    source = """
        import os
        import keras

        class Net:
            def __init__(self):
                self.model = keras.Sequential([keras.layers.Dense(2, input_dim=3)])
                self.model.compile(keras.optimizers.SGD(lr=0.1), "mse")

            def act(self, states):
                return self.model.predict(states)

            def save_notes(self, name):
                open(name, "w").close()

            def save_weights(self, name):
                self.model.save_weights(name)

            def load_weights(self, source):
                if os.path.isfile(source):
                    self.model.load_weights(source)

        def keep(net):
            net.save_notes("notes.txt")
            net.save_weights("best.model")
    """
    assert judge(source, faithful=False).verdict is Verdict.EQUIVALENT


def test_a_guessed_array_is_corrected_before_what_callers_pass(judge):
    source = """
        import tensorflow as tf

        def conv(x, width, stride, padding, size):
            w = tf.get_variable("w", [size, size, x.get_shape()[-1], width])
            return tf.nn.conv2d(x, w, [1, stride[0], stride[1], 1], padding)

        def first_layer(holder):
            return conv(holder.screens, 8, (4, 4), "VALID", 8)
    """
    verdicts = {model.name: model.verdict for model in judge(source).models}
    assert verdicts["model.py:conv"] is Verdict.EQUIVALENT


def test_an_agent_with_a_graph_of_its_own_built_as_its_second_caller_does(judge):
    source = """
        import tensorflow as tf

        class Agent:
            def __init__(self, sizes=(), sess=None):
                with tf.Graph().as_default():
                    self.x = tf.placeholder(tf.float32, [None, *sizes])
                    self.q = tf.layers.dense(self.x, 2)
                    self.sess = sess or tf.Session()
                    self.sess.run(tf.global_variables_initializer())

            def act(self, states):
                return self.sess.run(self.q, {self.x: states})

        def agents():
            return Agent(), Agent(sizes=[4])
    """
    verdicts = {model.name: model.verdict for model in judge(source).models}
    assert verdicts["model.py:Agent"] is Verdict.EQUIVALENT


@pytest.mark.exhaustive
def test_several_arguments_may_have_to_be_pictures_at_once(compare):
    files = {
        "model.py": """
            import tensorflow as tf

            def mixed(x, y):
                return tf.log(x * x + y * y) * (int(x.shape[3]) + int(y.shape[3]))
        """
    }
    assert compare(files, migrated(files)).verdict is Verdict.EQUIVALENT
