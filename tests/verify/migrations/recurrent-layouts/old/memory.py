import tensorflow as tf


def recall(sequences):
    with tf.variable_scope("recall", reuse=tf.AUTO_REUSE):
        outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(5), sequences, dtype=tf.float32)
        outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(3), outputs, dtype=tf.float32)
        return tf.layers.dense(outputs[:, -1], 2, tf.nn.tanh)
