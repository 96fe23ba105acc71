import os
import tempfile

import numpy as np
import tensorflow as tf

PATH = os.path.join(tempfile.mkdtemp(), "model")


def train():
    x = tf.placeholder(tf.float32, [None, 2])
    w = tf.Variable([[1.0], [2.0]], name="w")
    loss = tf.reduce_mean(tf.square(tf.matmul(x, w)))
    step = tf.train.MomentumOptimizer(0.1, 0.9).minimize(loss)
    for each in (x, loss, step):
        tf.add_to_collection("ends", each)
    saver = tf.train.Saver()
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        print(sess.run(tf.get_collection("ends")[1:], {x: np.eye(2)})[0])
        saver.save(sess, PATH)
        tf.train.write_graph(sess.graph_def, os.path.dirname(PATH), "graph.pbtxt")


def resume():
    tf.reset_default_graph()
    with tf.Session() as sess:
        tf.train.import_meta_graph(PATH + ".meta").restore(sess, PATH)
        x, loss, step = tf.get_collection("ends")
        for _ in range(2):
            print(sess.run([loss, step], {x: np.eye(2)})[0])
        print(*sess.run("w:0").ravel())


train()
resume()
print('name: "w"' in open(os.path.join(os.path.dirname(PATH), "graph.pbtxt")).read())
