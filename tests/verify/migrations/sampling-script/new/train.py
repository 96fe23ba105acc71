"""REINFORCE with dropout. It trains for a long time, and prints nothing."""
import keras
import numpy as np
import tensorflow as tf

policy = keras.Sequential([
    keras.Input((4,)),
    keras.layers.Dense(6, "elu"),
    keras.layers.Dropout(0.25),
    keras.layers.Dense(3, kernel_initializer=keras.initializers.TruncatedNormal(stddev=0.2)),
])
optimizer = keras.optimizers.Adagrad(0.05, epsilon=0.0)


@tf.function
def train(obs, taken, reward):
    with tf.GradientTape() as tape:
        logits = policy(obs, training=True)
        nll = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=taken, logits=logits)
        loss = tf.reduce_mean(nll * reward)
    optimizer.apply(tape.gradient(loss, policy.trainable_weights), policy.trainable_weights)


for episode in range(1000000):
    batch = np.random.randn(8, 4)
    actions = tf.random.categorical(policy(batch), 1)[:, 0].numpy()
    paid = batch[np.arange(8), actions]
    train(batch, actions, np.float32(paid))
np.save("logits.npy", policy(np.eye(4)).numpy())
