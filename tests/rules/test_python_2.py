"""Python 2 files are ported with the change, and `/` keeps its meaning."""

import pytest
from click.testing import CliRunner

from tests.projects import clean, migrate, run_python, write
from tfmigrate_rl.cli import main
from tfmigrate_rl.engine import planner
from tfmigrate_rl.engine.second_choice import Verdicts
from tfmigrate_rl.model.target import Target

NETWORK = "import tensorflow as tf\n\n\ndef scaled(x):\n    return tf.log(x)\n"
# Each with what Python 2.7 prints.
PRINTED = {
    "print 7 / 2, -7 / 2, 7 / 2.0, len('abc') / 2": "3 -4 3.5 1",
    "f = lambda (a, b): a / b\nprint f((7, 2)), f((7.0, 2))": "3 3.5",
    "def f(a, b, c):\n    return a / b / c, a / (b / c), (a + 1)/c * 2\nprint f(9, 4, 2)": (
        "(1, 4, 10)"
    ),
    "def f(a, b):\n    a /= b / 2\n    return a\nprint f(7, 5), f(7.0, 5)": "3 3.5",
    "import numpy as np\ndef f(a, b):\n    a /= b\nx = np.ones(2)\nf(x, 2)\nprint x[0]": "0.5",
    "import numpy as np\nf = lambda a: a / 2\nprint f(np.arange(4)).tolist()": "[0, 0, 1, 1]",
    "import math\nprint round(2.5), int(round(-0.5)), round(5) / 2, math.ceil(4.2) / 2": (
        "3.0 -1 2.5 2.5"
    ),
    "f = lambda a, b: round(a / b) / round(b)\nprint f(7, 2), round(0.25, 3)": "1.5 0.25",
    "def f(a):\n    return (a  # one/two\n        / 2)\nprint f(3)": "1",
    "print 0755, 10L, `1 <> 2`, [x for x in xrange(2)], {1: 2}.keys()[0]": "493 10 True [0, 1] 1",
    "try:\n    raise KeyError, 'a'\nexcept KeyError, error:\n    print error.args[0]": "a",
    "if 1:\n        a = '''\n\tb'''\n\tprint len(a)": "3",
}


def ported(folder, code, header=""):
    files = {"main.py": f"{header}if 0:\n    import network\n{code}\n", "network.py": NETWORK}
    return migrate(folder, files, in_place=True)


@pytest.mark.slow
@pytest.mark.parametrize("code", PRINTED, ids=lambda code: code[:30])
def test_it_prints_what_python_2_did(tmp_path, code):
    ported(tmp_path, code)
    assert run_python(tmp_path, "import main").strip() == PRINTED[code]


def test_only_a_doubtful_division_gets_the_helper(tmp_path):
    text = ported(tmp_path, "SIZE = 8\nprint SIZE / 2, 1.0 / SIZE, SIZE / float(x)").files[
        "main.py"
    ]
    assert (
        text.endswith("print(SIZE // 2, 1.0 / SIZE, SIZE / float(x))\n") and "old_div" not in text
    )


def test_true_division_that_was_asked_for_stays(tmp_path):
    result = ported(tmp_path, "print 1 / 2", "from __future__ import division\n")
    assert result.files["main.py"].endswith("print(1 / 2)\n")


def test_findings_are_at_the_lines_on_disk_and_a_change_needs_the_ports_that_it_imports(tmp_path):
    main = "import network\nimport tensorflow as tf\nprint a / b\nx = tf.to_float(1)\n"
    files = {"main.py": main, "network.py": "import log\n" + NETWORK, "log.py": "print 'a'\n"}
    plan = migrate(tmp_path, files).plan
    found = {(each.path.name, each.line, each.code) for each in plan.findings}
    assert found >= {("main.py", 3, "TFM602"), ("main.py", 4, "TFM401"), ("log.py", 1, "TFM602")}
    homes = {path.name: change for path, change in plan.homes().items()}
    assert homes["network.py"].needs == [homes["log.py"]]


@pytest.mark.parametrize(
    ("header", "is_replaced"), [("", True), ("from six.moves import xrange\n", False)]
)
def test_a_file_that_python_3_can_parse_loses_only_what_it_lacks(tmp_path, header, is_replaced):
    text = migrate(tmp_path, f"{header}{NETWORK}\n\nprint([x / 2 for x in xrange(3)])\n").text
    assert text.endswith("print([x / 2 for x in range(3)])\n") is is_replaced


