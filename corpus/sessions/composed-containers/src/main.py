"""Inputs in dicts and lists, feeds that helpers fill, towers, and ops that Python picks among."""
import sys

import numpy as np
import tensorflow as tf

TOWERS = len(sys.argv[:1]) + 1
inputs = {
    "links": [tf.sparse_placeholder(tf.float32) for _ in range(TOWERS)],
    "features": tf.sparse_placeholder(tf.float32, shape=tf.constant([3, 2], dtype=tf.int64)),
    "gain": tf.placeholder_with_default(1.0, shape=()),
}
w = tf.Variable([[0.5], [-0.25]])
counters = [tf.Variable(0.0, trainable=False) for _ in range(TOWERS)]


class Tower:
    def __init__(self, links):
        self.target = tf.placeholder(tf.float32, [3, 1])
        hidden = tf.sparse_tensor_dense_matmul(inputs["features"], w) * inputs["gain"]
        hidden.set_shape([3, 1])
        self.out = tf.sparse_tensor_dense_matmul(links, hidden)
        self.noise = tf.random_normal([])
        # A loop whose gradients are taken elsewhere, twice.
        self.smooth = tf.while_loop(
            lambda i, x: i < 2, lambda i, x: (i + 1, tf.tanh(x) + 0.1 * x), (0, self.out))[1]

    def loss(self):
        return tf.reduce_mean(tf.square(self.smooth - self.target))


def feeds_for(towers, step):
    feeds = {inputs["features"]: ([[0, 0], [1, 1], [2, 0]], [1.0, 2.0, step], [3, 2])}
    for i, tower in enumerate(towers):
        feeds.update({inputs["links"][i]: ([[0, i], [2, 2]], [1.0, 0.5], [3, 3])})
        feeds[tower.target] = np.full([3, 1], i)
    return feeds


towers = [Tower(links) for links in inputs["links"]]
total = 0.0
for tower in towers:
    total += tower.loss()
rate = tf.placeholder(tf.float32, [])
optimizer = tf.train.MomentumOptimizer(rate, 0.5)
setters, slots = {}, {}
for i, counter in enumerate(counters):
    slots[i] = tf.placeholder(tf.float32, [])
    setters[i] = counter.assign_add(slots[i])
steps = [optimizer.minimize(total), optimizer.minimize(towers[0].loss())]
with tf.control_dependencies([setters[0]]):
    extra = tf.placeholder(tf.float32, [])
    counted = extra + 1
cancelled = towers[0].noise - towers[0].noise, towers[0].noise - towers[-1].noise

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(4):
        feeds = feeds_for(towers, step)
        feeds[rate] = 0.3
        if step == 2:
            feeds[inputs["gain"]] = 2.0
        print(sess.run([total, steps[step % 2]], feeds)[0], sess.run(w).ravel())
        sess.run(setters[step % TOWERS], {slots[step % TOWERS]: step})
    print(sess.run(counted, {extra: 1, slots[0]: 10}), sess.run(counters))
    print(sess.run(towers[1].smooth, {towers[1].out: np.ones([3, 1])}).ravel())
    print(sess.run(tf.argmax(towers[0].out), feeds))
    print([each == 0 for each in sess.run(cancelled)] == [True, False])
