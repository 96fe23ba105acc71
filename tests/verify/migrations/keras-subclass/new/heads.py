import keras
import tensorflow as tf


class NoisyDense(keras.layers.Layer):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.units = units

    def build(self, input_shape):
        shape = (input_shape[-1], self.units)
        self.mu = self.add_weight(shape, keras.initializers.RandomUniform(-0.4, 0.4), name="mu")
        self.sigma = self.add_weight(shape, keras.initializers.Constant(0.1), name="sigma")

    def call(self, inputs):
        return tf.matmul(inputs, self.mu + self.sigma * tf.random.normal(self.mu.shape))


class Dueling(keras.Model):
    def __init__(self, num_actions):
        super().__init__()
        self.body = keras.layers.Dense(8, "relu")
        self.value = keras.layers.Dense(1)
        self.advantage = NoisyDense(num_actions)

    def call(self, obs):
        x = self.body(obs)
        advantage = self.advantage(x)
        return self.value(x) + advantage - tf.reduce_mean(advantage, 1, keepdims=True)
