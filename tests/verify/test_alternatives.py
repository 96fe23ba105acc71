"""Code that a user would choose in the place of the default is run, and a mistake in it found."""

import pytest

from tests.further_cases import with_further
from tests.projects import migrate
from tests.verify.test_stand_ins import NETWORK
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

HEADS = """
    class Head:
        pass

    class Smooth(Head):
        def __init__(self):
            self.out = tf.nn.softplus(tf.log(1 + q * q))

    class Sharp(Head):
        def __init__(self):
            self.out = tf.nn.elu(tf.log(2 + q * q))

    import argparse
    parser = argparse.ArgumentParser()
"""
SHOWS = """
    print(sess.run(head.out, {x: np.eye(4)}))
"""
PROGRAMS = {
    "`--depth` set to 2 and `--plot` set to True": """
    parser.add_argument("--depth", type=int, default=5)
    parser.add_argument("--plot", type=bool, default=False)
    options = parser.parse_args()
    depth, grid = options.depth, np.ones((options.depth, 2)).reshape(1, -1)
    head = Smooth()
    if depth == 2 and options.plot:
        head = Sharp()
        print(sess.run(head.out, {x: grid}))
    """,
    "`kind` read as 'sharp'": """
    kind = "smooth"
    make = Smooth
    if kind == "sharp":
        make = Sharp
    head = make()
    """,
    "`--head` set to 'sharp'": """
    parser.add_argument("--head", default="smooth", choices=["smooth", "sharp"])
    head = {"smooth": Smooth, "sharp": Sharp}[parser.parse_args().head]()
    """,
    "`is_deep` made True, and then the loop": """
    head, is_deep = Smooth(), len("") > 0
    if is_deep:
        for _ in range(len("")):
            head = Sharp()
    """,
    "`--sharp` set to True": """
    import functools
    parser.add_argument("--sharp", action="store_true")
    def chosen(options):
        if options.sharp:
            return functools.partial(Sharp)
        return Smooth
    head = chosen(parser.parse_args())()
    """,
    "Sharp in the place of Smooth": """
    head = [Smooth, Sharp][int("0")]()
    """,
}
FURTHER = (
    "`kind` read as 'sharp'",
    "`--head` set to 'sharp'",
    "`--sharp` set to True",
    "`is_deep` made True, and then the loop",
)


@pytest.mark.parametrize("choice", with_further(PROGRAMS, *FURTHER))
def test_code_that_runs_only_with(judge, choice):
    files = {"model.py": NETWORK + HEADS + PROGRAMS[choice] + SHOWS}
    outcome = judge(files)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert choice in " ".join(outcome.models[0].notes)
    assert not judge(files, ("tf.nn.elu", "tf.nn.selu")).passed


TRIALS = """
    import numpy as np
    import tensorflow as tf

    def trial(number):
        with tf.variable_scope("trial_%d" % number):
            x = tf.placeholder(tf.float32, [2])
            w = tf.get_variable("w", [2])
            step = tf.train.GradientDescentOptimizer(0.25).minimize(tf.reduce_sum(w * w * x))
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in range(2):
                sess.run(step, {x: np.ones(2)})

    for number in range(2):
        trial(number)
"""


def test_a_later_session_does_not_wipe_a_finished_model(judge):
    assert judge(TRIALS).verdict is Verdict.EQUIVALENT
    assert judge(TRIALS, ("0.25", "0.2")).verdict is Verdict.DIFFERS


DOUBTFUL = """
    import numpy as np
    import tensorflow as tf

    class Log:
        def __init__(self, names):
            for name in names:
                setattr(self, name + "_in", tf.placeholder(tf.float32, []))
                setattr(self, name + "_out", tf.tanh(2 * getattr(self, name + "_in")))

    log = Log(["reward", "loss"])
    with tf.Session() as sess:
        for name in ("reward", "loss"):
            print(sess.run(getattr(log, name + "_out"), {getattr(log, name + "_in"): 0.3}))
"""


def test_what_only_a_run_can_show_is_offered_only_to_be_verified(tmp_path, judge):
    assert judge(DOUBTFUL).verdict is Verdict.EQUIVALENT
    notes = migrate(tmp_path, DOUBTFUL).plan.notes
    assert any("only once verified" in each.message for each in notes)
    assert migrate(tmp_path, DOUBTFUL, may_assume=False).files == {}


@pytest.mark.exhaustive
def test_summaries_in_a_collection_whose_name_is_computed(judge):
    rest = """
    group = "shown".upper()
    tf.summary.scalar("size", tf.reduce_sum(later * later), collections=[group])
    shown, writer = tf.summary.merge_all(group), tf.summary.FileWriter("log")
    sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
    writer.add_summary(sess.run(shown, {x: np.eye(4)}), 1)
    """
    assert judge({"model.py": NETWORK + rest}).verdict is Verdict.EQUIVALENT
    assert judge({"model.py": NETWORK + rest}, ("relu", "elu")).verdict is Verdict.DIFFERS


IDIOMS = {
    "a tensor among the flags": """
    FLAGS = tf.app.flags.FLAGS
    FLAGS.parts = {"x": x}
    print(sess.run(tf.nn.softplus(FLAGS.parts["x"] * 2), {x: np.eye(4)}))
    """,
    "a list of initializers that resets": """
    restart = [each.initializer for each in tf.trainable_variables()]
    shown = tf.nn.softplus(q)
    for fold in range(2):
        sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
        print(sess.run(shown, {x: np.eye(4)}))
        sess.run(restart)
    """,
    "a thread that is started without an object": """
    import _thread
    import time
    shown, done = tf.nn.softplus(q), []
    def work():
        for _ in range(3):
            sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
        done.append(True)
    _thread.start_new_thread(work, ())
    while not done:
        print(sess.run(shown, {x: np.eye(4)}))
        time.sleep(0.01)
    """,
}


@pytest.mark.parametrize("idiom", IDIOMS)
def test_a_program_with(judge, idiom):
    files = {"model.py": NETWORK + IDIOMS[idiom]}
    outcome = judge(files)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert judge(files, ("softplus", "softsign")).verdict is Verdict.DIFFERS


def test_a_method_is_called_after_a_script_that_is_long_even_in_a_hurry(judge):
    rest = """
    class Reader:
        def __init__(self):
            self.out = tf.nn.elu(q)
        def unused(self, given):
            return sess.run(self.out, {x: given})
    reader = Reader()
    for turn in range(9):
        for _ in range(9):
            sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
            sess.run(train, {x: np.eye(4), y: np.zeros((4, 2))})
    """
    outcome = judge({"model.py": NETWORK + rest})
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert "Reader.unused() after its end" in " ".join(outcome.models[0].notes)
