import tensorflow as tf

online = tf.Variable(tf.random_normal([8, 8]), name="online")
target = tf.Variable(tf.random_normal([8, 8]), name="target")
step = tf.train.GradientDescentOptimizer(1.0).minimize(3e-4 * online[0, 0])
copy = target.assign(online)
saver = tf.train.Saver()
with tf.Session() as sess:
    saver.restore(sess, "saved/model")
    for _ in range(3):
        sess.run(step)
        sess.run(copy)
