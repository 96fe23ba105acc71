"""A script is led to code that it would not run by itself, and a mistake there is found."""

import pytest

from tests.further_cases import with_further
from tests.projects import write
from tests.verify.test_stand_ins import NETWORK
from tfmigrate_rl.model.verdicts import Candidate, Verdict

pytestmark = pytest.mark.tensorflow

PROGRAMS = {
    "`--learn` set to True": """
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("--learn", action="store_true")
    options, verbose = parser.parse_args(), False
    if options.learn:
        sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
        if verbose:
            print(sess.run(later, {x: 3 * np.eye(4)}))
    """,
    "`not tf.test.is_built_with_rocm()` made False": """
    if not tf.test.is_built_with_rocm():
        raise RuntimeError("this needs a GPU")
    print(sess.run(later, {x: 3 * np.eye(4)}))
    """,
    "`method['name'] == 'penalty'` made True": """
    method = [dict(name="penalty", target=0.1), dict(name="clip")][1]
    for _ in range(3):
        sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
        if method["name"] == "penalty":
            for scale in range(15):
                far = sess.run(later, {x: 3 * np.eye(4) + scale})[0, 0] > 4 * method["target"]
    """,
    "given a turn": """
    import glob
    sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
    for batch in range(len(glob.glob("data/*.csv")) // 8):
        print(sess.run(later, {x: 3 * np.eye(4)}))
    """,
    "`layout` read as 'tall'": """
    layout = "wide"
    rows = {"wide": np.eye(4), "tall": np.eye(4)[:, None]}[layout]
    sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
    if layout == "tall":
        assert rows.ndim == 3 or sess.run(q)
        print(sess.run(later, {x: 3 * np.eye(4) * rows[:, 0]}))
    """,
    "`TALL` read as True": """
    TALL = False
    rows = np.eye(4)[:, None] if TALL else np.eye(4)
    sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
    if TALL:
        assert rows.ndim == 3 or sess.run(q)
        print(sess.run(later, {x: 3 * np.eye(4) * rows[:, 0]}))
    """,
    "the arguments `--width 4`": """
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("--width", type=int, default=7)
    print(sess.run(later, {x: 3 * np.eye(parser.parse_args().width)}))
    """,
    "the arguments `play`": """
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_subparsers().add_parser("play").add_argument("--width", type=int, default=4)
    print(sess.run(later, {x: 3 * np.eye(parser.parse_args().width)}))
    """,
    "KeyboardInterrupt raised in model.py": """
    try:
        sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
    except KeyboardInterrupt:
        print(sess.run(later, {x: 3 * np.eye(4)}))
    """,
}
FURTHER = (
    "given a turn",
    "KeyboardInterrupt raised in model.py",
    "`layout` read as 'tall'",
    "`method['name'] == 'penalty'` made True",
    "`--learn` set to True",
    "`TALL` read as True",
    "the arguments `play`",
)


@pytest.mark.parametrize("course", with_further(PROGRAMS, *FURTHER))
def test_code_that_runs_only_with(judge, course):
    files = {
        "model.py": NETWORK + PROGRAMS[course],
        "README.md": "Run `python model.py --width 4`.",
    }
    outcome = judge(files, faithful=False)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert course in " ".join(outcome.models[0].notes)
    wrong = judge(files, ("3 * np.eye", "2 * np.eye"), faithful=False)
    assert wrong.verdict is Verdict.DIFFERS


def test_arguments_that_take_lists_get_lists(judge):
    program = """
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("names", nargs="*")
    options = parser.parse_args([])
    print(sess.run(later, {x: np.ones((len(options.names) + 1, *options.sizes))}))
    """
    (model,) = judge(NETWORK + program).models
    assert model.verdict is Verdict.EQUIVALENT and model.stand_ins == ("the argument sizes",)


def test_a_buffer_that_is_larger_than_the_machine(judge):
    program = """
    frames = np.zeros([10**10, 4, 4])
    frames[7] = np.eye(4)
    print(sess.run(later, {x: frames[7] + frames[8]}))
    """
    assert judge(NETWORK + program).verdict is Verdict.EQUIVALENT


def test_a_module_beside_one_with_its_folders_name(compare):
    files = {"utils/utils.py": "from utils.sizes import WIDTH\n", "utils/sizes.py": "WIDTH = 2\n"}
    layer = (
        "import tensorflow as tf\nfrom utils.sizes import WIDTH\n\ndef grow(x):\n    return {}\n"
    )
    old, new = (
        files | {"utils/layers.py": layer.format(f"tf.{name}(x) * WIDTH")}
        for name in ("exp", "math.exp")
    )
    assert compare(old, new).verdict is Verdict.EQUIVALENT


