"""A list of target updates is built by one function, and run op by op in another."""
import numpy as np
import tensorflow as tf

from tf2_support import to_numpy

rng = np.random.RandomState(11)


class Qnetwork():
    def __init__(self):
        start = tf.constant_initializer(rng.randn(3, 4))
        self.hidden_layer = tf.keras.layers.Dense(
            4, kernel_initializer=start, activation=tf.nn.relu
        )
        self.hidden_layer(tf.zeros([1, 3]))  # makes the weights
        self.W = tf.Variable(np.float32(rng.randn(2, 2)))
        self.trainer = tf.keras.optimizers.Adam(0.01, epsilon=1e-8)

    @property
    def trainable_weights(self):
        return [*self.hidden_layer.trainable_weights, self.W]

    @tf.function(reduce_retracing=True)
    def Qout(self, inputs):
        hidden = self.hidden_layer(inputs)
        advantage, value = tf.split(hidden, 2, 1)
        return tf.matmul(advantage, self.W) + tf.reduce_mean(value)

    @tf.function(reduce_retracing=True)
    def evaluate(self, inputs):
        Qout = self.Qout(inputs)
        predict = tf.argmax(Qout, 1)
        return [predict, Qout]

    @tf.function(reduce_retracing=True)
    def updateModel(self, inputs, nextQ):
        with tf.GradientTape() as tape:
            Qout = self.Qout(inputs)
            loss = tf.reduce_sum(tf.square(nextQ - Qout))
        weights = self.trainable_weights
        self.trainer.apply_gradients(zip(tape.gradient(loss, weights), weights))


def target_graph(variables, tau):
    half = len(variables) // 2
    holder = []
    for index, var in enumerate(variables[0:half]):
        target = variables[index + half]
        holder.append(
            target.assign(tf.identity(var) * tau + (1 - tau) * tf.identity(target))
        )
    return holder


def update_target():
    target_ops()


main, target = Qnetwork(), Qnetwork()


@tf.function
def target_ops():
    target_graph([*main.trainable_weights, *target.trainable_weights], 0.3)


for _ in range(3):
    s = rng.randn(4, 3)
    a, q = to_numpy(main.evaluate(np.float32(s)))
    later = target.Qout(np.float32(s)).numpy()
    main.updateModel(np.float32(s), np.float32(later))
    update_target()
    print(a, q, later)
