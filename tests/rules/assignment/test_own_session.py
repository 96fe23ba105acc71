"""A session that the file opens, and uses only to read and write variables."""

import pytest

from tests.projects import clean, migrate
from tfmigrate_rl.model.verdicts import Candidate, Verdict
from tfmigrate_rl.rules import assignment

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
    ("source",),
    [
        (OPENED + "y = w * b\nsess.run(b.assign(2))\nprint(sess.run(y))",),
        (OPENED + "y = w * b\nsess.run(b.assign(2))\nsess.run(w.assign(y))",),
        (OPENED + "y = w + 1\nz = y\nfor _ in range(2):\n    sess.run(w.assign(z))",),
        (OPENED + "r = tf.random.normal([2])\nsess.run(w.assign(r))\nsess.run(w.assign_add(r))",),
        (OPENED + "never = w.assign([0, 0])\nprint(sess.run(w))",),
        (OPENED + "sess.run(tf.global_variables_initializer())",),
        (OPENED + "tf.train.Saver().save(sess, 'model')",),
        (OPENED + "other = tf.Session()",),
        (OPENED + "tf.keras.models.load_model('old.h5')",),
        (OPENED + "report(sess)",),
        (
            HEAD
            + clean(
                """
                def run():
                    with tf.Session() as sess:
                        sess.run(tf.global_variables_initializer())
                        sess.run(b.assign_add(1))
                """
            ),
        ),
    ],
)
def test_a_session_that_eager_code_would_not_match_is_left_for_lifting(tmp_path, source):
    assert migrate(tmp_path, source + "\n", rules=[assignment.RULE]).files == {}
