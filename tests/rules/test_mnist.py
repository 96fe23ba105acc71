"""The tutorials' MNIST reader gives TF 1.15's batches, and needs no data to be verified."""

import gzip
import struct

import numpy as np
import pytest

from tests.projects import clean, migrate, run_python, write
from tfmigrate_rl.model.verdicts import Candidate, Verdict

READS = """
    import zlib
    import tensorflow as tf
    from tensorflow.examples.tutorials.mnist import input_data

    def show(*arrays):
        print("got", [(x.dtype.name, x.shape, zlib.crc32(x.tobytes())) for x in arrays])

    tf.set_random_seed(4)
    for options in ({"one_hot": True}, {"reshape": False, "dtype": tf.uint8, "seed": 7}):
        mnist = input_data.read_data_sets("data", validation_size=3, **options)
        show(mnist.validation.images, mnist.test.labels)
        for size in (4, 4, 1, 3, 7):
            show(*mnist.train.next_batch(size), *mnist.test.next_batch(2, shuffle=False))
        print("got", mnist.train.num_examples, mnist.train.epochs_completed)
"""
TRAINS = """
    import tensorflow as tf
    import tensorflow.examples.tutorials.mnist.input_data as input_data

    mnist = input_data.read_data_sets("absent", one_hot=True)
    x, y = tf.placeholder(tf.float32, [None, 784]), tf.placeholder(tf.float32, [None, 10])
    train = tf.train.GradientDescentOptimizer(0.5).minimize(
        tf.losses.softmax_cross_entropy(y, tf.layers.dense(x, 10))
    )
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for _ in range(3):
            images, labels = mnist.train.next_batch(8)
            sess.run(train, {x: images, y: labels})
"""


def write_digits(folder):
    folder.mkdir()
    generator = np.random.RandomState(0)
    for part, count in (("train", 12), ("t10k", 5)):
        pixels = generator.randint(256, size=count * 784).astype("uint8").tobytes()
        digits = generator.randint(10, size=count).astype("uint8").tobytes()
        images = struct.pack(">4I", 2051, count, 28, 28) + pixels
        (folder / f"{part}-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
        labels = struct.pack(">2I", 2049, count) + digits
        (folder / f"{part}-labels-idx1-ubyte.gz").write_bytes(gzip.compress(labels))


def shown(folder, **options):
    lines = run_python(folder, "import model", **options).splitlines()
    return [line for line in lines if line.startswith("got")]


@pytest.mark.tf1
@pytest.mark.tensorflow
def test_it_reads_and_shuffles_as_tf1_did(tmp_path, tf1_python):
    write_digits(write(tmp_path, READS) / "data")
    expected = shown(tmp_path, python=tf1_python)
    assert not migrate(tmp_path, in_place=True).refusals
    assert len(expected) == 14 and shown(tmp_path) == expected


@pytest.mark.tensorflow
def test_a_script_that_trains_on_it_is_verified_on_made_up_digits(tmp_path, verifier):
    files = migrate(tmp_path, TRAINS, faithful=False).files
    right = {tmp_path / name: text.encode() for name, text in files.items()}
    wrong = right | {tmp_path / "model.py": files["model.py"].replace("0.5", "0.4").encode()}
    passed, failed = verifier.changes([Candidate(tmp_path, right), Candidate(tmp_path, wrong)])
    assert (passed.verdict, failed.verdict) == (Verdict.EQUIVALENT, Verdict.DIFFERS)
    assert passed.models[0].stand_ins == ("a small made-up MNIST",)


def test_an_import_of_it_that_nothing_uses_goes(tmp_path):
    source = clean(TRAINS).partition("mnist = ")[0] + "x = tf.to_float(1)\n"
    result = migrate(tmp_path, source)
    assert not result.refusals and "input_data" not in result.text