def test_a_file_that_no_python_can_parse_is_a_finding_that_holds_nothing(tmp_path):
    write(tmp_path, {"main.py": "import network\nx = (\n", "network.py": NETWORK})
    plan = planner.plan([tmp_path], Target())
    assert [each.refusal.name for each in plan.findings if each.refusal] == ["unportable"]
    assert [path.name for path in plan.files(plan.changes)] == ["network.py"]


@pytest.mark.tensorflow
def test_a_python_2_session_is_lifted_and_verified(tmp_path, verifier):
    script = clean("""
        import tensorflow as tf

        def width(n):
            return n / 2

        x = tf.placeholder(tf.float32, [None, 2])
        loss = tf.reduce_mean(tf.square(tf.layers.dense(x, width(7))))
        train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for step in xrange(3):
                print step, sess.run([loss, train], {x: [[1.0, 2.0]]})[0]
    """)
    plan = planner.plan([write(tmp_path, script).resolve()], Target())
    assert not any(each.refusal for each in plan.findings)
    (outcome,) = Verdicts(verifier.changes).of(plan, plan.changes).values()
    assert outcome.passed, str(outcome)


@pytest.mark.parametrize(
    "saving",
    [
        "cPickle.dump(rows, open('rows.pkl', 'w'))",
        "with open('rows.pkl', \"w+\") as file:\n    cPickle.dump(rows, file)",
        "file = open('rows.pkl', 'w')\ncPickle.dump(rows, file, 2)\nfile.close()",
    ],
)
def test_pickles_are_written_and_read_as_binary_files(tmp_path, saving):
    loading = "print cPickle.load(open(('rows.pkl'))), cPickle.load(open('old.pkl', 'r'),)"
    (tmp_path / "old.pkl").write_bytes(b"S'\\xe9'\np0\n.")  # what Python 2.7 writes for '\xe9'
    ported(tmp_path, f"import cPickle\nrows = [1, 2]\n{saving}\n{loading} == u'\\xe9'")
    assert run_python(tmp_path, "import main") == "[1, 2] True\n"


def test_what_would_raise_is_mended_in_a_file_that_python_3_parses(tmp_path):
    code = """
        import tensorflow
        def main():
            with open("log", "wb") as log:
                log.write("sum " + str(reduce(max, {1: 2}.itervalues())))
            with open("raw", "wb") as raw:
                raw.write(bytes(2))
    """
    text = migrate(tmp_path, {"main.py": code}).files["main.py"]
    assert 'open("log", "w")' in text and 'open("raw", "wb")' in text
    assert "functools.reduce(max, {1: 2}.values())" in text


def test_a_file_that_also_takes_text_keeps_its_mode(tmp_path):
    code = "import pickle\nf = open('x', 'w')\nf.write('a')\npickle.dump(1, f)\nprint 1"
    assert "open('x', 'w')" in ported(tmp_path, code).files["main.py"]


def test_a_name_that_python_3_7_reserved(tmp_path):
    files = {
        "model.py": """
            import tensorflow as tf
            from pool import start

            tf.app.flags.DEFINE_bool("async", True, "")
            if tf.app.flags.FLAGS.async:  # async or not
                start(1 / 2)
        """,
        "pool.py": "def start(rate, async=True):\n    return dict(async=async)\n",
    }
    result = migrate(tmp_path, files)
    assert 'if getattr(lazy_flags, "async"):  # async or not\n    start(1 / 2)' in result.text
    assert result.files["pool.py"] == files["pool.py"].replace("async", "async_")


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("number", "code"), [("3", 0), pytest.param("3.5", 1, marks=pytest.mark.exhaustive)]
)
def test_verify_takes_a_python_2_original(tmp_path, number, code):
    old = "import tensorflow as tf\nprint tf.Session().run(tf.log([7 / 2 + 0.1]))\n"
    new = f"import tensorflow as tf\nprint(tf.math.log([{number} + 0.1]).numpy())\n"
    sides = write(tmp_path / "old", old), write(tmp_path / "new", new)
    result = CliRunner().invoke(main, ["verify", *map(str, sides)])
    assert result.exit_code == code and "ported to Python 3" in result.output, result.output


