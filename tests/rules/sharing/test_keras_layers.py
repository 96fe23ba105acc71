"""Keras layers, whose sharing TF1 declared and ignored. The verifier knows what was declared."""

import pytest

from tests.projects import clean, migrate
from tfmigrate_rl.model.verdicts import Candidate, Verdict

pytestmark = pytest.mark.tensorflow

HEADER = """\
import tensorflow as tf
from tensorflow.keras.layers import Dense


class Gated(tf.keras.layers.Layer):
    def __init__(self, width, **options):
        super().__init__(**options)
        self.value = Dense(width)
        self.gate = Dense(width, activation="sigmoid")

    def call(self, x):
        return self.value(x) * self.gate(x)


"""
# The source, and how many variables the scope declares shared.
SHARED = {
    "reuse parameter": (
        """
        def critic(x, reuse=False):
            with tf.variable_scope("critic", reuse=reuse):
                x = Dense(3, name="hidden")(x)
            return Dense(1)(x)
        """,
        2,
    ),
    "reuse_variables": (
        """
        def twice(x):
            with tf.variable_scope("tower") as scope:
                first = Dense(3, name="fc")(x)
                scope.reuse_variables()
                return first + Dense(3, name="fc")(x * x)
        """,
        2,
    ),
    "own layer class": (
        """
        def actor(x):
            with tf.variable_scope("trunk", reuse=tf.AUTO_REUSE):
                gated = Gated(3, name="gated")
            return gated(x)

        def critic(x):
            with tf.variable_scope("trunk", reuse=tf.AUTO_REUSE):
                return tf.reduce_sum(Gated(3, name="gated")(x), 1)
        """,
        4,
    ),
    "own layer class under a computed scope": (
        """
        def tower(x, name):
            with tf.variable_scope(name, reuse=tf.AUTO_REUSE):
                return Gated(3)(x)
        """,
        4,
    ),
    "size known at run time": (
        """
        class Actor:
            def __init__(self, n_actions):
                x = tf.keras.Input((4,))
                with tf.variable_scope("shared", reuse=tf.AUTO_REUSE):
                    hidden = Dense(n_actions * 2, name="fc")(x)
                self.net = tf.keras.Model(x, Dense(n_actions)(hidden))
        """,
        2,
    ),
    "activations differ": (
        """
        def logits(x):
            with tf.variable_scope("pi", reuse=tf.AUTO_REUSE):
                return Dense(3, name="out")(x)

        def probabilities(x):
            with tf.variable_scope("pi", reuse=tf.AUTO_REUSE):
                return Dense(3, activation="softmax", name="out")(x)
        """,
        2,
    ),
    "unnamed in a loop": (
        """
        def stack(x):
            with tf.variable_scope("stack", reuse=tf.AUTO_REUSE):
                for width in (4, 4):
                    x = Dense(width, activation="tanh")(x)
            return x
        """,
        4,
    ),
    "a caller's scope": (
        """
        def _head(x):
            return Dense(2, name="head")(x)

        def heads(x):
            with tf.variable_scope("left", reuse=tf.AUTO_REUSE):
                left = _head(x)
            with tf.variable_scope("right", reuse=tf.AUTO_REUSE):
                return left, _head(x)
        """,
        4,
    ),
}


@pytest.mark.parametrize("name", SHARED)
def test_declared_sharing_is_repaired_and_the_rest_stays_private(tmp_path, verifier, name):
    source, count = SHARED[name]
    plan = migrate(tmp_path, HEADER + clean(source)).plan
    assert not any(finding.refusal for finding in plan.findings)
    (outcome,) = verifier.changes([Candidate(tmp_path, plan.files(plan.changes))])
    assert outcome.verdict is Verdict.REPAIRED, outcome
    assert len({path for model in outcome.models for path in model.tied}) == count
