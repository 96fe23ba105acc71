"""An initializer resets what was trained before it, however the training was called."""

import pytest

from tests.projects import migrate

TWICE = """
    import os
    from multiprocessing.pool import ThreadPool

    import numpy as np
    import planning
    import tensorflow as tf

    class Counter:
        def __init__(self, sess):
            self.sess = sess
            self.up = tf.assign_add(tf.Variable(1.0), 1.0)

        def advance(self, _):
            return self.sess.run(self.up)

        def train(self):
            self.sess.run(tf.global_variables_initializer())
            {call}

    counter = Counter(tf.Session())
    counter.train()
    {then}
"""
HIDDEN_CALLS = [
    "np.apply_along_axis(self.advance, 1, np.ones((2, 1)))",
    "sorted([1, 2], key=self.advance)",
    "list(filter(lambda x: self.advance(x), [1, 2]))",
    "ThreadPool(1).map(self.advance, [1])",
    "getattr(self, os.environ['METHOD'])(1)",
    "planning.search(self)",
    "planning.current().advance(1)",
]


@pytest.mark.parametrize("call", HIDDEN_CALLS)
def test_a_second_initializer_resets_what_a_hidden_call_changed(tmp_path, call):
    text = migrate(tmp_path, TWICE.format(call=call, then="counter.train()")).text
    assert "resetter(scoped_variables())()" in text


@pytest.mark.parametrize("call", HIDDEN_CALLS)
def test_the_default_form_resets_it_too(tmp_path, call):
    source = TWICE.format(call=call, then="counter.train()")
    text = migrate(tmp_path, source, faithful=False).text
    assert "restart(self." in text or "resetter(scoped_variables())()" in text


@pytest.mark.parametrize(
    ("call", "then"), [(HIDDEN_CALLS[0], ""), ("planning.search(1)", "counter.train()")]
)
def test_an_initializer_with_nothing_to_reset_goes(tmp_path, call, then):
    text = migrate(tmp_path, TWICE.format(call=call, then=then)).text
    assert "resetter" not in text and "initializer" not in text
