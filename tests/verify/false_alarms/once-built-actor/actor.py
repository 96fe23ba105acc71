import tensorflow as tf


class Actor:
    def __init__(self, sess, width):
        self.sess = sess
        self.state = tf.placeholder(tf.float32, [None, width])
        with tf.variable_scope("actor"):
            self.action = tf.layers.dense(self.state, 2, tf.tanh, name="out")
        self.step = tf.train.AdamOptimizer().minimize(tf.reduce_sum(self.action))

    def learn(self, state):
        self.sess.run(self.step, {self.state: state})

    def act(self, state):
        return self.sess.run(self.action, {self.state: state})
