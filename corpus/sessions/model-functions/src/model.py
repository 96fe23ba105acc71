"""The layout of the MNIST tutorial: inference, loss and training are functions."""
import numpy as np
import tensorflow as tf


def weight(shape, seed):
    initial = tf.constant(np.random.RandomState(seed).randn(*shape), tf.float32) * 0.3
    return tf.Variable(initial, name="weights")


def inference(images, keep):
    with tf.name_scope("hidden"):
        hidden = tf.nn.relu(tf.matmul(images, weight([4, 5], 0))) * keep
    with tf.name_scope("out"):
        return tf.matmul(hidden, weight([5, 3], 1))


def loss(logits, labels):
    return tf.losses.sparse_softmax_cross_entropy(labels=labels, logits=logits)


def training(loss, learning_rate):
    tf.summary.scalar("loss", loss)
    global_step = tf.Variable(0, name="global_step", trainable=False)
    rate = tf.train.polynomial_decay(learning_rate, global_step, 5, 0.01, power=2.0)
    return tf.train.MomentumOptimizer(rate, 0.9, use_nesterov=True).minimize(loss, global_step)


def evaluation(logits, labels):
    return tf.reduce_sum(tf.cast(tf.equal(tf.argmax(logits, 1), labels), tf.int32))
