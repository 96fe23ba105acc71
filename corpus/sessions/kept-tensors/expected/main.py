import os
import tempfile

import numpy as np
import tensorflow as tf

from tf2_support import (
    GraphSaver,
    Input,
    Momentum,
    SavedGraph,
    compute,
    default_table,
    functions_of,
    graph_so_far,
    keep,
    kept,
    listed_state,
    listed_variable,
)

PATH = os.path.join(tempfile.mkdtemp(), "model")


def train():
    x = Input([None, 2], tf.float32)
    w = listed_variable([[1.0], [2.0]], name="w")

    def build_step(x):
        loss = tf.reduce_mean(tf.square(tf.matmul(x, w)))
        step = Momentum(0.1, 0.9, state=listed_state).minimize(loss)
        return loss, step

    loss, step = functions_of(build_step, x)
    for each in (x, loss, step):
        keep("ends", each)
    saver = GraphSaver()
    print(compute(kept("ends")[1:], {x: np.eye(2)})[0])
    saver.save(PATH)
    tf.io.write_graph(graph_so_far(), os.path.dirname(PATH), "graph.pbtxt")


def resume():
    default_table.cache_clear()
    SavedGraph(PATH + ".meta").restore(PATH)
    x, loss, step = kept("ends")
    for _ in range(2):
        print(compute([loss, step], {x: np.eye(2)})[0])
    print(*compute("w:0").ravel())


train()
resume()
print('name: "w"' in open(os.path.join(os.path.dirname(PATH), "graph.pbtxt")).read())
