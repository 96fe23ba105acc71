"""A script is led to code that it would not run by itself, and a mistake there is found."""

import pytest

from tests.projects import write
from tests.verify.test_stand_ins import NETWORK
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

PROGRAMS = {
    "`options.learn` made True": """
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
    "given a turn": """
    import glob
    sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
    for batch in range(len(glob.glob("data/*")) // 8):
        print(sess.run(later, {x: 3 * np.eye(4)}))
    """,
    "KeyboardInterrupt raised in model.py": """
    try:
        sess.run(train, {x: np.eye(4), y: np.ones((4, 2))})
    except KeyboardInterrupt:
        print(sess.run(later, {x: 3 * np.eye(4)}))
    """,
}


@pytest.mark.parametrize("course", PROGRAMS)
def test_code_that_runs_only_with(judge, course):
    outcome = judge(NETWORK + PROGRAMS[course], faithful=False)
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    assert course in " ".join(outcome.models[0].notes)
    wrong = judge(NETWORK + PROGRAMS[course], ("3 * np.eye", "2 * np.eye"), faithful=False)
    assert wrong.verdict is Verdict.DIFFERS


def test_a_script_that_imports_through_its_own_folder(tmp_path, verifier):
    script = "from lesson.model import value\nprint(value.numpy())\n"
    model = "import tensorflow as tf\nvalue = tf.Variable(tf.{}([1.0, 2.0]))\n"
    old, new = (
        write(tmp_path / name / "lesson", {"main.py": script, "model.py": model.format(name)})
        for name in ("exp", "math.exp")
    )
    assert verifier.trees(old, new).verdict is Verdict.EQUIVALENT
