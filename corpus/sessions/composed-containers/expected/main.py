"""Inputs in dicts and lists, feeds that helpers fill, towers, and ops that Python picks among."""
import sys

import numpy as np
import tensorflow as tf

from tf2_support import (
    Input,
    Momentum,
    SparseInput,
    compute,
    functions_of,
    result_of,
    to_numpy,
    waiting_for,
)

TOWERS = len(sys.argv[:1]) + 1
inputs = {
    "links": [SparseInput(None, tf.float32) for _ in range(TOWERS)],
    "features": SparseInput(tf.constant([3, 2], dtype=tf.int64), tf.float32),
    "gain": Input(default=1.0, shape=()),
}
w = tf.Variable([[0.5], [-0.25]])
counters = [tf.Variable(0.0, trainable=False) for _ in range(TOWERS)]


class Tower:
    def __init__(self, links):
        self.target = Input([3, 1], tf.float32)

        def build_smooth(inputs, links):
            hidden = tf.sparse.sparse_dense_matmul(inputs["features"], w) * inputs["gain"]
            hidden.set_shape([3, 1])
            out = tf.sparse.sparse_dense_matmul(links, hidden)
            noise = tf.random.normal([])
            # A loop whose gradients are taken elsewhere, twice.
            smooth = tf.while_loop(
                lambda i, x: i < 2, lambda i, x: (i + 1, tf.tanh(x) + 0.1 * x), (0, out))[1]
            return out, noise, smooth

        self.out, self.noise, self.smooth = functions_of(build_smooth, inputs, links)

    def loss(self):
        return tf.reduce_mean(tf.square(result_of(self.smooth) - result_of(self.target)))


def feeds_for(towers, step):
    feeds = {inputs["features"]: ([[0, 0], [1, 1], [2, 0]], [1.0, 2.0, step], [3, 2])}
    for i, tower in enumerate(towers):
        feeds.update({inputs["links"][i]: ([[0, i], [2, 2]], [1.0, 0.5], [3, 3])})
        feeds[tower.target] = np.full([3, 1], i)
    return feeds


towers = [Tower(links) for links in inputs["links"]]
total = 0.0


def build_total(total):
    for tower in towers:
        total += tower.loss()
    return total


total = functions_of(build_total, total)
rate = Input([], tf.float32)
optimizer = functions_of(lambda rate: Momentum(rate, 0.5), rate)
setters, slots = {}, {}
for i, counter in enumerate(counters):
    slots[i] = Input([], tf.float32)
    setters[i] = functions_of(lambda slots: counter.assign_add(slots[i]), slots)
steps = functions_of(
    lambda optimizer, total: [optimizer.minimize(total), optimizer.minimize(towers[0].loss())],
    optimizer,
    total)
with waiting_for([setters[0]]):
    extra = Input([], tf.float32)
    counted = functions_of(lambda extra: extra + 1, extra)
cancelled = functions_of(
    lambda: (result_of(towers[0].noise) - result_of(towers[0].noise), result_of(towers[0].noise) - result_of(towers[-1].noise)))

for step in range(4):
    feeds = feeds_for(towers, step)
    feeds[rate] = 0.3
    if step == 2:
        feeds[inputs["gain"]] = 2.0
    print(compute([total, steps[step % 2]], feeds)[0], w.numpy().ravel())
    compute(setters[step % TOWERS], {slots[step % TOWERS]: step})
print(compute(counted, {extra: 1, slots[0]: 10}), to_numpy(counters))
print(compute(towers[1].smooth, {towers[1].out: np.ones([3, 1])}).ravel())
print(compute(functions_of(lambda: tf.argmax(result_of(towers[0].out))), feeds))
print([each == 0 for each in compute(cancelled)] == [True, False])
