import numpy as np
from keras.layers import *
from keras.models import *
from keras.optimizers import *

from helpers import data, fill, show


def clipped_loss(advantage, old):
    def loss(y_true, y_pred):
        ratio = K.sum(y_true * y_pred, axis=-1) / K.sum(y_true * old, axis=-1)
        return -K.mean(K.minimum(ratio * advantage, K.clip(ratio, 0.8, 1.2) * advantage))

    return loss


def proximal():
    state, advantage, old = Input((3,)), Input((1,)), Input((2,))
    model = Model(inputs=[state, advantage, old], outputs=[Dense(2, activation="softmax")(state)])
    model.compile(optimizer=sgd(lr=0.3), loss=[clipped_loss(advantage=advantage, old=old)])
    return model


def reinforce():
    state = Input(shape=(3,))
    delta = Input(shape=[1])

    def weighted(y_true, y_pred):
        return K.sum(-y_true * K.log(y_pred) * delta)

    model = Model(input=[state, delta], output=[Dense(2, activation="softmax")(state)])
    model.compile("rmsprop", weighted)
    return model


first, second = proximal(), reinforce()
fill(first, second)
taken = [[1, 0], [0, 1], [1, 0]]
for _ in range(2):
    show("ppo", first.train_on_batch([data(3, 3), data(3, 1), 0.5 + data(3, 2) / 9], [[x for x in taken]]))
    show("pg", second.fit([data(3, 3), data(3)], K.eval(K.constant(taken)), verbose=0).history["loss"])

critic = Sequential([Dense(1, input_dim=3, activation="sigmoid")])
fill(critic)
value = critic.predict(data(1, 3))[0]
advantages = np.zeros((1, 2))
advantages[0][1] = 1.0 + 0.9 * value
advantages[0, 0] += critic.predict(data(1, 3))
chance = value[0] / 7
np.random.seed(0)
show("numbers", advantages, float(value), np.random.choice(2, p=[1 - chance, chance]))
