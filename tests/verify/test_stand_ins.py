"""A script that cannot run here is still verified, and a mistake in it is still found."""

import pytest

from tests.further_cases import with_further
from tests.projects import clean, write
from tfmigrate_rl.model.verdicts import Candidate, Verdict

pytestmark = pytest.mark.tensorflow

NETWORK = """
    import numpy as np
    import tensorflow as tf

    x = tf.placeholder(tf.float32, [None, 4])
    y = tf.placeholder(tf.float32, [None, 2])
    w = tf.Variable(tf.random_normal([4, 2]), name="w")
    frozen = tf.Variable(tf.random_normal([4, 2]), trainable=False, name="frozen")
    q = tf.nn.tanh(tf.matmul(x, w))
    later = tf.nn.relu(tf.matmul(x, frozen))
    train = tf.train.AdamOptimizer(0.01).minimize(tf.reduce_mean(tf.square(q - y)))
    saver = tf.train.Saver()
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
"""
# What follows the network, the stand-in that it needs, and a mistake that only it can show.
PROGRAMS = {
    "a missing game": (
        """
    import absent_game
    game = absent_game.Game()
    while True:
        screen, reward = game.step()
        state = np.asarray(screen).reshape(4) / 255
        target = reward + 0.9 * sess.run(later, {x: [state]})
        sess.run(train, {x: [state], y: target})
        """,
        "absent_game",
        ("relu", "elu"),
    ),
    "an arcade game": (
        """
    from ale_python_interface import ALEInterface
    game, screen = ALEInterface(), np.empty((210, 160, 1), np.uint8)
    while not game.game_over():
        game.getScreenGrayscale(screen)
        values = sess.run(later, {x: screen[:1, :4, 0] / 255})
        reward = game.act(game.getMinimalActionSet()[np.argmax(values)])
        if game.getFrameNumber() % 50 == 0:
            sess.run(train, {x: screen[:1, :4, 0] / 255, y: reward + values})
        """,
        "ale_python_interface",
        ("relu", "elu"),
    ),
    "a buffer filled from a missing game": (
        """
    import absent_game
    memory = np.zeros((20, 6))
    for step in xrange(20):
        memory[step, :] = np.hstack(absent_game.step())
    for step in range(5):
        sess.run(train, {x: memory[:, :4], y: memory[:, 4:]})
        """,
        "absent_game xrange",
        ("memory[:, :4]", "memory[:, 1:5]"),
    ),
    "a screen that missing packages shrink": (
        """
    import cv2
    import gym
    from scipy.misc import imresize
    from skimage import color, transform
    screen = gym.make("Pong-v0").reset()
    grey = cv2.resize(cv2.cvtColor(screen, cv2.COLOR_RGB2GRAY), (4, 3)) / 255
    small = transform.resize(color.rgb2gray(screen), (3, 4)) * imresize(screen, (3, 4))[:, :, 0]
    sess.run(train, {x: grey + small / 255, y: np.ones((3, 2))})
    print(sess.run(q, {x: grey}) + np.ones((3, 2)))
        """,
        "scipy.misc.imresize, which this SciPy has dropped",
        ("tanh", "sigmoid"),
    ),
    "a folder of pictures": (
        """
    from glob import glob
    import absent_reader
    files = glob("data/faces/*.jpg")
    if len(files) < 8:
        raise ValueError("no data")
    for start in range(0, 24, 8):
        batch = [absent_reader.read(name) for name in files[start : start + 8]]
        sess.run(train, {x: batch, y: np.ones((8, 2))})
        """,
        "the names of files at data/faces/*.jpg",
        ("tanh", "sigmoid"),
    ),
    "settings in a missing package's dict, and a handler that gives up": (
        """
    import gzip, os, pickle, sys
    from easydict import EasyDict
    settings = EasyDict({"batch": {"rows": 3}})
    try:
        scale = pickle.load(open("scale.pkl", "rb"))
    except IOError:
        sys.exit(1)
    print(len(gzip.open(scale.data_file).read()))
    print(os.stat(scale.data_file).st_ino, np.ndarray(300).sum())
    with open(scale.log_file, "w") as log:
        sess.run(train, {x: np.eye(settings.batch.rows, 4), y: np.ones((3, 2))})
        """,
        "easydict",
        ("np.eye", "2 * np.eye"),
    ),
    "the space of a missing game, as a layer's width": (
        """
    import absent_game
    from gym import spaces
    space = absent_game.make().action_space[0]
    assert isinstance(space, spaces.Box) or sess.run(q)
    head = tf.contrib.layers.fully_connected(q, num_outputs=space.sample().width)
    sess.run(tf.global_variables_initializer())
    try:
        print(sess.run(head, {x: np.eye(4)}))
    except absent_game.Error:
        pass
        """,
        "absent_game",
        ("tanh", "sigmoid"),
    ),
    "threads that run until Ctrl-C": (
        """
    import absent_game, signal, threading
    def learn():
        for step in range(3):
            sess.run(train, {x: absent_game.step(), y: np.ones((5, 2))})
    signal.signal(signal.SIGINT, lambda *_: print(sess.run(later, {x: np.eye(4)})))
    threading.Thread(target=learn).start()
    signal.pause()
        """,
        "absent_game",
        ("relu", "elu"),
    ),
    "batches that must be equally long": (
        """
    import absent_game
    for step in range(2000):
        states = [absent_game.screen() for _ in range(32)]
        batch = np.array(states).astype(np.float32) / 255
        targets = []
        for state in states:
            targets.append(sess.run(later, {x: state[np.newaxis]}).ravel())
        sess.run(train, {x: np.ones((32, 4)), y: sess.run(later, {x: batch}) + targets})
    print(sess.run(q, {x: np.eye(4)}))
        """,
        "absent_game",
        ("np.eye(4)", "2 * np.eye(4)"),
    ),
    "a width from a missing game": (
        """
    import absent_game
    n_classes = len(absent_game.labels())
    more = tf.Variable(tf.random_normal([len(absent_game.screens()[0]), n_classes]))
    head = tf.layers.dense(tf.matmul(x, more), absent_game.buttons(), tf.nn.elu)
    sess.run(tf.global_variables_initializer())
    sess.run(train, {x: np.eye(4), y: sess.run(head, {x: np.eye(4)})[:, :2]})
        """,
        "absent_game",
        ("nn.elu", "nn.selu"),
    ),
    "a star import": (
        """
    from absent_game import *
    games = []
    games.append(Game(Mode.FAST))
    while games[0].is_over() == False:
        sess.run(train, {x: [games[0].screen()], y: [[0, 1]]})
        """,
        "absent_game",
        ("tanh", "sigmoid"),
    ),
    "gym": (
        """
    import gym
    env = gym.make("CartPole-v0")
    assert env.observation_space.shape == (4,) and env.action_space.n == 2
    for episode in range(3):
        state, done = env.reset(), False
        while not done:
            action = env.action_space.sample() or np.argmax(sess.run(q, {x: [state]}))
            state, reward, done, _ = env.step(action)
            sess.run(train, {x: [state], y: [[reward, action]]})
        """,
        "a simulated CartPole-v0 with its real spaces",
        ("0.01", "0.011"),
    ),
    "a data file": (
        """
    import pickle
    with open("data/absent.pickle", "rb") as file:
        inputs, labels = pickle.load(file)
    for start in range(len(inputs) // 32):
        sess.run(train, {x: inputs[start : start + 32], y: labels[start : start + 32]})
        """,
        "FileNotFoundError",
        ("tanh", "sigmoid"),
    ),
    "a checkpoint": (
        """
    saver.restore(sess, "trained/agent.ckpt")
    print(sess.run(q, {x: np.eye(4)}))
        """,
        "a checkpoint at trained/agent.ckpt",
        ("saver.restore(", "str("),
    ),
    "the latest checkpoint": (
        """
    state = tf.train.get_checkpoint_state("trained")
    if state and state.model_checkpoint_path:
        saver.restore(sess, state.model_checkpoint_path)
    print(sess.run(q, {x: np.eye(4)}))
        """,
        "a checkpoint at trained/",
        ("saver.restore(", "str("),
    ),
    "a checkpoint that may exist": (
        """
    if tf.train.checkpoint_exists("trained/agent"):
        saver.restore(sess, "trained/agent")
    print(sess.run(q, {x: np.eye(4)}))
        """,
        "a checkpoint at trained/agent",
        ("saver.restore(", "str("),
    ),
    "a path that was not given": (
        """
    def evaluate(load_path=None):
        if load_path is not None:
            saver.restore(sess, load_path)
        print(sess.run(q, {x: np.eye(4)}))

    evaluate()
        """,
        "a checkpoint at stand-in/saved",
        ("saver.restore(", "str("),
    ),
    "a person at the debugger": (
        """
    from tensorflow.python import debug as tf_debug
    sess = tf_debug.LocalCLIDebugWrapperSession(sess)
    sess.add_tensor_filter("bad", tf_debug.has_inf_or_nan)
    print(sess.run(later, {x: np.eye(4)}))
        """,
        "a session without its debugger",
        ("relu", "elu"),
    ),
    "a display": (
        """
    import tkinter

    class Maze(tkinter.Tk):
        def __init__(self):
            super().__init__()
            self.canvas = tkinter.Canvas(self)

    maze = Maze()
    for _ in range(3):
        maze.draw(sess.run(later, {x: maze.canvas.coords()}))
        sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
        """,
        "tkinter",
        ("relu", "elu"),
    ),
    "a game that is asked for its sizes": (
        """
    import collections
    import absent_game

    class Game(absent_game.Base):
        def __init__(self):
            absent_game.Base.__init__(self, "level", 1, "hard")

    game, frames = Game(), collections.deque(maxlen=4)
    pressed = tf.placeholder(tf.float32, [None, game.get_buttons_size()])
    odds, gain = tf.nn.softmax(later), tf.reduce_sum(q) * tf.reduce_sum(pressed)
    while not game.is_over():
        frames.append(game.screen())
        chances = sess.run(odds, {x: np.stack(frames).reshape(1, 4)})
        action = np.random.choice(2, p=chances.ravel())
        print(sess.run(gain, {x: np.eye(4), pressed: np.eye(2)[[action]]}))
        """,
        "absent_game",
        ("tanh", "sigmoid"),
    ),
    "pictures whose shape sizes the graph": (
        """
    import absent_pictures
    pictures = absent_pictures.load()
    count, width = pictures.shape
    shifted = q + tf.ones([count, 2])
    print(sess.run(shifted, {x: pictures}))
        """,
        "absent_pictures",
        ("tanh", "sigmoid"),
    ),
    "a robot that Gym does not have": (
        """
    import gym
    env = gym.make("RoboschoolWalker2d-v1")
    count = env.action_space.n if False else env.action_space.shape[0]
    print(sess.run(tf.one_hot(0, count) * q, {x: [env.reset()]}))
        """,
        "with guessed spaces",
        ("tanh", "sigmoid"),
    ),
    "a required argument": (
        """
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("steps", type=int)
    for _ in range(parser.parse_args().steps):
        sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
        """,
        "the argument steps",
        ("0.01", "0.011"),
    ),
    "a game whose spaces were guessed wrong": (
        """
    import gym
    env = gym.make("Unheard-of-v0")
    wide = tf.placeholder(tf.float32, [None, 3, 4])
    summed = tf.matmul(tf.reduce_sum(wide, 1), w)
    screen = env.reset()
    sess.run(train, {x: np.eye(4), y: sess.run(summed, {wide: screen[np.newaxis]}).repeat(4, 0)})
        """,
        "the shape of a feed",
        ("reduce_sum(wide", "reduce_mean(wide"),
    ),
    "a size, and a batch of a fixed length": (
        """
    import absent_game
    choices = len(absent_game.legal_moves())
    head = tf.Variable(tf.truncated_normal([2, choices + 1]))
    noisy = tf.matmul(q + tf.ones([16, 2]), head) + tf.zeros([choices + 1])
    sess.run(head.initializer)
    for step in range(3):
        states, targets = absent_game.next_batch(16)
        sess.run(train, {x: states, y: targets})
        print(sess.run(noisy, {x: absent_game.load()[step : step + 16]}))
        """,
        "absent_game",
        ("tf.ones([16, 2])", "2 * tf.ones([16, 2])"),
    ),
}
FURTHER = (
    "batches that must be equally long",
    "a path that was not given",
    "a folder of pictures",
    "a buffer filled from a missing game",
    "the space of a missing game, as a layer's width",
    "a width from a missing game",
    "the latest checkpoint",
    "a checkpoint that may exist",
    "a game that is asked for its sizes",
    "pictures whose shape sizes the graph",
    "a robot that Gym does not have",
    "a size, and a batch of a fixed length",
    "an arcade game",
)


