"""What the verifier cannot show is never a pass, and says what would help."""

import pytest

from tests.projects import clean, write
from tfmigrate_rl.model.errors import SetupError
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

TF = "import tensorflow as tf\n\n"


def renamed(source):
    old = TF + clean(source)
    return old, old.replace("tf.log(", "tf.math.log(")


def reasons(outcome):
    assert outcome.verdict is Verdict.UNVERIFIED, outcome
    return " ".join([outcome.reason, *(model.reason for model in outcome.models)])


def test_a_changed_line_that_never_ran(compare):
    outcome = compare(
        *renamed(
            """
            def scaled(x):
                try:
                    return tf.log(x * x + 1)
                except KeyboardInterrupt:
                    return tf.log(x)
            """
        )
    )
    assert "never ran" in reasons(outcome)
    assert outcome.unexecuted == {"model.py": (7,)}


def test_a_model_that_gives_nothing(compare):
    assert "nothing to compare" in reasons(compare(*renamed("def idle(x):\n    tf.log(x)\n")))


def test_nan_on_both_sides(compare):
    assert "NaN" in reasons(compare(*renamed("def bad(x):\n    return tf.log(-1 - x * x)\n")))


def test_a_missing_dependency_is_named_with_the_remedy(compare):
    outcome = compare(*renamed("import tensorflow_absent\n\ndef f(x):\n    return tf.log(x * x)\n"))
    assert "needs tensorflow_absent" in reasons(outcome)
    assert "--python" in outcome.models[0].remedy


def test_a_race_is_reported_if_the_other_order_was_taken(compare):
    old = """
        import tensorflow as tf

        fast, slow = tf.Variable([1.0, 2.0]), tf.Variable([0.0, 0.0], trainable=False)
        train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(fast * fast))
        follow = slow.assign(0.5 * slow + 0.5 * fast)
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in range(5):
                sess.run([train, follow])
    """
    steps = "    fast.assign(0.8 * fast)\n", "    slow.assign(0.5 * slow + 0.5 * fast)\n"
    start = TF + "fast, slow = tf.Variable([1.0, 2.0]), tf.Variable([0.0, 0.0], trainable=False)\n"
    outcomes = [compare(old, f"{start}for _ in range(5):\n{a}{b}") for a, b in (steps, steps[::-1])]
    assert Verdict.DIFFERS not in [outcome.verdict for outcome in outcomes]
    for (model,) in (outcome.models for outcome in outcomes):
        assert "has a race" in " ".join([model.reason, *model.notes])


@pytest.mark.exhaustive
def test_two_updates_of_one_variable_in_no_set_order_are_a_race(compare):
    old = """
        import tensorflow as tf

        mean = tf.Variable([1.0, 2.0])
        steps = [mean.assign_sub(0.5 * (mean - seen)) for seen in (3.0, 7.0)]
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in range(5):
                sess.run([each.op for each in steps])
    """
    start = TF + "mean = tf.Variable([1.0, 2.0])\nfor _ in range(5):\n"
    for order in ((3.0, 7.0), (7.0, 3.0)):
        new = start + "".join(f"    mean.assign_sub(0.5 * (mean - {x}))\n" for x in order)
        (model,) = compare(old, new).models
        assert model.verdict is not Verdict.DIFFERS
        assert "has a race" in " ".join([model.reason, *model.notes])


@pytest.mark.parametrize(
    ("mistake", "passes"),
    [(None, True), pytest.param(("decay=0.9", "decay=0.91"), False, marks=pytest.mark.exhaustive)],
)
def test_a_shared_norm_may_move_its_averages_in_turn(judge, mistake, passes):
    source = """
        import numpy as np
        import tensorflow as tf

        def net(x, name, reuse):
            with tf.variable_scope(name, reuse=reuse):
                h = tf.nn.conv2d(x, tf.get_variable("k", [1, 1, 3, 3]), [1, 1, 1, 1], "SAME")
                return tf.contrib.layers.batch_norm(h, decay=0.9, updates_collections=None)

        a = tf.placeholder(tf.float32, [4, 2, 2, 3])
        b = tf.placeholder(tf.float32, [4, 2, 2, 3])
        ab, ba = net(a, "forth", False), net(b, "back", False)
        aba, bab = net(ab, "back", True), net(ba, "forth", True)
        loss = tf.reduce_mean(tf.square(aba - a)) + tf.reduce_mean(tf.square(bab - b))
        train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in range(4):
                sess.run(train, {a: np.random.rand(4, 2, 2, 3), b: 2 * np.random.rand(4, 2, 2, 3)})
    """
    (model,) = judge(source, mistake).models[:1]
    assert model.passed is passes, str(model)
    assert not passes or "in turn" in " ".join(model.notes)


