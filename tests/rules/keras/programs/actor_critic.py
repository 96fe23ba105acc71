import numpy as np
import tensorflow as tf
from keras import backend as K
from keras.layers import Dense, Dropout, Input
from keras.models import Model, Sequential
from keras.optimizers import SGD, RMSprop

from helpers import data, fill, show


class Agent:
    def __init__(self):
        self.entropy = 0.1
        state = Input(shape=(3,))
        hidden = Dense(4, activation="tanh")(state)
        self.actor = Model(inputs=[state], outputs=[Dense(2, activation="softmax")(hidden)])
        self.critic = Model(state, Dense(1)(hidden))
        self.target = Sequential([Dense(4, input_dim=3), Dense(1)])
        self.actor._make_predict_function()
        self.taken = K.placeholder(shape=(None, 2))
        self.steps = self.build_steps()
        self.features = K.function([state], [hidden, 2 * self.critic.output])

        self.sess = tf.InteractiveSession()
        K.set_session(self.sess)
        self.sess.run(tf.global_variables_initializer())

    def build_steps(self):
        advantages = K.placeholder(ndim=1)
        policy = self.actor.output
        loss = -K.sum(K.log(K.sum(self.taken * policy, axis=1)) * advantages)
        if self.entropy:
            loss += self.entropy * K.sum(policy * K.log(policy), axis=1)
        optimizer = RMSprop(lr=0.05, rho=0.99, epsilon=0.1)
        updates = optimizer.get_updates(self.actor.trainable_weights, [], loss)
        act = K.function([self.actor.input, self.taken, advantages], [loss], updates=updates)

        returns = K.placeholder(shape=(None, 1))
        penalty = 0
        for weight in self.critic.trainable_weights:
            penalty += K.mean(K.square(weight))
        loss = K.mean(K.square(returns - self.critic.output)) + 0.1 * penalty
        optimizer = SGD(lr=0.1, clipnorm=0.5)
        updates = optimizer.get_updates(params=self.critic.trainable_weights, loss=loss)
        criticise = K.function([self.critic.input, returns], [K.sqrt(loss)], updates=updates)
        return act, criticise

    def build_follower(self):
        pairs = zip(self.target.weights, self.critic.weights)
        updates = [(old, 0.9 * old + 0.1 * new) for old, new in list(pairs)]
        return K.function([], [K.constant(0)], updates=updates)

    def anneal(self):
        self.entropy = 5.0


agent = Agent()
fill(agent.actor, agent.critic, agent.target)
agent.anneal()
follow = agent.build_follower()
for size in (4, 2, 3):
    states = data(size, 3)
    agent.steps[0]([states, np.eye(2)[np.arange(size) % 2], data(size)])
    show("loss", agent.steps[1]([states, data(size, 1)])[0])
    follow([])
    show("policy", agent.actor.predict(states), agent.target.predict(states))
show("features", *agent.features([states]))

noisy = Sequential([Dropout(0.5, input_shape=(50,))])
sample = K.function([noisy.input, K.learning_phase()], [noisy.output])
show("phase", [sample([np.ones((1, 50)), phase])[0].max() for phase in (0, 1)])