@pytest.mark.parametrize("lack", with_further(PROGRAMS, *FURTHER))
def test_the_verdict_names_its_stand_in_and_a_mistake_still_shows(judge, lack):
    program, stand_in, mistake = PROGRAMS[lack]
    outcome = judge(NETWORK + program)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert stand_in in " ".join(outcome.models[0].stand_ins)
    assert judge(NETWORK + program, mistake).verdict is Verdict.DIFFERS


@pytest.mark.exhaustive
def test_a_cast_of_an_unknown_value_gives_the_numbers_that_its_feed_did(judge):
    program, _, mistake = PROGRAMS["a missing game"]
    assert judge(NETWORK + program, faithful=False).verdict is Verdict.EQUIVALENT
    halved = "np.float32([state])", "np.float32([state]) / 2"
    for each in (mistake, halved):
        assert judge(NETWORK + program, each, faithful=False).verdict is Verdict.DIFFERS


@pytest.mark.parametrize("faithful", [True, False])
def test_a_list_of_unknown_numbers_is_fed_alike(judge, faithful):
    program = """
    import absent_game
    moves, rewards = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.float32, [None])
    gain = tf.reduce_sum(tf.one_hot(moves, 2) * q, 1) * rewards
    steps = [absent_game.step() for _ in range(4)]
    feeds = {x: np.eye(4), moves: [s.move for s in steps], rewards: [s.reward for s in steps]}
    print(sess.run(gain, feeds))
    """
    assert judge(NETWORK + program, faithful=faithful).verdict is Verdict.EQUIVALENT


