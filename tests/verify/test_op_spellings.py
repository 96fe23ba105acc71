"""A line that calls the same ops under TF2's names need not be reached."""

from textwrap import indent

import pytest

from tfmigrate_rl.verify.reading.changed_lines import Changes
from tfmigrate_rl.verify.reading.code import Code
from tfmigrate_rl.verify.reading.op_spellings import CASTS, SAME_OBJECTS


@pytest.mark.parametrize(
    ("old", "new", "must_run"),
    [
        ("tf.log(tf.to_float(x))", "tf.math.log(tf.cast(x, tf.float32))", False),
        ("tf.nn.dropout(x, 1 - p)", "tf.nn.dropout(x, rate=1 - (1 - p))", False),
        ("tf.reduce_sum(x, keep_dims=True)", "tf.reduce_sum(x, keepdims=True)", False),
        ("tf.log(x.q) - p", "functions_of(lambda q, p: tf.math.log(q) - p, x.q, p)", False),
        ("tf.placeholder(x, name='a', shape=p)", "Input(p, x, name='a')", False),
        ("tf.log(x.q) - p", "functions_of(lambda q, p: tf.math.log(q) - p, p, x.q)", True),
        ("tf.placeholder(x, p)", "Input(None, x)", True),
        ("tf.log(x)", "tf.math.log1p(x)", True),
        ("tf.log(x)", "tf.math.log(x + 1)", True),
        ("tf.to_float(x)", "tf.cast(x, tf.float64)", True),
        ("tf.nn.dropout(x, keep_prob=p)", "tf.nn.dropout(x, rate=p)", True),
        ("tf.reduce_sum(x, keep_dims=True)", "tf.reduce_sum(x)", True),
    ],
)
def test_which_lines_must_run(old, new, must_run):
    sides = (Code({"m.py": f"def f(x, p):\n    return {x}".encode()}, "here") for x in (old, new))
    changes = Changes(*sides, ["m.py"])
    assert changes.written, "its model is still run"
    assert bool(changes.respelled) is not must_run


@pytest.mark.parametrize(
    ("given", "last", "must_run"),
    [("x, p", "c * p", False), ("p, x", "c * p", True), ("x, p", "c + p", True)],
)
def test_lines_that_are_wrapped_in_a_builder(given, last, must_run):
    old = "def f(x, p):\n    c = tf.log(x)\n    h = c * p\n"
    new = (
        f"def f(x, p):\n    def build(x, p):\n        c = tf.math.log(x)\n        h = {last}\n"
        f"        return c, h\n    c, h = functions_of(build, {given})\n"
    )
    changes = Changes(*(Code({"m.py": x.encode()}, "here") for x in (old, new)), ["m.py"])
    assert (set(changes.written) != changes.respelled) is must_run


@pytest.mark.parametrize(("read", "must_run"), [("result_of(p)", False), ("result_of(x)", True)])
def test_a_branch_of_an_inner_function_that_moves_into_a_builder(read, must_run):
    inner = "def g():\n    if rare:\n        return {}\n"
    old = "def f(x, p):\n" + indent(inner.format("p") + "h = g()\n", "    ")
    built = "def build(x):\n" + indent(inner.format(read) + "return g()\n", "    ")
    new = "def f(x, p):\n" + indent(built + "h = functions_of(build, x)\n", "    ")
    changes = Changes(*(Code({"m.py": x.encode()}, "here") for x in (old, new)), ["m.py"])
    assert any(x.lines.start == 5 for x in set(changes.written) - changes.respelled) is must_run


@pytest.mark.parametrize(
    ("new", "must_run"), [("cost = None", False), ("step = None", True), ("cost = 0", True)]
)
def test_a_field_that_is_left_empty(new, must_run):
    sides = (
        Code({"m.py": f"def f(self):\n    {x}".encode()}, "") for x in ("self.cost = None", new)
    )
    assert bool(Changes(*sides, ["m.py"]).respelled) is not must_run


@pytest.mark.parametrize(("read", "must_run"), [("depth", False), ("width", True)])
def test_flags_that_another_module_holds(read, must_run):
    old = "import config\nsize = config.flags.FLAGS.depth\n"
    new = f"import config\nfrom tf2_support import lazy_flags\nsize = lazy_flags.{read}\n"
    changes = Changes(*(Code({"m.py": x.encode()}, "here") for x in (old, new)), ["m.py"])
    assert (set(changes.written) != changes.respelled) is must_run


@pytest.mark.tensorflow
def test_tensorflow_agrees():
    import tensorflow as tf

    old, new = {"tf": tf.compat.v1}, {"tf": tf}
    assert all(eval(name, old) is eval(today, new) for name, today in SAME_OBJECTS.items())
    assert all(eval(f"{name}(2)", old).dtype == eval(kind, new) for name, kind in CASTS.items())
