import os
import tempfile

import numpy as np
import tensorflow as tf
from tensorflow.contrib import rnn
from tensorflow.contrib.rnn.python.ops import core_rnn_cell


def wave(shape, dtype=None, partition_info=None):
    return tf.constant(np.sin(np.arange(np.prod(shape))).reshape(shape) / 2, tf.float32)


def reverse(x, scale):
    @tf.RegisterGradient("Reversed")
    def gradient(op, grad):
        return [-grad * scale]

    graph = tf.get_default_graph()
    with graph.gradient_override_map({"Identity": "Reversed"}):
        y = tf.identity(x)
    return y


x = tf.placeholder(tf.float32, [None, 3, 2])
start = tf.placeholder(tf.float32, [None, 7])
scale = tf.placeholder(tf.float32, [])
with tf.variable_scope("net", initializer=wave):
    cells = [rnn.BasicLSTMCell(2, state_is_tuple=False), rnn.GRUCell(3)]
    stack = rnn.MultiRNNCell(cells, state_is_tuple=False)
    outputs, state = tf.nn.dynamic_rnn(stack, x, initial_state=start)
    domain = core_rnn_cell._linear([reverse(outputs[:, -1], scale), x[:, 0]], 1, True)
loss = tf.reduce_mean(tf.square(domain - 1))
train = tf.train.GradientDescentOptimizer(0.3).minimize(loss)
saver = tf.train.Saver()

path = os.path.join(tempfile.mkdtemp(), "model")
feeds = {x: np.cos(np.arange(12.0)).reshape(2, 3, 2), start: np.ones((2, 7)), scale: 2.0}
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    saver.save(sess, path)
    for _ in range(3):
        print(sess.run([loss, train], feeds)[0], *sess.run(state, feeds)[0])
    tf.train.import_meta_graph(path + ".meta").restore(sess, path)
    print(sess.run(loss, feeds))
print(*(name for name, _ in tf.train.list_variables(path)))
