"""TFLearn's layers keep their numbers and their variables' names."""

import pytest

from tests.projects import clean, migrate, run_python
from tfmigrate_rl.model.verdicts import Candidate, Verdict

SCRIPT = """
    import numpy as np
    import tensorflow as tf
    import tflearn
    from tflearn.initializations import uniform


    def network():
        frames = tflearn.input_data([None, 6, 5, 2])
        seen = tflearn.conv_2d(frames, 3, [3, 2], 2, activation="relu", regularizer="L2")
        pooled = tflearn.max_pool_2d(tflearn.layers.normalization.batch_normalization(seen), 2)
        row = tflearn.conv_1d(frames[:, 0], 2, 3, 2, "valid", "tanh")
        joined = tflearn.merge([tflearn.flatten(pooled), tflearn.flatten(row)], "concat")
        first = tflearn.fully_connected(joined, 4, weights_init=uniform(minval=-0.1, maxval=0.1))
        hidden = tflearn.activation(tf.matmul(joined, first.W) * first.b, activation="sigmoid")
        side = tflearn.fully_connected(seen, 4, activation=tf.sin, name="side")
        return frames, tflearn.fully_connected(tflearn.activations.leaky_relu(side - hidden), 2)


    with tf.variable_scope("actor"):
        frames, outputs = network()
    loss = tflearn.mean_square(outputs, 1.0)
    train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    saver = tf.train.Saver(tf.global_variables("actor"))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for number, weight in enumerate(tf.trainable_variables()):
            shape = weight.shape.as_list()
            sess.run(weight.assign(np.sin(np.arange(np.prod(shape)) + number).reshape(shape) / 2))
        for _ in range(3):
            data = np.cos(np.arange(120)).reshape(2, 6, 5, 2)
            print("%.4f" % sess.run([loss, train], {frames: data})[0])
        saver.save(sess, "./saved")
"""
RUN = (
    "import model, tensorflow as tf;"
    "print(*(x[6:] for x, _ in tf.train.list_variables('saved') if x[:6] == 'actor/'))"
)
# From TensorFlow 1.15 with TFLearn 0.3.2.
PRINTED = """
    1.9402 1.5506 1.2391 BatchNormalization/beta BatchNormalization/gamma
    BatchNormalization/moving_mean BatchNormalization/moving_variance Conv1D/W Conv1D/b Conv2D/W
    Conv2D/b FullyConnected/W FullyConnected/b FullyConnected_1/W FullyConnected_1/b side/W side/b
"""


@pytest.mark.tensorflow
@pytest.mark.parametrize("faithful", [True, pytest.param(False, marks=pytest.mark.exhaustive)])
def test_numbers_and_names(tmp_path, faithful):
    result = migrate(tmp_path, SCRIPT, faithful=faithful, in_place=True)
    assert not result.refusals
    assert run_python(tmp_path, RUN).split() == clean(PRINTED).split()


@pytest.mark.tensorflow
@pytest.mark.exhaustive
def test_the_default_baseline_runs_the_original(tmp_path, verifier_with):
    result = migrate(tmp_path, SCRIPT)
    files = {tmp_path / name: text.encode() for name, text in result.files.items()}
    (outcome,) = verifier_with().changes([Candidate(tmp_path, files)])
    assert outcome.verdict is Verdict.EQUIVALENT, str(outcome)


@pytest.mark.parametrize(
    "line",
    [
        "tflearn.is_training(True)",
        "tflearn.DNN(x)",
        "tflearn.input_data([4, 2])",
        "tflearn.fully_connected(x, 2, activation=kind)",
        "tflearn.fully_connected(x, 2, 'prelu')",
        "tflearn.fully_connected(x, 2, bias=False)",
        "tflearn.fully_connected(x, 2, **kind)",
        "tflearn.fully_connected(x, 2).W",
        "y = tflearn.conv_2d(x, 2, 3); y.b",
        "tflearn.fully_connected(x, 2, regularizer='L2') + tf.losses.get_regularization_loss()",
        "tflearn.merge([x, x], 'elemwise_sum')",
    ],
)
def test_one_use_without_a_rewrite_keeps_them_all(tmp_path, line):
    header = "import tensorflow as tf\nimport tflearn\n\n\ndef f(x, kind):\n"
    result = migrate(tmp_path, f"{header}    x = tflearn.flatten(x)\n    {line}\n")
    assert "no-tf1-form" in result.refusals and not result.files


def test_a_training_mode_that_is_only_made_goes(tmp_path):
    body = "tflearn.config.init_training_mode()\n    return tflearn.flatten(x)"
    result = migrate(
        tmp_path, f"import tensorflow as tf\nimport tflearn\n\ndef f(x):\n    {body}\n"
    )
    assert not result.refusals and "tflearn" not in result.text