@pytest.mark.tf1
@pytest.mark.parametrize("lack", ["gym", "a missing game", "a checkpoint"])
def test_real_tf1_gets_the_same_stand_ins(judge, verifier_with, tf1_python, lack):
    outcome = judge(NETWORK + PROGRAMS[lack][0], verifier=verifier_with(baseline_python=tf1_python))
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)


def test_every_unseeded_source_draws_alike(judge):
    program = """
    import os, random
    sources = np.random.RandomState(), np.random.default_rng(), random.Random()
    np.random.seed()
    for _ in range(5):
        row = [sources[0].rand(), sources[1].random(), sources[2].random(), np.random.rand()]
        sess.run(train, {x: [row], y: [[os.urandom(1)[0] / 255, random.SystemRandom().random()]]})
    """
    assert judge(NETWORK + program).verdict is Verdict.EQUIVALENT


def test_both_sides_have_one_calendar(judge):
    program = """
    import time
    from datetime import datetime
    now = datetime.now()
    print(now.microsecond, datetime.utcnow().second, time.strftime("%S"), time.localtime().tm_sec)
    print(sess.run(q, {x: np.eye(4) * now.microsecond / 1e6}))
    assert now.year == time.gmtime().tm_year == int(time.asctime()[-4:]) == 2020
    """
    (model,) = judge(NETWORK + program).models
    assert (model.verdict, model.stand_ins) == (Verdict.EQUIVALENT, ())


