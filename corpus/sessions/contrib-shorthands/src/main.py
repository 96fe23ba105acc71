import numpy as np
import tensorflow as tf
from tensorflow.contrib import crf, layers, rnn, slim


def wave(shape, dtype=None, partition_info=None):
    return tf.constant(np.sin(np.arange(np.prod(shape))).reshape(shape) / 2, tf.float32)


ids = tf.placeholder(tf.int32, [2, 4])
lengths = tf.constant([4, 2])
with tf.variable_scope("tagger", initializer=wave):
    words = layers.embed_sequence(ids, 6, 3)
    words = layers.instance_norm(words[:, :, None], activation_fn=tf.tanh)[:, :, 0]
    forward, backward = [rnn.LSTMBlockCell(2), rnn.GRUCell(2)], [rnn.GRUCell(2), rnn.GRUCell(1)]
    both, _, _ = rnn.stack_bidirectional_dynamic_rnn(
        forward, backward, words, dtype=tf.float32, sequence_length=lengths
    )
    cell = rnn.OutputProjectionWrapper(rnn.BasicRNNCell(2), output_size=3)
    scores, _ = tf.nn.dynamic_rnn(cell, both, dtype=tf.float32)
    scores += tf.sparse_to_dense([0, 2], [3], 0.5)
    likelihood, transitions = crf.crf_log_likelihood(scores, ids % 3, lengths)
tags, best = crf.crf_decode(scores, transitions, lengths)
rate = tf.train.natural_exp_decay(0.5, tf.train.get_or_create_global_step(), 2, 0.7)
optimizer = tf.train.GradientDescentOptimizer(rate)
train = slim.learning.create_train_op(-tf.reduce_mean(likelihood), optimizer, clip_gradient_norm=0.3)

feeds = {ids: [[1, 5, 2, 0], [4, 3, 0, 0]]}
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(3):
        print(sess.run(train, feeds))
    rows, moves = sess.run([scores, transitions], feeds)
    print(*crf.viterbi_decode(rows[0], moves)[0], *sess.run(tags, feeds).ravel())
    print(*sess.run(best, feeds))
print(*sorted(each.name for each in slim.get_variables_to_restore(exclude=["tagger/Inst"])))
