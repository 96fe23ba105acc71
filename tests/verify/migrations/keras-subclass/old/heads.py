import tensorflow as tf


class NoisyDense(tf.keras.layers.Layer):
    def __init__(self, units, **kwargs):
        super(NoisyDense, self).__init__(**kwargs)
        self.units = units

    def build(self, input_shape):
        shape = [input_shape[-1].value, self.units]
        self.mu = self.add_weight("mu", shape, initializer=tf.random_uniform_initializer(-0.4, 0.4))
        self.sigma = self.add_weight("sigma", shape, initializer=tf.constant_initializer(0.1))

    def call(self, inputs):
        return tf.matmul(inputs, self.mu + self.sigma * tf.random_normal(self.mu.shape))


class Dueling(tf.keras.Model):
    def __init__(self, num_actions):
        super(Dueling, self).__init__()
        self.body = tf.layers.Dense(8, tf.nn.relu)
        self.value = tf.layers.Dense(1)
        self.advantage = NoisyDense(num_actions)

    def call(self, obs):
        x = self.body(obs)
        advantage = self.advantage(x)
        return self.value(x) + advantage - tf.reduce_mean(advantage, 1, keep_dims=True)