def test_a_loop_that_fills_a_batch_is_not_cut_where_that_leaves_it_empty(judge):
    program = """
    for epoch in range(10**6):
        batch, episode = [], []
        while len(batch) < 100:
            episode.append(np.tile(sess.run(later, {x: np.random.rand(1, 4)})[0], 2))
            batch += episode * (len(episode) // 100)
        sess.run(train, {x: batch, y: np.ones((len(batch), 2))})
    print(sess.run(q, {x: np.eye(4)}))
    """
    outcome = judge(NETWORK + program)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert "stopped just before" not in " ".join(outcome.models[0].notes)


def test_a_number_that_is_only_logged_is_compared(judge):
    program = """
    logged = tf.summary.scalar("later", tf.reduce_sum(later))
    writer = tf.summary.FileWriter("logs")
    for step in range(3):
        sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
        writer.add_summary(sess.run(logged, {x: np.eye(4)}), step)
    """
    assert judge(NETWORK + program).verdict is Verdict.EQUIVALENT
    (model,) = judge(NETWORK + program, ("relu", "elu")).models
    assert model.counterexample.subject.startswith("the summary later")


def test_both_versions_of_keras_shuffle_alike(compare):
    old = """
        import numpy as np
        import tensorflow as tf

        model = tf.keras.Sequential([tf.keras.Input([3]), tf.keras.layers.Dense(1)])
        model.compile(tf.keras.optimizers.SGD(lr=0.1), "mse")
        for _ in range(2):
            model.fit(np.random.rand(12, 3), np.random.rand(12, 1), 4, verbose=0)
    """
    new = old.replace("lr=", "learning_rate=")
    assert compare(old, new).verdict is Verdict.EQUIVALENT
    assert compare(old, new.replace("verbose=0", "shuffle=False")).verdict is Verdict.DIFFERS


