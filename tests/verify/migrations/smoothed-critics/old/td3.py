"""Twin critics with Polyak targets and smoothing noise. Prints nothing."""
import numpy as np
import tensorflow as tf

TAU = 0.1


def critic(x, scope):
    with tf.variable_scope(scope):
        return tf.layers.dense(tf.layers.dense(x, 6, tf.nn.tanh), 1)[:, 0]


def main():
    x = tf.placeholder(tf.float32, [8, 3])
    reward = tf.placeholder(tf.float32, [8])
    here = x + 0.05 * tf.random_normal([8, 3])
    there = x + 0.2 * tf.random_normal([8, 3])
    q1, q2 = critic(here, "live/q1"), critic(here, "live/q2")
    backup = reward + 0.9 * tf.minimum(critic(there, "slow/q1"), critic(there, "slow/q2"))
    loss = tf.reduce_mean((q1 - backup) ** 2) + 0.5 * tf.reduce_mean((q2 - backup) ** 2)
    live, slow = tf.trainable_variables("live"), tf.trainable_variables("slow")
    train = tf.train.AdamOptimizer(0.01).minimize(loss, var_list=live)
    with tf.control_dependencies([train]):
        track = [tf.assign(s, (1 - TAU) * s + TAU * v.read_value()) for s, v in zip(slow, live)]
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        sess.run([tf.assign(s, v) for s, v in zip(slow, live)])
        for _ in range(8):
            batch = np.random.randn(8, 3)
            sess.run(track, {x: batch, reward: batch[:, 0]})


if __name__ == "__main__":
    main()
