import numpy as np
import tensorflow as tf


class Regressor:
    def __init__(self, input_dim, hidden_sizes=(8, 8), l2=1e-3):
        tf.reset_default_graph()
        self.x = tf.placeholder(tf.float32, [None, input_dim])
        self.y = tf.placeholder(tf.float32, [None, 1])
        h = self.x
        for i, n in enumerate(hidden_sizes):
            h = tf.layers.dense(
                h,
                n,
                tf.nn.relu,
                kernel_regularizer=tf.contrib.layers.l2_regularizer(l2),
                name="fc%d" % i,
            )
        self.pred = tf.layers.dense(h, 1)
        self.loss = tf.losses.huber_loss(self.y, self.pred) + tf.losses.get_regularization_loss()
        self.op = tf.train.AdagradOptimizer(0.1).minimize(self.loss)
        self.saver = tf.train.Saver()
        self.sess = tf.Session()
        self.sess.run(tf.global_variables_initializer())

    def fit(self, x, y, epochs=3):
        return [
            self.sess.run([self.loss, self.op], {self.x: x, self.y: y})[0] for _ in range(epochs)
        ]

    def predict(self, x):
        return self.sess.run(self.pred, {self.x: x})

    def save(self, path):
        self.saver.save(self.sess, path)

    def load(self, path):
        self.saver.restore(self.sess, path)

    def close(self):
        self.sess.close()
