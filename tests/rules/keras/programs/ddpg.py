import numpy as np
import tensorflow as tf
import keras.backend as K
from keras.layers import Dense, Input, concatenate
from keras.models import Model

from helpers import data, fill, show


class Actor(object):
    def __init__(self, sess, rate):
        self.sess = sess
        K.set_session(sess)
        self.model, self.weights, self.state = self.network()
        self.slope = tf.placeholder(tf.float32, [None, 2])
        self.gradients = tf.gradients(self.model.output, self.weights, -self.slope)
        pairs = zip(self.gradients, self.weights)
        self.optimize = tf.train.AdamOptimizer(rate).apply_gradients(pairs)
        self.sess.run(tf.global_variables_initializer())

    def network(self):
        state = Input(shape=[3])
        model = Model(input=state, output=Dense(2, activation="tanh")(state))
        return model, model.trainable_weights, state

    def train(self, states, slopes):
        self.sess.run(self.optimize, feed_dict={self.state: states, self.slope: slopes})


class Critic(object):
    def __init__(self, sess):
        self.sess = sess
        self.state, self.action = Input(shape=[3]), Input(shape=[2])
        hidden = Dense(4, activation="tanh")(concatenate([self.state, self.action]))
        self.model = Model([self.state, self.action], Dense(1)(hidden))
        self.slopes = tf.gradients(self.model.output, self.action)
        self.wanted = tf.placeholder(tf.float32, [None, 1])
        self.loss = tf.reduce_mean(tf.squared_difference(self.wanted, self.model.output))
        self.step = tf.train.RMSPropOptimizer(0.1, 0.8).minimize(self.loss)
        self.sess.run(tf.global_variables_initializer())

    def gradients(self, states, actions):
        return self.sess.run(self.slopes, feed_dict={self.state: states, self.action: actions})[0]

    def train(self, states, actions, wanted):
        feeds = self.sess.run([self.loss, self.step], {self.state: states, self.action: actions, self.wanted: wanted})
        return feeds[0]


config = tf.ConfigProto()
config.gpu_options.allow_growth = True
sess = tf.Session(config=config)
actor, critic = Actor(sess, 0.05), Critic(sess)
fill(actor.model, critic.model)
states = data(4, 3)
for _ in range(3):
    actions = actor.model.predict(states)
    show("loss", critic.train(states, actions, data(4, 1)))
    actor.train(states, critic.gradients(states, actions))
    show("actions", actions)
