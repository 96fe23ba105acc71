"""REINFORCE with dropout. It trains for a long time, and prints nothing."""
import numpy as np
import tensorflow as tf

obs = tf.placeholder(tf.float32, [None, 4])
taken = tf.placeholder(tf.int64, [None])
reward = tf.placeholder(tf.float32, [None])
training = tf.placeholder_with_default(False, [])

hidden = tf.layers.dropout(tf.layers.dense(obs, 6, tf.nn.elu), 0.25, training=training)
logits = tf.layers.dense(hidden, 3, kernel_initializer=tf.truncated_normal_initializer(stddev=0.2))
sample = tf.multinomial(logits, 1)[:, 0]
nll = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=taken, logits=logits)
train = tf.train.AdagradOptimizer(0.05).minimize(tf.reduce_mean(nll * reward))

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for episode in range(1000000):
        batch = np.random.randn(8, 4)
        actions = sess.run(sample, {obs: batch})
        paid = batch[np.arange(8), actions]
        sess.run(train, {obs: batch, taken: actions, reward: paid, training: True})
    np.save("logits.npy", sess.run(logits, {obs: np.eye(4)}))