def test_a_file_that_is_given_to_execfile_waits_for_its_script(tmp_path):
    script = 'import tensorflow as tf\nexecfile("parts/net.py")\nprint tf.estimator.Estimator(f)\n'
    part = "import tensorflow as tf\n\nprint(tf.Session().run(tf.ones(2)))\n"
    result = migrate(tmp_path, {"main.py": script, "parts/net.py": part})
    assert "parts/net.py" not in result.files and "breaks-program" in result.refusals


SIZES = "def half(n):\n    print('n', n)\n    return map(abs, [n / 2])\n"
OLD_SCRIPT = "import tensorflow as tf\nimport sizes\nprint tf.log(sizes.half(7))\n"


@pytest.mark.parametrize(
    ("others", "is_ported"),
    [
        ({"main.py": OLD_SCRIPT}, True),
        ({"main.py": "import sizes, old\n", "old.py": "import tensorflow\nprint 1\n"}, True),
        ({"main.py": "import sizes\n", "stray.py": OLD_SCRIPT}, False),
        ({"main.py": "import sizes\nif sizes:\n    import old\n", "old.py": OLD_SCRIPT}, False),
        ({"main.py": "import sizes, old\nname = f'{old}'\n", "old.py": OLD_SCRIPT}, False),
    ],
)
def test_a_file_that_only_python_2_programs_load_keeps_its_meaning(tmp_path, others, is_ported):
    text = migrate(tmp_path, {"sizes.py": SIZES, **others}).files.get("sizes.py", SIZES)
    assert ("list(map(abs, [old_div(n, 2)]))" in text) is is_ported
    assert "print('n', n)" in text


@pytest.mark.tensorflow
def test_integer_tensors_still_divide_as_integers(tmp_path):
    script = (
        "import tensorflow as tf\nhalf = lambda n: n / 2\nprint int(10 * half(tf.constant(7)))\n"
    )
    migrate(tmp_path, script, in_place=True)
    assert run_python(tmp_path, "import model").split() == ["30"]


PACKAGE = {
    "run.py": "from nn import layer, net\nprint net._is_layer(layer.Layer())\n",
    "nn/__init__.py": "",
    "nn/layer.py": """
        import tensorflow as tf

        class Layer:
            def __init__(self):
                self.w = tf.get_variable("w", [2])
    """,
    "nn/sizes.py": "WIDTH = 3\n",
    "nn/net.py": """
        import tensorflow as tf
        import sizes as known
        from layer import Layer

        def _is_layer(each):
            w = tf.Variable(tf.ones([known.WIDTH]))
            step = w.assign(w * (1 + isinstance(each, Layer)))
            with tf.Session() as sess:
                sess.run(tf.global_variables_initializer())
                return sess.run(step)
    """,
}


@pytest.mark.tensorflow
def test_the_files_of_a_package_still_find_one_another(tmp_path, shared_pool):
    old, new = (write(tmp_path / side, PACKAGE) for side in ("old", "new"))
    assert not migrate(new, in_place=True).refusals
    text = (new / "nn/net.py").read_text()
    assert "from . import sizes as known" in text and "from .layer import Layer" in text
    assert run_python(new, "import run").strip() == "[2. 2. 2.]"
    verified = CliRunner().invoke(main, ["verify", str(old), str(new)])
    assert verified.exit_code == 0, verified.output


def test_a_package_with_a_script_keeps_its_imports(tmp_path):
    files = PACKAGE | {"nn/demo.py": "import net\nprint net._is_layer(1)\n"}
    assert "from layer import Layer" in migrate(tmp_path, files).files["nn/net.py"]


def test_only_an_iterator_loses_its_next_method(tmp_path):
    code = """
        import tarfile
        import tensorflow
        def batches():
            yield 1
        class Game:
            def __init__(self):
                self.batches, self.rows = batches(), iter([1])
            def next(self):
                return self.batches.next(), self.rows.next()
        print(Game().next(), tarfile.open("a").next())
    """
    text = migrate(tmp_path, {"main.py": code}).files["main.py"]
    assert "return next(self.batches), next(self.rows)" in text
    assert 'print(Game().next(), tarfile.open("a").next())' in text
