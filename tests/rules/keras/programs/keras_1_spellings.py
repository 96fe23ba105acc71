import random

import keras
import numpy as np
from keras import backend as K
from keras.layers.convolutional import Convolution2D, UpSampling2D
from keras.layers.core import Dense, Flatten
from keras.layers.normalization import BatchNormalization
from keras.layers.recurrent import GRU, LSTM
from keras.models import Sequential
from keras.optimizers import SGD, Adadelta, Adagrad, Adamax
from keras.regularizers import l2
from keras.utils import np_utils

from helpers import data, fill, show

model = Sequential()
model.add(Convolution2D(2, 3, 2, subsample=(2, 1), border_mode="same", input_shape=(4, 3, 1)))
model.add(BatchNormalization(momentum=0.5))
model.add(UpSampling2D(interpolation="bilinear"))
model.add(Flatten())
model.add(Dense(output_dim=3, init="uniform", W_regularizer=l2(l=0.1), name="pi/hidden"))
model.add(BatchNormalization(momentum=0.5))
model.add(keras.layers.core.Dense(2, activation="hard_sigmoid"))
model.compile(SGD(lr=0.1), "logcosh", ["acc"])
fill(model)
for layer in (model.layers[1], model.layers[5]):
    K.set_value(layer.moving_variance, np.ones(K.int_shape(layer.moving_variance)))
frames, labels = data(3, 4, 3, 1), np_utils.to_categorical([0, 1, 1])
show("fit", model.fit(frames, labels, nb_epoch=2, verbose=0).history["loss"], labels.itemsize)
K.set_value(model.optimizer.lr, K.get_value(model.optimizer.lr) / 2)
show("step", model.train_on_batch(frames, labels))
show("variances", model.layers[1].get_weights()[3], model.layers[5].get_weights()[3])
show("classes", model.predict_classes(frames), model.predict_proba(frames))
show("shapes", model.get_layer("pi/hidden").output_shape[1:], K.ndim(model.output))
K.batch_set_value([(each, np.ones(K.int_shape(each))) for each in model.weights])
show("mean", K.eval(K.mean(model.weights[0])))

memory = Sequential()
memory.add(LSTM(2, batch_input_shape=(1, 2, 3), stateful=True, return_sequences=True))
memory.add(GRU(2))
fill(memory)
show("state", memory.predict(data(1, 2, 3)), memory.predict(data(1, 2, 3)))
memory.reset_states()
show("reset", memory.predict(data(1, 2, 3)))

for optimizer in (Adagrad(), Adadelta(epsilon=1e-6), "adagrad", "rmsprop", Adamax(), "adam", "nadam"):
    line = Sequential([Dense(1, input_dim=2)])
    line.compile(optimizer, "mse")
    fill(line)
    targets = []
    for value in data(3):
        targets.append(value)
    show("optimizer", [line.train_on_batch(data(3, 2), targets) for _ in range(3)])

replay = []
for reward in range(3):
    state = data(2)
    replay.append((state, 1, reward, state, False))
batch = np.array(random.sample(replay, 3))
show("replay", batch.shape, np.asscalar(np.array([batch[:, 2].sum()], np.float)))
