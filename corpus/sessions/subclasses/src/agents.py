"""A base class owns the session and the training, and each subclass builds its own head."""
import numpy as np
import tensorflow as tf


class Base(object):
    gamma = 0.9

    def __init__(self, seed):
        self.rng = np.random.RandomState(seed)
        self._graph = tf.Graph()
        with self._graph.as_default():
            self.ph = {name: tf.placeholder(tf.float32, [None, 2]) for name in ("obs", "target")}
            self.keep = tf.placeholder_with_default(1.0, [])
            self._out = self.head(self.ph["obs"] * self.keep)
            self.step = tf.Variable(0, trainable=False)
            self._loss = tf.nn.l2_loss(self._out - self.gamma * self.ph["target"])
            self.optimizer = tf.train.AdamOptimizer(0.1)
            pairs = self.optimizer.compute_gradients(self._loss)
            pairs = [(tf.clip_by_value(g, -1, 1), v) for g, v in pairs if g is not None]
            self._train = self.optimizer.apply_gradients(pairs, self.step)
            self._forget = tf.variables_initializer(self.optimizer.variables())
            self._sess = tf.Session()
            self._sess.run(tf.global_variables_initializer())

    @property
    def out(self):
        return self._out

    def learn(self, obs, target):
        fetched = self._sess.run(
            {"loss": self._loss, "train": self._train},
            feed_dict={self.ph["obs"]: obs, self.ph["target"]: target, self.keep: 0.5},
        )
        return fetched["loss"], self._sess.run(self.step)

    def forget(self):
        self._sess.run(self._forget)

    def __call__(self, obs):
        return self._sess.run(self.out, {self.ph["obs"]: obs})


class Linear(Base):
    def head(self, x):
        return tf.matmul(x, tf.Variable(self.rng.randn(2, 2), dtype=tf.float32))


class Squashed(Base):
    def __init__(self, seed, scale):
        self.scale = scale
        super(Squashed, self).__init__(seed)

    def head(self, x):
        start = tf.constant_initializer(self.rng.randn(2, 2))
        return self.scale * tf.layers.dense(x, 2, tf.tanh, kernel_initializer=start)
