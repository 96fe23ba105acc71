import tensorflow as tf


class Critic:
    def __init__(self, sess):
        self.sess = sess
        self.amount = tf.placeholder(tf.float32, [])
        self.total = tf.Variable(10.0)
        self.grow = tf.assign_add(self.total, self.amount)
        sess.run(tf.global_variables_initializer())
        self.add(0.5)

    def add(self, amount):
        return self.sess.run(self.grow, {self.amount: amount})
