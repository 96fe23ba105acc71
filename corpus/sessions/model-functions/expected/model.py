"""The layout of the MNIST tutorial: inference, loss and training are functions."""
import numpy as np
import tensorflow as tf

from tf2_support import Momentum, scalar_summary, sparse_softmax_cross_entropy, traced


def weight(shape, seed):
    initial = tf.constant(np.random.RandomState(seed).randn(*shape), tf.float32) * 0.3
    return tf.Variable(initial, name="weights")


def inference(images, keep):
    with tf.name_scope("hidden"):
        hidden = tf.nn.relu(tf.matmul(images, weight([4, 5], 0))) * keep
    with tf.name_scope("out"):
        return tf.matmul(hidden, weight([5, 3], 1))


def loss(logits, labels):
    return sparse_softmax_cross_entropy(labels=labels, logits=logits)


def training(loss, learning_rate):
    @traced(loss.input_spec["images"], loss.input_spec["labels"])
    def summarize(images, labels):
        loss_value = loss(images, labels)
        scalar_summary("loss", loss_value)

    global_step = tf.Variable(0, name="global_step", trainable=False)

    @traced(loss.input_spec["images"], loss.input_spec["labels"])
    def train_op(images, labels):
        loss_value = loss(images, labels)
        rate = tf.keras.optimizers.schedules.PolynomialDecay(
            learning_rate, 5, 0.01, power=2.0)(global_step)
        Momentum(rate, 0.9, use_nesterov=True).minimize(loss_value, global_step)
        return loss_value

    train_op.summarize = summarize

    return train_op


def evaluation(logits, labels):
    return tf.reduce_sum(tf.cast(tf.equal(tf.argmax(logits, 1), labels), tf.int32))
