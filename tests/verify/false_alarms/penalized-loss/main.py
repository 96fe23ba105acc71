import numpy as np
import tensorflow as tf

x = tf.placeholder(tf.float32, [None, 3])
kernel, bias = tf.Variable(tf.random_normal([3, 2])), tf.Variable([0.1, 0.2])
penalty = tf.nn.l2_loss(kernel) + tf.nn.l2_loss(bias)
loss = tf.reduce_mean(tf.tanh(tf.matmul(x, kernel) + bias)) + 3 * penalty
step = tf.train.AdamOptimizer(0.1).minimize(loss)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(5):
        print(sess.run([step, loss], {x: np.random.rand(4, 3)})[1])
