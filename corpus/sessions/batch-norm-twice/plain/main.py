"""One batch norm for training and testing, whose updates are fetched beside the step."""
import numpy as np
import tensorflow as tf

from tf2_support import DeferredBatchNormalization
rng = np.random.RandomState(0)


class Model(tf.keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.w = self.add_weight(
            shape=[3, 2], initializer=tf.constant_initializer(np.arange(6.) / 5), name="w"
        )
        self.bn = DeferredBatchNormalization(momentum=0.5, name="bn")

    def call(self, x, training):
        return self.bn(tf.matmul(x, self.w), training=training)


model = Model()
model(tf.zeros([1, 3]), training=True)  # makes the weights


@tf.function(reduce_retracing=True)
def compute_test_out(x):
    return model(x, training=False)


optimizer = tf.keras.optimizers.Adam(0.1, epsilon=1e-8)


@tf.function(reduce_retracing=True)
def train_step(x):
    with tf.GradientTape() as tape:
        train_out = model(x, training=True)
        loss = (
            tf.reduce_mean((train_out - 1) ** 2) + tf.add_n([tf.keras.regularizers.L2(0.1 / 2)(model.w)])
        )
    model.bn.update_averages()
    weights = model.trainable_weights
    optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
    return loss


for i in range(3):
    l = train_step(np.float32(rng.randn(4, 3))).numpy()
    print(l, compute_test_out(np.float32(np.ones((1, 3)))).numpy())
