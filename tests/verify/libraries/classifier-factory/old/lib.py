import numpy as np
import tensorflow as tf


class Classifier:
    def __init__(self, config):
        self.images = tf.placeholder(tf.float32, [None, config.side, config.side, 1])
        self.labels = tf.placeholder(tf.int64, [None])
        self.keep = tf.placeholder_with_default(1.0, [])
        h = tf.layers.max_pooling2d(
            tf.layers.conv2d(self.images, 4, 3, activation=tf.nn.relu), 2, 2
        )
        h = tf.nn.dropout(tf.layers.flatten(h), self.keep)
        self.logits = tf.layers.dense(h, config.classes)
        self.loss = tf.reduce_mean(
            tf.nn.sparse_softmax_cross_entropy_with_logits(labels=self.labels, logits=self.logits)
        )
        self.step = tf.Variable(0, trainable=False)
        self.train_op = tf.train.MomentumOptimizer(config.lr, 0.9).minimize(self.loss, self.step)
        self.sess = tf.Session()
        self.sess.run(tf.global_variables_initializer())

    def train(self, images, labels):
        _, loss = self.sess.run(
            [self.train_op, self.loss], {self.images: images, self.labels: labels, self.keep: 0.75}
        )
        return loss

    def predict(self, images):
        return self.sess.run(tf.argmax(self.logits, 1), {self.images: images})

    def steps(self):
        return self.sess.run(self.step)
