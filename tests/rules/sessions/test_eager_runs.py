"""A session that the file opens, and uses only to read and write variables."""

import pytest

from tests.projects import migrate
from tfmigrate_rl.model.verdicts import Candidate, Verdict

HEAD = "import tensorflow as tf\n\nw = tf.Variable([1.0, 2.0])\nb = tf.Variable(0.5)\n"
OPENED = HEAD + "sess = tf.Session()\nsess.run(tf.global_variables_initializer())\n"
SCRIPTS = {
    "with": """
        import numpy as np
        import tensorflow as tf

        with tf.variable_scope("net"):
            w = tf.get_variable("w", [2, 3])
        steps = tf.Variable(0, trainable=False)

        with tf.Session() as sess:
            tf.global_variables_initializer().run()
            saved = w.eval()
            for _ in range(3):
                # decay, with a little noise
                noise = tf.random_normal([2, 3])
                sess.run([tf.assign(w, w * 0.5 + noise), steps.assign_add(1)])
            print(sess.run(w), sess.run(steps))
            w.load(np.abs(saved))
            print(w.eval())
    """,
    "function": """
        import tensorflow.compat.v1 as tf

        tf.disable_v2_behavior()


        def main():
            online, target = tf.Variable([1.5, 2.5]), tf.Variable([0.0, 0.0])
            sess = tf.InteractiveSession()
            sess.run(tf.global_variables_initializer())
            copy = target.assign(online)
            sess.run(copy)
            print(sess.run(tf.assign_sub(online, [1.0, 1.0])), target.eval())
            sess.close()


        if __name__ == "__main__":
            main()
    """,
}


def test_the_session_goes_with_its_upkeep(tmp_path):
    source = OPENED + "sess.run(tf.assign(w, w * b))  # shrink\nprint(sess.run(w))\nsess.close()\n"
    assert migrate(tmp_path, source).text == HEAD + "w.assign(w * b)  # shrink\nprint(w.numpy())\n"


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", SCRIPTS)
def test_the_eager_script_computes_the_same(tmp_path, verifier, name):
    result = migrate(tmp_path, SCRIPTS[name])
    assert result.refusals == set()
    assert "sess" not in result.text and "compat" not in result.text
    (outcome,) = verifier.changes([Candidate(tmp_path, result.plan.files(result.plan.changes))])
    assert outcome.verdict is Verdict.EQUIVALENT, outcome


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("op = w.assign(x)\nsess.run(op)", "w.assign(x)"),
        ("print(sess.run(tf.assign_sub(b, 1.0)))", "print(b.assign_sub(1.0).numpy())"),
        ("sess.run(tf.group(w.assign(x), tf.assign(b, 1)))", "w.assign(x)\nb.assign(1)"),
        ("sess.run([v.assign(v / 2) for v in (w, b)])", "for v in (w, b):\n    v.assign(v / 2)"),
        (
            "if x: sess.run([v.assign(v / 2) for v in (w, b)])",
            "if x: [v.assign(v / 2) for v in (w, b)]",
        ),
        (
            "ops = []\nfor v in (w, b):\n    ops.append(v.assign(-v))\nsess.run(ops)",
            "for v in (w, b):\n    v.assign(-v)",
        ),
    ],
)
def test_ops_that_are_built_for_one_run_become_statements(tmp_path, before, after):
    assert migrate(tmp_path, OPENED + before + "\n").text == HEAD + after + "\n"


@pytest.mark.parametrize(
    "code",
    [
        "y = w * b\nsess.run(b.assign(2))\nprint(sess.run(y))",
        "y = w * b\nsess.run(b.assign(2))\nsess.run(w.assign(y))",
        "y = w + 1\nz = y\nfor _ in range(2):\n    sess.run(w.assign(z))",
        "r = tf.random.normal([2])\nsess.run(w.assign(r))\nsess.run(w.assign_add(r))",
        "never = w.assign([0, 0])\nprint(sess.run(w))",
    ],
)
def test_what_a_graph_computed_later_or_never_becomes_a_function(tmp_path, code):
    assert "@traced" in migrate(tmp_path, OPENED + code + "\n").text
