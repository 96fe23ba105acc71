"""A base class owns the session and the training, and each subclass builds its own head."""
import numpy as np
import tensorflow as tf

from tf2_support import (
    Adam,
    OptionalInput,
    listed_state,
    listed_variable,
    resetter,
    scoped_layer,
    traced,
    with_own_table,
)


class Base(object):
    gamma = 0.9

    @with_own_table
    def __init__(self, seed):
        self.rng = np.random.RandomState(seed)
        self.ph = {name: tf.TensorSpec([None, 2], tf.float32) for name in ("obs", "target")}
        self.keep = OptionalInput(1.0, [])

        @traced(self.ph['obs'], self.keep)
        def compute_out(obs, keep):
            return self.head(obs * keep)

        self._out = compute_out

        self.step = listed_variable(0, trainable=False)
        self.optimizer = Adam(0.1, state=listed_state)

        @traced(self.ph['obs'], self.ph['target'], self.keep)
        def train(obs, target, keep):
            out = compute_out(obs, keep)
            loss = tf.nn.l2_loss(out - self.gamma * target)
            pairs = self.optimizer.compute_gradients(loss)
            pairs = [(tf.clip_by_value(g, -1, 1), v) for g, v in pairs if g is not None]
            train = self.optimizer.apply_gradients(pairs, self.step)
            return {"loss": loss, "train": train}

        self._train = train

        self._forget = resetter(list(self.optimizer.state.values()))

    @property
    def out(self):
        return self._out

    def learn(self, obs, target):
        fetched = self._train(obs, target, 0.5)
        return fetched["loss"], self.step.numpy()

    def forget(self):
        self._forget()

    def __call__(self, obs):
        return self.out(obs=obs)


class Linear(Base):
    def head(self, x):
        return tf.matmul(x, listed_variable(self.rng.randn(2, 2), dtype=tf.float32))


class Squashed(Base):
    def __init__(self, seed, scale):
        self.scale = scale
        super(Squashed, self).__init__(seed)

    def head(self, x):
        start = tf.constant_initializer(self.rng.randn(2, 2))
        return self.scale * scoped_layer(
            tf.keras.layers.Dense, 2, tf.tanh, kernel_initializer=start)(x)
