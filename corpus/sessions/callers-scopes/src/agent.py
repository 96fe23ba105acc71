import tensorflow as tf


class Agent:
    def __init__(self, rate, sess=None):
        self.x = tf.placeholder(tf.float32, [None, 2])
        weights = tf.get_variable("weights", [2, 1], initializer=tf.ones_initializer())
        self.value = tf.reduce_mean(tf.matmul(self.x, weights))
        self.train = tf.train.GradientDescentOptimizer(rate).minimize(tf.square(self.value))
        if sess is None:
            self.sess = tf.Session()
            self.sess.run(tf.global_variables_initializer())
        else:
            self.sess = sess

    def learn(self, x):
        self.sess.run(self.train, {self.x: x})
        return self.sess.run(self.value, {self.x: x})
