"""The layout of the MNIST tutorial: inference, loss and training are functions."""
import numpy as np
import tensorflow as tf

from tf2_support import MomentumOptimizer, scalar_event, sparse_softmax_cross_entropy


def weight(shape, seed):
    initial = tf.constant(np.random.RandomState(seed).randn(*shape), tf.float32) * 0.3
    return tf.Variable(initial, name="weights")


class Inference(tf.Module):
    def __init__(self, keep):
        super().__init__()
        self.keep = keep
        self.hidden_weight = weight([4, 5], 0)
        self.weight = weight([5, 3], 1)

    def __call__(self, images):
        hidden = tf.nn.relu(tf.matmul(images, self.hidden_weight)) * self.keep
        return tf.matmul(hidden, self.weight)


def loss(logits, labels):
    return sparse_softmax_cross_entropy(labels=labels, logits=logits)


class Training(tf.Module):
    def __init__(self, learning_rate):
        super().__init__()
        self.learning_rate = learning_rate
        self.global_step = tf.Variable(0, name="global_step", trainable=False)
        self.optimizer = MomentumOptimizer(momentum=0.9, use_nesterov=True)

    def loss_summary(self, loss):
        return scalar_event("loss", loss)

    def rate(self):
        return tf.keras.optimizers.schedules.PolynomialDecay(
            self.learning_rate, decay_steps=5, end_learning_rate=0.01, power=2.0
        )(self.global_step)


def evaluation(logits, labels):
    return tf.reduce_sum(tf.cast(tf.equal(tf.argmax(logits, 1), labels), tf.int32))
