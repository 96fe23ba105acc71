"""The default baseline runs the parts of `contrib` that moved nowhere.

The migrated side is held to TF 1.15's answers by `tests/api_table/`.
"""

import pytest

from tests.projects import migrate
from tfmigrate_rl.model.verdicts import Candidate, Verdict

SCRIPT = """
    import numpy as np
    import tensorflow as tf
    from tensorflow.contrib import learn, legacy_seq2seq, rnn, seq2seq

    texts = ["the cat and the Hat", "and so the cat sat", "the end"]
    words = learn.preprocessing.VocabularyProcessor(3, min_frequency=1)
    rows = np.array(list(words.fit_transform(texts)))
    size = len(words.vocabulary_)

    ids = tf.placeholder(tf.int32, [3, 3])
    steps = tf.unstack(tf.one_hot(ids, size), axis=1)
    cells = [
        rnn.LayerNormBasicLSTMCell(5, norm_gain=0.5),
        rnn.LayerNormBasicLSTMCell(5, layer_norm=False),
        rnn.NASCell(size),
    ]
    cell = rnn.MultiRNNCell(cells)
    start = cell.zero_state(3, tf.float32)
    outputs, _ = legacy_seq2seq.rnn_decoder(steps, start, cell, lambda last, time: last + time)
    weights = tf.constant(np.arange(9.0).reshape(3, 3), tf.float32)
    loss = legacy_seq2seq.sequence_loss(outputs, tf.unstack(ids), tf.unstack(weights))
    loss += seq2seq.sequence_loss(tf.stack(outputs, 1), ids, weights)
    loss += seq2seq.sequence_loss(tf.stack(outputs), ids, weights, False, False, True)[1]
    tf.add_to_collection("terms", loss)
    tf.add_to_collection("terms", tf.nn.l2_loss(outputs[0]))
    total = tf.add_n(tf.get_collection("terms"))
    train = tf.train.GradientDescentOptimizer(0.1).minimize(total)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for _ in range(2):
            print(sess.run([total, train], {ids: rows})[0])
"""


@pytest.mark.tensorflow
@pytest.mark.exhaustive
def test_a_language_model_is_verified(tmp_path, verifier_with):
    result = migrate(tmp_path, SCRIPT)
    files = {tmp_path / name: text.encode() for name, text in result.files.items()}
    (outcome,) = verifier_with().changes([Candidate(tmp_path, files)])
    assert not result.refusals and outcome.verdict is Verdict.EQUIVALENT, str(outcome)
