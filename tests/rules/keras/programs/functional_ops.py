import numpy as np
import tensorflow as tf
from tensorflow.keras import backend as K
from tensorflow.keras import layers

from helpers import data, fill, show

tf.set_random_seed(0)
state = layers.Input(3)
trunk, value_head, edge_head = layers.Dense(4), layers.Dense(1), layers.Dense(2)
hidden = trunk(state)
value, edge = value_head(hidden), edge_head(hidden)
outputs = [
    value + edge - tf.reduce_mean(edge, 1, keep_dims=True),
    tf.nn.l2_normalize(tf.concat([value, edge], axis=1), axis=1),
    K.sqrt(K.concatenate([hidden, K.max(edge, axis=1, keepdims=True)])),
    tf.clip_by_value(tf.exp(hidden), 0.9, 1.1) * tf.ones(tf.shape(hidden)),
    K.expand_dims(tf.log(tf.nn.softmax(edge))),
]
model = tf.keras.Model(state, outputs)
fill(trunk, value_head, edge_head)
show("ops", *model.predict(data(2, 3)))
show("shape", hidden.get_shape().as_list()[1:], hidden.shape.as_list()[1:], K.int_shape(edge)[1:])

pair = tf.keras.Model(state, [value, edge])
pair.compile(tf.train.AdamOptimizer(0.1), "mse", metrics=["mae"])
for _ in range(2):
    show("heads", pair.train_on_batch(data(2, 3), [data(2, 1), data(2, 2)]))

line = tf.keras.Sequential([layers.Dense(2, batch_input_shape=(None, 3))])
line.compile(tf.keras.optimizers.SGD(lr=0.3, decay=0.5), "cosine_similarity", ["accuracy"])
fill(line)
history = line.fit(data(2, 3), np.eye(2), epochs=3, verbose=0, shuffle=False).history
show("history", history["loss"], history["acc"])
