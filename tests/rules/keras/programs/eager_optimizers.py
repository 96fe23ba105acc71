import tensorflow as tf
from tensorflow.keras.optimizers import Adagrad, Nadam, RMSprop

from helpers import show

tf.enable_eager_execution()
for optimizer in (RMSprop(lr=0.1, epsilon=0.01, centered=True), Adagrad(0.1, epsilon=0.1), Nadam(0.1)):
    weight = tf.Variable([0.0, 0.0])
    for step in range(3):
        optimizer.apply_gradients([(tf.constant([0.01, 0.1 * step - 0.15]), weight)])
    show("weight", weight.numpy())
