import numpy as np
import tensorflow as tf

K = tf.keras


class Regressor:
    def __init__(self, input_dim, hidden_sizes=(8, 8), l2=1e-3):
        hidden = [
            K.layers.Dense(n, "relu", kernel_regularizer=K.regularizers.L2(l2 / 2))
            for n in hidden_sizes
        ]
        self.model = K.Sequential([K.Input((input_dim,)), *hidden, K.layers.Dense(1)])
        self.opt = K.optimizers.Adagrad(0.1, epsilon=0.0)
        self.opt.build(self.model.weights)
        self.checkpoint = tf.train.Checkpoint(model=self.model, opt=self.opt)

    def fit(self, x, y, epochs=3):
        losses = []
        for _ in range(epochs):
            with tf.GradientTape() as tape:
                loss = K.losses.Huber()(y, self.model(x)) + sum(self.model.losses)
            self.opt.apply(tape.gradient(loss, self.model.weights), self.model.weights)
            losses.append(loss.numpy())
        return losses

    def predict(self, x):
        return self.model(x).numpy()

    def save(self, path):
        self.checkpoint.write(path)

    def load(self, path):
        self.checkpoint.read(path)

    def close(self):
        self.model = None
