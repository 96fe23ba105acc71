"""No name that the tool writes collides with the user's, and broken output is never offered."""

import ast

import pytest

from tests.projects import migrate, run_python
from tfmigrate_rl.rules import spellings
from tfmigrate_rl.rules.rule import Rule

LEARNER = """
    import numpy as np
    import tensorflow as tf

    class Learner:
        def __init__(self):
            self.x = tf.placeholder(tf.float32, [None, 3])
            self.w = tf.Variable(np.ones((3, 1), np.float32))
            self.loss = tf.reduce_mean(tf.square(tf.matmul(self.x, self.w)))
            self.gradients = tf.gradients(self.loss, [self.w])
            clipped, _ = tf.clip_by_global_norm(self.gradients, 5.0)
            optimizer = tf.train.GradientDescentOptimizer(0.1)
            self.step = optimizer.apply_gradients(zip(clipped, [self.w]))

    learner = Learner()
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for _ in range(3):
            loss, _ = sess.run([learner.loss, learner.step], {learner.x: np.eye(3)})
            print(loss)
"""
SEEDS = "import tensorflow as tf\n\ndef start():\n    tf.set_random_seed(1)\n"


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    "names", [{}, {"self.loss": "self.tf", "r.loss": "r.tf", "self.step": "self.traced"}]
)
def test_attributes_that_become_variables_hide_no_import(tmp_path, names):
    program = LEARNER.replace("learner.step", "learner.traced") if names else LEARNER
    for old, new in names.items():
        program = program.replace(old, new)
    assert migrate(tmp_path, program, in_place=True).refusals == set()
    losses = [float(each) for each in run_python(tmp_path, "import model").split()]
    assert losses == pytest.approx([(1 - 0.2 / 3) ** (2 * step) for step in range(3)])


def test_an_import_is_not_used_where_a_parameter_hides_it(tmp_path):
    code = SEEDS.replace("\n\n", "\nfrom tf2_support import set_seed\n\n")
    result = migrate(tmp_path, code.replace("start()", "start(set_seed)"))
    assert "    set_seed_2(1)" in result.text


@pytest.mark.parametrize(
    "files",
    [
        {"user.py": "def set_seed(): pass\nfrom model import *\nset_seed(), start()\n"},
        {"model.py": SEEDS + "from own import *\n", "own.py": "def set_seed(): pass\n"},
    ],
)
def test_an_added_import_keeps_clear_of_names_that_a_star_carries(tmp_path, files):
    assert "set_seed as set_seed_2" in migrate(tmp_path, {"model.py": SEEDS} | files).text


def careless(old, new):
    """A rule that edits `model.py` without looking."""

    def run(step):
        (module,) = (each for each in step.project if each.path.name == "model.py")
        step.editor(module).replace_span((0, len(module.text)), module.text.replace(old, new))
        step.fixed(module, ast.Pass(lineno=1), "edited")

    return Rule("TFM401", "careless", "", (), run)


def faults(result):
    found = (x for x in result.plan.findings if x.message.startswith("a fault in this tool"))
    return [(each.path.name, each.line, each.message.partition(", ")[2]) for each in found]


MODEL = """import tensorflow as tf
from os import sep

def f(x, clip, list):
    y = tf.abs(x)
    return max(y), sep

z = tf.ones(1)
"""


@pytest.mark.parametrize("star", ["", "from os.path import *\n"])
@pytest.mark.parametrize(
    ("old", "new", "line", "problem"),
    [
        ("tf.abs(x)", "tf.abs(x,,)", 5, "it would not be valid Python"),
        ("z = tf.ones(1)", "return tf.ones(1)", 8, "it would not compile"),
        ("tf.abs(x)", "absolute(x)", 5, "`absolute` would be undefined"),
        ("y = tf.abs(x)", "y = y(x)", 5, "`y` would be read before"),
        ("y = tf.abs(x)", "tf = y = tf.abs(x)", 5, "`tf` would be read before"),
        ("z = tf.ones(1)", "z = z(1)", 8, "`z` would be read before"),
        ("tf.abs(x)", "list(x)", 5, "`list` would be hidden"),
        ("z = tf.ones(1)", "z = 1\nfrom numpy import max; max", 8, "`max` would hide"),
        ("tf.ones(1)", "tf.ones(1)\nfrom m import g\ng = g(1)", 8, "`g` would be both"),
        (
            "y = tf.abs(x)\n    return max(y), sep",
            "return clip(x)\nfrom m import clip; clip",
            5,
            "`clip` would be hidden",
        ),
    ],
)
def test_broken_output_is_withheld_as_the_tools_fault(tmp_path, star, old, new, line, problem):
    model = MODEL.replace("from os import sep\n", star or "from os import sep\n")
    result = migrate(tmp_path, model, rules=[careless(old, new)])
    assert result.files == {}
    assert result.refusals == {"tool-fault"}
    ((_, found_line, message),) = faults(result)
    assert message.startswith(problem)
    assert abs(found_line - line) <= 1  # an added line has no place of its own


@pytest.mark.parametrize(
    ("user", "new", "problem"),
    [
        ("from model import z", "w = 1", "`z` would be gone from model.py (user.py:1)"),
        ("import model\nmodel.z", "w = 1", "`z` would be gone from model.py (user.py:2)"),
        ("from model import *\nz", "w = 1", "`z` would be gone from model.py (user.py:2)"),
        ("w = 2\nfrom model import *\nw", "z = w = 1", "`w` would be replaced by model.py's"),
    ],
)
def test_so_is_output_that_breaks_another_file(tmp_path, user, new, problem):
    files = {"model.py": MODEL, "user.py": user + "\n"}
    result = migrate(tmp_path, files, rules=[careless("z = tf.ones(1)", f"{new}; tf")])
    assert result.files == {}
    assert problem in faults(result)[0][2]


def test_what_needs_a_faulty_change_is_withheld_and_the_rest_is_not(tmp_path):
    user = "import tensorflow as tf\nimport {}\n\ndef g(x):\n    return tf.log(x)\n"
    files = {"model.py": "import base\n" + MODEL, "user.py": user.format("model")}
    files["base.py"] = user.format("os")
    result = migrate(tmp_path, files, rules=[spellings.RULE, careless("tf.abs", "absolute")])
    assert list(result.files) == ["base.py"]
    (held,) = (each for each in result.plan.findings if each.path.name == "user.py")
    assert (held.refusal.name, held.held_by) == ("tool-fault", (tmp_path / "model.py", 6))


def test_what_the_original_had_wrong_is_no_fault(tmp_path):
    code = "import tensorflow as tf\n\ndef f(x):\n    y = y + missing\n    return tf.log(x)\n"
    assert "tf.math.log" in migrate(tmp_path, code).text


def test_a_call_whose_commas_open_its_lines_is_rewritten(tmp_path):
    code = "import tensorflow as tf\ny = tf.reduce_sum(tf.ones(1)\n    , keep_dims=True)\n"
    assert "tf.ones(1),\n      keepdims=True)" in migrate(tmp_path, code).text