def test_sampled_classes_are_drawn_alike(judge):
    program = """
    classes = tf.Variable(tf.random_normal([50, 2]))
    labels = tf.constant([[3]] * 4, tf.int64)
    loss = tf.reduce_mean(tf.nn.nce_loss(classes, tf.zeros([50]), labels, q, 5, 50))
    step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    sess.run(tf.global_variables_initializer())
    for _ in range(3):
        sess.run(step, {x: np.eye(4)})
        print(sess.run(loss, {x: np.eye(4)}))
    """
    outcome = judge(NETWORK.replace("sess.run(tf.global_variables_initializer())", "") + program)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome


def test_a_printed_placeholder_is_no_difference(judge):
    assert judge(NETWORK + "    print(x, q)\n    print(sess.run(q, {x: np.eye(4)}))\n").passed


@pytest.mark.exhaustive
def test_a_run_site_that_the_script_never_reaches_is_checked_on_its_own(judge):
    source = """
        import numpy as np
        import tensorflow as tf

        class Agent:
            def __init__(self, sizes):
                self.x = tf.placeholder(tf.float32, [None, sizes["seen"][1]])
                self.w = tf.Variable(tf.random_normal([sizes["seen"][1], 2]))
                self.q = tf.matmul(self.x, self.w)
                self.odds = tf.nn.softmax(self.q)
                self.sess = tf.Session()
                self.sess.run(tf.global_variables_initializer())

            def act(self, state):
                return self.sess.run(self.q, {self.x: state})

            def explain(self, record):
                return self.sess.run(self.odds, {self.x: record.frames[-1]})

        print(Agent({"seen": (1, 11)}).act(np.ones((1, 11))))
    """
    outcome = judge(source)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert "Agent.explain()" in " ".join(outcome.models[0].notes)
    assert judge(source, ("softmax", "sigmoid")).verdict is Verdict.DIFFERS


def test_a_package_that_builds_the_graph_is_not_stood_in_for(compare):
    old = """
        import absent_layers
        import tensorflow as tf

        def head(x):
            return absent_layers.dense(tf.log(x * x + 1))
    """
    outcome = compare(old, old.replace("tf.log", "tf.math.log"))
    assert outcome.verdict is Verdict.UNVERIFIED
    assert "needs absent_layers" in outcome.models[0].reason


def test_the_projects_own_module_is_found_and_not_stood_in_for(tmp_path, compare):
    old = NETWORK + "    import helpers\n    print(sess.run(q, {x: helpers.batch()}))\n"
    for side in ("old", "new"):
        write(tmp_path / side, {"elsewhere/helpers.py": "def batch(): return [[1, 2, 3, 4]]"})
    new = "import helpers\nprint(helpers.batch())\n"
    (model,) = compare(old, new).models
    assert (model.verdict, model.stand_ins) == (Verdict.DIFFERS, ())


def test_numbers_that_did_not_pass_through_the_model_prove_nothing(compare):
    old = """
        import absent_game
        import tensorflow as tf

        w = tf.Variable([1.0, 2.0])
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            sess.run(w)
        print("score", 12.345, absent_game.play())
    """
    new = """
        import absent_game
        import tensorflow as tf

        w = tf.Variable([1.0, 2.0])
        print("score", 12.345, absent_game.play())
    """
    assert "nothing to compare" in compare(old, new).models[0].reason


def test_a_line_that_fails_only_after_the_migration_is_not_passed_over(judge):
    program = """
    values = sess.run(q, {x: np.eye(4)})
    print(values[3, 1])
    """
    outcome = judge(NETWORK + program, ("np.eye(4)", "np.eye(4)[:2]"))
    assert "IndexError" in outcome.models[0].counterexample.new


