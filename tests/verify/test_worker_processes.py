"""A script's worker processes take turns as threads, so that what they compute is compared."""

import pytest

from tests.projects import clean
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

LEARNERS = """
    import multiprocessing

    import numpy as np
    import tensorflow as tf

    NUM_WORKERS = {}

    def learn(number, results):
        x = tf.placeholder(tf.float32, [None, 2])
        with tf.variable_scope("learner"):
            loss = tf.reduce_mean(tf.square(tf.layers.dense(x, 3, name="head")))
        step = tf.train.GradientDescentOptimizer(0.25).minimize(loss)
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in range(3):
                results.put(sess.run([loss, step], {{x: np.eye(2) + number}})[0])

    results = multiprocessing.Queue(1)
    for number in range(NUM_WORKERS):
        multiprocessing.Process(target=learn, args=(number, results)).start()
    for _ in range(3 * NUM_WORKERS):
        print(results.get())
"""
SAMPLERS = """
    from multiprocessing import Pipe, Process, Queue

    import numpy as np
    import tensorflow as tf

    def sample(batches):
        while True:
            batches.put(np.random.rand(4, 2))

    def play(pipe, other_end):
        other_end.close()
        while True:
            pipe.send(pipe.recv() / 2)

    batches, (near, far) = Queue(2), Pipe()
    workers = [Process(target=sample, args=(batches,)) for _ in range(3)]
    workers.append(Process(target=play, args=(far, near)))
    for worker in workers:
        worker.start()
    far.close()
    x = tf.placeholder(tf.float32, [None, 2])
    y = tf.layers.dense(x, 2)
    step = tf.train.GradientDescentOptimizer(0.25).minimize(tf.reduce_mean(tf.square(y)))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for _ in range(5):
            near.send(sess.run(y, {x: batches.get()}))
            sess.run(step, {x: near.recv()})
    for worker in workers:
        worker.terminate()
        worker.join()
"""


@pytest.mark.parametrize(
    ("program", "note"),
    [
        (LEARNERS.format(2), "3 threads"),
        pytest.param(LEARNERS.format(40), "lowered to 2", marks=pytest.mark.exhaustive),
        (SAMPLERS, "5 thr"),
    ],
    ids=["learners", "many learners", "samplers"],
)
def test_what_workers_compute_is_compared(judge, program, note):
    (model,) = judge(program).models
    assert model.verdict is Verdict.EQUIVALENT and note in " ".join(model.notes), model
    assert judge(program, ("0.25", "0.5")).verdict is Verdict.DIFFERS


def test_a_fork_after_tensorflow_has_begun_to_compute_is_no_pass(compare):
    program = clean("""
        import multiprocessing

        import tensorflow as tf

        weight = tf.Variable([0.3, 0.7])

        def work():
            {}

        if __name__ == "__main__":
            worker = multiprocessing.Process(target=work)
            worker.start()
            worker.join()
    """)
    old = "sess = tf.Session(); sess.run(weight.initializer); print(sess.run(weight * 2))"
    outcome = compare(program.format(old), program.format("print((weight * 2).numpy())"))
    script = outcome.models[0]
    assert script.verdict is Verdict.UNVERIFIED and "may hang" in script.reason
