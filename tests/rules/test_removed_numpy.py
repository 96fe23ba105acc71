"""What NumPy has removed is respelled so that both versions give the old value."""

import pytest

from tests.projects import clean, migrate, run_python

PROGRAM = """
    import numpy as np
    import tensorflow as tf

    x = tf.placeholder(tf.float32, [None, 2])
    y = tf.reduce_sum(x, 1)
    with tf.Session() as sess:
        batch = np.reshape([1.0, 2.0], newshape=[1, 2])
        print(np.asscalar(sess.run(y, {x: batch})))
"""
# Each with the `repr` that NumPy 1.18.5 gives.
EXPRESSIONS = {
    "np.asscalar(grid[:1, 0] + 4)": "4",
    "np.asscalar(a=-np.reshape(grid, newshape=-1)[5:])": "-5",
    "np.reshape(order='F', newshape=(3, 2), a=grid).tolist()": "[[0, 4], [3, 2], [1, 5]]",
    "np.in1d(grid, ar2=[1, 4], invert=True).tolist()": "[True, False, True, True, False, True]",
    "np.msort(grid[::-1, ::-1]).tolist()": "[[2, 1, 0], [5, 4, 3]]",
    "np.fromstring(b'ab', dtype='uint8').__iadd__(1).tolist()": "[98, 99]",
    "np.asfarray(grid.astype('f')).dtype.name": "'float64'",
    "np.array([1], 'f', copy=False).dtype.name": "'float32'",
    "(np.NINF ** 2, np.NINF, np.NZERO, np.PZERO.hex())": "(inf, -inf, -0.0, '0x0.0p+0')",
    "np.math.factorial(4)": "24",
    "np.lib.pad(grid[0], 1, 'edge').tolist()": "[0, 0, 1, 2, 2]",
    "np.vstack(x for x in np.stack(map(abs, grid), 1)).tolist()": "[[0, 3], [1, 4], [2, 5]]",
    "(np.mat(grid) * np.mat(grid).T).tolist()": "[[5, 14], [14, 50]]",
    "[np.dtype(x).name for x in (np.bool8, np.cfloat)]": "['bool', 'complex128']",
    "np.zeros(1, dtype=np.integer).dtype.name": "'int64'",
    "np.ones(1, np.floating).astype(np.unsignedinteger).dtype.name": "'uint64'",
    "np.issubdtype(np.int8, np.integer)": "True",
    "int(product([2, 3]))": "6",
}
HELPER = (
    "import numpy as np\nfrom numpy import product\n\n\ndef show(math=None):\n"
    "    grid = np.arange(6).reshape(2, 3)\n"
    + "".join(f"    print(repr({each}))\n" for each in EXPRESSIONS)
)


def mended_helper(folder):
    main = PROGRAM.replace("import numpy", "import helper\n    import numpy") + "    helper.show()"
    return migrate(folder, {"main.py": main, "helper.py": HELPER}, in_place=True)


def shown(folder, **options):
    return run_python(folder, "import helper; helper.show()", **options).splitlines()


@pytest.mark.tensorflow
def test_a_lifted_script_runs_on_the_installed_numpy(tmp_path):
    migrate(tmp_path, PROGRAM, in_place=True)
    assert run_python(tmp_path, "import model") == "3.0\n"


def test_a_file_that_it_calls_gives_the_old_values(tmp_path):
    mended_helper(tmp_path)
    assert shown(tmp_path) == list(EXPRESSIONS.values())


@pytest.mark.tf1
def test_old_numpy_gives_those_values_before_and_after(tmp_path, tf1_python):
    (tmp_path / "helper.py").write_text(HELPER)
    assert shown(tmp_path, python=tf1_python) == list(EXPRESSIONS.values())
    mended_helper(tmp_path)
    assert shown(tmp_path, python=tf1_python) == list(EXPRESSIONS.values())


@pytest.mark.parametrize(
    "line",
    [
        "np.reshape(batch, [2])",
        "np.reshape(*batch, newshape=2)",
        "np.asfarray(batch, dtype='f')",
        "np.array(batch, copy=False, ndmin=3)",
        "batch.asscalar(batch.mat)",
        "np.dtype(np.uint32).newbyteorder('>')",
    ],
)
def test_calls_with_no_exact_replacement_or_no_need_are_left(tmp_path, line):
    assert f"print({line})" in migrate(tmp_path, f"{PROGRAM}    print({line})").text


def test_nan_as_the_size_above_which_arrays_are_cut_short(tmp_path):
    text = migrate(tmp_path, f"{PROGRAM}    np.set_printoptions(threshold=np.nan)").text
    assert "np.set_printoptions(threshold=np.inf)" in text


def test_a_script_that_only_uses_a_lifted_class_is_mended_too(tmp_path):
    agent = """
        import tensorflow as tf

        class Agent:
            def __init__(self):
                self.x = tf.placeholder(tf.float32, [None])
                self.total = tf.reduce_sum(self.x)
                self.sess = tf.Session()

            def act(self, x):
                return self.sess.run(self.total, {self.x: x})
    """
    script = (
        "import numpy as np\nfrom agent import Agent\nprint(Agent().act(np.ones(2, np.float)))\n"
    )
    assert "np.ones(2, float)" in migrate(tmp_path, {"agent.py": agent, "model.py": script}).text


STEPPING = "state, reward, done, _ = env.step(0)\n"


@pytest.mark.parametrize(
    ("code", "is_mended"),
    [
        (STEPPING + "np.reshape(np.array([state, 0, reward, done]), [1, 4])", True),
        (STEPPING + "memory.append((state, 0, reward))\nnp.array(random.sample(memory, 2))", True),
        ("rows = np.stack(rows)\nnp.vstack(rows[:, 0])", True),
        ("rows = np.array(rows).T\nnp.stack(rows[0])", True),
        ("np.array([np.zeros(each.shape) for each in rows])", True),
        ("def keep(s, a, reward):\n    return np.array([s, a, reward])", True),
        ("s, a, paid = np.array(rows).T", True),
        ("memory.append([1, 2, env.done])\nfew = random.sample(memory, 2)\nnp.vstack(few)", True),
        ("np.array([np.zeros(3) for each in rows])", False),
        ("rows = np.array(rows)\nnp.stack(rows[0])", False),
        ("rows = np.asarray(rows)\nnp.vstack(rows[:, 0])", False),
        ("rows = np.stack(rows, 1)\nnp.vstack(rows[:, 0])", False),
        (STEPPING + "np.array([state, state, state])", False),
        (STEPPING + "np.array([state, 0, reward], dtype=object)", False),
    ],
)
def test_only_arrays_of_transitions_or_weights_may_be_ragged(tmp_path, code, is_mended):
    text = migrate(tmp_path, f"{clean(PROGRAM)}import random, env, memory, rows\n{code}\n").text
    assert ("ragged_array(" in text) == is_mended