def test_the_projects_own_handler_comes_before_a_stand_in(judge):
    program = """
    def load():
        return np.load("absent.npy")

    try:
        batch = load()
    except IOError:
        batch = np.eye(4)
    print(sess.run(q, {x: batch}))
    """
    (model,) = judge(NETWORK + program).models
    assert (model.verdict, model.stand_ins) == (Verdict.EQUIVALENT, ())


UNCALLED = """
    import numpy as np
    import tensorflow as tf

    class Net:
        def __init__(self, sess):
            self.sess = sess
            self.x = tf.placeholder(tf.float32, [None, 2])
            self.w = tf.Variable(tf.random_normal([2, 2]))
            self.q = tf.matmul(self.x, self.w)

    def blend(net, target):
        return [tf.assign(target.w, 0.5 * net.w)]

    def show(agent):
        print(agent.sess.run(agent.q, {agent.x: np.eye(2)}))

    with tf.Session() as sess:
        first, second = Net(sess), Net(sess)
        sess.run(tf.global_variables_initializer())
        print(sess.run(first.q, {first.x: np.eye(2)}))
"""
UNCALLED_MIGRATED = """
    import numpy as np
    import tensorflow as tf

    class Net:
        def __init__(self):
            self.w = tf.Variable(tf.random.normal([2, 2]))

        def q(self, x):
            return tf.matmul(np.float32(x), self.w)

    def blend(net, target):
        return [lambda: target.w.assign(0.5 * net.w)]

    def show(agent):
        print(agent.q(np.eye(2)).numpy())

    first, second = Net(), Net()
    print(first.q(np.eye(2)).numpy())
"""


@pytest.mark.parametrize("mistake", [None, ("0.5", "0.4"), ("agent.q(np", "agent.q(2 * np")])
def test_an_uncalled_function_is_given_the_scripts_own_models(tmp_path, verifier, mistake):
    path = write(tmp_path, UNCALLED) / "model.py"
    new = clean(UNCALLED_MIGRATED).replace(*mistake or ("", ""))
    (outcome,) = verifier.changes([Candidate(tmp_path, {path: new.encode()})])
    assert outcome.verdict is (Verdict.DIFFERS if mistake else Verdict.EQUIVALENT), str(outcome)


def test_a_function_that_cannot_be_called_keeps_no_other_from_it(tmp_path, verifier):
    path = write(tmp_path, UNCALLED + "    def broken(net):\n        net.sess.run(net.q)\n")
    new = clean(UNCALLED_MIGRATED + "    def broken(net):\n        net.q()\n")
    (outcome,) = verifier.changes([Candidate(tmp_path, {path / "model.py": new.encode()})])
    assert outcome.unexecuted == {"model.py": (new.count("\n"),)}


KERAS_ON_MISSING_DATA = """
    import absent_data
    import numpy as np
    import tensorflow as tf
    from tensorflow import keras

    model = keras.Sequential([keras.layers.Dense(3, "softmax", input_shape=(6,))])
    model.compile(keras.optimizers.SGD(0.1), "categorical_crossentropy")
    pictures, labels = absent_data.load()
    model.fit(pictures / 255, keras.utils.to_categorical(labels), verbose=0)
    for picture in pictures:
        odds = model.predict(np.array([picture]), verbose=0)
    print(tf.keras.backend.get_value(tf.log(odds)))
"""


def test_unknown_values_reach_a_keras_model(judge):
    assert (outcome := judge(KERAS_ON_MISSING_DATA)).passed, str(outcome)
    assert judge(KERAS_ON_MISSING_DATA, ("0.1", "0.2")).verdict is Verdict.DIFFERS


def test_a_script_gets_the_projects_file_of_settings(judge):
    program = """
    import argparse, json
    parser = argparse.ArgumentParser()
    parser.add_argument("--config")
    path = parser.parse_args().config or exit(1)
    assert json.load(open(path)) == {"scale": 3}
    print(sess.run(later, {x: 3 * np.eye(4)}))
    """
    files = {"model.py": NETWORK + program, "a.json": "[]", "configs/pong.json": '{"scale": 3}'}
    (model,) = judge(files).models
    assert (model.verdict, model.stand_ins) == (Verdict.EQUIVALENT, ("the argument config",))
