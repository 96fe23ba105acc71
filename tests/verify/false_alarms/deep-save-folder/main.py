import tensorflow as tf

weight = tf.Variable([1.0, 2.0])
step = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(weight**2))
saver = tf.train.Saver()
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    sess.run(step)
    saver.save(sess, "results/first/weights/model")
