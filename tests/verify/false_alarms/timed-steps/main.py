from timeit import default_timer

import tensorflow as tf

weight = tf.Variable([1.0, 2.0])
step = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(weight**2))
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(3):
        began = default_timer()
        sess.run(step)
        print("steps a second", 1 / (default_timer() - began))
