# ruff: noqa: E501
import pytest

from tests.projects import run_python

SEEDED = """
import random
import sys

import numpy as np
import tensorflow as tf

tf.app.flags.DEFINE_integer("seed", 1, "")
FLAGS = tf.app.flags.FLAGS


def weights(seed):
    tf.set_random_seed(seed)
    shared = tf.contrib.layers.xavier_initializer()
    made = [tf.keras.layers.Dense(2, kernel_initializer=each) for each in (shared, shared, "he_normal")]
    return [layer(tf.eye(2)) for layer in made] + [tf.random_normal([2, 2])]


def main(arguments):
    np.random.seed(5), random.seed(5)
    first, again, other = (np.array(weights(s)) for s in (FLAGS.seed, np.int64(3), 4))
    print(arguments[1:], (first == again).all(), (first != other).all(), (first[0] != first[1]).all())
    print(np.random.rand() == np.random.RandomState(5).rand(), random.random() == random.Random(5).random())

    policy = tf.function(lambda x: tf.distributions.Normal(x, 1.0))(tf.zeros([2]))
    print(policy.sample(3).shape)
    gates = tf.keras.layers.LSTM(2, kernel_initializer=tf.orthogonal_initializer())
    model = tf.keras.Sequential([tf.keras.Input((2, 2)), gates])
    model.save("model.keras")
    print((tf.keras.models.load_model("model.keras").predict_on_batch(other) == model.predict_on_batch(other)).all())


sys.argv[1:] = ["--seed=3", "--unknown"]
tf.app.run(main)
"""


@pytest.mark.tensorflow
@pytest.mark.parametrize("legacy_keras", ["0", "1"])
def test_a_seeded_program_repeats_itself_and_keeps_its_other_streams(
    respell, tmp_path, legacy_keras
):
    assert respell(SEEDED).refusals == set()
    printed = run_python(tmp_path, "import model", env={"TF_USE_LEGACY_KERAS": legacy_keras})
    assert printed == "['--unknown'] True True True\nTrue True\n(3, 2)\nTrue\n"
