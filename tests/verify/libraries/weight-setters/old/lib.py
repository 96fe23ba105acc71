import numpy as np
import tensorflow as tf


class Policy:
    def __init__(self, obs_dim, act_dim):
        self.obs = tf.placeholder(tf.float32, [None, obs_dim])
        before = len(tf.trainable_variables())
        self.out = tf.layers.dense(tf.layers.dense(self.obs, 4, tf.tanh), act_dim)
        self.vars = tf.trainable_variables()[before:]
        self.sizes = [int(np.prod(v.shape.as_list())) for v in self.vars]
        self.theta = tf.placeholder(tf.float32, [sum(self.sizes)])
        self.assign = [
            v.assign(tf.reshape(p, v.shape))
            for v, p in zip(self.vars, tf.split(self.theta, self.sizes))
        ]
        self.sess = tf.Session()
        self.sess.run(tf.variables_initializer(self.vars))

    def get_flat(self):
        return np.concatenate([v.ravel() for v in self.sess.run(self.vars)])

    def set_flat(self, theta):
        self.sess.run(self.assign, {self.theta: theta})

    def get_weights(self):
        return self.sess.run(self.vars)

    def set_weights(self, weights):
        for v, w in zip(self.vars, weights):
            v.load(w, self.sess)

    def act(self, ob):
        return self.sess.run(self.out, {self.obs: ob[None]})[0]