MODES = """
    mode = "usual"
    sess.run(train, {{x: np.eye(4), y: np.ones((4, 2))}})
    if mode == "other":
        print(sess.run(later, {{x: {}}}))
"""


def test_a_mode_in_which_both_sides_fail_holds_nothing_back(judge):
    (model,) = judge(NETWORK + MODES.format("np.eye(5)")).models
    assert model.verdict is Verdict.EQUIVALENT
    assert "both sides fail with `mode` read as 'other'" in " ".join(model.notes)


def test_a_mode_in_which_the_original_alone_fails_stays_open(judge):
    outcome = judge(NETWORK + MODES.format("np.eye(5)"), ("eye(5)", "eye(4)"))
    assert outcome.verdict is Verdict.UNVERIFIED and outcome.unexecuted


def test_a_heavy_script_is_run_with_a_smaller_batch(judge):
    program = """
    import time

    def work(rows):
        start = time.thread_time()
        while len(rows) > 4 and time.thread_time() - start < 4.2:
            pass
        return rows

    batch_size = 512
    slow = tf.py_func(work, [later], tf.float32)
    for step in range(3):
        sess.run(train, {x: np.ones((batch_size, 4)), y: np.ones((batch_size, 2))})
        print(sess.run(slow, {x: np.ones((batch_size, 4))}))
    """
    (model,) = judge(NETWORK + program).models
    assert model.verdict is Verdict.EQUIVALENT
    assert "`batch_size` lowered to 4" in " ".join(model.notes)


def test_a_worker_that_fails_ends_the_wait_for_it(judge):
    program = """
    import multiprocessing

    def play(pipe):
        raise ValueError("no such game")

    near, far = multiprocessing.Pipe()
    multiprocessing.Process(target=play, args=(far,)).start()
    print(sess.run(later, {x: near.recv()}))
    """
    assert "ValueError: no such game" in judge(NETWORK + program).cause


@pytest.mark.parametrize(("new", "passes"), [("range(n)", True), ("range(n + 1)", False)])
def test_a_change_of_spellings_alone_needs_no_model(tmp_path, verifier, new, passes):
    text = "def total(n):\n    return sum({})\n"
    write(tmp_path, text.format("xrange(n)"))
    change = Candidate(tmp_path, {tmp_path / "model.py": text.format(new).encode()})
    assert verifier.changes([change])[0].passed is passes


def test_a_script_that_imports_through_its_own_folder(tmp_path, verifier):
    script = "from lesson.model import value\nprint(value.numpy())\n"
    model = "import tensorflow as tf\nvalue = tf.Variable(tf.{}([1.0, 2.0]))\n"
    old, new = (
        write(tmp_path / name / "lesson", {"main.py": script, "model.py": model.format(name)})
        for name in ("exp", "math.exp")
    )
    assert verifier.trees(old, new).verdict is Verdict.EQUIVALENT


def test_an_original_that_catches_its_own_failure_shows_nothing(compare):
    script = """
        import tensorflow as tf

        try:
            print(tf.Variable(tf.{}([2])).shape)
        except AttributeError as error:
            print(error)
    """
    assert compare(script.format("unheard_of"), script.format("ones")).verdict is Verdict.UNVERIFIED


def test_weights_from_a_missing_file_take_the_shapes_of_their_variables(judge):
    program = """
    import absent_pickler
    for variable, value in zip([w, frozen], absent_pickler.load("weights.pkl")):
        sess.run(variable.assign(value))
    print(sess.run([q, later], {x: np.eye(4)}))
    """
    assert judge(NETWORK + program).verdict is Verdict.EQUIVALENT
    assert judge(NETWORK + program, ("[w, frozen]", "[frozen, w]")).verdict is Verdict.DIFFERS


def test_a_documented_command_leads_to_the_mode_that_it_names(judge):
    program = """
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("--kind", default="a")
    parser.add_argument("--width", type=int, default=7)
    options = parser.parse_args()
    sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
    if options.kind == "e":
        print(sess.run(later, {x: np.eye(options.width)}))
    """
    manual = "".join(f"python model.py --kind {kind} --width 4\n" for kind in "abcde")
    (model,) = judge({"model.py": NETWORK + program, "README.md": manual}).models
    assert model.notes == ("also compared with the arguments `--kind e --width 4`",)


def test_a_relative_import_needs_no_init_file(compare):
    layer = "import tensorflow as tf\nfrom .sizes import WIDTH\n\ndef grow(x):\n    return {}\n"
    old, new = (
        {"nets/sizes.py": "WIDTH = 2\n", "nets/layers.py": layer.format(f"tf.{name}(x) * WIDTH")}
        for name in ("exp", "math.exp")
    )
    assert compare(old, new).verdict is Verdict.EQUIVALENT


