"""Scopes that share nothing, and still name the summaries under them."""

import re

import tensorflow as tf


def log(name, value):
    tf.summary.scalar(name, tf.reduce_mean(value))


x = tf.placeholder(tf.float32, [None, 2])
with tf.variable_scope("net") as scope:
    y = tf.layers.dense(x, 1, name="out", kernel_initializer=tf.ones_initializer())
    log("value", y)
with tf.variable_scope("report"):
    log("value", x)
merged = tf.summary.merge_all()

sess = tf.Session()
sess.run(tf.global_variables_initializer())
out, summary = sess.run([y, merged], {x: [[1, 2]]})
print(out.tolist(), sorted(re.findall(rb"[a-z/]*value\w*", summary)))
