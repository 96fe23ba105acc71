import re
import shutil

import pytest

from tests.verify.mutations import KINDS, MIGRATIONS, mutants
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

# For each kind of edit, the migration whose first such edit is tried.
SUBJECTS = {
    "sharing lost": "sharing-keras-auto-reuse",
    "sharing widened": "sharing-instances",
    "assignment dropped": "assignment-stored-sync",
    "assignment doubled": "assignment-polyak",
    "assignment reversed": "programs-dqn",
    "activation": "sharing-slim",
    "optimizer constant": "programs-saver",
    "initializer scale": "sharing-auto-numbering",
    "gradient cut": "sharing-templates",
    "trainability": "normalised-builder",
}


def counterexample(outcome):
    assert outcome.verdict is Verdict.DIFFERS, outcome
    example = next(model.counterexample for model in outcome.models if model.counterexample)
    assert example.subject != "an error" and example.old != example.new
    return example


def edited(folder, name, file, old, new):
    pair = shutil.copytree(MIGRATIONS / name, folder / name)
    text = (pair / "new" / file).read_text()
    assert old in text
    (pair / "new" / file).write_text(text.replace(old, new))
    return pair / "old", pair / "new"


@pytest.mark.parametrize(
    "kind", [pytest.param(x, marks=[pytest.mark.exhaustive] * (i % 2)) for i, x in enumerate(KINDS)]
)
def test_each_kind_of_mistake_differs_even_if_nothing_is_printed(tmp_path, verifier, kind):
    mutant = next(each for each in mutants(SUBJECTS[kind]) if each.kind == kind)
    example = counterexample(verifier.trees(*mutant.write(tmp_path, silent=True)))
    assert re.match(r"\w+\.py:\d+", example.location)


def test_a_renamed_rmsprop_differs_at_its_first_update(tmp_path, verifier):
    pair = edited(tmp_path, "programs-dqn", "agent.py", '"velocity" in slot.name', "False")
    script = next(model for model in verifier.trees(*pair).models if model.kind == "script")
    assert script.verdict is Verdict.DIFFERS
    assert script.counterexample.subject.startswith("variable ")
    assert script.counterexample.step == "after update 1"


def test_a_frozen_variable_that_is_made_anew_on_each_call_differs(tmp_path, verifier):
    pair = edited(tmp_path, "normalised-builder", "encoder.py", "@functools.cache\ndef g", "def g")
    assert counterexample(verifier.trees(*pair)).old == "no such variable"


def test_two_agents_that_needed_a_graph_each_must_not_share(tmp_path, verifier):
    old, new = "self._net(seed=0)", "globals().setdefault('net', self._net(seed=0))"
    counterexample(verifier.trees(*edited(tmp_path, "assignment-stored-sync", "main.py", old, new)))


def test_a_lost_variable_is_named(tmp_path, verifier):
    old, new = "tf.Variable(np.log(noise)", "tf.constant(np.log(noise)"
    outcome = verifier.trees(*edited(tmp_path, "sharing-mixed-variables", "gaussian.py", old, new))
    assert "log_std" in counterexample(outcome).subject
    assert any(row.new is None for row in outcome.models[0].variables)


def test_two_graphs_that_became_one_store_differ(compare):
    old = """
        import tensorflow as tf

        def value(x):
            with tf.Graph().as_default(), tf.variable_scope("v", reuse=tf.AUTO_REUSE):
                return tf.layers.dense(tf.ones([2, 3]) * x, 1, name="out")
    """
    new = """
        import tensorflow as tf

        OUT = tf.keras.layers.Dense(1)

        def value(x):
            return OUT(tf.ones([2, 3]) * x)
    """
    assert "kernel" in counterexample(compare(old, new)).subject


def test_an_initializer_object_that_repeats_its_draw_differs(compare):
    old = """
        import tensorflow as tf

        def twins(x):
            start = tf.glorot_uniform_initializer()
            return [tf.layers.dense(x, 3, kernel_initializer=start) for _ in range(2)]
    """
    new = """
        import tensorflow as tf

        def twins(x):
            start = tf.keras.initializers.GlorotUniform()
            return [tf.keras.layers.Dense(3, kernel_initializer=start)(x) for _ in range(2)]
    """
    assert "the same numbers" in counterexample(compare(old, new)).new


def test_a_changed_dropout_rate_differs(compare):
    old = "import tensorflow as tf\n\ndef noisy(x):\n    return tf.nn.dropout(x, 0.8)\n"
    assert compare(old, old.replace("0.8", "rate=0.2")).verdict is Verdict.EQUIVALENT
    counterexample(compare(old, old.replace("0.8", "rate=0.8")))


def test_migrated_code_that_raises_differs(compare):
    old = "import tensorflow as tf\n\ndef f(x):\n    return tf.log(x * x)\n"
    (model,) = compare(old, old.replace("tf.log", "tf.math.logarithm")).models
    assert model.verdict is Verdict.DIFFERS
    assert "AttributeError" in model.counterexample.new