def test_an_endless_script_is_stopped_and_compared(compare):
    old = """
        import tensorflow as tf

        w = tf.Variable([1.0, 2.0])
        train = tf.train.GradientDescentOptimizer(0.001).minimize(tf.reduce_sum(w))
        sess = tf.Session()
        sess.run(tf.global_variables_initializer())
        while True:
            sess.run(train)
    """
    new = TF + "w = tf.Variable([1.0, 2.0])\nwhile True:\n    w.assign_sub([0.001, 0.001])\n"
    (model,) = compare(old, new).models
    assert model.verdict is Verdict.EQUIVALENT
    assert any("hurried" in note for note in model.notes)
    assert compare(old, new.replace("0.001]", "0.0011]")).verdict is Verdict.DIFFERS


PICKY = """
    def head(x, mode):
        assert hash(tuple(x.shape.as_list())) == hash((2, 19)) and mode[::-1] == "tsaf"
        return tf.log(x * x + 1)
"""


def test_the_entry_that_is_offered_works_once_it_is_corrected(tmp_path, compare):
    outcome = compare(*renamed(PICKY))
    assert "AssertionError" in reasons(outcome)
    header, *guesses = outcome.models[0].entry.splitlines()
    assert header == '[tool.tfmigrate-rl.models."model.py:head"]'
    write(tmp_path / "new", {"pyproject.toml": "\n".join([header, *guesses])})
    assert compare(*renamed(PICKY)).verdict is Verdict.UNVERIFIED
    corrected = f'{header}\narguments = {{ mode = "fast" }}\ninputs = {{ x = [2, 19] }}\n'
    write(tmp_path / "new", {"pyproject.toml": corrected})
    assert compare(*renamed(PICKY)).verdict is Verdict.EQUIVALENT


def test_a_factory_can_stand_for_a_model(tmp_path, compare):
    files = {
        "pyproject.toml": '[tool.tfmigrate-rl.models."model.py:head"]\nfactory = "make.py:build"\n',
        "make.py": TF
        + "import model\n\ndef build():\n    return model.head(tf.ones([2, 19]), 'fast')",
    }
    write(tmp_path / "new", files)
    old, new = renamed(PICKY)
    assert compare(old, new).verdict is Verdict.EQUIVALENT
    assert compare(old, new.replace("+ 1", "+ 2")).verdict is Verdict.DIFFERS


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('"model.py:head"]\ninput = {}', "did you mean inputs"),
        ('"model.py:head"]\ninputs = { x = [0] }', "positive integers"),
        ('"model.py:absent"]', "has no absent"),
        ('"model.py:head"]\nfactory = "absent.py:build"', "was not found"),
    ],
)
def test_a_bad_description_names_its_file_and_fault(tmp_path, compare, entry, message):
    write(tmp_path / "new", {"pyproject.toml": f"[tool.tfmigrate-rl.models.{entry}\n"})
    with pytest.raises(SetupError, match=f"pyproject.toml: .*{message}"):
        compare(*renamed(PICKY))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("while True: pass", "8 s"),
        ("os.abort()", "died: Aborted"),
        ("os._exit(3)", "status 3"),
        ("sys.exit(3)", "SystemExit"),
        ("input()", "EOFError"),
        ("while True: print('x' * 100000)", "print"),
        ("kept = [b'x' * (100 << 20) for _ in range(20)]; time.sleep(60)", "MB"),
    ],
)
def test_a_fault_costs_only_its_own_model(compare, verifier_with, fault, reason):
    source = f"""
        import os, sys, time

        def faulty(x):
            {fault}
            return tf.log(x * x)

        def sound(x):
            return tf.log(x * x + 1)
    """
    timeout = 8 if fault.endswith("pass") else 120
    outcome = compare(*renamed(source), verifier_with(timeout=timeout, memory_mb=500))
    faulty, sound = outcome.models
    assert (faulty.verdict, sound.verdict) == (Verdict.UNVERIFIED, Verdict.EQUIVALENT)
    assert reason in faulty.reason


def test_a_race_is_also_tried_with_its_reads_first(compare):
    """Behind a slow op, the late read comes last in some processes and first in others."""
    old = """
        import tensorflow as tf

        critic, actor = tf.Variable([1.0, 2.0]), tf.Variable([3.0, 4.0])
        sgd = tf.train.GradientDescentOptimizer(0.1)
        first = sgd.minimize(tf.reduce_sum(critic * critic), var_list=[critic])
        delay = tf.fill([64, 64], actor[0])
        for _ in range(20):
            delay = tf.tanh(tf.matmul(delay, delay))
        with tf.control_dependencies([delay]):
            late = critic.read_value()
        second = sgd.minimize(tf.reduce_sum(late * actor), var_list=[actor])
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in range(5):
                sess.run([first, second])
    """
    start = TF + "critic, actor = tf.Variable([1.0, 2.0]), tf.Variable([3.0, 4.0])\n"
    new = start + "for _ in range(5):\n    actor.assign_sub({} * critic)\n"
    new += "    critic.assign(0.8 * critic)\n"
    (model,) = compare(old, new.format(0.1)).models
    assert model.verdict is Verdict.EQUIVALENT and "has a race" in " ".join(model.notes)
    assert not compare(old, new.format(0.2)).passed
