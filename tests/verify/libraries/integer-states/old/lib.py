import numpy as np
import tensorflow as tf


class LinearValue:
    def __init__(self, n_features, learning_rate=0.1, scope="value"):
        with tf.variable_scope(scope):
            self.state = tf.placeholder(tf.int32, [], "state")
            self.target = tf.placeholder(dtype=tf.float32, name="target")
            out = tf.contrib.layers.fully_connected(
                tf.expand_dims(tf.one_hot(self.state, n_features), 0),
                1,
                activation_fn=None,
                weights_initializer=tf.zeros_initializer,
            )
            self.value = tf.squeeze(out)
            self.loss = tf.squared_difference(self.value, self.target)
            self.train_op = tf.train.GradientDescentOptimizer(learning_rate).minimize(self.loss)

    def predict(self, state, sess=None):
        sess = sess or tf.get_default_session()
        return sess.run(self.value, {self.state: state})

    def update(self, state, target, sess=None):
        sess = sess or tf.get_default_session()
        return sess.run([self.train_op, self.loss], {self.state: state, self.target: target})[1]
