"""A value estimator that is given its session, and a running normaliser."""
import tensorflow as tf


class ValueEstimator:
    def __init__(self, learning_rate=0.1, scope="value"):
        with tf.variable_scope(scope):
            self.state = tf.placeholder(tf.float32, [None, 6], "state")
            self.target = tf.placeholder(tf.float32, [None], "target")
            mean = tf.get_variable("mean", [6], initializer=tf.zeros_initializer(), trainable=False)
            hidden = tf.contrib.layers.fully_connected(self.state - mean, 5)
            self.value = tf.contrib.layers.fully_connected(hidden, 1, activation_fn=None)[:, 0]
            self.loss = tf.losses.huber_loss(self.target, self.value)
            self.train_op = tf.train.GradientDescentOptimizer(learning_rate).minimize(self.loss)
            self.observe_op = tf.assign_add(mean, 0.1 * (tf.reduce_mean(self.state, 0) - mean))

    def predict(self, state, sess=None):
        return (sess or tf.get_default_session()).run(self.value, {self.state: state})

    def update(self, state, target, sess=None):
        sess = sess or tf.get_default_session()
        sess.run(self.observe_op, {self.state: state})
        return sess.run([self.train_op, self.loss], {self.state: state, self.target: target})[1]
