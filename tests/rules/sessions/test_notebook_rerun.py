"""A cell that reset the graph starts afresh each time that it is run."""

import json

import pytest

from tests.projects import clean, migrate, run_python

CELLS = [
    """
    import tensorflow as tf

    def value(goal):
        with tf.variable_scope("net", reuse=tf.AUTO_REUSE):
            w = tf.get_variable("w", [], initializer=tf.constant_initializer(1.0))
        return tf.square(w - goal)
    """,
    """
    tf.reset_default_graph()
    goal = tf.placeholder(tf.float32, [])
    loss = value(goal)
    extra = tf.Variable(0.0)
    train = tf.train.GradientDescentOptimizer(0.25).minimize(loss)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        sess.run(train, {goal: 5})
        print(len(tf.trainable_variables()), sess.run(loss, {goal: 5}))
    """,
]


@pytest.mark.tensorflow
def test_a_second_run_of_the_cell_prints_what_the_first_did(tmp_path):
    cells = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": [clean(each).rstrip()]}
        for each in CELLS
    ]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 2}
    migrate(tmp_path, {"agent.ipynb": json.dumps(notebook)}, in_place=True)
    replay = """
        import json
        cells = ["".join(cell["source"]) for cell in json.load(open("agent.ipynb"))["cells"]]
        for cell in [*cells, cells[-1]]:
            exec(cell)
    """
    assert run_python(tmp_path, replay) == "2 4.0\n2 4.0\n"
