import tensorflow as tf


class Critic:
    def __init__(self, obs_dim):
        self.obs = tf.placeholder(tf.float32, [None, obs_dim])
        self.loss = tf.reduce_mean(tf.square(tf.layers.dense(self.obs, 1) - 1))
        self.train_op = tf.train.AdamOptimizer(0.01).minimize(self.loss)
        self.sess = tf.Session()
        self.sess.run(tf.global_variables_initializer())

    def update(self, obs, logger):
        logger.log({"before": self.sess.run(self.loss, {self.obs: obs})})
        self.sess.run(self.train_op, {self.obs: obs})