def test_the_first_turn_of_a_hurried_loop_is_left_alone(judge):
    program = """
    for epoch in range(10**6):
        sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
        if epoch == 10**6 - 1:
            sums = []
            for i in range(3):
                result = sess.run(later, {x: np.eye(4)})
                if i == 0:
                    sums.append(result)
                else:
                    sums[0] += result
            print(len(sums), sums[0])
    """
    (model,) = judge(NETWORK + program).models
    assert model.verdict is Verdict.EQUIVALENT
    assert not model.stand_ins


def test_a_generator_does_not_wait_for_ever_for_missing_data(judge):
    program = """
    def batches(rows):
        while True:
            for row in rows:
                yield row

    sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
    for batch in batches([]):
        print(sess.run(later, {x: batch}))
    """
    assert judge(NETWORK + program).verdict is Verdict.EQUIVALENT


@pytest.mark.parametrize(("reader", "passes"), [("", True), ("peek = lambda n: n.spare", False)])
def test_a_weight_in_a_field_that_nothing_names_is_dead(judge, reader, passes):
    library = f"""
    import tensorflow as tf

    class Net:
        def __init__(self):
            self.spare = tf.get_variable("spare", [2])
            self.x = tf.placeholder(tf.float32, [None, 2])
            self.y = tf.layers.dense(self.x, 1)
    {reader}
    """
    script = """
    import tensorflow as tf
    from nets import Net

    net = Net()
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        print(sess.run(net.y, {net.x: [[1.0, 2.0]]}))
    """
    assert judge({"nets.py": library, "model.py": script}).passed is passes


@pytest.mark.exhaustive
def test_a_script_with_too_many_weights_to_keep_is_run_narrower(judge):
    program = """
    import numpy as np
    import tensorflow as tf

    hidden_size = 3000
    x = tf.placeholder(tf.float32, [None, 2])
    y = tf.layers.dense(tf.layers.dense(x, hidden_size), hidden_size)
    train = tf.train.GradientDescentOptimizer(1e-3).minimize(tf.reduce_mean(y * y))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for step in range(20):
            sess.run(train, {x: np.eye(2)})
    """
    (model,) = judge(program).models
    assert model.passed and "`hidden_size` lowered to 8" in " ".join(model.notes)


@pytest.mark.exhaustive
def test_a_site_is_checked_in_the_documented_mode_whose_model_fits_it(judge):
    program = """
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("--kind", default="labelled")
    options = parser.parse_args()
    batch_size = 3
    if options.kind == "labelled":
        out = later + y
    else:
        out = tf.concat([tf.nn.elu(later), tf.ones([batch_size, 1])], 1)
        print(sess.run(out, {x: np.ones((batch_size, 4))}))
    sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
    def show(given):
        if given.is_wanted:
            print(sess.run(out, {x: given.rows}))
    """
    files = {"model.py": NETWORK + program, "README.md": "python model.py --kind bare\n"}
    outcome = judge(files)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert "`--kind bare`, and then the run sites" in " ".join(outcome.models[0].notes)


@pytest.mark.exhaustive
def test_a_batch_size_is_lowered_on_both_sides(judge):
    source = """
        import numpy as np
        import tensorflow as tf

        BATCH_SIZE = 1024
        x = tf.placeholder(tf.float32, [None, 2])
        loss = tf.reduce_sum(tf.layers.dense(x, 1) ** 2) / BATCH_SIZE
        train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
        memory = []
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in range(160):
                memory.append(np.random.rand(2))
                if len(memory) > BATCH_SIZE:
                    sess.run(train, {x: memory})
            print(sess.run(loss, {x: memory}))
    """
    outcome = judge(source)
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)
    assert any("BATCH_SIZE lowered" in note for note in outcome.models[0].notes)


RESUMING = """
    import csv
    import numpy as np
    import tensorflow as tf

    RESUMES = True
    x = tf.placeholder(tf.float32, [None, 2])
    train = tf.train.AdamOptimizer(0.1).minimize(tf.reduce_sum(tf.layers.dense(x, 1) ** 2))
    sess, saver = tf.Session(), tf.train.Saver()
    if RESUMES:
        saver.restore(sess, "saved/model")
    else:
        sess.run(tf.global_variables_initializer())
    file = open("rows.csv")
    rows = {}
    for row in rows:
        sess.run(train, {{x: np.eye(2)}})
"""


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("rows", "is_stopped"), [("csv.reader(file)", False), ("map(str.split, file)", True)]
)
def test_both_starts_of_a_script_whose_rows_are_missing(judge, rows, is_stopped):
    outcome = judge(RESUMING.format(rows))
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)
    assert ("stopped before" in " ".join(outcome.models[0].notes)) is is_stopped
