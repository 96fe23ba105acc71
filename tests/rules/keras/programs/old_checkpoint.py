import tensorflow as tf

from helpers import data, show

tf.set_random_seed(0)
model = tf.keras.Sequential([tf.keras.layers.GRU(2, input_shape=(2, 3)), tf.keras.layers.Dense(1)])
model.load_weights("saved/gru")
show("checkpoint", model.predict(data(2, 2, 3)))
show("model", tf.keras.models.load_model("saved/recurrent.h5").predict(data(2, 2, 3)))
