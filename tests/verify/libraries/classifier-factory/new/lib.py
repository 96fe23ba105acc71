import numpy as np
import tensorflow as tf

L = tf.keras.layers


class Classifier:
    def __init__(self, config):
        self.model = tf.keras.Sequential(
            [
                tf.keras.Input((config.side, config.side, 1)),
                L.Conv2D(4, 3, activation="relu"),
                L.MaxPool2D(),
                L.Flatten(),
                L.Dropout(0.25),
                L.Dense(config.classes),
            ]
        )
        self.model.compile(
            tf.keras.optimizers.SGD(config.lr, 0.9),
            tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        )

    def train(self, images, labels):
        self.model.reset_metrics()
        return self.model.train_on_batch(images, labels)

    def predict(self, images):
        return self.model.predict(images, verbose=0).argmax(1)

    def steps(self):
        return int(self.model.optimizer.iterations)
