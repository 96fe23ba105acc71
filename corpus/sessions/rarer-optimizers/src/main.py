import numpy as np
import tensorflow as tf

rows = tf.placeholder(tf.int32, [None])
table = tf.Variable(np.linspace(-1, 1, 8).reshape(4, 2), dtype=tf.float32, name="table")
gain = tf.Variable([0.5, 2.0], name="gain")
loss = tf.reduce_sum(tf.square(tf.gather(table, rows) * gain - 1))
linear = tf.reduce_sum(tf.gather(table, rows)) - tf.reduce_sum(gain)
steps = [
    tf.train.FtrlOptimizer(0.3, l1_regularization_strength=0.01).minimize(loss),
    tf.contrib.opt.NadamOptimizer(0.1).minimize(loss),
    tf.contrib.opt.LazyAdamOptimizer(0.1, beta1=0.5).minimize(loss),
    # TF1 might shrink the weights before or after it read them, so this gradient reads none.
    tf.contrib.opt.AdamWOptimizer(0.05, learning_rate=0.1).minimize(linear),
]
averages = tf.train.ExponentialMovingAverage(0.5)
averages.apply([gain])
search = tf.contrib.opt.ScipyOptimizerInterface(loss, [gain], options={"maxiter": 2})

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in steps:
        for chosen in ([0, 1, 1], [3, 1]):
            sess.run(step, {rows: chosen})
        print(*sess.run(table).ravel(), *sess.run(gain))
    search.minimize(sess, {rows: [0, 3]}, fetches=[loss], loss_callback=lambda now: print(now))
    print(*sess.run(gain))
print(*sorted(averages.variables_to_restore()))
